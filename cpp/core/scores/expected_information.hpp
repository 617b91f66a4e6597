// The conditional entropies expected when one side is shuffled, which keeps all cluster sizes.
//
// The expected mutual information of Vinh, Epps and Bailey (2010) is an entropy minus one of
// these. AMI is computed from them directly, since that subtraction cancels near singletons.
// Cost: one short sum for each pair of distinct sizes, of which there are fewer than 2 N.
#pragma once

#include "table.hpp"

namespace clustermetrics {

struct ExpectedEntropies {
    double rows_given_columns;
    double columns_given_rows;
};

ExpectedEntropies expected_entropies(const Table<Whole>& table, Runtime& runtime);

}  // namespace clustermetrics
