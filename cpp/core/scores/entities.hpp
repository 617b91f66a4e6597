// What each sampled entity adds to the estimates. With n a cell, a its row sum, and b the full size
// of its cluster, which also counts the records outside the sample.
#pragma once

#include "table.hpp"

namespace clustermetrics {

// For each row, sums over its cells and its singletons.
struct EntitySums {
    Buffer<double> both_pairs;  // of n (n - 1)
    Buffer<double> pred_pairs;  // of n (b - 1)
    Buffer<double> precision;   // of n n / b
    Buffer<double> clusters;    // of n / b
    Buffer<double> exact;       // 1 if n = a = b, and otherwise 0
};

// `full_sizes` has b for each column.
EntitySums entity_sums(const Table<Whole>& table, std::span<const Whole> full_sizes,
                       Runtime& runtime);

}  // namespace clustermetrics
