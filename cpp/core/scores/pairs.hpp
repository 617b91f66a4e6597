// Exact counts of ordered pairs of distinct points. They stay below 2**126.
#pragma once

#include "base/int128.hpp"
#include "table.hpp"

namespace clustermetrics {

struct PairCounts {
    Int128 same_cell;
    Int128 same_row;
    Int128 same_column;
};

PairCounts count_pairs(const Table<Whole>& table, Runtime& runtime);

}  // namespace clustermetrics
