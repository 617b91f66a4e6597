#include "encode/array_view.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace clustermetrics {
namespace {

// One cache line from each of so many lines of a crosswise array stays in the second-level cache.
constexpr std::size_t kStripWidth = 256;

template <class Bits>
Bits reverse_bytes(Bits bits) {
    Bits reversed = 0;
    for (std::size_t byte = 0; byte < sizeof(Bits); ++byte) {
        reversed = static_cast<Bits>(reversed << 8 | ((bits >> (8 * byte)) & 0xff));
    }
    return reversed;
}

template <class Bits>
void copy_items(const unsigned char* source, std::ptrdiff_t stride, std::size_t count, bool swapped,
                unsigned char* out) {
    for (std::size_t i = 0; i < count; ++i) {
        Bits bits;
        std::memcpy(&bits, source + static_cast<std::ptrdiff_t>(i) * stride, sizeof bits);
        if (swapped) bits = reverse_bytes(bits);
        std::memcpy(out + i * sizeof bits, &bits, sizeof bits);
    }
}

}  // namespace

std::vector<std::size_t> sample_positions(std::size_t size, std::size_t count) {
    std::vector<std::size_t> positions(std::min(size, count));
    for (std::size_t i = 0; i < positions.size(); ++i) {
        const std::size_t stretch = size / positions.size();
        positions[i] = i * stretch + static_cast<std::size_t>(mix(i) >> 16) % stretch;
    }
    // Sorted labels have their extremes at the ends.
    if (positions.size() > 1) positions.back() = size - 1;
    return positions;
}

ArrayView::ArrayView(const void* data, Kind kind, std::size_t item_size, bool swapped,
                     std::span<const Axis> axes, bool in_strips)
    : data_(static_cast<const unsigned char*>(data)),
      kind_(kind),
      item_size_(item_size),
      swapped_(swapped) {
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        size_ *= axis->extent;
        if (axis->extent == 1) continue;
        Axis& inner = slower_.empty() ? fastest_ : slower_.back();
        if (inner.extent == 1) {
            inner = *axis;
        } else if (!in_strips &&
                   axis->stride == inner.stride * static_cast<std::ptrdiff_t>(inner.extent)) {
            inner.extent *= axis->extent;
        } else {
            slower_.push_back(*axis);
        }
    }
    strip_ = in_strips ? std::min(kStripWidth, fastest_.extent) : fastest_.extent;
    // Booleans are gathered, because any non-zero byte means true.
    in_place_ = slower_.empty() && fastest_.stride == static_cast<std::ptrdiff_t>(item_size) &&
                !swapped && kind != Kind::boolean &&
                reinterpret_cast<std::uintptr_t>(data) % item_size == 0;
}

void ArrayView::gather(std::size_t begin, std::size_t count, unsigned char* out) const {
    const auto copy = item_size_ == 1   ? copy_items<std::uint8_t>
                      : item_size_ == 2 ? copy_items<std::uint16_t>
                      : item_size_ == 4 ? copy_items<std::uint32_t>
                                        : copy_items<std::uint64_t>;
    for (std::size_t done = 0; done < count;) {
        const std::size_t lines = size_ / fastest_.extent, item = begin + done;
        const std::size_t edge = item / (strip_ * lines) * strip_, within = item - edge * lines;
        const std::size_t width = std::min(strip_, fastest_.extent - edge);
        const std::size_t along = edge + within % width;
        std::size_t outer = within / width;
        std::ptrdiff_t offset = static_cast<std::ptrdiff_t>(along) * fastest_.stride;
        for (const Axis& axis : slower_) {
            offset += static_cast<std::ptrdiff_t>(outer % axis.extent) * axis.stride;
            outer /= axis.extent;
        }
        const std::size_t stretch = std::min(count - done, edge + width - along);
        if (fastest_.stride == static_cast<std::ptrdiff_t>(item_size_) && !swapped_) {
            std::memcpy(out + done * item_size_, data_ + offset, stretch * item_size_);
        } else {
            copy(data_ + offset, fastest_.stride, stretch, swapped_, out + done * item_size_);
        }
        done += stretch;
    }
    if (kind_ == Kind::boolean) {
        for (std::size_t i = 0; i < count; ++i) out[i] = out[i] != 0;
    }
}

}  // namespace clustermetrics
