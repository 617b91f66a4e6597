// The weights of the points: checked, and read in blocks.
#pragma once

#include "encode/array_view.hpp"
#include "table.hpp"

namespace clustermetrics {

// Thrown for a weight that is negative or not finite. The caller words the message.
struct BadWeight : std::exception {};

// Whether every weight is a whole number. A float past 2**53 does not count as one, since it has
// lost its last digits. Throws on a bad weight, and on whole weights that total past the limit.
bool weights_are_whole(const ArrayView& weights, Runtime& runtime);

// Reads at most one block of weights. Throws on a bad one.
template <class Tally>
void read_weights(const ArrayView& weights, std::size_t begin, std::size_t count, Tally* out);

}  // namespace clustermetrics
