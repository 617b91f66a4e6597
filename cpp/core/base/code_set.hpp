// Sets of codes as bitmaps, for renumbering the codes that are in use.
#pragma once

#include <bit>

#include "base/buffer.hpp"
#include "base/cpu.hpp"
#include "base/runtime.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace clustermetrics {

using BitmapWord = std::uint64_t;
using Bitmap = Buffer<BitmapWord>;

inline Bitmap empty_bitmap(std::size_t span) { return Bitmap(ceil_div(span, 64), 0); }
inline void set_bit(BitmapWord* bitmap, std::uint64_t code) {
    bitmap[code / 64] |= BitmapWord{1} << (code % 64);
}
inline bool has_bit(const BitmapWord* bitmap, std::uint64_t code) {
    return (bitmap[code / 64] >> (code % 64)) & 1;
}

// A bit for each of 64 bytes that is not zero.
inline BitmapWord filled_bytes(const std::uint8_t* bytes) {
    BitmapWord bits = 0;
#if defined(__SSE2__)
    for (int first = 0; first < 64; first += 16) {
        const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + first));
        const int empty = _mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_setzero_si128()));
        bits |= static_cast<BitmapWord>(empty ^ 0xffff) << first;
    }
#else
    for (int first = 0; first < 64; first += 8) {
        BitmapWord flags = 0;
        for (int i = 0; i < 8; ++i) flags |= BitmapWord{bytes[first + i] != 0} << (8 * i);
        bits |= (flags * 0x0102040810204080) >> 56 << first;  // gathers the low bit of each byte
    }
#endif
    return bits;
}

// A finished bitmap, which tells the rank of each member.
class CodeSet {
public:
    static constexpr std::size_t kOverrun = 4;

    explicit CodeSet(Bitmap members) : words_(std::move(members)), ranks_(words_.size()) {
        size_ = vectorized([words = words_.data(), ranks = ranks_.data(), size = words_.size()] {
            Index count = 0;
            for (std::size_t i = 0; i < size; ++i) {
                ranks[i] = count;
                count += static_cast<Index>(std::popcount(words[i]));
            }
            return count;
        });
    }

    Index size() const { return size_; }

    // The members below any code.
    Index below(std::uint64_t code) const {
        if (code / 64 >= words_.size()) return size_;
        const BitmapWord lower = words_[code / 64] & ((BitmapWord{1} << (code % 64)) - 1);
        return ranks_[code / 64] + static_cast<Index>(std::popcount(lower));
    }

    // Writes the members in the words [first, last), and returns their number. It may overwrite
    // kOverrun more places, which spares a branch for each member.
    template <class Code>
    std::size_t list(std::size_t first, std::size_t last, Code* out) const {
        return vectorized([=, words = words_.data()] {
            std::size_t written = 0;
            for (std::size_t i = first; i < last; ++i) {
                BitmapWord bits = words[i];
                Code* next = out + written;
                written += static_cast<std::size_t>(std::popcount(bits));
                do {
                    for (std::size_t k = 0; k < kOverrun; ++k, bits &= bits - 1) {
                        *next++ =
                            static_cast<Code>(64 * i) + static_cast<Code>(std::countr_zero(bits));
                    }
                } while (bits != 0);
            }
            return written;
        });
    }

    Buffer<Key> members(Runtime& runtime) const {
        constexpr std::size_t kWords = Runtime::kTaskSize / 8;
        Buffer<Key> codes(size_ + kOverrun);
        runtime.for_tasks(ceil_div(words_.size(), kWords), 1, [&](std::size_t task, unsigned) {
            const std::size_t first = task * kWords;
            list(first, std::min(words_.size(), first + kWords), codes.data() + ranks_[first]);
        });
        codes.resize(size_);
        return codes;
    }

    // A function from a member to its rank.
    auto ranker() const {
        return [words = words_.data(), ranks = ranks_.data()](std::uint64_t code) {
            const BitmapWord from_code_down = words[code / 64] << (63 - code % 64);
            return ranks[code / 64] + static_cast<Index>(std::popcount(from_code_down)) - 1;
        };
    }

    // Replaces members by their ranks.
    void renumber(Buffer<Index>& codes, Runtime& runtime) const {
        runtime.for_ranges(codes.size(), runtime.workers_for(codes.size()),
                           [&](std::size_t begin, std::size_t end, unsigned) {
                               vectorized([=, values = codes.data(), rank = ranker()] {
                                   for (std::size_t i = begin; i < end; ++i)
                                       values[i] = rank(values[i]);
                               });
                           });
    }

private:
    Bitmap words_;
    Buffer<Index> ranks_;  // the members before each word
    Index size_ = 0;
};

}  // namespace clustermetrics
