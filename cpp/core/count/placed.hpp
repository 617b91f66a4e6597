// Two counting sorts, by column and then by row, for inputs with few points to a cluster.
//
// Their counters are the sums, their order gives the ranks, and each row comes out sorted. So the
// table needs none of the later passes that make up most of the time when cells are nearly points.
// Cost: four passes over the points, on up to two threads. Memory: 20 bytes a point, 24 a code.
#pragma once

#include "count/points.hpp"
#include "table.hpp"

namespace clustermetrics {

// Whether the points have no weights, and their positions leave a bit free.
bool placing_fits(const Points& points);

// Whether it also beats sorting.
bool placing_pays(const Points& points, const Runtime& runtime);

// Returns the cells and their sums, with codes for labels.
Table<Whole> count_placed(const Points& points, Runtime& runtime);

}  // namespace clustermetrics
