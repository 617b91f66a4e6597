#include "base/double_double.hpp"

#include <array>
#include <cstddef>

namespace clustermetrics {
namespace {

constexpr std::size_t kKnots = 128;        // logarithms are tabulated at 1 + k / kKnots
constexpr std::size_t kTermsToKnot = 36;   // the series' argument is at most 1/3
constexpr std::size_t kTermsFromKnot = 6;  // and here at most 1/512

class Logarithm {
public:
    Logarithm() {
        for (std::size_t k = 0; k < kTermsToKnot; ++k) {
            coefficients_[k] = DoubleDouble(2) / static_cast<double>(2 * k + 1);
        }
        for (std::size_t k = 0; k <= kKnots; ++k) at_knot_[k] = of_ratio(knot(k), 1, kTermsToKnot);
    }

    DoubleDouble operator()(DoubleDouble value) const {
        const int exponent = std::ilogb(value.high);
        const DoubleDouble mantissa = value * std::ldexp(1.0, -exponent);
        const auto nearest = static_cast<std::size_t>((mantissa.high - 1) * kKnots + 0.5);
        return at_knot_[kKnots] * exponent + at_knot_[nearest] +
               of_ratio(mantissa, knot(nearest), kTermsFromKnot);
    }

private:
    static double knot(std::size_t k) { return 1 + static_cast<double>(k) / kKnots; }

    // log(a / b) = 2 atanh((a - b) / (a + b)), by its power series.
    DoubleDouble of_ratio(DoubleDouble a, double b, std::size_t terms) const {
        const DoubleDouble z = (a - b) / (a + b), square = z * z;
        DoubleDouble series = coefficients_[--terms];
        while (terms > 0) series = series * square + coefficients_[--terms];
        return series * z;
    }

    std::array<DoubleDouble, kTermsToKnot> coefficients_;
    std::array<DoubleDouble, kKnots + 1> at_knot_;
};

// Built at load time: a fork during lazy initialisation would leave its lock held in the child.
const Logarithm kLogarithm;

}  // namespace

DoubleDouble precise_log(DoubleDouble value) { return kLogarithm(value); }

}  // namespace clustermetrics
