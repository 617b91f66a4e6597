// The Euclidean sums for sparse points, of which neither the rows nor the centroids become dense.
#pragma once

#include <optional>

#include "distances/sparse_rows.hpp"

namespace clustermetrics {

struct SparseCentroids {
    Buffer<Offset> start{0};
    Buffer<Index> columns;
    Buffer<double> values, offsets;
    Buffer<double> sizes, variances;
    Buffer<double> spreads;  // the mean distance of the members
    double between = 0;      // as `squares_between`

    SparseRows rows() const { return {start, columns, {}, values, offsets}; }
};

SparseCentroids sparse_centroids(const SparseRows& points, const Members& members,
                                 Runtime& runtime);

// As their namesakes for dense points.
MeanDistances mean_distances(const SparseRows& points, Codes codes, std::optional<Rows> rows,
                             std::size_t clusters, Progress& progress, Runtime& runtime);
MeanDistances mean_squares(const SparseRows& points, Codes codes, const SparseCentroids& centroids,
                           Runtime& runtime);
Buffer<double> worst_ratios(const SparseCentroids& centroids, Runtime& runtime);

}  // namespace clustermetrics
