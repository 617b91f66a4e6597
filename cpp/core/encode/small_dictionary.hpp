// Maps a few arbitrary 64-bit keys to their ranks, by a hash under which none of them collide.
#pragma once

#include "base/buffer.hpp"
#include "base/cpu.hpp"
#include "base/hash.hpp"
#include "base/int128.hpp"
#include "base/types.hpp"

namespace clustermetrics {

class SmallDictionary {
public:
    // The slots grow as the square of the keys, and should stay in cache.
    static constexpr std::size_t kMostKeys = 512;

    // `keys` are sorted and distinct, and at most kMostKeys.
    explicit SmallDictionary(Buffer<Key> keys)
        : keys_(std::move(keys)),
          // One multiplier in some fifty then serves.
          bits_(std::max(6, bit_length(std::uint64_t{keys_.size() * keys_.size() / 8}))) {
        for (int attempt = 1; !try_multiplier(mix(fresh_seed() + static_cast<Key>(attempt)) | 1);
             ++attempt) {
            if (attempt % kAttemptsPerSize == 0) ++bits_;
        }
    }

    std::size_t size() const { return keys_.size(); }
    Key key(Index rank) const { return keys_[rank]; }

    // Returns false if it lacks one of the keys.
    bool find(const Key* keys, std::size_t count, Index* ranks) const {
        return vectorized([=, slots = slots_.data(), known = keys_.data(), multiplier = multiplier_,
                           shift = 64 - bits_] {
            Key difference = 0;
            for (std::size_t i = 0; i < count; ++i) {
                const Index rank = ranks[i] = slots[(keys[i] * multiplier) >> shift];
                difference |= known[rank] ^ keys[i];
            }
            return difference == 0;
        });
    }

private:
    static constexpr int kAttemptsPerSize = 16;

    // An empty slot holds rank 0, which the comparison of keys then rejects.
    bool try_multiplier(Key multiplier) {
        multiplier_ = multiplier;
        slots_.assign(std::size_t{1} << bits_, 0);
        for (std::size_t rank = size(); rank-- > 0;) {
            std::uint16_t& slot = slots_[(keys_[rank] * multiplier) >> (64 - bits_)];
            if (slot != 0) return false;
            slot = static_cast<std::uint16_t>(rank);
        }
        return true;
    }

    Buffer<Key> keys_;
    int bits_;
    Buffer<std::uint16_t> slots_;
    Key multiplier_ = 1;
};

}  // namespace clustermetrics
