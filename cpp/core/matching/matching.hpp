// The best one-to-one map between the rows and the columns of a table.
#pragma once

#include "assignment/lapjv.hpp"
#include "matching/ratios.hpp"

namespace clustermetrics {

struct MatchStrategy {
    Solving solving = Solving::automatic;
    int price_bits = 32;  // at least; 64 or 128 if the counts need them
    bool keep_prices = false;
};

template <class Count>
struct Matching {
    // For each row. A row with a count but no column is matched to one of its singletons.
    Buffer<Index> columns;
    Buffer<Count> counts;
    Count total = 0;

    // For a matching by ratios, their sum.
    double ratio_sum = 0;

    // On request, the dual solution for whole counts scaled by 2**scale_bits: a proof of
    // optimality.
    Buffer<Int128> prices;
    int scale_bits = 0;
    Whole rounding = 0;  // added before the scale is taken off, it makes the prices exact
    SolverWork work;
};

// Maximises the sum of the matched counts.
Matching<Whole> match_counts(const Table<Whole>& table, MatchStrategy strategy, Runtime& runtime);
Matching<Real> match_counts(const Table<Real>& table, MatchStrategy strategy, Runtime& runtime);

// Maximises the sum of the matched cells' ratios. With `counts_first`, it does so among the
// matchings with the largest sum of counts.
template <class Count>
Matching<Count> match_ratios(const Table<Count>& table, Ratio ratio, bool counts_first,
                             MatchStrategy strategy, Runtime& runtime);

}  // namespace clustermetrics
