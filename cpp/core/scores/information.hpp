// Entropies of a table, in nats.
//
// Each is accurate relative to its own size, is exactly 0 where the definition gives 0, and does
// not depend on the order of the rows and columns.
#pragma once

#include "table.hpp"

namespace clustermetrics {

struct Entropies {
    double rows;
    double columns;
    double rows_given_columns;
    double columns_given_rows;
    double mutual;
};

Entropies entropies(const Table<Whole>& table, Runtime& runtime);
Entropies entropies(const Table<Real>& table, Runtime& runtime);

}  // namespace clustermetrics
