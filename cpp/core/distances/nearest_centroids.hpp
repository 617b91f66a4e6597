// What needs only the centroids: a screen finds the few that matter, and those are measured.
//
// The mean squared distance from x to a cluster is |x - centroid|^2 plus the cluster's variance.
// Cost: one matrix product of the points, or of the centroids, with the centroids.
#pragma once

#include "distances/points.hpp"

namespace clustermetrics {

// A query, by its place among the rows asked about, that must be measured against a cluster.
struct Visit {
    Index cluster, query;
};

// Davies and Bouldin's ratio for two clusters, or 0 if their centroids are equal but for rounding.
inline double ratio_of(double spreads, double gap) {
    return gap > 0x1p-44 * spreads ? spreads / gap : 0;
}

template <class T>
struct Candidates {
    Buffer<Index> clusters;  // the other cluster of about the least mean squared distance
    Buffer<T> runners_up;    // a lower bound on that of all the rest
};

// Among the clusters from `least_size`. A query with no such other cluster gets kNoIndex.
template <class T>
Candidates<T> likely_nearest(const Coordinates<T>& points, Codes codes, Rows rows,
                             const Centroids<T>& centroids, std::size_t least_size,
                             Runtime& runtime);

// For all points, with squared distances.
template <class T>
MeanDistances mean_squares(const Coordinates<T>& points, Codes codes, const Centroids<T>& centroids,
                           Runtime& runtime);

// Appends, in a fixed order, the other clusters whose centroid may lie within each query's limit.
// Calls drain() whenever more have come, so that the caller can keep the list short.
template <class T>
void visit_within(const Coordinates<T>& points, Codes codes, Rows rows,
                  const Centroids<T>& centroids, std::span<const double> limits,
                  std::size_t least_size, Buffer<Visit>& visits, Runtime& runtime,
                  const std::function<void()>& drain);

// As `visit_within` for the clusters below `least_size`, but screened by all of their members.
template <class T>
void visit_small_within(const Coordinates<T>& points, Codes codes, Rows rows,
                        const Members& members, const Centroids<T>& centroids,
                        std::span<const double> limits, std::size_t least_size,
                        Buffer<Visit>& visits, Runtime& runtime,
                        const std::function<void()>& drain);

// For each cluster, the largest ratio of two spreads to the distance between their centroids.
template <class T>
Buffer<double> worst_ratios(const Centroids<T>& centroids, std::span<const double> spreads,
                            Runtime& runtime);

}  // namespace clustermetrics
