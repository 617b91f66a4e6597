// Mean distances from every pair of points, each measured once, in blocks that span clusters.
//
// This is the way for few points, and for small clusters of long vectors, where no bound skips any.
// Cost: N^2 d / 2 terms. Memory: a few numbers for each point, and a block for each thread.
#pragma once

#include "distances/kernels.hpp"
#include "distances/points.hpp"

namespace clustermetrics {

// Whether Euclidean distances are sought by dot products, for which only double has digits to
// spare.
template <class T>
bool products_pay(const Coordinates<T>& points) {
    constexpr std::size_t kLeastCoordinates = 64;  // which repay the check of each square
    return sizeof(T) == 8 && bytes_of(points.storage) > 1 && points.d >= kLeastCoordinates;
}

template <class T>
MeanDistances means_of_all_pairs(const Coordinates<T>& points, const Members& members, Norm norm,
                                 Progress& progress, Runtime& runtime);

}  // namespace clustermetrics
