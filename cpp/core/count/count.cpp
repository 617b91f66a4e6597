#include "count/count.hpp"

#include "count/dense.hpp"
#include "count/placed.hpp"
#include "count/sparse.hpp"
#include "count/weights.hpp"

namespace clustermetrics {
namespace {

template <class Count>
Table<Count> count_codes(const Points& points, Counting counting, Runtime& runtime) {
    if (counting == Counting::cached) return count_sparse<Count>(points, Caching::always, runtime);
    if (counting == Counting::sorted) return count_sparse<Count>(points, Caching::never, runtime);
    const bool dense = counting == Counting::dense ? dense_fits<Count>(points)
                                                   : dense_pays<Count>(points, runtime);
    if constexpr (std::is_same_v<Count, Whole>) {
        const bool placed = counting == Counting::placed ? placing_fits(points)
                                                         : !dense && placing_pays(points, runtime);
        if (placed) return count_placed(points, runtime);
    }
    return dense ? count_dense<Count>(points, runtime)
                 : count_sparse<Count>(points, Caching::automatic, runtime);
}

void decode(Buffer<Key>& codes, const Encoder& encoder, Runtime& runtime) {
    runtime.for_ranges(codes.size(), runtime.workers_for(codes.size()),
                       [&](std::size_t begin, std::size_t end, unsigned) {
                           encoder.decode(codes.data() + begin, end - begin);
                       });
}

// Returns the cells with their labels, and their sums only if those came for free.
template <class Count>
Table<Count> count_labels(const ArrayView& row_labels, const ArrayView& column_labels,
                          const ArrayView* weights, CountStrategy strategy, Runtime& runtime) {
    Encoder rows = Encoder::guess(row_labels, strategy.coding, runtime);
    Encoder columns = Encoder::guess(column_labels, strategy.coding, runtime);
    for (;;) {
        try {
            auto table = count_codes<Count>({rows, columns, weights}, strategy.counting, runtime);
            decode(table.row_labels, rows, runtime);
            decode(table.column_labels, columns, runtime);
            return table;
        } catch (const UncodedLabel& missed) {
            Encoder& side = missed.side == &rows ? rows : columns;
            if (!side.is_guess()) {
                throw std::runtime_error("The labels changed while they were being counted.");
            }
            side = side.amended(missed.begin, missed.count, strategy.coding, runtime);
            // One side with rare labels suggests another, and a survey costs less than a recount.
            Encoder& other = missed.side == &rows ? columns : rows;
            if (!side.is_guess() && other.is_guess() && other.is_window()) {
                other = Encoder::survey(other.labels(), strategy.coding, runtime);
            }
        }
    }
}

}  // namespace

AnyTable count_points(const ArrayView& rows, const ArrayView& columns, const ArrayView* weights,
                      CountStrategy strategy, Runtime& runtime) {
    require(rows.size() == columns.size() && (!weights || weights->size() == rows.size()),
            "The labels and the weights must have one size.");
    require(rows.kind() != ArrayView::Kind::floating && columns.kind() != ArrayView::Kind::floating,
            "The labels must be integers.");
    if (rows.size() == 0) return Table<Whole>();

    const auto count_as = [&]<class Count>(Count) -> AnyTable {
        Table<Count> table = count_labels<Count>(rows, columns, weights, strategy, runtime);
        if (table.row_sums.empty()) table.add_up(runtime);
        return table;
    };
    const bool whole = !weights || (!strategy.real && weights_are_whole(*weights, runtime));
    return whole ? count_as(Whole{}) : count_as(Real{});
}

}  // namespace clustermetrics
