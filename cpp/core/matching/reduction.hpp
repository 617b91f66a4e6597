// Takes out the cells that some best matching is sure to hold.
//
// A cell at least as large as the next largest of its row plus the rest of its column can replace
// whatever a matching takes from that row and column. In a good clustering that decides most rows,
// in parallel, and leaves the solver a small table of small counts.
#pragma once

#include <optional>

#include "table.hpp"

namespace clustermetrics {

// What a row gets without a column: a singleton of its own, if it has any.
template <class Count>
Count fallback(const Table<Count>& table, std::size_t row) {
    return table.singletons_in(row) > 0 ? 1 : 0;
}

// Writes the column and the count of each decided row, and kNoIndex and the fallback for the
// others. Returns the undecided cells as a table without sums, labelled by the original rows and
// columns; or nothing, if too few rows are decided to repay that copy.
std::optional<Table<Whole>> take_dominant_cells(const Table<Whole>& table, Buffer<Index>& columns,
                                                Buffer<Whole>& counts, Runtime& runtime);

}  // namespace clustermetrics
