// The merges that a tree or a list of scored pairs makes, from the finest cut to the coarsest.
//
// Both become links between points, which Kruskal's algorithm (1956) takes in order.
// Invariant: a cluster is named by one of its points, and never absorbs one with more points. So a
// point is on the absorbed side at most log2(N) times.
// Cost: a radix sort of the links, and nearly constant time for each.
#pragma once

#include "base/buffer.hpp"
#include "base/runtime.hpp"
#include "encode/array_view.hpp"

namespace clustermetrics {

inline constexpr std::size_t kMaxScoredPairs = kNoIndex;  // each is sorted with its position

struct Merge {
    Index kept, absorbed;
    double level;  // a height or a score
};

// `linkage` holds SciPy's four doubles for each merge. Levels ascend, and a merge that is lower
// than one of its children takes that child's height.
Buffer<Merge> merges_of_linkage(const ArrayView& linkage, std::size_t points, Runtime& runtime);

// `ends` holds the two positions of each pair in turn. Levels descend.
Buffer<Merge> merges_of_pairs(const ArrayView& ends, const ArrayView& scores, std::size_t points,
                              Runtime& runtime);

}  // namespace clustermetrics
