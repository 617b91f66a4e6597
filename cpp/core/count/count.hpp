// From two arrays of integer labels to their table. The result does not depend on the strategy or
// on the number of threads.
#pragma once

#include "encode/encoder.hpp"
#include "table.hpp"

namespace clustermetrics {

// Tests force each strategy in turn. `dense` and `placed` still give way if they do not fit.
enum class Counting { automatic, dense, cached, sorted, placed };

struct CountStrategy {
    Counting counting = Counting::automatic;
    Coding coding = Coding::automatic;
    bool real = false;  // makes a real table even from whole weights
};

// `weights` may be null. The table is whole unless a weight is fractional.
AnyTable count_points(const ArrayView& rows, const ArrayView& columns, const ArrayView* weights,
                      CountStrategy strategy, Runtime& runtime);

}  // namespace clustermetrics
