// Numbers held as the unevaluated sum of two doubles, good to about 31 digits.
//
// After Dekker (1971). The compiler must not contract or reorder these operations.
#pragma once

#include <cmath>
#include <cstdint>

namespace clustermetrics {

struct DoubleDouble {
    double high;  // the value, rounded to a double
    double low;

    DoubleDouble() = default;
    constexpr DoubleDouble(double value, double remainder = 0) : high(value), low(remainder) {}

    static DoubleDouble exactly(std::int64_t value) {
        const std::int64_t tail = value & 0xffffffff;
        return sum(static_cast<double>(value - tail), static_cast<double>(tail));
    }

    static DoubleDouble sum(double a, double b) {
        const double rounded = a + b, b_part = rounded - a;
        return {rounded, (a - (rounded - b_part)) + (b - b_part)};
    }

    friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
        const DoubleDouble head = sum(a.high, b.high);
        return sum(head.high, head.low + (a.low + b.low));
    }
    friend DoubleDouble operator-(DoubleDouble a, DoubleDouble b) {
        return a + DoubleDouble(-b.high, -b.low);
    }
    friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
        const double rounded = a.high * b.high;
        return sum(rounded, std::fma(a.high, b.high, -rounded) + (a.high * b.low + a.low * b.high));
    }
    friend DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
        const double first = a.high / b.high;
        return sum(first, (a - b * first).high / b.high);
    }
    DoubleDouble& operator+=(DoubleDouble other) { return *this = *this + other; }
    friend bool operator==(DoubleDouble a, DoubleDouble b) = default;
};

// The natural logarithm of a positive number.
DoubleDouble precise_log(DoubleDouble value);

}  // namespace clustermetrics
