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

class alignas(128) TextTable {
public:
    // A string of up to 15 bytes is told by its print alone. A longer one has a hash there, and is
    // then compared with the stored copy.
    struct Print {
        Key low;
        Key high;  // seven more bytes and the length, or kLong

        bool operator==(const Print& other) const {
            return ((low ^ other.low) | (high ^ other.high)) == 0;
        }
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

    Key hash_of(Print print) const {
        return scramble(print.low + std::rotl(print.high * (seed_ | 1), 29), seed_);
    }

    bool fits_cache() const { return slots_.size() <= kCachedSlots; }

    // A lookup reads a slot, then a print, then perhaps a text. Each can be fetched in its turn.
    void prefetch_slot(Key hash) const { prefetch(&slots_[hash >> shift_]); }
    Index first_guess(Key hash) const { return slots_[hash >> shift_]; }
    void prefetch_print(Index guess) const { prefetch(&prints_[Index(guess + 1)]); }
    void prefetch_text(Index guess) const {
        if (guess != kNoIndex) prefetch(texts_.bytes.data() + texts_.starts[guess]);
    }

    bool confirms(Index guess, Print print) const {
        return (prints_[Index(guess + 1)] == print) & (print.high != kLong);
    }

    Index code_of(Text text, Print print, Key hash) {
        std::size_t place = hash >> shift_;
        for (; slots_[place] != kNoIndex; place = (place + 1) & (slots_.size() - 1)) {
            const Index code = slots_[place];
            if (prints_[code + 1] == print && (print.high != kLong || equal(texts_[code], text))) {
                return code;
            }
        }
        return insert(place, text, print);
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
    static constexpr std::size_t kCachedSlots = std::size_t{1} << 16;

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

    Index insert(std::size_t place, Text text, Print print) {
        require_cluster_limit(texts_.size() + 1);
        const Index code = slots_[place] = static_cast<Index>(texts_.size());
        texts_.push_back(text);
        prints_.push_back(print);
        if (texts_.size() > slots_.size() / (slots_.size() < kCachedSlots ? 32 : 4)) grow();
        return code;
    }

    void grow() {
        constexpr std::size_t kLookAhead = 16;
        slots_ = Buffer<Index>(2 * slots_.size());
        --shift_;
        runtime_.in_order(slots_.size(), [&](std::size_t place) { slots_[place] = kNoIndex; });
        runtime_.in_order(texts_.size(), [&](std::size_t code) {
            prefetch_slot(hash_of(prints_[std::min(code + kLookAhead, texts_.size())]));
            std::size_t place = hash_of(prints_[code + 1]) >> shift_;
            while (slots_[place] != kNoIndex) place = (place + 1) & (slots_.size() - 1);
            slots_[place] = static_cast<Index>(code);
        });
    }

    Runtime& runtime_;
    Key seed_ = fresh_seed();
    int shift_ = 56;
    Buffer<Index> slots_ = Buffer<Index>(std::size_t{1} << (64 - shift_), kNoIndex);
    // By code plus one. The first is for an empty slot, and confirms no string.
    Buffer<Print> prints_ = Buffer<Print>(1, Print{0, kLong});
    TextList texts_;
};

}  // namespace clustermetrics
