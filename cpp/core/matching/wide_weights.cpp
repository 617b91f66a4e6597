#include "matching/wide_weights.hpp"

#include "base/cpu.hpp"

namespace clustermetrics {
namespace {

// Up to this many cells, weights of two words are as quick as those of one.
constexpr std::size_t kCellsInCache = std::size_t{1} << 15;
constexpr std::size_t kLookAhead = 16;  // cells between the prefetch of a column sum and its use

int slack_bits_of(Weights kind) { return kind == Weights::reals ? 0 : kRatioSlackBits; }

Problem<Int128> problem_of(Rest<Int128>& rest, int slack_bits) {
    return {rest.row_start, rest.columns, rest.column_labels.size(), std::move(rest.weights),
            slack_bits};
}

// A large table is solved twice as fast by the leading word of each weight. If that may have lost
// more than a rounding step of the result, the solver goes on for the digits that are missing.
SolverWork solve_narrowly_first(Rest<Int128>& rest, Int128 fixed, Weights kind, Solving solving,
                                Index* columns, Runtime& runtime) {
    const int digits = bit_length(*std::max_element(rest.weights.begin(), rest.weights.end()));
    const int shift = std::max(0, digits - kWeightBits<Whole>);
    const auto narrow = [&](std::size_t cell) {
        return static_cast<Whole>((rest.weights[cell] >> shift).low);
    };
    Buffer<Whole> weights(rest.weights.size());
    runtime.in_order(weights.size(), [&](std::size_t cell) { weights[cell] = narrow(cell); });
    const Solution<Whole> coarse = solve_lapjv<Whole>(
        {rest.row_start, rest.columns, rest.column_labels.size(), std::move(weights), 1}, solving,
        runtime);

    Int128 total = fixed < Int128(0) ? (Int128(0) - fixed) >> shift : Int128(0) - (fixed >> shift);
    for (std::size_t row = 0; row < rest.rows.size(); ++row) {
        for (Offset cell = rest.row_start[row]; cell < rest.row_start[row + 1]; ++cell) {
            if (rest.columns[cell] == coarse.rows[row].mate) total += narrow(cell);
        }
    }
    // Each pair loses under a step of 2 by the solver, and under 2 more by rounding.
    const auto most_pairs =
        static_cast<Whole>(std::min(rest.rows.size(), rest.column_labels.size()));
    const Int128 enough = Int128(4 * most_pairs) << (std::numeric_limits<double>::digits - 1);
    if (total >= enough) {
        write_columns(rest, coarse, columns, runtime);
        return coarse.work;
    }
    // Fractional counts keep all their digits, since the matching of tiny classes is read too.
    int slack_bits = slack_bits_of(kind);
    if (kind == Weights::ratios && total > Int128(0))
        slack_bits = std::max(slack_bits, shift + bit_length(total) - bit_length(enough));
    const Solution<Int128> fine =
        resume_lapjv(problem_of(rest, slack_bits), coarse, shift, runtime);
    write_columns(rest, fine, columns, runtime);
    return fine.work;
}

}  // namespace

Buffer<Index> match_weights(std::span<const Offset> row_start, std::span<const Index> columns,
                            std::size_t column_count, Buffer<Int128> weights, Weights kind,
                            Solving solving, SolverWork& work, Runtime& runtime, Int128 fixed) {
    Buffer<Index> chosen(row_start.size() - 1);
    Rest<Int128> rest;
    {
        Buffer<Int128> column_sums, chosen_weights(chosen.size());
        runtime.assign_zeros(column_sums, column_count);
        runtime.in_order(columns.size(), [&](std::size_t i) {
            if (i + kLookAhead < columns.size()) prefetch(&column_sums[columns[i + kLookAhead]]);
            column_sums[columns[i]] += weights[i];
        });
        rest = take_sure_cells<Int128>({row_start, columns, weights, column_sums},
                                       solving == Solving::automatic, chosen.data(),
                                       chosen_weights.data(), runtime);
        weights = Buffer<Int128>();
        for (const Int128 weight : chosen_weights) fixed -= weight;
    }
    if (rest.rows.empty()) return chosen;
    if (kind != Weights::ranked && rest.weights.size() >= kCellsInCache) {
        work = solve_narrowly_first(rest, fixed, kind, solving, chosen.data(), runtime);
        return chosen;
    }
    const Solution<Int128> solution =
        solve_lapjv(problem_of(rest, slack_bits_of(kind)), solving, runtime);
    write_columns(rest, solution, chosen.data(), runtime);
    work = solution.work;
    return chosen;
}

}  // namespace clustermetrics
