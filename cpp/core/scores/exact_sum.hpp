// A sum of non-negative doubles that does not depend on their order.
//
// Terms are added in fixed point, with 124 bits below a bound on the sum that the caller gives.
#pragma once

#include "base/int128.hpp"
#include "table.hpp"

namespace clustermetrics {

class FixedPoint {
public:
    // Values up to twice `bound` get at most `bits` + 2 binary digits.
    explicit FixedPoint(double bound, int bits = 123)
        : exponent_(bound > 0 ? bits - std::ilogb(bound) : 0),
          // In two factors, since one could overflow.
          first_(std::ldexp(1.0, exponent_ / 2)),
          second_(std::ldexp(1.0, exponent_ - exponent_ / 2)) {}

    Int128 from(double value) const { return Int128::from_double(value * first_ * second_); }

    double to_double(Int128 value) const {
        const auto quarter = [](std::uint64_t bits, double unit) {
            return DoubleDouble(static_cast<double>(bits) * unit);
        };
        const DoubleDouble sum =
            quarter(value.high >> 32, 0x1p96) + quarter(value.high & 0xffffffff, 0x1p64) +
            quarter(value.low >> 32, 0x1p32) + quarter(value.low & 0xffffffff, 1);
        return std::ldexp(sum.high, -exponent_);
    }

private:
    int exponent_;
    double first_, second_;
};

// The sum of term(item) over [0, items), in which each term is in fixed point.
template <class Term>
Int128 sum_fixed(std::size_t items, Runtime& runtime, const Term& term) {
    const unsigned workers = runtime.workers_for(4 * items);
    std::vector<Int128> parts(workers, 0);
    runtime.for_ranges(items, workers, [&](std::size_t begin, std::size_t end, unsigned worker) {
        Int128 sum = 0;
        for (std::size_t item = begin; item < end; ++item) sum += term(item);
        parts[worker] += sum;
    });
    Int128 sum = 0;
    for (const Int128 part : parts) sum += part;
    return sum;
}

// The sum of term(item) over [0, items), which is at most about `bound`.
template <class Term>
double exact_sum(std::size_t items, double bound, Runtime& runtime, const Term& term) {
    const FixedPoint scale(bound);
    return scale.to_double(
        sum_fixed(items, runtime, [&](std::size_t item) { return scale.from(term(item)); }));
}

// The sum of term(item), in which each term is a count and the sum is at most `total`.
template <class Count, class Term>
Count sum_counts(std::size_t items, Count total, Runtime& runtime, const Term& term) {
    if constexpr (std::is_same_v<Count, Real>) {
        return exact_sum(items, total, runtime, term);
    } else {
        std::atomic<Whole> sum{0};
        runtime.for_ranges(items, runtime.workers_for(items),
                           [&](std::size_t begin, std::size_t end, unsigned) {
                               Whole part = 0;
                               for (std::size_t i = begin; i < end; ++i) part += term(i);
                               sum += part;
                           });
        return sum;
    }
}

}  // namespace clustermetrics
