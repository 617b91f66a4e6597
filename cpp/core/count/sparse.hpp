// Counting by sorting, for tables with too many clusters for dense counters.
#pragma once

#include "count/points.hpp"
#include "table.hpp"

namespace clustermetrics {

// Whether a cache of heavy cells stands before the sort. It applies to unweighted points only.
enum class Caching { automatic, always, never };

// Returns the cells, with codes for labels and no sums.
template <class Count>
Table<Count> count_sparse(const Points& points, Caching caching, Runtime& runtime);

}  // namespace clustermetrics
