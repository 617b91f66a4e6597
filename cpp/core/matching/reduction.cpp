#include "matching/reduction.hpp"

#include "base/code_set.hpp"
#include "base/cpu.hpp"

namespace clustermetrics {
namespace {

void find_dominant_cells(const Table<Whole>& table, std::size_t first, std::size_t last,
                         Index* columns, Whole* counts) {
    constexpr std::size_t kRows = 256;  // between the prefetch of a column sum and its use
    for (std::size_t begin = first; begin < last; begin += kRows) {
        const std::size_t end = std::min(last, begin + kRows);
        Whole margins[kRows];
        for (std::size_t row = begin; row < end; ++row) {
            Whole largest = fallback(table, row), second = 0;
            Index favourite = kNoIndex;
            for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
                const Whole count = table.counts[cell];
                const Index column = table.columns[cell];
                favourite = count > largest ? column : favourite;
                second = std::max(second, std::min(largest, count));
                largest = std::max(largest, count);
            }
            if (favourite != kNoIndex) prefetch(&table.column_sums[favourite]);
            columns[row] = favourite;
            counts[row] = largest;
            margins[row - begin] = largest - second;
        }
        for (std::size_t row = begin; row < end; ++row) {
            if (columns[row] == kNoIndex) continue;
            const bool dominates =
                margins[row - begin] >= table.column_sums[columns[row]] - counts[row];
            columns[row] = dominates ? columns[row] : kNoIndex;
        }
    }
}

}  // namespace

std::optional<Table<Whole>> take_dominant_cells(const Table<Whole>& table, Buffer<Index>& columns,
                                                Buffer<Whole>& counts, Runtime& runtime) {
    table.for_row_ranges(runtime, runtime.workers_for(table.cell_count()),
                         [&](std::size_t first, std::size_t last, unsigned) {
                             find_dominant_cells(table, first, last, columns.data(), counts.data());
                         });

    // Two equal cells can both dominate one column. The first takes it.
    Bitmap taken = empty_bitmap(table.column_count());
    Buffer<Index> undecided;
    undecided.reserve(table.row_count());
    std::size_t most_cells = 0;
    runtime.in_order(table.row_count(), [&](std::size_t row) {
        if (columns[row] != kNoIndex && !has_bit(taken.data(), columns[row])) {
            return set_bit(taken.data(), columns[row]);
        }
        columns[row] = kNoIndex;
        counts[row] = fallback(table, row);
        undecided.push_back(static_cast<Index>(row));
        most_cells += table.row_start[row + 1] - table.row_start[row];
    });
    if (most_cells > table.cell_count() - table.cell_count() / 4) return std::nullopt;

    Table<Whole> rest;
    rest.columns.resize(most_cells + 1);
    rest.counts.resize(most_cells + 1);
    rest.row_labels.reserve(undecided.size());
    rest.row_start.reserve(undecided.size() + 1);
    Offset kept = 0;
    runtime.in_order(undecided.size(), [&](std::size_t i) {
        const Index row = undecided[i];
        for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
            rest.columns[kept] = table.columns[cell];
            rest.counts[kept] = table.counts[cell];
            kept += !has_bit(taken.data(), table.columns[cell]);
        }
        if (kept == rest.row_start.back()) return;
        rest.row_labels.push_back(row);
        rest.row_start.push_back(kept);
        if (!table.singletons.empty()) rest.singletons.push_back(table.singletons[row]);
    });
    rest.columns.resize(kept);
    rest.counts.resize(kept);

    Bitmap used = empty_bitmap(table.column_count());
    runtime.in_order(kept, [&](std::size_t cell) { set_bit(used.data(), rest.columns[cell]); });
    const CodeSet used_columns(std::move(used));
    rest.column_labels = used_columns.members(runtime);
    vectorized([kept, cells = rest.columns.data(), rank = used_columns.ranker()] {
        for (Offset cell = 0; cell < kept; ++cell) cells[cell] = rank(cells[cell]);
    });
    return rest;
}

}  // namespace clustermetrics
