// How each score changes when one point is left out.
//
// The change depends only on the point's cell, its row and its column, so it takes constant time.
// It is exact, limit cases included, except that accuracy keeps its matching.
#pragma once

#include "table.hpp"

namespace clustermetrics {

// In three families: shares of the points, pair counts and entropies.
enum class Score {
    accuracy,
    purity,
    inverse_purity,
    bcubed_precision,
    bcubed_recall,
    bcubed_f1,

    adjusted_rand,
    rand,
    fowlkes_mallows,
    adjusted_fowlkes_mallows,
    pair_precision,
    pair_recall,
    pair_f1,
    pair_jaccard,

    mutual_information,
    nmi_arithmetic,
    nmi_geometric,
    nmi_min,
    nmi_max,
    homogeneity,
    completeness,
    variation,
    split,
    merge,
};

// What is known of the whole table. Only the parts that the scores draw on need be set.
struct WholeSums {
    struct {
        double both, only_true, only_pred, neither;
    } pairs{};  // ordered, by the sides that join them
    struct {
        double rows, columns, merge, split, mutual;
    } entropies{};
    struct {
        double precision, recall;
    } bcubed{};
    std::span<const Index> matched_columns;
    std::span<const Whole> matched_counts;
};

struct ScoreValue {
    Score score;
    double value;  // on the whole table
};

// A row or a column.
struct Line {
    Whole size = 0, largest = 0, second = 0;  // the sum of its counts, and the largest two
    double squares = 0;                       // the sum of its squared counts
    double log_step = 0;                      // of its size

    void add(Whole count);
};

// The points of one cell, or the singletons of one row.
struct Place {
    Whole points;
    Whole count;  // of the cell, which is 1 for a singleton
    const Line *row, *column;
    double log_step;  // of the count
    bool is_matched;
};

class LeaveOneOut {
public:
    // The table has at least two points.
    LeaveOneOut(const Table<Whole>& table, const WholeSums& sums, Runtime& runtime);

    // The cells, and after them each row's singletons if the table has any.
    std::size_t place_count() const { return table_.cell_count() + table_.singletons.size(); }
    void read_places(std::size_t first, std::span<Place> places) const;

    // The score without one point of each place, minus the score; 0 for an empty place.
    void changes(ScoreValue score, std::span<const Place> places, double* result) const;

    std::span<const Line> rows() const { return rows_; }
    std::span<const Line> columns() const { return columns_; }

private:
    double share_change(ScoreValue score, const Place& place) const;
    double pair_change(ScoreValue score, const Place& place) const;
    double entropy_change(ScoreValue score, const Place& place) const;

    const Table<Whole>& table_;
    WholeSums sums_;
    Buffer<Line> rows_, columns_;
    Line singleton_{1, 1, 0, 1, 0};
    double total_, total_step_;
};

}  // namespace clustermetrics
