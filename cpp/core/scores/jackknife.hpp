// The delete-one jackknife, over the cells of a table in place of its points.
//
// Cost: one scan for the rows and columns, and one for all the scores together.
// Blocks of a fixed size are summed apart and joined in order, so the threads do not show.
#pragma once

#include "scores/leave_one_out.hpp"

namespace clustermetrics {

struct Uncertainty {
    double standard_error;
    double bias;  // an estimate of how far the score lies above that of the population
    // The number of points that the variance rests on: (sum of squares)^2 / sum of fourth powers.
    double support;
};

// The table has at least two points.
std::vector<Uncertainty> jackknife(const Table<Whole>& table, const WholeSums& sums,
                                   std::span<const ScoreValue> scores, Runtime& runtime);

// For each score in turn, its change without one point of each place of `LeaveOneOut`.
Buffer<double> jackknife_changes(const Table<Whole>& table, const WholeSums& sums,
                                 std::span<const ScoreValue> scores, Runtime& runtime);

}  // namespace clustermetrics
