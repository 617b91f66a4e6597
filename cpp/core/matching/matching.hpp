// The best one-to-one map between the rows and the columns of a table.
#pragma once

#include "assignment/lapjv.hpp"
#include "table.hpp"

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

    // On request, the dual solution for whole counts scaled by 2**scale_bits: a proof of
    // optimality.
    Buffer<Int128> prices;
    int scale_bits = 0;
    SolverWork work;
};

// Maximises the sum of the matched counts.
template <class Count>
Matching<Count> match_counts(const Table<Count>& table, MatchStrategy strategy, Runtime& runtime);

// The largest sum of matched counts, each divided by its row sum.
template <class Count>
double match_row_shares(const Table<Count>& table, MatchStrategy strategy, Runtime& runtime);

}  // namespace clustermetrics
