// The heaviest matching for weights of two words, to which ratios and fractional counts are
// brought.
#pragma once

#include "assignment/lapjv.hpp"
#include "matching/reduction.hpp"

namespace clustermetrics {

// The solver disregards the last few digits of a ratio. A sum of them is then off by far less than
// a rounding step of a double.
inline constexpr int kRatioSlackBits = 3;

// What integer weights stand for. In `ranked` ones, a ratio breaks the ties of the leading digits.
enum class Weights { reals, ratios, ranked };

// For each row, its column in the heaviest matching, or kNoIndex. No column's weights add up to
// more than kWeightBits digits. Writes the solver's work to `work`. `fixed` is a part of the
// best sum that is known, and that does not count towards its precision.
Buffer<Index> match_weights(std::span<const Offset> row_start, std::span<const Index> columns,
                            std::size_t column_count, Buffer<Int128> weights, Weights kind,
                            Solving solving, SolverWork& work, Runtime& runtime, Int128 fixed = 0);

// From the numbering of the open cells back to that of the table.
template <class Price, class Weight>
void write_columns(const Rest<Weight>& rest, const Solution<Price>& solution, Index* columns,
                   Runtime& runtime) {
    runtime.in_order(rest.rows.size(), [&](std::size_t row) {
        const Index column = solution.rows[row].mate;
        if (column != kNoIndex)
            columns[rest.rows[row]] = static_cast<Index>(rest.column_labels[column]);
    });
}

}  // namespace clustermetrics
