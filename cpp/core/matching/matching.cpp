#include "matching/matching.hpp"

#include "base/cpu.hpp"
#include "matching/reduction.hpp"
#include "scores/exact_sum.hpp"

namespace clustermetrics {
namespace {

// Real weights become integers with this many bits below the largest. Each is then off by less
// than 2**-90 of the optimum, and a whole matching by less than a rounding step of a double.
constexpr int kRealWeightBits = 90;

template <class Count>
Matching<Count> unsolved(const Table<Count>& table, MatchStrategy strategy) {
    Matching<Count> matching;
    matching.columns.resize(table.row_count());
    matching.counts.resize(table.row_count());
    if (strategy.keep_prices) matching.prices.assign(table.column_count(), 0);
    return matching;
}

// If every row's largest cell is in a different column, those cells are the answer, for any scaling
// of the rows. Good clusterings end here.
template <class Count>
bool match_favourites(const Table<Count>& table, Matching<Count>& matching, Runtime& runtime) {
    const auto choose = [&](std::size_t row) {
        const Offset begin = table.row_start[row], end = table.row_start[row + 1];
        const Count* counts = table.counts.data();
        Count largest = 0;
        for (Offset cell = begin; cell < end; ++cell) largest = std::max(largest, counts[cell]);
        matching.counts[row] = std::max(largest, fallback(table, row));
        matching.columns[row] =
            largest > fallback(table, row)
                ? table.columns[static_cast<Offset>(
                      std::find(counts + begin, counts + end, largest) - counts)]
                : kNoIndex;
    };
    const auto distinct = [&](std::size_t rows) {
        std::vector<bool> taken(table.column_count());
        for (std::size_t row = 0; row < rows; ++row) {
            const Index column = matching.columns[row];
            if (column == kNoIndex) continue;
            if (taken[column]) return false;
            taken[column] = true;
        }
        return true;
    };
    // A bad clustering mostly shows in its first rows.
    const std::size_t probed = table.row_count() / 32;
    runtime.in_order(probed, choose);
    if (!distinct(probed)) return false;
    table.for_row_ranges(runtime, runtime.workers_for(table.cell_count()),
                         [&](std::size_t first, std::size_t last, unsigned) {
                             for (std::size_t row = std::max(first, probed); row < last; ++row)
                                 choose(row);
                         });
    return distinct(table.row_count());
}

// Solves for the integer weights weigh(row, count), from which each row's fallback is deducted.
template <class Price, class Count, class Weigh>
void solve(const Table<Count>& table, const Weigh& weigh, MatchStrategy strategy,
           Matching<Count>& matching, Runtime& runtime) {
    const int bits = matching.scale_bits = scale_bits(table.row_count());
    const unsigned workers = runtime.workers_for(table.cell_count());
    Buffer<Price> weights(table.cell_count());
    table.for_row_ranges(runtime, workers, [&](std::size_t first, std::size_t last, unsigned) {
        for (std::size_t row = first; row < last; ++row) {
            const auto floor = static_cast<Price>(weigh(row, fallback(table, row)));
            for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
                weights[cell] = (static_cast<Price>(weigh(row, table.counts[cell])) - floor)
                                << bits;
            }
        }
    });
    const Solution<Price> solution = solve_lapjv<Price>(
        {table.row_start, table.columns, table.column_count(), std::move(weights)},
        strategy.solving, runtime);
    table.for_row_ranges(runtime, workers, [&](std::size_t first, std::size_t last, unsigned) {
        for (std::size_t row = first; row < last; ++row) {
            const Index column = matching.columns[row] = solution.rows[row].mate;
            Offset cell = table.row_start[row];
            if (column != kNoIndex) {
                while (table.columns[cell] != column) ++cell;
            }
            matching.counts[row] = column == kNoIndex ? fallback(table, row) : table.counts[cell];
        }
    });
    matching.work = solution.work;
    for (std::size_t column = 0; column < matching.prices.size(); ++column) {
        matching.prices[column] = solution.columns[column].dual;
    }
}

template <class Count>
Count largest_count(const Table<Count>& table) {
    return vectorized([counts = std::span(table.counts)] {
        Count largest = 0;
        for (const Count count : counts) largest = std::max(largest, count);
        return largest;
    });
}

// Narrower prices keep more of the table in cache.
void solve_whole(const Table<Whole>& table, MatchStrategy strategy, Matching<Whole>& matching,
                 Runtime& runtime) {
    const int bits = std::max(strategy.price_bits - 4,
                              bit_length(largest_count(table)) + scale_bits(table.row_count()));
    const auto weigh = [](std::size_t, Whole count) { return count; };
    if (bits <= kWeightBits<std::int32_t>) {
        solve<std::int32_t>(table, weigh, strategy, matching, runtime);
    } else if (bits <= kWeightBits<std::int64_t>) {
        solve<std::int64_t>(table, weigh, strategy, matching, runtime);
    } else {
        solve<Int128>(table, weigh, strategy, matching, runtime);
    }
}

void solve_counts(const Table<Whole>& table, MatchStrategy strategy, Matching<Whole>& matching,
                  Runtime& runtime) {
    const auto rest = strategy.solving == Solving::automatic
                          ? take_dominant_cells(table, matching.columns, matching.counts, runtime)
                          : std::nullopt;
    if (!rest) return solve_whole(table, strategy, matching, runtime);

    Matching<Whole> part = unsolved(*rest, strategy);
    solve_whole(*rest, strategy, part, runtime);
    matching.work = part.work;
    matching.scale_bits = part.scale_bits;
    if (strategy.keep_prices) {
        // A decided column costs the rest of its sum, which no other row can afford.
        for (std::size_t row = 0; row < table.row_count(); ++row) {
            const Index column = matching.columns[row];
            if (column == kNoIndex) continue;
            matching.prices[column] = Int128(table.column_sums[column] - matching.counts[row])
                                      << part.scale_bits;
        }
        for (std::size_t column = 0; column < rest->column_count(); ++column) {
            matching.prices[rest->column_labels[column]] = part.prices[column];
        }
    }
    runtime.in_order(rest->row_count(), [&](std::size_t row) {
        if (part.columns[row] == kNoIndex) return;
        matching.columns[rest->row_labels[row]] =
            static_cast<Index>(rest->column_labels[part.columns[row]]);
        matching.counts[rest->row_labels[row]] = part.counts[row];
    });
}

void solve_counts(const Table<Real>& table, MatchStrategy strategy, Matching<Real>& matching,
                  Runtime& runtime) {
    const FixedPoint scale(largest_count(table), kRealWeightBits);
    const auto weigh = [&](std::size_t, Real count) { return scale.from(count); };
    solve<Int128>(table, weigh, strategy, matching, runtime);
}

// Tries the rows' favourites, and then solve_fully(matching).
template <class Count, class Solve>
Matching<Count> match(const Table<Count>& table, MatchStrategy strategy, Runtime& runtime,
                      const Solve& solve_fully) {
    Matching<Count> matching = unsolved(table, strategy);
    if (strategy.solving != Solving::automatic || !match_favourites(table, matching, runtime)) {
        solve_fully(matching);
    }
    matching.total = sum_counts(table.row_count(), table.total, runtime,
                                [&](std::size_t row) { return matching.counts[row]; });
    return matching;
}

}  // namespace

