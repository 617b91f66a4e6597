// A caller's array of numbers, read in place and in blocks, whatever its layout.
//
// Another thread may write to the array meanwhile. Readers therefore copy a value before they check
// it, and never use it as an index unchecked.
#pragma once

#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "base/cpu.hpp"
#include "base/types.hpp"

namespace clustermetrics {

// Points handled at a time. The buffers of a block stay in the first-level cache.
inline constexpr std::size_t kBlock = 1024;

// Calls body(begin, size) on blocks that cover [first, last).
template <class Body>
void for_blocks(std::size_t first, std::size_t last, const Body& body) {
    for (std::size_t begin = first; begin < last; begin += kBlock) {
        body(begin, last - begin < kBlock ? last - begin : kBlock);
    }
}

// `count` positions spread over [0, size), jittered so that they miss no periodic pattern.
std::vector<std::size_t> sample_positions(std::size_t size, std::size_t count);

// The block after the current one. A loop that is not bound by memory fetches it a line at a
// time; fetching it all at once would stall.
struct NextBlock {
    static constexpr std::size_t kItemsPerLine = 8;  // of the widest items

    const unsigned char* first = nullptr;
    std::size_t item_size = 0;

    void fetch(std::size_t item) const { prefetch(first + item * item_size); }
};

// Calls body(i) for i in [0, count), and fetch(i) once for each cache line of labels.
template <class Fetch, class Body>
void for_items_fetching(std::size_t count, const Fetch& fetch, const Body& body) {
    std::size_t i = 0;
    for (; i + NextBlock::kItemsPerLine <= count; i += NextBlock::kItemsPerLine) {
        fetch(i);
        for (std::size_t k = 0; k < NextBlock::kItemsPerLine; ++k) body(i + k);
    }
    for (; i < count; ++i) body(i);
}

class ArrayView {
public:
    enum class Kind { boolean, signed_integer, unsigned_integer, floating };
    struct Axis {
        std::size_t extent;
        std::ptrdiff_t stride;  // in bytes
    };

    // `axes` run from the slowest to the fastest. With `in_strips`, the items come in another
    // order: a narrow strip of the last axis is read along all the others before the next strip.
    // That stays in cache whichever of the last two axes is the closer in memory.
    ArrayView(const void* data, Kind kind, std::size_t item_size, bool swapped,
              std::span<const Axis> axes, bool in_strips = false);

    std::size_t size() const { return size_; }
    Kind kind() const { return kind_; }

    // Returns body(T{}), with T the type of an integer item. Booleans count as bytes.
    template <class Body>
    auto with_integer_type(const Body& body) const {
        const bool is_signed = kind_ == Kind::signed_integer;
        switch (item_size_) {
            case 1: return is_signed ? body(std::int8_t{}) : body(std::uint8_t{});
            case 2: return is_signed ? body(std::int16_t{}) : body(std::uint16_t{});
            case 4: return is_signed ? body(std::int32_t{}) : body(std::uint32_t{});
            default: return is_signed ? body(std::int64_t{}) : body(std::uint64_t{});
        }
    }

    // The same for any item.
    template <class Body>
    auto with_type(const Body& body) const {
        if (kind_ != Kind::floating) return with_integer_type(body);
        return item_size_ == sizeof(float) ? body(float{}) : body(double{});
    }

    // The items [begin, begin + count): in place where the layout allows, else in `scratch`.
    template <class T>
    const T* read(std::size_t begin, std::size_t count, T* scratch) const {
        if (in_place_) return reinterpret_cast<const T*>(data_) + begin;
        gather(begin, count, reinterpret_cast<unsigned char*>(scratch));
        return scratch;
    }

    NextBlock block_after(std::size_t begin) const {
        if (!in_place_ || begin + 2 * kBlock > size_) return {data_, 0};
        return {data_ + (begin + kBlock) * item_size_, item_size_};
    }

private:
    void gather(std::size_t begin, std::size_t count, unsigned char* out) const;

    const unsigned char* data_;
    Kind kind_;
    std::size_t item_size_;
    bool swapped_;
    bool in_place_ = false;
    std::size_t strip_ = 0;  // its width, or that of the whole fastest axis
    std::size_t size_ = 1;
    Axis fastest_{1, 0};
    std::vector<Axis> slower_;  // from fast to slow
};

}  // namespace clustermetrics
