#include "matching/reduction.hpp"

#include <tuple>

#include "base/code_set.hpp"

namespace clustermetrics {
namespace {

template <class Weight>
struct Favourite {
    Index column = kNoIndex;
    Weight weight, second = 0;
};

// The first heaviest cell of a row, if it beats the fallback.
template <class Weight>
Favourite<Weight> favourite_of(const WeightedCells<Weight>& cells, std::size_t row) {
    // So many cells are visited whatever the row's length, which spares short rows a branch.
    constexpr Offset kAlways = 4;
    const Offset begin = cells.row_start[row], end = cells.row_start[row + 1];
    Weight best = cells.fallback(row), second = 0;
    Offset chosen = end;
    const auto visit = [&](Offset cell, Weight weight) {
        chosen ^= (chosen ^ cell) & (0 - Offset{weight > best});
        second = std::max(second, std::min(best, weight));
        best = std::max(best, weight);
    };
    Offset cell = begin;
    if (begin + kAlways <= cells.weights.size()) {
        for (Offset k = 0; k < kAlways; ++k, ++cell) {
            visit(cell, cells.weights[cell] & Weight(-Whole{cell < end}));
        }
    }
    for (; cell < end; ++cell) {
        if (cells.weights[cell] > second) visit(cell, cells.weights[cell]);
    }
    return {chosen == end ? kNoIndex : cells.columns[chosen], best, second};
}

template <class Weight>
class Reduction {
public:
    Reduction(const WeightedCells<Weight>& cells, Index* columns, Weight* weights, Runtime& runtime)
        : cells_(cells),
          columns_(columns),
          weights_(weights),
          runtime_(runtime),
          workers_(runtime.workers_for(cells.weights.size() + 2 * cells.row_count())),
          is_sure_(cells.row_count()) {}

    Rest<Weight> run(bool decides) {
        for_rows([&](std::size_t first, std::size_t last) { choose(first, last); });
        Rest<Weight> rest;
        if (decides && favourites_differ()) {
            rest.outcome = Outcome::none_open;
        } else if (decides && std::is_same_v<Weight, Whole> && cells_.singletons.empty() &&
                   are_few_sure()) {
            rest.outcome = Outcome::all_open;
            std::fill_n(columns_, cells_.row_count(), kNoIndex);
        } else {
            rest = rest_of(take_columns(decides));
        }
        return rest;
    }

private:
    template <class Body>
    void for_rows(const Body& body) {
        for_row_ranges(cells_.row_start, runtime_, workers_,
                       [&](std::size_t first, std::size_t last, unsigned) { body(first, last); });
    }

    void choose(std::size_t first, std::size_t last) {
        constexpr std::size_t kRows = 256;  // between the prefetch of a column sum and its use
        const WeightedCells<Weight> cells = cells_;
        for (std::size_t begin = first; begin < last; begin += kRows) {
            const std::size_t size = std::min(kRows, last - begin);
            Favourite<Weight> found[kRows];
            for (std::size_t i = 0; i < size; ++i) {
                found[i] = favourite_of(cells, begin + i);
                if (found[i].column != kNoIndex) prefetch(&cells.column_sums[found[i].column]);
            }
            for (std::size_t i = 0; i < size; ++i) {
                const auto [column, weight, second] = found[i];
                columns_[begin + i] = column;
                weights_[begin + i] = weight;
                is_sure_[begin + i] =
                    column == kNoIndex || weight - second >= cells.column_sums[column] - weight;
            }
        }
    }

    // If so, they are the answer. Very good clusterings end here, and others after a few rows.
    bool favourites_differ() const {
        Bitmap wanted = empty_bitmap(cells_.column_sums.size());
        for (std::size_t row = 0; row < cells_.row_count(); ++row) {
            if (columns_[row] == kNoIndex) continue;
            if (has_bit(wanted.data(), columns_[row])) return false;
            set_bit(wanted.data(), columns_[row]);
        }
        return true;
    }

    bool are_few_sure() const {
        Offset sure = 0;
        for (std::size_t row = 0; row < cells_.row_count(); ++row) {
            sure += is_sure_[row] * (cells_.row_start[row + 1] - cells_.row_start[row]);
        }
        return sure < cells_.weights.size() / 4;
    }

    // Two equal cells can both be sure of one column. The first takes it.
    Bitmap take_columns(bool decides) {
        Bitmap taken = empty_bitmap(cells_.column_sums.size());
        runtime_.for_ranges(
            cells_.row_count(), 1, [&](std::size_t first, std::size_t last, unsigned) {
                in_batches(
                    last - first,
                    [columns = columns_ + first, flags = is_sure_.data() + first](std::size_t i) {
                        return std::tuple(columns[i], flags[i] != 0, flags + i);
                    },
                    [decides, bits = taken.data()](auto row) {
                        const auto [column, is_sure, flag] = row;
                        if (column == kNoIndex) return;
                        const bool takes = decides & is_sure & !has_bit(bits, column);
                        bits[column / 64] |= BitmapWord{takes} << (column % 64);
                        *flag = takes;
                    });
            });
        return taken;
    }