template <class Count>
Matching<Count> match_counts(const Table<Count>& table, MatchStrategy strategy, Runtime& runtime) {
    return match(table, strategy, runtime, [&](Matching<Count>& matching) {
        solve_counts(table, strategy, matching, runtime);
    });
}

template <class Count>
double match_row_shares(const Table<Count>& table, MatchStrategy strategy, Runtime& runtime) {
    const auto share = [&](std::size_t row, Count count) {
        return static_cast<double>(count) / static_cast<double>(table.row_sums[row]);
    };
    const FixedPoint scale(1, kRealWeightBits);
    const auto weigh = [&](std::size_t row, Count count) { return scale.from(share(row, count)); };
    const Matching<Count> matching = match(table, strategy, runtime, [&](Matching<Count>& result) {
        solve<Int128>(table, weigh, strategy, result, runtime);
    });
    // Summed as the solver weighed them, so that equally good matchings give the same bits.
    Int128 sum = 0;
    runtime.in_order(table.row_count(),
                     [&](std::size_t row) { sum += weigh(row, matching.counts[row]); });
    return scale.to_double(sum);
}

template Matching<Whole> match_counts(const Table<Whole>&, MatchStrategy, Runtime&);
template Matching<Real> match_counts(const Table<Real>&, MatchStrategy, Runtime&);
template double match_row_shares(const Table<Whole>&, MatchStrategy, Runtime&);
template double match_row_shares(const Table<Real>&, MatchStrategy, Runtime&);

}  // namespace clustermetrics
