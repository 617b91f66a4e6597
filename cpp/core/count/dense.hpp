// Counting into an array with a counter for every pair of codes, one array for each thread.
#pragma once

#include "count/points.hpp"
#include "table.hpp"

namespace clustermetrics {

// Whether the counters fit their memory allowance.
template <class Count>
bool dense_fits(const Points& points);

// Whether they also beat sorting: they must be few beside the points, and keep the threads busy.
template <class Count>
bool dense_pays(const Points& points, const Runtime& runtime);

// Returns the cells, with codes for labels and no sums.
template <class Count>
Table<Count> count_dense(const Points& points, Runtime& runtime);

}  // namespace clustermetrics
