// Adds tables, after renaming, merging or dropping their rows and columns.
#pragma once

#include <span>

#include "table.hpp"

namespace clustermetrics {

// Targets that are not a new row or column.
inline constexpr std::int32_t kDropped = -1;
inline constexpr std::int32_t kSingletons = -2;  // each point of the column becomes a cluster

struct RegroupedPart {
    const AnyTable* table;
    Buffer<std::int32_t> row_targets, column_targets;
};

// The labels of the result are the targets that received any point. It is whole if all parts are.
AnyTable regroup(std::span<const RegroupedPart> parts, Runtime& runtime);

}  // namespace clustermetrics
