// The share of its row and column that a cell holds, as an integer with 90 binary digits.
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

inline constexpr int kRatioBits = 90;

inline Int128 fixed_ratio(DoubleDouble part, DoubleDouble whole) {
    constexpr double kUnit = 0x1p90;
    const DoubleDouble value = part / whole;
    const Int128 head = Int128::from_double(value.high * kUnit);
    const Int128 tail = Int128::from_double(std::abs(value.low) * kUnit);
    return value.low < 0 ? head - tail : head + tail;
}

// part / whole, which is at most 1, times 2**kRatioBits.
inline Int128 fixed_ratio(std::uint64_t part, std::uint64_t whole) {
    constexpr int kDigitBits = kRatioBits / 3;
    if (whole >> (64 - kDigitBits) != 0) {
        const auto exactly = [](std::uint64_t x) {
            return DoubleDouble::sum(static_cast<double>(x >> 32) * 0x1p32,
                                     static_cast<double>(x & 0xffffffff));
        };
        return fixed_ratio(exactly(part), exactly(whole));
    }
    Int128 digits = 0;
    for (int digit = 0; digit < 3; ++digit, part %= whole) {
        part <<= kDigitBits;
        digits = (digits << kDigitBits) + Int128(0, part / whole);
    }
    return digits;
}

template <class Count>
Int128 ratio_of(Ratio ratio, Count count, Count row_sum, Count column_sum) {
    const auto n = tally_of(count), a = tally_of(row_sum), b = tally_of(column_sum);
    switch (ratio) {
        case Ratio::recall: return fixed_ratio(n, a);
        case Ratio::precision: return fixed_ratio(n, b);
        case Ratio::f1: return fixed_ratio(n + n, a + b);
        case Ratio::iou: return fixed_ratio(n, a + (b - n));
        default: return fixed_ratio(n, row_sum > column_sum ? a : b);
    }
}

}  // namespace clustermetrics
