// The walk through a sequence of merges, which every sweep shares.
#pragma once

#include "cuts/merges.hpp"

namespace clustermetrics {

// Applies each merge to `state`, which records its sums for the singletons, and after each level
// that lowers its count of clusters.
template <class Sums, class State>
Sums sums_by_level(State& state, const Buffer<Merge>& merges, Runtime& runtime) {
    // Merges ahead whose clusters are fetched, which is enough to hide a miss of the cache.
    constexpr std::size_t kMergesAhead = 8;
    const auto ends_level = [&](std::size_t i) {
        return i + 1 == merges.size() || merges[i + 1].level != merges[i].level;
    };
    std::size_t entries = 1;
    runtime.in_order(merges.size(), [&](std::size_t i) { entries += ends_level(i); });
    Sums sums;
    state.reserve(entries, sums);
    state.record(0, sums);
    runtime.in_order(merges.size(), [&](std::size_t i) {
        if (i + kMergesAhead < merges.size()) {
            state.fetch(merges[i + kMergesAhead].kept);
            state.fetch(merges[i + kMergesAhead].absorbed);
        }
        state.apply(merges[i]);
        if (ends_level(i) && static_cast<Whole>(state.cluster_count()) < sums.clusters.back()) {
            state.record(merges[i].level, sums);
        }
    });
    return sums;
}

}  // namespace clustermetrics
