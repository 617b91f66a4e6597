// Mean distances from every pair of points, each measured once, in blocks that span clusters.
//
// This is the way for few points, and for small clusters of long vectors, where no bound skips any.
// Cost: N^2 d / 2 differences. Memory: a few numbers for each point, and a block for each thread.
#pragma once

#include "distances/kernels.hpp"
#include "distances/points.hpp"

namespace clustermetrics {

template <class T>
MeanDistances means_of_all_pairs(const Coordinates<T>& points, const Members& members, Norm norm,
                                 Progress& progress, Runtime& runtime);

// For each member in order, the other cluster at the least mean Euclidean distance. It is sought in
// float, which is twice as fast, and again in double where that leaves a doubt.
Buffer<Index> nearest_through_float(const Coordinates<double>& points, Codes codes,
                                    const Members& members, Progress& progress, Runtime& runtime);

}  // namespace clustermetrics
