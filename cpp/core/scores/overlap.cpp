#include "scores/overlap.hpp"

#include <mutex>

#include "scores/exact_sum.hpp"

namespace clustermetrics {

template <class Count>
Count sum_of_column_maxima(const Table<Count>& table, Runtime& runtime) {
    const Buffer<Count> maxima = table.template fold_columns<Count>(
        runtime, [](Count a, Count b) { return std::max(a, b); });
    return table.singleton_total + sum_counts(maxima.size(), table.total, runtime,
                                              [&](std::size_t column) { return maxima[column]; });
}

template <class Count>
Count sum_of_row_maxima(const Table<Count>& table, Runtime& runtime) {
    return sum_counts(table.row_count(), table.total, runtime, [&](std::size_t row) {
        Count largest = table.singletons_in(row) > 0 ? 1 : 0;
        for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
            largest = std::max(largest, table.counts[cell]);
        }
        return largest;
    });
}

template <class Count>
BCubedSums bcubed_sums(const Table<Count>& table, Runtime& runtime) {
    const FixedPoint scale(static_cast<double>(table.total));
    Int128 precision = scale.from(static_cast<double>(table.singleton_total)), recall = 0;
    std::mutex mutex;
    const auto add_rows = [&](std::size_t first, std::size_t last, unsigned) {
        Int128 part_precision = 0, part_recall = 0;
        for (std::size_t row = first; row < last; ++row) {
            const auto a = static_cast<double>(table.row_sums[row]);
            part_recall += scale.from(static_cast<double>(table.singletons_in(row)) / a);
            for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
                const auto n = static_cast<double>(table.counts[cell]);
                const auto b = static_cast<double>(table.column_sums[table.columns[cell]]);
                part_precision += scale.from(n * (n / b));
                part_recall += scale.from(n * (n / a));
            }
        }
        const std::lock_guard lock(mutex);
        precision += part_precision;
        recall += part_recall;
    };
    table.for_row_ranges(runtime, runtime.workers_for(4 * table.cell_count()), add_rows);
    return {scale.to_double(precision), scale.to_double(recall)};
}

template Whole sum_of_column_maxima(const Table<Whole>&, Runtime&);
template Real sum_of_column_maxima(const Table<Real>&, Runtime&);
template Whole sum_of_row_maxima(const Table<Whole>&, Runtime&);
template Real sum_of_row_maxima(const Table<Real>&, Runtime&);
template BCubedSums bcubed_sums(const Table<Whole>&, Runtime&);
template BCubedSums bcubed_sums(const Table<Real>&, Runtime&);

}  // namespace clustermetrics
