#include "matching/matching.hpp"

#include <numeric>

#include "base/cpu.hpp"
#include "matching/wide_weights.hpp"
#include "scores/exact_sum.hpp"

namespace clustermetrics {
namespace {

// Real counts become integers with this many bits below the largest. Each is then off by less
// than 2**-90 of the optimum, and a whole matching by less than a rounding step of a double.
constexpr int kRealWeightBits = 90;
constexpr std::size_t kLookAhead = 16;  // cells between the prefetch of a column sum and its use

template <class Count>
Count count_at(const Table<Count>& table, std::size_t row, Index column) {
    if (column == kNoIndex) return table.singletons_in(row) > 0 ? 1 : 0;
    const Index* const columns = table.columns.data();
    const Index* found = std::lower_bound(columns + table.row_start[row],
                                          columns + table.row_start[row + 1], column);
    return table.counts[static_cast<Offset>(found - columns)];
}

template <class Count>
void add_up(const Table<Count>& table, Matching<Count>& matching, Runtime& runtime) {
    matching.total = sum_counts(table.row_count(), table.total, runtime,
                                [&](std::size_t row) { return matching.counts[row]; });
}

template <class Count>
void read_counts(const Table<Count>& table, Matching<Count>& matching, Runtime& runtime) {
    matching.counts.resize(table.row_count());
    runtime.for_ranges(table.row_count(), runtime.workers_for(8 * table.row_count()),
                       [&](std::size_t first, std::size_t last, unsigned) {
                           for (std::size_t row = first; row < last; ++row) {
                               matching.counts[row] = count_at(table, row, matching.columns[row]);
                           }
                       });
    add_up(table, matching, runtime);
}

template <class Count>
Count largest_of(const Buffer<Count>& counts) {
    return vectorized([values = std::span(counts)] {
        Count largest = 0;
        for (const Count count : values) largest = std::max(largest, count);
        return largest;
    });
}

// A row may be one step short of its best profit. Rounding all prices down after one shift mends
// that, unless the shift puts the row's own price at a whole unit. There are more shifts than rows.
template <class Price>
Whole safe_rounding(const Solution<Price>& solution, int bits) {
    const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
    std::vector<bool> is_unsafe(mask + 1);
    for (const Member<Price>& row : solution.rows) {
        const Int128 price = row.mate == kNoIndex ? Price(0) : solution.columns[row.mate].dual;
        is_unsafe[(0 - price.low) & mask] = true;
    }
    return std::find(is_unsafe.begin(), is_unsafe.end(), false) - is_unsafe.begin();
}

template <class Price>
void solve_whole(const Table<Whole>& table, Rest<Whole>& rest, MatchStrategy strategy,
                 Matching<Whole>& matching, Runtime& runtime) {
    const int bits = matching.scale_bits = scale_bits(rest.rows.size());
    // A decided column costs the rest of its sum, which no other row can afford.
    for (std::size_t row = 0; strategy.keep_prices && row < table.row_count(); ++row) {
        const Index column = matching.columns[row];
        if (column == kNoIndex) continue;
        matching.prices[column] = Int128(table.column_sums[column] - matching.counts[row]) << bits;
    }
    const bool is_copy = rest.outcome == Outcome::some_open;
    const Buffer<Whole>& counts = is_copy ? rest.weights : table.counts;
    Buffer<Price> scaled(counts.size());
    runtime.for_ranges(scaled.size(), runtime.workers_for(scaled.size()),
                       [&](std::size_t begin, std::size_t end, unsigned) {
                           for (std::size_t i = begin; i < end; ++i)
                               scaled[i] = static_cast<Price>(counts[i]) << bits;
                       });
    rest.weights = Buffer<Whole>();
    const Solution<Price> solution = solve_lapjv<Price>(
        {is_copy ? rest.row_start : table.row_start, is_copy ? rest.columns : table.columns,
         rest.column_labels.size(), std::move(scaled)},
        strategy.solving, runtime);
    write_columns(rest, solution, matching.columns.data(), runtime);
    matching.work = solution.work;
    runtime.for_ranges(
        rest.rows.size(), runtime.workers_for(8 * rest.rows.size()),
        [&](std::size_t begin, std::size_t end, unsigned) {
            for (const Index row : std::span(rest.rows).subspan(begin, end - begin)) {
                matching.counts[row] = count_at(table, row, matching.columns[row]);
            }
        });
    for (std::size_t i = 0; strategy.keep_prices && i < rest.column_labels.size(); ++i) {
        matching.prices[rest.column_labels[i]] = solution.columns[i].dual;
    }
    if (strategy.keep_prices) matching.rounding = safe_rounding(solution, bits);
}

// Maximises the sum of weigh(count, row sum, column sum). A singleton has a count and a sum of 1.
template <class Count, class Weigh>
Matching<Count> match_weighed(const Table<Count>& table, const Weigh& weigh, Weights kind,
                              Solving solving, Runtime& runtime) {
    const unsigned workers = runtime.workers_for(8 * table.cell_count());
    Buffer<Int128> weights(table.cell_count());
    table.for_row_ranges(runtime, workers, [&](std::size_t first, std::size_t last, unsigned) {
        for (std::size_t row = first; row < last; ++row) {
            const Count size = table.row_sums[row];
            const Int128 fallback = table.singletons_in(row) > 0 ? weigh(1, size, 1) : Int128(0);
            for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
                if (cell + kLookAhead < table.cell_count())
                    prefetch(&table.column_sums[table.columns[cell + kLookAhead]]);
                const Count other_size = table.column_sums[table.columns[cell]];
                weights[cell] =
                    std::max(weigh(table.counts[cell], size, other_size), fallback) - fallback;
            }
        }
    });
    Matching<Count> matching;
    matching.columns = match_weights(table.row_start, table.columns, table.column_count(),
                                     std::move(weights), kind, solving, matching.work, runtime);
    read_counts(table, matching, runtime);
    return matching;
}

// The cells that a matching with the largest sum of counts can hold, and which ends it must cover.
struct TightCells {
    Buffer<Offset> row_start;
    Buffer<Index> columns;
    Buffer<Whole> counts;
    Buffer<Whole> profits, prices;  // the exact duals. An end with a positive one is always matched
};

TightCells tight_cells(const Table<Whole>& table, const Matching<Whole>& best, Runtime& runtime) {
    TightCells tight{
        {0}, {}, {}, Buffer<Whole>(table.row_count()), Buffer<Whole>(table.column_count())};
    runtime.in_order(tight.prices.size(), [&](std::size_t column) {
        tight.prices[column] =
            static_cast<Whole>(((best.prices[column] + best.rounding) >> best.scale_bits).low);
    });
    tight.columns.resize(table.cell_count() + 1);
    tight.counts.resize(table.cell_count() + 1);
    Offset kept = 0;
    runtime.in_order(table.row_count(), [&](std::size_t row) {
        const Index mate = best.columns[row];
        const Whole profit = tight.profits[row] =
            best.counts[row] - (mate == kNoIndex ? 0 : tight.prices[mate]);
        for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
            const Index column = tight.columns[kept] = table.columns[cell];
            tight.counts[kept] = table.counts[cell];
            kept += table.counts[cell] - profit == tight.prices[column];
        }
        tight.row_start.push_back(kept);
    });
    tight.columns.resize(kept);
    return tight;
}

