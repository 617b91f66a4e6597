// Where each id stands in a list of distinct ids.
//
// Ids are compared as 64-bit words, with signed ones sign-extended. Ids in a narrow range index an
// array directly, and others go through a hash table that confirms every hit.
// Cost: one pass over each list. Memory: at most 40 bytes an id.
#pragma once

#include "base/buffer.hpp"
#include "base/runtime.hpp"
#include "encode/array_view.hpp"

namespace clustermetrics {

// The position of the first id that equals an earlier one, or kNoIndex.
Index first_repeat(const ArrayView& ids, Runtime& runtime);

// For each wanted id, its first position among `ids`, or kNoIndex.
Buffer<Index> locate(const ArrayView& wanted, const ArrayView& ids, Runtime& runtime);

}  // namespace clustermetrics
