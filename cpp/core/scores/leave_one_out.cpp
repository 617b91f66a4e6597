#include "scores/leave_one_out.hpp"

#include "scores/shifted.hpp"
#include "scores/tabulated.hpp"

namespace clustermetrics {
namespace {

double real(Whole count) { return static_cast<double>(count); }

// x log x - (x - 1) log(x - 1), as a sum of two positive terms.
double step_of_x_log_x(double x) { return x <= 1 ? 0 : std::log(x) - (x - 1) * std::log1p(-1 / x); }

const Tabulated kSmallSteps(step_of_x_log_x);

double log_step(Whole count) {
    return count < Tabulated::kSize ? kSmallSteps[static_cast<int>(count)]
                                    : step_of_x_log_x(real(count));
}

// The change in a line's squares / size, which is its part of a B-cubed sum.
double bcubed_change(const Line& line, Whole count) {
    if (line.size == 1) return -1;
    return (line.squares / real(line.size) - (2 * real(count) - 1)) / real(line.size - 1);
}

bool is_only_largest(const Line& line, Whole count) { return count > line.second; }

}  // namespace

void Line::add(Whole count) {
    size += count;
    second = std::max(second, std::min(largest, count));
    largest = std::max(largest, count);
    squares += real(count) * real(count);
}

LeaveOneOut::LeaveOneOut(const Table<Whole>& table, const WholeSums& sums, Runtime& runtime)
    : table_(table),
      sums_(sums),
      rows_(table.row_count()),
      columns_(table.column_count()),
      total_(real(table.total)),
      total_step_(step_of_x_log_x(total_)) {
    const auto add_rows = [&] {
        runtime.in_order(rows_.size(), [&](std::size_t row) {
            Line& line = rows_[row];
            for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
                line.add(table.counts[cell]);
            }
            // Two singletons settle the largest two counts, and the others only add up.
            const Whole singletons = table.singletons_in(row);
            const Whole added = std::min<Whole>(singletons, 2);
            for (Whole i = 0; i < added; ++i) line.add(1);
            line.size += singletons - added;
            line.squares += real(singletons - added);
            line.log_step = log_step(line.size);
        });
    };
    const auto add_columns = [&] {
        runtime.in_order(table.cell_count(), [&](std::size_t cell) {
            columns_[table.columns[cell]].add(table.counts[cell]);
        });
        runtime.in_order(columns_.size(), [&](std::size_t column) {
            columns_[column].log_step = log_step(columns_[column].size);
        });
    };
    // One thread for each side, so that the squares are always added in the same order.
    runtime.for_tasks(2, runtime.workers_for(table.cell_count()),
                      [&](std::size_t side, unsigned) { side == 0 ? add_columns() : add_rows(); });
}

void LeaveOneOut::read_places(std::size_t first, std::span<Place> places) const {
    const auto& starts = table_.row_start;
    const bool has_matching = !sums_.matched_columns.empty();
    auto row =
        static_cast<std::size_t>(std::ranges::upper_bound(starts, first) - starts.begin()) - 1;
    for (std::size_t i = 0; i < places.size(); ++i) {
        const std::size_t cell = first + i;
        if (cell < table_.cell_count()) {
            while (starts[row + 1] <= cell) ++row;
            const Whole count = table_.counts[cell];
            const Index column = table_.columns[cell];
            const bool is_matched = has_matching && sums_.matched_columns[row] == column;
            places[i] = {count, count, &rows_[row], &columns_[column], log_step(count), is_matched};
        } else {
            row = cell - table_.cell_count();
            // Among several singletons, another takes the place of the matched one.
            const Whole points = table_.singletons[row];
            const bool is_matched = has_matching && points == 1 &&
                                    sums_.matched_columns[row] == kNoIndex &&
                                    sums_.matched_counts[row] == 1;
            places[i] = {points, 1, &rows_[row], &singleton_, 0, is_matched};
        }
    }
}

void LeaveOneOut::changes(ScoreValue score, std::span<const Place> places, double* result) const {
    const auto fill = [&](const auto& change) {
        for (const Place& place : places) *result++ = place.points == 0 ? 0 : change(place);
    };
    if (score.score < Score::adjusted_rand) {
        fill([&](const Place& place) { return share_change(score, place); });
    } else if (score.score < Score::mutual_information) {
        fill([&](const Place& place) { return pair_change(score, place); });
    } else {
        fill([&](const Place& place) { return entropy_change(score, place); });
    }
}

inline double LeaveOneOut::share_change(ScoreValue score, const Place& place) const {
    const auto share = [&](double before, double change_of_sum) {
        return Shifted::by(before, (change_of_sum + before) / (total_ - 1));
    };
    const auto losing = [&](bool is_lost) { return share(score.value, is_lost ? -1 : 0).change; };
    switch (score.score) {
        case Score::accuracy: return losing(place.is_matched);
        case Score::purity: return losing(is_only_largest(*place.column, place.count));
        case Score::inverse_purity: return losing(is_only_largest(*place.row, place.count));
        case Score::bcubed_precision:
            return share(score.value, bcubed_change(*place.column, place.count)).change;
        case Score::bcubed_recall:
            return share(score.value, bcubed_change(*place.row, place.count)).change;
        default: {
            const Shifted precision =
                share(sums_.bcubed.precision, bcubed_change(*place.column, place.count));
            const Shifted recall =
                share(sums_.bcubed.recall, bcubed_change(*place.row, place.count));
            return (2 * precision * recall / (precision + recall)).change;
        }
    }
}

