#include "scores/entities.hpp"

namespace clustermetrics {

EntitySums entity_sums(const Table<Whole>& table, std::span<const Whole> full_sizes,
                       Runtime& runtime) {
    require(full_sizes.size() == table.column_count(), "Expected a size for each column.");
    const auto for_each_row = [&] { return Buffer<double>(table.row_count()); };
    EntitySums sums{for_each_row(), for_each_row(), for_each_row(), for_each_row(), for_each_row()};
    const auto add_rows = [&](std::size_t first, std::size_t last, unsigned) {
        for (std::size_t row = first; row < last; ++row) {
            const auto a = static_cast<double>(table.row_sums[row]);
            const auto singletons = static_cast<double>(table.singletons_in(row));
            // With twice the digits, the order of the columns does not show in the result.
            DoubleDouble both_pairs = 0, pred_pairs = 0;
            DoubleDouble precision = singletons, clusters = singletons;
            bool exact = singletons == 1 && a == 1;
            for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
                const auto n = static_cast<double>(table.counts[cell]);
                const auto b = static_cast<double>(full_sizes[table.columns[cell]]);
                both_pairs += n * (n - 1);
                pred_pairs += n * (b - 1);
                precision += n * (n / b);
                clusters += n / b;
                exact |= n == a && n == b;
            }
            sums.both_pairs[row] = both_pairs.high;
            sums.pred_pairs[row] = pred_pairs.high;
            sums.precision[row] = precision.high;
            sums.clusters[row] = clusters.high;
            sums.exact[row] = exact;
        }
    };
    table.for_row_ranges(runtime, runtime.workers_for(4 * table.cell_count()), add_rows);
    return sums;
}

}  // namespace clustermetrics
