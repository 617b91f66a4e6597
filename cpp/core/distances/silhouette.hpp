// The exact mean Euclidean distances behind the silhouette, skipping the clusters that provably
// are not a point's nearest.
//
// Each point is measured against its own cluster, and against the likely nearest. That gives a
// limit. Another cluster is measured only if no lower bound reaches the limit: first the distance
// to its centroid, then the bounds of shape.hpp. Every bound allows for its own rounding.
// A trial on a few points shows where skipping would not pay. Then all pairs are measured, cluster
// by cluster or as in all_pairs.hpp, or small clusters are screened by their members. Equal points
// count as one, and a distance that both of its ends need is measured once. Cost: from about 2 N^2
// / K distances to N^2 / 2. Memory: no copy of the points.
#pragma once

#include <optional>

#include "distances/points.hpp"

namespace clustermetrics {

// Tests force each stage on small inputs, and with it small blocks.
enum class Skipping { automatic, centroids, axes, factor, members, none, blocks };

// For the given rows, none of which is left out, or else for all.
template <class T>
MeanDistances mean_distances(const Coordinates<T>& points, Codes codes, std::optional<Rows> rows,
                             const Centroids<T>& centroids, Skipping skipping, Progress& progress,
                             Runtime& runtime);

}  // namespace clustermetrics
