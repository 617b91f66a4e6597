#include "scores/groups.hpp"

namespace clustermetrics {

template <class Count>
Spread spread_of(const Table<Count>& table, Grouping grouping, Runtime& runtime) {
    const bool by_row = grouping == Grouping::rows;
    const Buffer<Count>& sizes = by_row ? table.row_sums : table.column_sums;
    Spread spread;
    runtime.assign_zeros(spread.parts, sizes.size());
    runtime.assign_zeros(spread.entropy, sizes.size());
    runtime.assign_zeros(spread.lost_pairs, sizes.size());
    const auto add = [&, total = static_cast<double>(table.total)](std::size_t group, Count count,
                                                                   Whole times) {
        const auto part = static_cast<double>(count),
                   rest = static_cast<double>(sizes[group] - count);
        const double points = part * static_cast<double>(times), odds = rest / part;
        spread.parts[group] += times;
        if (rest <= 0) return;
        spread.entropy[group] +=
            points / total *
            (std::isinf(odds) ? std::log(rest) - std::log(part) : std::log1p(odds));
        spread.lost_pairs[group] += points * rest;
    };
    // Rows can be shared among threads. Columns would need a copy of the result for each.
    const unsigned workers = by_row ? runtime.workers_for(4 * table.cell_count()) : 1;
    table.for_row_ranges(runtime, workers, [&](std::size_t first, std::size_t last, unsigned) {
        for (std::size_t row = first; row < last; ++row) {
            for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
                add(by_row ? row : table.columns[cell], table.counts[cell], 1);
            }
            if (by_row && table.singletons_in(row) > 0)
                add(row, 1, static_cast<Whole>(table.singletons[row]));
        }
    });
    return spread;
}

template <class Count>
Fit<Count> fit_of(const Table<Count>& table, Grouping grouping, std::span<const Index> columns,
                  std::span<const Count> counts, Runtime& runtime) {
    const bool by_row = grouping == Grouping::rows;
    const auto noise = static_cast<Index>(table.column_count());
    const std::size_t groups = by_row ? table.row_count() : noise + (table.singleton_total > 0);
    Fit<Count> fit;
    fit.match.assign(groups, kNoIndex);
    runtime.assign_zeros(fit.overlap, groups);
    for (Buffer<double>* ratios : {&fit.precision, &fit.recall, &fit.f1, &fit.iou})
        runtime.assign_zeros(*ratios, groups);
    const auto write = [&](std::size_t group, Count count, Count row_sum, Count column_sum) {
        const auto n = static_cast<double>(count), a = static_cast<double>(row_sum),
                   b = static_cast<double>(column_sum);
        fit.overlap[group] = count;
        fit.precision[group] = n / b;
        fit.recall[group] = n / a;
        fit.f1[group] = 2 * n / (a + b);
        fit.iou[group] = n / (a + static_cast<double>(column_sum - count));
    };
    Count noise_overlap = 0, noise_rows_sum = 0;
    runtime.in_order(table.row_count(), [&](std::size_t row) {
        const Index column = std::min(columns[row], noise);
        const Count count = counts[row], size = table.row_sums[row];
        if (!(count > 0)) return;
        if (!by_row && column == noise) {
            noise_overlap += count;
            noise_rows_sum += size;
            return;
        }
        const std::size_t group = by_row ? row : column;
        fit.match[group] = by_row ? column : static_cast<Index>(row);
        write(group, count, size, column == noise ? 1 : table.column_sums[column]);
    });
    if (noise_overlap > 0 && noise < groups)
        write(noise, noise_overlap, noise_rows_sum, table.singleton_total);
    return fit;
}

template Spread spread_of(const Table<Whole>&, Grouping, Runtime&);
template Spread spread_of(const Table<Real>&, Grouping, Runtime&);
template Fit<Whole> fit_of(const Table<Whole>&, Grouping, std::span<const Index>,
                           std::span<const Whole>, Runtime&);
template Fit<Real> fit_of(const Table<Real>&, Grouping, std::span<const Index>,
                          std::span<const Real>, Runtime&);

}  // namespace clustermetrics
