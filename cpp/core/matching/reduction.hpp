// Takes out the cells that some best matching is sure to hold.
//
// A cell at least as heavy as the next heaviest of its row plus the rest of its column can replace
// whatever a matching takes from that row and column. In a good clustering that decides most rows,
// in parallel, and leaves the solver a small table of small weights.
#pragma once

#include <span>

#include "base/int128.hpp"
#include "table.hpp"

namespace clustermetrics {

// Cells in compressed rows. No weight is negative.
template <class Weight>
struct WeightedCells {
    std::span<const Offset> row_start;
    std::span<const Index> columns;
    std::span<const Weight> weights;
    std::span<const Weight> column_sums;
    // If not empty, a row for which this is positive gets the weight 1 without any column.
    std::span<const Whole> singletons = {};

    std::size_t row_count() const { return row_start.size() - 1; }
    Weight fallback(std::size_t row) const { return !singletons.empty() && singletons[row] > 0; }
};

enum class Outcome {
    none_open,  // each row has its heaviest cell
    some_open,
    all_open,  // so few counts are sure that no copy is made, and the table serves as it is
};

// The cells that are still open, less their rows' fallbacks, with their original rows and columns.
template <class Weight>
struct Rest {
    Buffer<Index> rows;
    Buffer<Key> column_labels;
    Buffer<Offset> row_start;
    Buffer<Index> columns;
    Buffer<Weight> weights;
    Outcome outcome = Outcome::some_open;
};

// Writes the column and the weight of each decided row, and kNoIndex and the fallback for the
// others. Tests turn `decides` off, to leave every row to the solver.
template <class Weight>
Rest<Weight> take_sure_cells(const WeightedCells<Weight>& cells, bool decides, Index* columns,
                             Weight* weights, Runtime& runtime);

}  // namespace clustermetrics
