// Mean distances to clusters, from blocks of distances, in memory that does not grow with their
// number.
//
// Points and targets are both sorted by cluster, and each point meets the targets in that order. So
// one open sum for each point is enough, and no bit depends on the blocks or on the threads.
#pragma once

#include "distances/points.hpp"

namespace clustermetrics {

// Places among the members.
struct Stretch {
    std::size_t first, count;

    Rows of(Rows rows) const { return rows.subspan(first, count); }
    bool operator==(const Stretch&) const = default;
};

inline Stretch stretch_at(std::size_t number, std::size_t length, std::size_t total) {
    return {number * length, std::min(length, total - number * length)};
}

// Calls body(ours, theirs, worker) for each pair of stretches, and for each with itself. A stretch
// meets the others in ascending order, and never two at once.
template <class Body>
void for_pairs_of_stretches(std::size_t total, std::size_t length, unsigned workers,
                            Runtime& runtime, const Body& body) {
    const std::size_t count = ceil_div(total, length);
    for (std::size_t sum = 0; sum + 1 < 2 * count; ++sum) {
        const std::size_t lowest = sum < count ? 0 : sum - count + 1;
        runtime.check();
        runtime.for_tasks(sum / 2 - lowest + 1, workers, [&](std::size_t task, unsigned worker) {
            const std::size_t ours = lowest + task;
            body(stretch_at(ours, length, total), stretch_at(sum - ours, length, total), worker);
        });
    }
}

inline void take_roots(double* squares, std::size_t count) {
    vectorized([=] {
        for (std::size_t i = 0; i < count; ++i) squares[i] = std::sqrt(squares[i]);
    });
}

class RunningMeans {
public:
    // The points are all of the members, or some of them.
    RunningMeans(const Members& points, const Members& members);

    // The rows of `distances` are `stride` apart. The first takes them as points and the columns as
    // targets, and the second the other way round.
    void add_to_rows(Stretch rows, Stretch columns, const double* distances, std::size_t stride);
    void add_to_columns(Stretch rows, Stretch columns, const double* distances, std::size_t stride);

    // By the rows of X, of which there are so many.
    MeanDistances by_row(std::size_t rows) const;

private:
    template <class Distance>
    void add_each(Stretch points, Stretch targets, const Distance& distance);
    void close(Stretch points, Index cluster);

    const Members &points_, &members_;
    Buffer<Index> cluster_at_;
    Buffer<double> open_, own_;
    Nearest nearest_;
};

}  // namespace clustermetrics
