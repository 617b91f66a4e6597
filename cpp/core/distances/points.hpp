// The members of each cluster, the clusters' centroids, and the mean distances to them.
#pragma once

#include <atomic>
#include <numeric>

#include "base/buffer.hpp"
#include "distances/coordinates.hpp"

namespace clustermetrics {

// The cluster of each point, or kNoIndex for one that is left out.
using Codes = std::span<const Index>;

// Multiply-adds that repay the start of a thread.
inline constexpr std::size_t kProductsPerThread = std::size_t{1} << 21;

constexpr std::size_t round_up(std::size_t amount, std::size_t unit) {
    return ceil_div(amount, unit) * unit;
}

// Calls body(begin, end) on threads, for ranges of items that each cost so many multiply-adds.
template <class Body>
void for_costly_ranges(std::size_t items, std::size_t cost, Runtime& runtime, const Body& body) {
    const std::size_t step = ceil_div(Runtime::kTaskSize, cost);
    runtime.for_tasks(
        ceil_div(items, step), runtime.workers_for(items * cost),
        [&](std::size_t task, unsigned) { body(task * step, std::min(items, (task + 1) * step)); });
}

inline Buffer<Index> counted_up(std::size_t count) {
    Buffer<Index> rows(count);
    for (Index i = 0; i < count; ++i) rows[i] = i;
    return rows;
}

// The rows that are not left out.
inline Buffer<Index> rows_with_codes(Codes codes, Runtime& runtime) {
    Buffer<Index> rows;
    rows.reserve(codes.size());
    runtime.in_order(codes.size(), [&](std::size_t row) {
        if (codes[row] != kNoIndex) rows.push_back(static_cast<Index>(row));
    });
    return rows;
}

// Rows are transposed so many at a time, which fill a line of the cache.
inline constexpr std::size_t kStaged = 16;

// Writes `count` rows of `size` values as columns of a tile, whose rows are `width` long.
template <class T>
void transpose(const T* rows, std::size_t count, std::size_t size, T* tile, std::size_t width) {
    for (std::size_t j = 0; j < size; ++j) {
        for (std::size_t i = 0; i < count; ++i) tile[j * width + i] = rows[i * size + j];
    }
}

// Positions sorted by their cluster, and ascending within it.
class Members {
public:
    Members(Codes codes, std::size_t clusters, Runtime& runtime) : start_(clusters + 1) {
        require(codes.size() <= kMaxClusters, "X has more than 2**31 - 1 rows, the limit.");
        // A copy, so that a thread which changes the codes meanwhile cannot overfill a cluster.
        const Buffer<Index> own(codes.begin(), codes.end());
        // Points that are left out wrap around to counter 0. They are placed last, and cut off.
        Buffer<Index> next(clusters + 2, 0);
        const auto counter = [&](std::size_t i) { return &next[Index(own[i] + 1)]; };
        runtime.for_ranges(own.size(), 1, [&](std::size_t begin, std::size_t end, unsigned) {
            bool fit = true;
            for (std::size_t i = begin; i < end; ++i) fit &= Index(own[i] + 1) <= clusters;
            require(fit, "A point's cluster does not exist.");
            in_batches(
                end - begin, [&](std::size_t i) { return counter(begin + i); },
                [](Index* count) { ++*count; });
        });
        std::exclusive_scan(next.begin() + 1, next.end(), start_.begin(), Index{0});
        std::copy(start_.begin(), start_.end(), next.begin() + 1);
        next[0] = start_.back();
        order_.resize(own.size());
        runtime.for_ranges(own.size(), 1, [&](std::size_t begin, std::size_t end, unsigned) {
            in_batches(
                end - begin,
                [&](std::size_t i) { return std::pair(counter(begin + i), begin + i); },
                [out = order_.data()](auto point) { out[(*point.first)++] = Index(point.second); });
        });
        order_.resize(start_.back());
    }

    std::size_t clusters() const { return start_.size() - 1; }
    std::size_t start(std::size_t cluster) const { return start_[cluster]; }
    std::size_t size(std::size_t cluster) const { return start_[cluster + 1] - start_[cluster]; }
    Rows of(std::size_t cluster) const { return all().subspan(start(cluster), size(cluster)); }
    Rows all() const { return order_; }

private:
    Buffer<Index> start_, order_;
};

// A centroid is an anchor, which is a row of the data, plus an offset. So it keeps its digits
// beside the cluster's spread, however far the data lies from the origin.
template <class T>
struct Centroids {
    Coordinates<T> anchors;
    Rows anchor_rows;
    Rows offset_rows;  // singletons may share a row of zeros
    const double* offsets;
    std::span<const double> sizes;
    std::span<const double> variances;  // the mean squared distance of the members

    std::size_t count() const { return sizes.size(); }
    const T* anchor(std::size_t c, T* room) const { return anchors.row(anchor_rows[c], room); }
    const double* offset(std::size_t c) const { return offsets + offset_rows[c] * anchors.d; }

    // Writes the centroid less `origin`.
    void load_from(const double* origin, std::size_t c, double* out) const {
        anchors.load(anchor_rows[c], out);
        const double* rest = offset(c);
        for (std::size_t j = 0, d = anchors.d; j < d; ++j) out[j] = (out[j] - origin[j]) + rest[j];
    }

    double squared_distance(const double* point, std::size_t c, double* scratch) const {
        anchors.load(anchor_rows[c], scratch);
        const double* rest = offset(c);
        return sum_over(anchors.d,
                        [=](std::size_t j) { return square(scratch[j] - point[j] + rest[j]); });
    }

    // As the sum of two numbers of the points' type.
    void split(std::size_t c, T* high, T* low) const {
        const double* rest = offset(c);
        const T* own = anchor(c, high);
        for (std::size_t j = 0; j < anchors.d; ++j) {
            const double scaled = own[j] * anchors.scale;
            high[j] = static_cast<T>(scaled + rest[j]);
            low[j] = static_cast<T>((scaled - high[j]) + rest[j]);
        }
    }
};

// For each point, the other cluster at the least mean distance so far.
struct Nearest {
    Buffer<double> means;
    Buffer<Index> clusters;

    explicit Nearest(std::size_t count)
        : means(count, std::numeric_limits<double>::infinity()), clusters(count, kNoIndex) {}

    void offer(std::size_t point, Index cluster, double mean) {
        if (std::pair(mean, cluster) >= std::pair(means[point], clusters[point])) return;
        means[point] = mean;
        clusters[point] = cluster;
    }
};

// For each point asked about, its mean distance to the rest of its cluster, and the nearest other
// cluster. The first is 0 for a singleton, and NaN for a point that is left out.
struct MeanDistances {
    Buffer<double> own;
    Nearest nearest;

    explicit MeanDistances(std::size_t count)
        : own(count, std::numeric_limits<double>::quiet_NaN()), nearest(count) {}

    // From the sum over all the members, among which is the point itself.
    void set_own(std::size_t point, double sum, std::size_t size) {
        own[point] = size > 1 ? sum / static_cast<double>(size - 1) : 0;
    }

    // The same for any cluster, where the point's is `home`.
    void take_sum(std::size_t point, Index home, Index cluster, double sum, std::size_t size) {
        if (cluster == home) return set_own(point, sum, size);
        nearest.offer(point, cluster, sum / static_cast<double>(size));
    }
};

// The pairs of points that a long job has measured, and how many it expects to.
struct Progress {
    std::atomic<std::uint64_t> done{0}, expected{0};
};

}  // namespace clustermetrics
