// The points to count, as every counting strategy sees them.
#pragma once

#include <array>

#include "encode/encoder.hpp"

namespace clustermetrics {

// Thrown for a label to which its encoder gives no code.
struct UncodedLabel {
    const Encoder* side;
    std::size_t begin, count;  // the block that holds it
};

struct CodeBlock {
    alignas(64) std::array<Index, kBlock> rows;
    alignas(64) std::array<Index, kBlock> columns;
};

struct Points {
    const Encoder& rows;
    const Encoder& columns;
    const ArrayView* weights;  // null if every point counts once

    std::size_t size() const { return rows.labels().size(); }

    void encode(std::size_t begin, std::size_t count, Index* row_codes, Index* column_codes) const {
        if (!rows.encode(begin, count, row_codes)) throw UncodedLabel{&rows, begin, count};
        if (!columns.encode(begin, count, column_codes)) throw UncodedLabel{&columns, begin, count};
    }

    void encode(std::size_t begin, std::size_t count, CodeBlock& block) const {
        encode(begin, count, block.rows.data(), block.columns.data());
    }

    // A function that fetches item i of the next block of both sides.
    auto fetcher(std::size_t begin) const {
        return [row = rows.labels().block_after(begin),
                column = columns.labels().block_after(begin)](std::size_t i) {
            row.fetch(i);
            column.fetch(i);
        };
    }
};

}  // namespace clustermetrics
