// The same scores for sparse points, of which neither the rows nor the centroids become dense.
//
// A query meets all targets through an index by column, as |x|^2 + |t|^2 - 2 x.t in double. A
// square that cancels is redone by differences. Cost: a query's share of the index, and one step
// for each target.
#pragma once

#include <optional>

#include "distances/points.hpp"

namespace clustermetrics {

// Compressed rows, whose columns ascend. An entry is its value, plus its offset if there are any.
struct SparseRows {
    std::size_t d = 0;
    std::span<const Offset> start;
    std::span<const Index> columns;
    std::span<const double> values, offsets;

    std::size_t size() const { return start.size() - 1; }
};

struct SparseCentroids {
    std::size_t d;
    Buffer<Offset> start;
    Buffer<Index> columns;
    Buffer<double> values, offsets;
    Buffer<double> sizes, variances;
    Buffer<double> spreads;  // the mean distance of the members
    double between = 0;      // as `squares_between`

    SparseRows rows() const { return {d, start, columns, values, offsets}; }
};

SparseCentroids sparse_centroids(const SparseRows& points, const Members& members,
                                 Runtime& runtime);

// As their namesakes for dense points.
MeanDistances mean_distances(const SparseRows& points, Codes codes, std::optional<Rows> rows,
                             std::size_t clusters, Progress& progress, Runtime& runtime);
// For `unit` rows, one of zeros is equally far from all.
MeanDistances mean_squares(const SparseRows& points, Codes codes, const SparseCentroids& centroids,
                           bool unit, Runtime& runtime);
Buffer<double> worst_ratios(const SparseCentroids& centroids, Runtime& runtime);

}  // namespace clustermetrics
