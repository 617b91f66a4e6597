// Classes and clusters compared as sets. With n a cell, a its row sum and b its column sum.
#pragma once

#include "table.hpp"

namespace clustermetrics {

struct SetSums {
    double covered;     // over rows, of a times the largest n / (a + b - n)
    double similar;     // over cells, of n * n / max(a, b)
    Whole equal_cells;  // in which n = a = b
};

template <class Count>
SetSums set_sums(const Table<Count>& table, Runtime& runtime);

// The sum of min(a, b), with both lists of sizes sorted downwards.
Whole sum_of_paired_sizes(const Table<Whole>& table, Runtime& runtime);
Real sum_of_paired_sizes(const Table<Real>& table, Runtime& runtime);

}  // namespace clustermetrics
