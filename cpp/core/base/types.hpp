// Integer types named for their role, and the limits that follow from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>

namespace clustermetrics {

using Index = std::uint32_t;   // a row, a column or the code of a label
using Offset = std::uint64_t;  // a position among the cells
using Key = std::uint64_t;     // the bits of a label, or of a (row, column) pair
using Whole = std::int64_t;    // the count in a cell
using Real = double;           // the count in a cell, under fractional weights

inline constexpr Index kNoIndex = std::numeric_limits<Index>::max();
inline constexpr std::size_t kMaxClusters = std::numeric_limits<std::int32_t>::max();
inline constexpr Whole kMaxTotal = std::numeric_limits<Whole>::max();

inline void require(bool condition, const char* message) {
    if (!condition) throw std::invalid_argument(message);
}

inline void require_cluster_limit(std::size_t clusters) {
    require(clusters <= kMaxClusters, "A side has more than 2**31 - 1 clusters, the limit.");
}

constexpr std::size_t ceil_div(std::size_t amount, std::size_t unit) {
    return (amount + unit - 1) / unit;
}

}  // namespace clustermetrics
