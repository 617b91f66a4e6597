// The distinct values among counts. A total of N has fewer than sqrt(2 N) of them, so a costly
// function of a count is best evaluated once for each value.
#pragma once

#include "sort/cell_sorter.hpp"

namespace clustermetrics {

// A count (`key`) and how often it occurs.
using Frequency = Cell<std::uint64_t>;

// In ascending order of count. No count exceeds `total`.
Buffer<Frequency> histogram(const Buffer<Whole>& counts, Whole total, Runtime& runtime);

}  // namespace clustermetrics
