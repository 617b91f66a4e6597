// The mean Manhattan distances behind the silhouette, with no pairs of points.
//
// Along one coordinate, the summed distance to a cluster is a broken line, whose slope grows by 2
// at each member. So each coordinate is sorted, and one sweep adds its share for many clusters at
// once. Cost: N d K steps, where sparse points count only their entries. Memory: the clusters are
// taken in passes, whose sums are about as large as X. No bit depends on the passes or on the
// threads.
#pragma once

#include "distances/points.hpp"
#include "distances/sparse_rows.hpp"

namespace clustermetrics {

// Tests force the sweep, with a pass for every few clusters.
enum class Sweeping { automatic, always };

// With few points, or clusters of very few, this measures all pairs instead.
template <class T>
MeanDistances manhattan_means(const Coordinates<T>& points, Codes codes, std::size_t clusters,
                              Sweeping sweeping, Progress& progress, Runtime& runtime);

MeanDistances manhattan_means(const SparseRows& points, Codes codes, std::size_t clusters,
                              Sweeping sweeping, Progress& progress, Runtime& runtime);

}  // namespace clustermetrics
