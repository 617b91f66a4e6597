// Squared distances from a sparse query to many sparse targets, through an index by column.
//
// A square is |x|^2 + |t|^2 - 2 x.t in double, and is redone by differences if that cancels. A
// column that most targets have, or that outweighs the rest, as a year does beside tf-idf, would
// make most of them cancel. It is kept dense, and measured by differences from the start.
// Cost: the query's share of the index, and a few steps for each target.
#pragma once

#include "distances/sparse_rows.hpp"
#include "sort/buckets.hpp"

namespace clustermetrics {

// A square above this share of the squared norms is good to some 1e-10.
inline constexpr double kCancelledInDouble = 0x1p-16;

class ColumnIndex {
public:
    // The targets are these rows, in this order.
    ColumnIndex(const SparseRows& all, Rows targets, Runtime& runtime);

    // Writes a square for each target. `scratch` is the calling thread's.
    void squares(const SparseRows& queries, Index row, double* out, Buffer<double>& scratch,
                 WorkMeter& meter) const;

private:
    SparseRows all_;
    Rows targets_;
    ColumnNumbers numbers_;
    Buffer<Index> dense_places_;  // for each numbered column, or kNoIndex
    std::size_t n_dense_ = 0;
    Buffer<double> dense_values_, dense_offsets_;  // a column at a time
    Buckets lists_;
    Buffer<Index> owners_;
    Buffer<double> values_, norms_;  // without the dense columns
};

}  // namespace clustermetrics
