// The share of its row and column that a cell holds, as an integer with about 100 binary digits.
//
// Equal ratios, and sums of ratios that are equal, then differ by a unit or two at most.
#pragma once

#include "base/int128.hpp"
#include "table.hpp"

namespace clustermetrics {

// With n a cell, a its row sum and b its column sum.
enum class Ratio {
    recall,     // n / a
    precision,  // n / b
    f1,         // 2 n / (a + b)
    iou,        // n / (a + b - n)
    of_larger,  // n / max(a, b)
};

inline DoubleDouble exactly(Whole count) { return DoubleDouble::exactly(count); }
inline DoubleDouble exactly(Real count) { return count; }

template <class Count>
DoubleDouble ratio_of(Ratio ratio, Count n, Count a, Count b) {
    switch (ratio) {
        case Ratio::recall: return exactly(n) / exactly(a);
        case Ratio::precision: return exactly(n) / exactly(b);
        case Ratio::f1: return (exactly(n) + exactly(n)) / (exactly(a) + exactly(b));
        case Ratio::iou: return exactly(n) / (exactly(a) + (exactly(b) - exactly(n)));
        default: return exactly(n) / exactly(std::max(a, b));
    }
}

// `value` times `unit`, which is a power of two.
inline Int128 in_units(DoubleDouble value, double unit) {
    const Int128 head = Int128::from_double(value.high * unit);
    const Int128 tail = Int128::from_double(std::abs(value.low) * unit);
    return value.low < 0 ? head - tail : head + tail;
}

}  // namespace clustermetrics
