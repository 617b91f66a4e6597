// Sets of codes as bitmaps, for renumbering the codes that are in use.
#pragma once

#include <bit>

#include "base/buffer.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

using Bitmap = Buffer<Key>;

inline Bitmap empty_bitmap(std::size_t span) { return Bitmap(ceil_div(span, 64), 0); }
inline void set_bit(Key* bitmap, Key code) { bitmap[code / 64] |= Key{1} << (code % 64); }
inline bool has_bit(const Key* bitmap, Key code) { return (bitmap[code / 64] >> (code % 64)) & 1; }

// A finished bitmap, which tells the rank of each member.
class CodeSet {
public:
    explicit CodeSet(Bitmap members) : words_(std::move(members)), ranks_(words_.size()) {
        for (std::size_t i = 0; i < words_.size(); ++i) {
            ranks_[i] = size_;
            size_ += static_cast<Index>(std::popcount(words_[i]));
        }
    }

    Buffer<Key> members(Runtime& runtime) const {
        Buffer<Key> codes(size_);
        runtime.in_order(words_.size(), [&](std::size_t i) {
            Key* out = codes.data() + ranks_[i];
            for (Key bits = words_[i]; bits != 0; bits &= bits - 1) {
                *out++ = 64 * i + static_cast<Key>(std::countr_zero(bits));
            }
        });
        return codes;
    }

    // A function from a member to its rank.
    auto ranker() const {
        return [words = words_.data(), ranks = ranks_.data()](Key code) {
            const Key from_code_down = words[code / 64] << (63 - code % 64);
            return ranks[code / 64] + static_cast<Index>(std::popcount(from_code_down)) - 1;
        };
    }

private:
    Bitmap words_;
    Buffer<Index> ranks_;  // the members before each word
    Index size_ = 0;
};

}  // namespace clustermetrics
