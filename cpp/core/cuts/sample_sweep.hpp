// The estimates from a sample of whole entities, at every cut of a sequence of merges.
//
// An entity has weight w and size a, and n records in a cluster whose full size is b. A cluster
// keeps its sums of w n and w n n, so growing it visits none of the entities that it holds.
// Invariant: as in sweep.hpp, the sums carry 31 digits, and a term leaves a sum with the value that
// it entered with. Shares are divided before they are rounded, so perfect ones are exactly 1.
// Cost: O(N + S log N) for N records of which S are in the sample.
#pragma once

#include "cuts/merges.hpp"

namespace clustermetrics {

// One entry for the singletons, and one for each level at which any clusters merge.
struct SampleSums {
    Buffer<double> levels;  // the first is for the caller to set
    Buffer<Whole> clusters;

    // Ordered pairs that start at a sampled record: sums of w n (n - 1), w n (b - 1), w a (a - 1).
    Buffer<double> both_pairs, pred_pairs;
    double true_pairs = 0;

    Buffer<double> bcubed_precision, bcubed_recall, cluster_precision, cluster_recall;
};

// `entities` has each record's place among `weights`, or a negative number if it is not sampled.
SampleSums sweep_sample(const ArrayView& entities, const ArrayView& weights,
                        const Buffer<Merge>& merges, Runtime& runtime);

}  // namespace clustermetrics
