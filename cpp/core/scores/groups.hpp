// A figure for each row of a table, or for each column.
#pragma once

#include "table.hpp"

namespace clustermetrics {

enum class Grouping { rows, columns };

struct Spread {
    Buffer<Whole> parts;        // the cells, and a row's singletons
    Buffer<double> entropy;     // its share of the entropy of the other side given this one
    Buffer<double> lost_pairs;  // twice the pairs of its points that lie in different parts
};

template <class Count>
Spread spread_of(const Table<Count>& table, Grouping side, Runtime& runtime);

// Each group against the one that it is matched to. All are 0 if there is none.
template <class Count>
struct Fit {
    Buffer<Index> match;  // or kNoIndex; a row's singleton counts as one column after the last
    Buffer<Count> overlap;
    Buffer<double> precision, recall, f1, iou;
};

// `columns` and `counts` are those of a matching. For Grouping::columns, a table with singletons
// gets one more entry, which pools them against the rows that are matched to one.
template <class Count>
Fit<Count> fit_of(const Table<Count>& table, Grouping side, std::span<const Index> columns,
                  std::span<const Count> counts, Runtime& runtime);

}  // namespace clustermetrics
