// Points with coordinates, the members of each cluster, and the clusters' centroids.
#pragma once

#include <atomic>
#include <cmath>
#include <numeric>
#include <span>

#include "base/buffer.hpp"
#include "base/cpu.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

using Rows = std::span<const Index>;
// The cluster of each point, or kNoIndex for one that is left out.
using Codes = std::span<const Index>;

// Multiply-adds that repay the start of a thread.
inline constexpr std::size_t kProductsPerThread = std::size_t{1} << 21;

constexpr std::size_t round_up(std::size_t amount, std::size_t unit) {
    return ceil_div(amount, unit) * unit;
}

inline Buffer<Index> counted_up(std::size_t count) {
    Buffer<Index> rows(count);
    for (Index i = 0; i < count; ++i) rows[i] = i;
    return rows;
}

// The sum of term(j) for j in [0, count), in a fixed order that the compiler can vectorise.
template <class Term>
auto sum_over(std::size_t count, const Term& term) {
    using Sum = decltype(term(count));
    constexpr std::size_t kLanes = 16;
    Sum sum = 0;
    std::size_t j = 0;
    if (count >= kLanes) {
        Sum lanes[kLanes] = {};
        for (; j + kLanes <= count; j += kLanes) {
            for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(j + lane);
        }
        // Written out, since compilers vectorise no loop whose bound changes.
        for (std::size_t lane = 0; lane < 8; ++lane) lanes[lane] += lanes[lane + 8];
        for (std::size_t lane = 0; lane < 4; ++lane) lanes[lane] += lanes[lane + 4];
        sum = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
    }
    for (; j < count; ++j) sum += term(j);
    return sum;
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

template <class T>
constexpr T square(T value) {
    return value * value;
}

// The caller's rows, read in place. `scale` is a power of two that keeps every square in range.
template <class T>
struct Coordinates {
    static constexpr std::size_t kAhead = 8;  // rows between a prefetch and its use

    const T* data;
    std::size_t size, d;
    double scale;
    bool unit;  // each row is brought to length 1, or stays 0, in place of the scale

    const T* row(std::size_t point) const { return data + point * d; }

    // Rows of a cluster lie apart, where the processor would not look ahead by itself.
    void prefetch_after(Rows rows, std::size_t place) const {
        if (place + kAhead < rows.size()) prefetch_row(rows[place + kAhead]);
    }

    // Even in order, it does not look far enough.
    void prefetch_after(std::size_t point) const {
        if (point + 2 * kAhead < size) prefetch_row(point + 2 * kAhead);
    }

    void prefetch_row(std::size_t point) const {
        constexpr std::size_t kLine = 64 / sizeof(T), kMostLines = 32;
        const T* ahead = row(point);
        for (std::size_t j = 0; j < std::min(d, kMostLines * kLine); j += kLine)
            prefetch(ahead + j);
        prefetch(ahead + d - 1);
    }

    // The factor on each coordinate, which is 0 for a unit row of zeros.
    double load(std::size_t point, double* out) const {
        const T* from = row(point);
        double factor = scale;
        if (unit) {
            const double norm = sum_over(d, [=](std::size_t j) { return square<double>(from[j]); });
            if (!(norm > 0x1p-900 && norm < 0x1p900)) return load_extreme(from, out);
            factor = 1 / std::sqrt(norm);
        }
        for (std::size_t j = 0, count = d; j < count; ++j) out[j] = from[j] * factor;
        return factor;
    }

private:
    double load_extreme(const T* from, double* out) const {
        double largest = 0;
        for (std::size_t j = 0; j < d; ++j) largest = std::max<double>(largest, std::abs(from[j]));
        for (std::size_t j = 0; j < d; ++j) out[j] = largest == 0 ? 0 : from[j] / largest;
        if (largest == 0) return 0;
        const double norm = std::sqrt(sum_over(d, [=](std::size_t j) { return square(out[j]); }));
        for (std::size_t j = 0; j < d; ++j) out[j] /= norm;
        return 1;
    }
};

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
    const T* anchor(std::size_t c) const { return anchors.row(anchor_rows[c]); }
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
        for (std::size_t j = 0; j < anchors.d; ++j) {
            const double scaled = anchor(c)[j] * anchors.scale;
            high[j] = static_cast<T>(scaled + rest[j]);
            low[j] = static_cast<T>((scaled - high[j]) + rest[j]);
        }
    }
};

// For each point asked about, its mean distance to the rest of its cluster, and to the nearest
// other cluster. The first is 0 for a singleton, and both are NaN for a point that is left out.
struct MeanDistances {
    Buffer<double> own, nearest;

    explicit MeanDistances(std::size_t count)
        : own(count, std::numeric_limits<double>::quiet_NaN()), nearest(own) {}
};

// The pairs of points that a long job has measured, and how many it expects to.
struct Progress {
    std::atomic<std::uint64_t> done{0}, expected{0};
};

}  // namespace clustermetrics