    Rest<Weight> rest_of(const Bitmap& taken) {
        std::mutex mutex;
        std::vector<Rest<Weight>> pieces;
        for_rows([&](std::size_t first, std::size_t last) {
            Rest<Weight> piece = open_cells(first, last, taken);
            const std::lock_guard lock(mutex);
            if (!piece.rows.empty()) pieces.push_back(std::move(piece));
        });
        std::sort(pieces.begin(), pieces.end(),
                  [](const auto& a, const auto& b) { return a.rows[0] < b.rows[0]; });
        Rest<Weight> rest = joined(pieces);

        Bitmap used = empty_bitmap(cells_.column_sums.size());
        runtime_.in_order(rest.columns.size(),
                          [&](std::size_t i) { set_bit(used.data(), rest.columns[i]); });
        const CodeSet used_columns(std::move(used));
        rest.column_labels = used_columns.members(runtime_);
        used_columns.renumber(rest.columns, runtime_);
        return rest;
    }

    Rest<Weight> open_cells(std::size_t first, std::size_t last, const Bitmap& taken) {
        Buffer<Index> open(last - first + 1);
        std::size_t size = 0, most_cells = 0;
        for (std::size_t row = first; row < last; ++row) {
            open[size] = static_cast<Index>(row);
            size += is_sure_[row] == 0;
        }
        open.resize(size);
        for (const Index row : open)
            most_cells += cells_.row_start[row + 1] - cells_.row_start[row];

        Rest<Weight> piece;
        piece.columns.resize(most_cells);
        piece.weights.resize(most_cells);
        piece.rows.resize(size);
        piece.row_start.resize(size + 1);
        piece.row_start[0] = 0;
        std::size_t kept = 0, rows = 0;
        for (const Index row : open) {
            const Weight fallback = weights_[row] = cells_.fallback(row);
            columns_[row] = kNoIndex;
            for (Offset cell = cells_.row_start[row]; cell < cells_.row_start[row + 1]; ++cell) {
                const Index column = piece.columns[kept] = cells_.columns[cell];
                const Weight weight = piece.weights[kept] = cells_.weights[cell] - fallback;
                const bool is_free = !has_bit(taken.data(), column), gains = weight > Weight(0);
                kept += is_free & gains;
            }
            piece.rows[rows] = row;
            piece.row_start[rows + 1] = kept;
            rows += kept != piece.row_start[rows];
        }
        piece.rows.resize(rows);
        piece.row_start.resize(rows + 1);
        piece.columns.resize(kept);
        piece.weights.resize(kept);
        return piece;
    }

    Rest<Weight> joined(std::vector<Rest<Weight>>& pieces) {
        if (pieces.size() == 1) return std::move(pieces[0]);
        std::vector<std::size_t> first_row{0}, first_cell{0};
        for (const Rest<Weight>& piece : pieces) {
            first_row.push_back(first_row.back() + piece.rows.size());
            first_cell.push_back(first_cell.back() + piece.columns.size());
        }
        Rest<Weight> rest;
        rest.rows.resize(first_row.back());
        rest.row_start.resize(first_row.back() + 1);
        rest.row_start[0] = 0;
        rest.columns.resize(first_cell.back());
        rest.weights.resize(first_cell.back());
        runtime_.for_adjacent_tasks(pieces.size(), workers_, [&](std::size_t i, unsigned) {
            const Rest<Weight> piece = std::move(pieces[i]);
            std::copy(piece.rows.begin(), piece.rows.end(), &rest.rows[first_row[i]]);
            std::copy(piece.columns.begin(), piece.columns.end(), &rest.columns[first_cell[i]]);
            std::copy(piece.weights.begin(), piece.weights.end(), &rest.weights[first_cell[i]]);
            for (std::size_t row = 1; row <= piece.rows.size(); ++row) {
                rest.row_start[first_row[i] + row] = first_cell[i] + piece.row_start[row];
            }
        });
        return rest;
    }

    const WeightedCells<Weight>& cells_;
    Index* columns_;
    Weight* weights_;
    Runtime& runtime_;
    unsigned workers_;
    Buffer<std::uint8_t> is_sure_;
};

}  // namespace

template <class Weight>
Rest<Weight> take_sure_cells(const WeightedCells<Weight>& cells, bool decides, Index* columns,
                             Weight* weights, Runtime& runtime) {
    return Reduction<Weight>(cells, columns, weights, runtime).run(decides);
}

template Rest<Whole> take_sure_cells(const WeightedCells<Whole>&, bool, Index*, Whole*, Runtime&);
template Rest<Int128> take_sure_cells(const WeightedCells<Int128>&, bool, Index*, Int128*,
                                      Runtime&);

}  // namespace clustermetrics