// The largest sum of ratios among the matchings with the largest sum of counts.
//
// Those are the matchings of tight cells that cover each end with a positive dual, so such ends
// earn a bonus. One above the sum of all ratios is sure to suffice, but costs digits. A small one
// nearly always does, and the sum of the counts proves it.
Matching<Whole> break_ties(const Table<Whole>& table, Ratio ratio, Solving solving,
                           Runtime& runtime) {
    constexpr int kFirstBonusBits = 1, kBitsPerAttempt = 5;
    Matching<Whole> matching = match_counts(table, {solving, 32, true}, runtime);
    const Whole most = matching.total;
    const TightCells tight = tight_cells(table, matching, runtime);
    matching.prices = Buffer<Int128>();
    const unsigned workers = runtime.workers_for(8 * tight.columns.size());
    for (int bits = kFirstBonusBits;; bits += kBitsPerAttempt) {
        // No column's weights may add up to more digits than the solver has.
        const int lost = std::max(
            0, kRatioBits + bits + 2 + scale_bits(table.row_count()) - kWeightBits<Int128>);
        const Int128 bonus = Int128(1) << (kRatioBits + bits - lost);
        const auto bonus_for = [&](Whole dual) { return dual > 0 ? bonus : Int128(0); };
        const auto fallback_of = [&](std::size_t row) {
            if (table.singletons_in(row) == 0 || tight.profits[row] != 1) return Int128(0);
            return bonus + (ratio_of<Whole>(ratio, 1, table.row_sums[row], 1) >> lost);
        };
        Buffer<Int128> weights(tight.columns.size());
        for_row_ranges(tight.row_start, runtime, workers, [&](auto first, auto last, unsigned) {
            for (std::size_t row = first; row < last; ++row) {
                const Int128 fallback = fallback_of(row);
                for (Offset cell = tight.row_start[row]; cell < tight.row_start[row + 1]; ++cell) {
                    const Index column = tight.columns[cell];
                    const Int128 share = ratio_of(ratio, tight.counts[cell], table.row_sums[row],
                                                  table.column_sums[column]);
                    const Int128 weight = bonus_for(tight.profits[row]) +
                                          bonus_for(tight.prices[column]) + (share >> lost);
                    weights[cell] = std::max(weight, fallback) - fallback;
                }
            }
        });
        Int128 fixed = 0;
        for (const Whole price : tight.prices) fixed += bonus_for(price);
        for (std::size_t row = 0; row < table.row_count(); ++row)
            fixed += bonus_for(tight.profits[row]) - fallback_of(row);
        SolverWork work;
        matching.columns =
            match_weights(tight.row_start, tight.columns, table.column_count(), std::move(weights),
                          Weights::ratios, solving, work, runtime, fixed);
        matching.work.visits += work.visits;
        read_counts(table, matching, runtime);
        if (matching.total == most) return matching;
        if (bits > scale_bits(table.row_count()))
            throw std::logic_error("The duals are not exact.");
    }
}

