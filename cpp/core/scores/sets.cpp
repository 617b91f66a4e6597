#include "scores/sets.hpp"

#include "scores/exact_sum.hpp"
#include "scores/histogram.hpp"

namespace clustermetrics {

template <class Count>
SetSums set_sums(const Table<Count>& table, Runtime& runtime) {
    const FixedPoint scale(static_cast<double>(table.total));
    Int128 covered = 0, similar = 0;
    Whole equal_cells = 0;
    std::mutex mutex;
    const auto add_rows = [&](std::size_t first, std::size_t last, unsigned) {
        Int128 part_covered = 0, part_similar = 0;
        Whole part_equal = 0;
        for (std::size_t row = first; row < last; ++row) {
            const Count size = table.row_sums[row], singletons = table.singletons_in(row);
            const auto a = static_cast<double>(size);
            double best = singletons > 0 ? 1 : 0;  // a times the IoU
            part_similar += scale.from(static_cast<double>(singletons) / a);
            part_equal += singletons == 1 && size == 1;
            for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
                const Count count = table.counts[cell],
                            other = table.column_sums[table.columns[cell]];
                const auto n = static_cast<double>(count);
                best = std::max(best, n * (a / static_cast<double>(size + (other - count))));
                part_similar += scale.from(n * (n / static_cast<double>(std::max(size, other))));
                part_equal += count == size && count == other;
            }
            part_covered += scale.from(best);
        }
        const std::lock_guard lock(mutex);
        covered += part_covered;
        similar += part_similar;
        equal_cells += part_equal;
    };
    table.for_row_ranges(runtime, runtime.workers_for(4 * table.cell_count()), add_rows);
    return {scale.to_double(covered), scale.to_double(similar), equal_cells};
}

Whole sum_of_paired_sizes(const Table<Whole>& table, Runtime& runtime) {
    Buffer<Frequency> rows = histogram(table.row_sums, table.total, runtime);
    Buffer<Frequency> columns = histogram(table.column_sums, table.total, runtime);
    columns.insert(columns.begin(), {1, tally_of(table.singleton_total)});
    std::uint64_t sum = 0;
    while (!rows.empty() && !columns.empty()) {
        const std::uint64_t pairs = std::min(rows.back().count, columns.back().count);
        sum += pairs * std::min(rows.back().key, columns.back().key);
        if ((rows.back().count -= pairs) == 0) rows.pop_back();
        if ((columns.back().count -= pairs) == 0) columns.pop_back();
    }
    return count_of(sum);
}

Real sum_of_paired_sizes(const Table<Real>& table, Runtime& runtime) {
    WorkMeter work(runtime);
    const auto sorted = [&](Buffer<Real> sizes) {
        std::sort(sizes.begin(), sizes.end(), [&](Real a, Real b) { return work.add(1), a > b; });
        return sizes;
    };
    const Buffer<Real> rows = sorted(table.row_sums), columns = sorted(table.column_sums);
    return exact_sum(std::min(rows.size(), columns.size()), table.total, runtime,
                     [&](std::size_t i) { return std::min(rows[i], columns[i]); });
}

template SetSums set_sums(const Table<Whole>&, Runtime&);
template SetSums set_sums(const Table<Real>&, Runtime&);

}  // namespace clustermetrics