// The four kinds of pairs are only ever added in a denominator, so that one is 0 exactly.
inline double LeaveOneOut::pair_change(ScoreValue score, const Place& place) const {
    const Whole n = place.count, a = place.row->size, b = place.column->size;
    const Shifted both = Shifted::by(sums_.pairs.both, -2 * real(n - 1));
    const Shifted only_true = Shifted::by(sums_.pairs.only_true, -2 * real(a - n));
    const Shifted only_pred = Shifted::by(sums_.pairs.only_pred, -2 * real(b - n));
    const Shifted neither =
        Shifted::by(sums_.pairs.neither, -2 * real((table_.total - a) - (b - n)));
    const Shifted in_true = both + only_true, in_pred = both + only_pred;
    const Shifted not_true = only_pred + neither, not_pred = only_true + neither;
    const auto becomes = [&](double limit) { return limit - score.value; };
    const auto ratio = [&](Shifted right, Shifted possible) {
        return possible.after == 0 ? becomes(1) : (right / possible).change;
    };
    const auto above_chance = [&] { return both * neither - only_true * only_pred; };
    switch (score.score) {
        case Score::rand: return ratio(both + neither, in_true + not_true);
        case Score::pair_precision: return ratio(both, in_pred);
        case Score::pair_recall: return ratio(both, in_true);
        case Score::pair_f1: return ratio(2 * both, in_true + in_pred);
        case Score::pair_jaccard: return ratio(both, in_true + only_pred);
        case Score::fowlkes_mallows:
            if (both.after == 0) return becomes(0);
            return (both / square_root(in_true * in_pred)).change;
        default: break;
    }
    if (only_true.after == 0 && only_pred.after == 0) return becomes(1);
    if (score.score == Score::adjusted_rand) {
        return ratio(2 * above_chance(), in_true * not_pred + in_pred * not_true);
    }
    if (in_true.after == 0 || in_pred.after == 0) return becomes(0);
    // The denominator is mean * (all - mean), and all^2 - mean^2 is a sum of positive terms.
    const Shifted all = in_true + not_true, mean = square_root(in_true * in_pred);
    return ratio(above_chance() * (all + mean), mean * (all * not_true + in_true * not_pred));
}

inline double LeaveOneOut::entropy_change(ScoreValue score, const Place& place) const {
    // N times an entropy is a difference of two sums of x log x.
    const auto entropy = [&](double before, double change_of_sum) {
        return Shifted::by(before, (change_of_sum + before) / (total_ - 1));
    };
    const auto& h = sums_.entropies;
    const double of_rows = place.row->log_step - total_step_;
    const double of_merge = place.log_step - place.column->log_step;
    const double of_split = place.log_step - place.row->log_step;
    switch (score.score) {
        case Score::mutual_information: return entropy(h.mutual, of_rows - of_merge).change;
        case Score::variation: return entropy(h.merge + h.split, of_merge + of_split).change;
        case Score::split: return entropy(h.split, of_split).change;
        case Score::merge: return entropy(h.merge, of_merge).change;
        default: break;
    }

    // Rounding hides whether an entropy has become 0, but the shape of the table tells.
    const auto left = [&](std::size_t stored, Whole singletons, Whole size) {
        return static_cast<Whole>(stored) + singletons - (size == 1 ? 1 : 0);
    };
    const Whole n_rows = left(rows_.size(), 0, place.row->size);
    const Whole n_columns = left(columns_.size(), table_.singleton_total, place.column->size);
    const Whole n_cells = left(table_.cell_count(), table_.singleton_total, place.count);
    const bool has_merges = n_cells > n_columns, has_splits = n_cells > n_rows;
    const auto becomes = [&](double limit) { return limit - score.value; };

    const Shifted rows = entropy(h.rows, of_rows);
    const Shifted columns = entropy(h.columns, place.column->log_step - total_step_);
    const Shifted mutual = entropy(h.mutual, of_rows - of_merge);
    if (score.score == Score::homogeneity) return has_merges ? (mutual / rows).change : becomes(1);
    if (score.score == Score::completeness) {
        return has_splits ? (mutual / columns).change : becomes(1);
    }
    if (!has_merges && !has_splits) return becomes(1);
    if (n_rows == 1 || n_columns == 1) return becomes(0);
    switch (score.score) {
        case Score::nmi_geometric: return (mutual / square_root(rows * columns)).change;
        case Score::nmi_min:
            return has_merges && has_splits ? (mutual / smaller(rows, columns)).change : becomes(1);
        case Score::nmi_max: return (mutual / larger(rows, columns)).change;
        default: return (2 * mutual / (rows + columns)).change;
    }
}

}  // namespace clustermetrics
