// Sorts distinct strings by their bytes, which for UTF-8 is the order of their code points.
#pragma once

#include "base/runtime.hpp"
#include "encode/text_table.hpp"

namespace clustermetrics {

// The positions of the strings, in ascending order of the strings.
Buffer<Index> text_order(const TextList& texts, Runtime& runtime);

}  // namespace clustermetrics
