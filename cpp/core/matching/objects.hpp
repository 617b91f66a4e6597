// Matches objects whose intersection over union (IoU) reaches a threshold.
//
// At each threshold the match is the largest one-to-one set of such cells, and of those the one
// with the largest sum of IoU. Above one half no two cells compete, and below it few do: only those
// go to the solver.
#pragma once

#include "table.hpp"

namespace clustermetrics {

// Thresholds are whole multiples of one over this, so that they are compared exactly.
inline constexpr std::uint64_t kThresholdUnit = 1'000'000'000;

struct ObjectRule {
    Index background_row, background_column;  // or kNoIndex
    std::vector<std::uint64_t> thresholds;
    bool strict;  // asks for an IoU above the threshold
};

struct ObjectMatches {
    // The cells that reach the lowest threshold.
    Buffer<Index> rows, columns;
    Buffer<double> iou;
    // For each threshold in turn, a flag for each of those cells; their count; and their sum of
    // IoU.
    Buffer<std::uint8_t> is_matched;
    Buffer<Whole> counts;
    Buffer<double> iou_sums;
};

ObjectMatches match_objects(const Table<Whole>& table, const ObjectRule& rule, Runtime& runtime);

}  // namespace clustermetrics
