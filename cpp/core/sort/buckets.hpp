// The places of a counting sort: count every item, open the buckets, and then place every item.
#pragma once

#include <numeric>

#include "base/buffer.hpp"
#include "base/types.hpp"

namespace clustermetrics {

class Buckets {
public:
    explicit Buckets(std::size_t buckets = 0) : next_(buckets + 2, 0) {}

    void count(std::size_t bucket, std::size_t items = 1) { next_[bucket + 2] += items; }

    // Returns the number of items.
    std::size_t open() {
        std::partial_sum(next_.begin(), next_.end(), next_.begin());
        return next_.back();
    }

    std::size_t place(std::size_t bucket) { return next_[bucket + 1]++; }

    // Once all items are placed.
    std::size_t begin(std::size_t bucket) const { return next_[bucket]; }
    std::size_t end(std::size_t bucket) const { return next_[bucket + 1]; }

private:
    Buffer<Offset> next_;
};

}  // namespace clustermetrics
