// The centroid and the spread of each cluster, in one pass over the points.
//
// A cluster is cut into parts by the data alone. Each is summed from its own first point, and
// they are merged in order. So no bit depends on the threads.
#pragma once

#include "distances/points.hpp"

namespace clustermetrics {

// The fields of Centroids, with the points themselves for anchors.
struct Moments {
    Buffer<Index> anchor_rows, offset_rows;
    Buffer<double> offsets, sizes;
    Buffer<double> variances;  // for unit rows, plus the share of the rows that are zero
};

// No cluster may be empty.
template <class T>
Moments moments_of(const Coordinates<T>& points, Codes codes, std::size_t clusters,
                   Runtime& runtime);

// For each cluster, the sum of its members' distances to its centroid.
template <class T>
Buffer<double> distances_to_centroids(const Coordinates<T>& points, Codes codes,
                                      const Centroids<T>& centroids, Runtime& runtime);

// The sum over the points of the squared distance from their centroid to the mean of all.
template <class T>
double squares_between(const Centroids<T>& centroids, Runtime& runtime);

}  // namespace clustermetrics