// Fractional counts have no exact duals. Here a count lies so far above its ratio, in one weight,
// that the ratios of all rows together cannot outweigh its last digit.
Matching<Real> break_ties(const Table<Real>& table, Ratio ratio, Solving solving,
                          Runtime& runtime) {
    // One more than the rows need, for the slack.
    const int gap = scale_bits(std::min(table.row_count(), table.column_count())) + 1;
    const int room = kWeightBits<Int128> - 1 - gap;
    const int count_bits = std::min(std::numeric_limits<double>::digits + 3, 3 * room / 5);
    const int ratio_bits = room - count_bits - 1;
    const FixedPoint scale(largest_of(table.column_sums), count_bits);
    const auto weigh = [&](Real n, Real a, Real b) {
        return (scale.from(n) << (ratio_bits + gap)) +
               (ratio_of(ratio, n, a, b) >> (kRatioBits - ratio_bits));
    };
    return match_weighed(table, weigh, Weights::ranked, solving, runtime);
}

}  // namespace

Matching<Whole> match_counts(const Table<Whole>& table, MatchStrategy strategy, Runtime& runtime) {
    Matching<Whole> matching;
    matching.columns.resize(table.row_count());
    matching.counts.resize(table.row_count());
    Rest<Whole> rest = take_sure_cells<Whole>(
        {table.row_start, table.columns, table.counts, table.column_sums, table.singletons},
        strategy.solving == Solving::automatic, matching.columns.data(), matching.counts.data(),
        runtime);
    if (strategy.keep_prices) matching.prices.assign(table.column_count(), 0);
    const bool is_all = rest.outcome == Outcome::all_open;
    if (is_all) {
        rest.rows.resize(table.row_count());
        std::iota(rest.rows.begin(), rest.rows.end(), Index{0});
        rest.column_labels.resize(table.column_count());
        std::iota(rest.column_labels.begin(), rest.column_labels.end(), Key{0});
    }
    if (rest.outcome != Outcome::none_open) {
        // Narrower prices keep more of the table in cache.
        const int bits = std::max(strategy.price_bits - 4,
                                  bit_length(largest_of(is_all ? table.counts : rest.weights)) +
                                      scale_bits(rest.rows.size()));
        const auto solve = bits <= kWeightBits<std::int32_t>   ? solve_whole<std::int32_t>
                           : bits <= kWeightBits<std::int64_t> ? solve_whole<std::int64_t>
                                                               : solve_whole<Int128>;
        solve(table, rest, strategy, matching, runtime);
    }
    add_up(table, matching, runtime);
    return matching;
}

Matching<Real> match_counts(const Table<Real>& table, MatchStrategy strategy, Runtime& runtime) {
    const FixedPoint scale(largest_of(table.counts), kRealWeightBits);
    const auto weigh = [&](Real count, Real, Real) { return scale.from(count); };
    return match_weighed(table, weigh, Weights::reals, strategy.solving, runtime);
}

template <class Count>
Matching<Count> match_ratios(const Table<Count>& table, Ratio ratio, bool counts_first,
                             MatchStrategy strategy, Runtime& runtime) {
    const auto weigh = [&](Count n, Count a, Count b) { return ratio_of(ratio, n, a, b); };
    Matching<Count> matching =
        counts_first ? break_ties(table, ratio, strategy.solving, runtime)
                     : match_weighed(table, weigh, Weights::ratios, strategy.solving, runtime);

    const FixedPoint sum_scale(1, kRatioBits);
    const auto term = [&](std::size_t row) {
        const Index column = matching.columns[row];
        const Count n = matching.counts[row],
                    b = column == kNoIndex ? 1 : table.column_sums[column];
        return n > 0 ? ratio_of(ratio, n, table.row_sums[row], b) : Int128(0);
    };
    matching.ratio_sum = sum_scale.to_double(sum_fixed(table.row_count(), runtime, term));
    return matching;
}

template Matching<Whole> match_ratios(const Table<Whole>&, Ratio, bool, MatchStrategy, Runtime&);
template Matching<Real> match_ratios(const Table<Real>&, Ratio, bool, MatchStrategy, Runtime&);

}  // namespace clustermetrics
