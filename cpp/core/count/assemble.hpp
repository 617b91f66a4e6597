// Builds the compressed rows of a table from sorted cells.
#pragma once

#include "base/int128.hpp"
#include "sort/cell_sorter.hpp"
#include "table.hpp"

namespace clustermetrics {

// Packs a row code above a column code, so that keys sort by row and then by column.
class CellKeys {
public:
    explicit CellKeys(std::size_t column_span)
        : column_span_(column_span), column_bits_(bit_length(std::uint64_t{column_span - 1})) {}

    Key pack(Key row, Key column) const { return row << column_bits_ | column; }
    Key row(Key key) const { return key >> column_bits_; }
    Key column(Key key) const { return key & ((Key{1} << column_bits_) - 1); }

    std::size_t column_span() const { return column_span_; }
    int column_bits() const { return column_bits_; }

private:
    std::size_t column_span_;
    int column_bits_;
};

// Returns the cells, with codes for labels and no sums. Unused codes get no row or column.
template <class Count>
Table<Count> assemble(std::vector<Bucket<TallyOf<Count>>> buckets, CellKeys keys, Runtime& runtime);

}  // namespace clustermetrics
