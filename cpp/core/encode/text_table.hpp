// An open-addressing table from strings to codes, which it gives out in order of first appearance.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "base/buffer.hpp"
#include "base/cpu.hpp"
#include "base/hash.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

struct Text {
    const unsigned char* data;
    std::size_t size;
    std::size_t readable;  // bytes from `data` to the end of its buffer
};

// Strings end to end.
struct TextList {
    Buffer<unsigned char> bytes;
    Buffer<std::uint64_t> starts = Buffer<std::uint64_t>(1, 0);

    std::size_t size() const { return starts.size() - 1; }

    Text operator[](std::size_t i) const {
        return {bytes.data() + starts[i], starts[i + 1] - starts[i], bytes.size() - starts[i]};
    }

    void push_back(Text text) {
        bytes.insert(bytes.end(), text.data, text.data + text.size);
        starts.push_back(bytes.size());
    }
};

class TextTable {
public:
    // A string of up to 15 bytes is told by its print alone, so finding it reads just one slot.
    // A longer one has a hash there, and is then compared with the stored copy.
    struct Print {
        Key low;
        Key high;  // seven more bytes and the length, or kLong
    };

    explicit TextTable(Runtime& runtime) : runtime_(runtime) {}

    Print print_of(Text text) const {
        if (text.size >= 16) return {long_hash(text), kLong};
        Key low = 0, high = 0;
        if (text.readable >= 16 && std::endian::native == std::endian::little) {
            std::memcpy(&low, text.data, 8);
            std::memcpy(&high, text.data + 8, 8);
            low &= kMasks[8 + text.size];
            high &= kMasks[text.size];
        } else {
            for (std::size_t i = 0; i < text.size; ++i) {
                (i < 8 ? low : high) |= Key{text.data[i]} << (i % 8 * 8);
            }
        }
        return {low, high | Key{text.size} << 56};
    }

    Key hash_of(Key low, Key high) const {
        return scramble(low + std::rotl(high * (seed_ | 1), 29), seed_);
    }

    void prefetch_slot(Key hash) const { prefetch(&slots_[hash >> shift_]); }

    void prefetch_text(Key hash) const {
        const Index code = slots_[hash >> shift_].code;
        if (code != kNoIndex) prefetch(texts_.bytes.data() + texts_.starts[code]);
    }

    // The code of a short string that lies in its first slot, or else kNoIndex.
    Index quick_code(Key low, Key high, Key hash) const {
        const Slot& slot = slots_[hash >> shift_];
        return slot.low == low && slot.high == high && high != kLong ? slot.code : kNoIndex;
    }

    Index code_of(Text text, Key low, Key high, Key hash) {
        std::size_t place = hash >> shift_;
        for (; slots_[place].code != kNoIndex; place = (place + 1) & (slots_.size() - 1)) {
            const Slot& slot = slots_[place];
            if (slot.low == low && slot.high == high &&
                (high != kLong || equal(texts_[slot.code], text))) {
                return slot.code;
            }
        }
        return insert(place, text, low, high);
    }

    const TextList& texts() const { return texts_; }
    TextList take_texts() { return std::move(texts_); }

private:
    static constexpr Key kLong = ~Key{0};
    // Entry 8 + n keeps the first n bytes of a word.
    static constexpr std::array<Key, 24> kMasks = [] {
        std::array<Key, 24> masks{};
        for (std::size_t i = 9; i < masks.size(); ++i) masks[i] = masks[i - 1] << 8 | 0xff;
        return masks;
    }();
    // A table of fewer slots stays in cache, so it is kept nearly empty to avoid second probes.
    static constexpr std::size_t kCachedSlots = std::size_t{1} << 14;

    struct Slot {
        Key low, high;
        Index code;
    };

    static bool equal(Text a, Text b) {
        return a.size == b.size && std::memcmp(a.data, b.data, a.size) == 0;
    }

    static Key scramble(Key word, Key seed) {
        const Key product = (word ^ seed) * 0xbf58476d1ce4e5b9;
        return (product ^ (product >> 29)) * 0x94d049bb133111eb;
    }

    // The words are weighted independently and summed, so their multiplications overlap.
    Key long_hash(Text text) const {
        Key sum = text.size, seed = seed_, word;
        for (std::size_t i = 0; i < text.size; i += sizeof word) {
            std::memcpy(&word, text.data + std::min(i, text.size - sizeof word), sizeof word);
            sum += scramble(word, seed += 0x9e3779b97f4a7c15);
        }
        return sum;
    }

    Index insert(std::size_t place, Text text, Key low, Key high) {
        require_cluster_limit(texts_.size() + 1);
        const auto code = static_cast<Index>(texts_.size());
        texts_.push_back(text);
        slots_[place] = {low, high, code};
        if (texts_.size() > slots_.size() / (slots_.size() < kCachedSlots ? 32 : 4)) grow();
        return code;
    }

    void grow() {
        Buffer<Slot> larger(2 * slots_.size());
        runtime_.in_order(larger.size(), [&](std::size_t i) { larger[i] = {0, 0, kNoIndex}; });
        --shift_;
        runtime_.in_order(slots_.size(), [&](std::size_t old) {
            if (slots_[old].code == kNoIndex) return;
            std::size_t place = hash_of(slots_[old].low, slots_[old].high) >> shift_;
            while (larger[place].code != kNoIndex) place = (place + 1) & (larger.size() - 1);
            larger[place] = slots_[old];
        });
        slots_ = std::move(larger);
    }

    Runtime& runtime_;
    Key seed_ = fresh_seed();
    int shift_ = 56;
    Buffer<Slot> slots_ = Buffer<Slot>(std::size_t{1} << (64 - shift_), Slot{0, 0, kNoIndex});
    TextList texts_;
};

}  // namespace clustermetrics
