// Maximum-weight matching on the non-zero cells of a table. Rows may stay unmatched.
//
// After Jonker and Volgenant (1987): bids settle most rows, and shortest augmenting paths the rest.
// Three additions keep it near linear where that is quadratic. When paths grow long because cells
// tie, bidding resumes between global price updates. When a weight depends on one end of its cell
// alone, paths are sought from both ends. When the weights take many values, the problem is solved
// from their leading bits downwards, and bits that can no longer change the matching are skipped.
//
// Exactness: the solver ends within one step for each row of the optimum (see market.hpp). Whole
// weights are multiplied by a power of two above the number of rows, so that is less than one
// original unit, and so the optimum itself.
// Overflow: no dual exceeds the largest scaled weight, and no sum has more than four such terms.
#pragma once

#include "assignment/market.hpp"

namespace clustermetrics {

// Tests force each way of finishing in turn.
enum class Solving { automatic, paths, bidding, scaling, two_ended };

struct SolverWork {
    std::uint64_t visits = 0;  // of cells, rows and columns
    std::uint64_t paths = 0;
    std::uint64_t price_updates = 0;
    std::uint64_t scaling_phases = 0;
    bool two_ended = false;  // whether that search finished
};

template <class Price>
struct Problem {
    std::span<const Offset> row_start;
    std::span<const Index> columns;
    std::size_t column_count;
    Buffer<Price> weights;
    // The last step is two to this power. Rounded weights then still tie where the true ones do.
    int slack_bits = 0;
};

template <class Price>
struct Solution {
    Buffer<Member<Price>> rows, columns;
    SolverWork work;
};

// Weights are scaled by two to this power.
inline int scale_bits(std::size_t rows) { return bit_length(std::uint64_t{rows}); }

// The solver runs on one thread and has no random choices: one table gives one matching.
template <class Price>
Solution<Price> solve_lapjv(Problem<Price> problem, Solving solving, Runtime& runtime);

// Goes on from a solution for the weights without their last `shift` bits, to a finer slack.
Solution<Int128> resume_lapjv(Problem<Int128> problem, const Solution<std::int64_t>& coarse,
                              int shift, Runtime& runtime);

}  // namespace clustermetrics
