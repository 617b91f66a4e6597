#include "encode/text.hpp"

#include <array>
#include <cstring>

#include "base/cpu.hpp"
#include "base/hash.hpp"

namespace clustermetrics {
namespace {

// Items between the prefetch of their slots and their use.
constexpr std::size_t kBatch = 64;

// The words are weighted independently and summed, so their multiplications overlap.
std::uint32_t hash_item(const unsigned char* item, std::size_t width, Key seed) {
    Key sum = 0;
    const auto add = [&](Key word) {
        seed += 0x9e3779b97f4a7c15;
        const Key product = (word ^ seed) * 0xbf58476d1ce4e5b9;
        sum += (product ^ (product >> 29)) * 0x94d049bb133111eb;
    };
    Key word = 0;
    if (width < sizeof word) {
        for (std::size_t i = 0; i < width; ++i) word = word << 8 | item[i];
    } else {
        for (std::size_t i = 0; i + sizeof word < width; i += sizeof word) {
            std::memcpy(&word, item + i, sizeof word);
            add(word);
        }
        std::memcpy(&word, item + width - sizeof word, sizeof word);
    }
    add(word);
    return static_cast<std::uint32_t>(sum >> 32);
}

class TextTable {
public:
    TextTable(std::size_t width, Runtime& runtime) : width_(width), runtime_(runtime) {}

    void prefetch_slot(std::uint32_t hash) const { prefetch(&slots_[hash >> shift_]); }

    void prefetch_item(std::uint32_t hash) const {
        const Slot slot = slots_[hash >> shift_];
        if (slot.code != kNoIndex) prefetch(items_.data() + slot.code * width_);
    }

    Index code_of(const unsigned char* item, std::uint32_t hash) {
        std::size_t place = hash >> shift_;
        for (; slots_[place].code != kNoIndex; place = (place + 1) & (slots_.size() - 1)) {
            const Slot slot = slots_[place];
            if (slot.hash == hash &&
                std::memcmp(items_.data() + slot.code * width_, item, width_) == 0) {
                return slot.code;
            }
        }
        require_cluster_limit(std::size_t{distinct_} + 1);
        items_.insert(items_.end(), item, item + width_);
        slots_[place] = {hash, distinct_};
        if (++distinct_ > slots_.size() / 4 && shift_ > 0) grow();
        return distinct_ - 1;
    }

    Buffer<unsigned char> take_items() { return std::move(items_); }

private:
    struct Slot {
        std::uint32_t hash;
        Index code;
    };

    void grow() {
        Buffer<Slot> larger(2 * slots_.size(), Slot{0, kNoIndex});
        --shift_;
        runtime_.in_order(slots_.size(), [&](std::size_t old) {
            if (slots_[old].code == kNoIndex) return;
            std::size_t place = slots_[old].hash >> shift_;
            while (larger[place].code != kNoIndex) place = (place + 1) & (larger.size() - 1);
            larger[place] = slots_[old];
        });
        slots_ = std::move(larger);
    }

    std::size_t width_;
    Runtime& runtime_;
    int shift_ = 24;
    Buffer<Slot> slots_ = Buffer<Slot>(std::size_t{1} << (32 - shift_), Slot{0, kNoIndex});
    Buffer<unsigned char> items_;
    Index distinct_ = 0;
};

}  // namespace

Buffer<unsigned char> encode_text(const TextArray& text, Index* codes, Runtime& runtime) {
    const auto item = [&](std::size_t i) {
        return text.data + static_cast<std::ptrdiff_t>(i) * text.stride;
    };
    const Key seed = fresh_seed();
    TextTable table(text.width, runtime);
    WorkMeter work(runtime);
    for (std::size_t begin = 0; begin < text.size; begin += kBatch) {
        const std::size_t count = std::min(kBatch, text.size - begin);
        std::array<std::uint32_t, kBatch> hashes;
        for (std::size_t i = 0; i < count; ++i) {
            hashes[i] = hash_item(item(begin + i), text.width, seed);
            table.prefetch_slot(hashes[i]);
        }
        for (std::size_t i = 0; i < count; ++i) table.prefetch_item(hashes[i]);
        for (std::size_t i = 0; i < count; ++i) {
            codes[begin + i] = table.code_of(item(begin + i), hashes[i]);
        }
        work.add(count * text.width);
    }
    return table.take_items();
}

}  // namespace clustermetrics
