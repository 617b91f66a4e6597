// How well each cluster and each class is covered by the other side: the sums behind purity and
// B-cubed. Each is at most the table's total.
#pragma once

#include "table.hpp"

namespace clustermetrics {

template <class Count>
Count sum_of_column_maxima(const Table<Count>& table, Runtime& runtime);

template <class Count>
Count sum_of_row_maxima(const Table<Count>& table, Runtime& runtime);

// With n a cell, a its row sum and b its column sum.
struct BCubedSums {
    double precision;  // of n * n / b
    double recall;     // of n * n / a
};

template <class Count>
BCubedSums bcubed_sums(const Table<Count>& table, Runtime& runtime);

}  // namespace clustermetrics
