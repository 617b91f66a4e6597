// The sums that scores are made of, at every cut of a sequence of merges.
//
// A merge changes only the terms of two clusters and of the classes that they share.
// Invariant: the sums carry 31 digits, and a term leaves a sum with the value that it entered with,
// so no number of merges shows in a double. Whether one side refines the other is decided by
// counting cells, never by a rounded sum, so perfect scores are exact.
// Cost: O(N log N) for N points, and O(N) while the clusters are pure.
#pragma once

#include "cuts/merges.hpp"

namespace clustermetrics {

struct CutPoints {
    const ArrayView& classes;  // of each point, from 0; negative if it is not scored
    const ArrayView* weights;  // or null
    bool whole;                // whether the weights are
};

// One entry for the singletons, and one for each level at which scored clusters merge.
struct CutSums {
    Buffer<double> levels;  // the first is for the caller to set
    Buffer<Whole> clusters;

    // Ordered pairs, by the sides that join them. Empty unless the weights are whole.
    Buffer<double> both, only_true, only_pred, neither;
    Buffer<double> above_chance;  // both * neither - only_true * only_pred, rounded once

    // In nats. Empty unless asked for, since the logarithms are much of the cost.
    double true_entropy = 0;
    Buffer<double> pred_entropy, merge_entropy, split_entropy, mutual;

    // Shares of the total weight.
    Buffer<double> purity, inverse_purity, bcubed_precision, bcubed_recall;
};

// `merges` are over as many points as `points` has.
CutSums sweep(const CutPoints& points, const Buffer<Merge>& merges, bool with_entropies,
              Runtime& runtime);

}  // namespace clustermetrics
