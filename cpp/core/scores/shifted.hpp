// A quantity before and after one point is left out.
//
// One point in N moves a score by about 1/N, so subtracting two scores would lose log N digits.
// Each operation here carries the change along by an exact identity instead.
#pragma once

#include <cmath>

namespace clustermetrics {

struct Shifted {
    double before, after, change;

    static Shifted by(double before, double change) { return {before, before + change, change}; }
};

inline Shifted operator+(Shifted x, Shifted y) {
    return {x.before + y.before, x.after + y.after, x.change + y.change};
}

inline Shifted operator-(Shifted x, Shifted y) {
    return {x.before - y.before, x.after - y.after, x.change - y.change};
}

inline Shifted operator*(double factor, Shifted x) {
    return {factor * x.before, factor * x.after, factor * x.change};
}

inline Shifted operator*(Shifted x, Shifted y) {
    return {x.before * y.before, x.after * y.after, x.change * y.after + x.before * y.change};
}

inline Shifted operator/(Shifted x, Shifted y) {
    const double before = x.before / y.before, change = (x.change - before * y.change) / y.after;
    return Shifted::by(before, change);
}

inline Shifted square_root(Shifted x) {
    const double before = std::sqrt(x.before), after = std::sqrt(x.after);
    return {before, after, x.change / (before + after)};
}

// The smaller and the larger of two quantities, which the change may exchange.
inline Shifted smaller(Shifted x, Shifted y) {
    const Shifted first = x.before <= y.before ? x : y, other = x.before <= y.before ? y : x;
    if (first.after <= other.after) return first;
    return {first.before, other.after, (other.before - first.before) + other.change};
}

inline Shifted larger(Shifted x, Shifted y) { return -1 * smaller(-1 * x, -1 * y); }

}  // namespace clustermetrics
