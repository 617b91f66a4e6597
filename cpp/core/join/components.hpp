// The connected components of a list of pairs.
//
// A forest of disjoint sets with path halving, in which the lower root always wins.
// Cost: O(log n) a pair at worst, on average over the pairs (Tarjan and van Leeuwen, 1984).
#pragma once

#include "base/buffer.hpp"
#include "base/runtime.hpp"
#include "encode/array_view.hpp"

namespace clustermetrics {

// `ends` holds the two positions of each pair in turn. Returns the component of each point,
// numbered in the order of their first points.
Buffer<Index> connected_components(const ArrayView& ends, std::size_t points, Runtime& runtime);

}  // namespace clustermetrics
