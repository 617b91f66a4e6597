// A priority queue for Dijkstra's search, which hands out all entries of the least key at once.
//
// An entry waits in the bucket of the highest bit in which its key differs from the last key handed
// out. After Ahuja, Mehlhorn, Orlin and Tarjan (1990).
#pragma once

#include <algorithm>
#include <array>

#include "base/buffer.hpp"
#include "base/int128.hpp"
#include "base/types.hpp"

namespace clustermetrics {

template <class Price>
class RadixHeap {
public:
    struct Entry {
        Price key;
        Index member;
    };

    void reset() {
        for (; filled_ != Int128(0); filled_ = filled_ & (filled_ - 1))
            buckets_[first_filled()].clear();
        least_ = 0;
    }

    // `key` is at least the last key handed out.
    void push(Price key, Index member) {
        const int bucket = bit_length(key ^ least_);
        auto& entries = buckets_[static_cast<std::size_t>(bucket)];
        if (entries.empty()) filled_ += Int128(1) << bucket;
        entries.push_back({key, member});
    }

    Price least() const { return least_; }

    // Replaces `batch` by the entries with the least key. Returns false if none is left.
    bool pop_least(Buffer<Entry>& batch) {
        batch.clear();
        if (filled_ == Int128(0)) return false;
        auto& first = buckets_[first_filled()];
        filled_ = filled_ & (filled_ - 1);
        least_ = first.front().key;
        for (const Entry& entry : first) least_ = std::min(least_, entry.key);
        for (const Entry& entry : first) {
            if (entry.key == least_) {
                batch.push_back(entry);
            } else {
                push(entry.key, entry.member);
            }
        }
        first.clear();
        return true;
    }

private:
    std::size_t first_filled() const {
        const int bit =
            filled_.low != 0 ? std::countr_zero(filled_.low) : 64 + std::countr_zero(filled_.high);
        return static_cast<std::size_t>(bit);
    }

    std::array<Buffer<Entry>, 8 * sizeof(Price)> buckets_;
    Int128 filled_ = 0;  // a bit for each bucket that holds entries
    Price least_ = 0;
};

}  // namespace clustermetrics
