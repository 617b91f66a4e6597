#include "scores/expected_information.hpp"

#include "scores/histogram.hpp"
#include "scores/tabulated.hpp"

namespace clustermetrics {
namespace {

// From this variance on, the expansion in moments is as accurate as the sum, and far shorter.
constexpr double kLargeVariance = 2048;
// A walk stops at terms this small beside its first.
constexpr double kNegligible = 1e-19;

const Tabulated kSmallLogSteps([](double n) { return std::log1p(1 / n); });

// log((n + 1) / n), for n >= 1.
double log_step(double n) {
    if (n < Tabulated::kSize) return kSmallLogSteps[static_cast<int>(n)];
    const double x = 1 / n;
    return x * (1 - x * (1.0 / 2 - x * (1.0 / 3 - x * (1.0 / 4 - x * (1.0 / 5)))));
}

// The overlap n of a class of size a with a random cluster of size b is hypergeometric.
struct Overlap {
    Whole a, b, total;

    // Computed from the smaller side of each split, where a double is precise enough.
    Whole mode() const {
        if (b > total - b) return a - Overlap{a, total - b, total}.mode();
        if (a > total - a) return b - Overlap{total - a, b, total}.mode();
        const double ratio = (static_cast<double>(a) + 1) / (static_cast<double>(total) + 2);
        return std::min({a, b, static_cast<Whole>(ratio * (static_cast<double>(b) + 1))});
    }
};

// E[n log(n / centre)], summed outwards from the mode by the ratio of neighbouring terms.
// The centre is the mode, or 1 if that is 0.
double walk_from_mode(Overlap overlap, Whole mode) {
    // The four counts of the 2 x 2 table at the mode.
    const auto both = static_cast<double>(mode), only_a = static_cast<double>(overlap.a - mode),
               only_b = static_cast<double>(overlap.b - mode),
               neither = static_cast<double>((overlap.total - overlap.a) - (overlap.b - mode));
    double mass = 1, sum = 0;

    double weight = 1, log_ratio = 0, cutoff = 0;
    for (double k = 0; k < only_a && k < only_b && weight > cutoff; ++k) {
        weight *= (only_a - k) * (only_b - k) / ((both + k + 1) * (neither + k + 1));
        if (k == 0) cutoff = weight * kNegligible;
        if (both + k > 0) log_ratio += log_step(both + k);
        mass += weight;
        sum += weight * (both + k + 1) * log_ratio;
    }
    weight = 1, log_ratio = 0, cutoff = 0;
    for (double k = 0; k < both && k < neither && weight > cutoff; ++k) {
        weight *= (both - k) * (neither - k) / ((only_a + k + 1) * (only_b + k + 1));
        if (k == 0) cutoff = weight * kNegligible;
        if (both - k > 1) log_ratio -= log_step(both - k - 1);
        mass += weight;
        sum += weight * (both - k - 1) * log_ratio;
    }
    return sum / mass;
}

// E[n log(n / mean)] from the central moments up to the sixth. The fifth and sixth need only
// their leading terms; what is left out is of the order of mean**-3.
double expand_in_moments(double p, double q, double total, double mean, double variance) {
    const double third = variance * (1 - 2 * p) * (1 - 2 * q) * total / (total - 2);
    const double u = p * (1 - p), v = q * (1 - q);
    const double cumulant =
        variance * total *
        ((total + 1) - 6 * total * (u + v) + 6 * u * v * total * (5 * total - 6) / (total - 1)) /
        ((total - 2) * (total - 3));
    const double fourth = 3 * variance * variance + cumulant;
    const double fifth = 10 * variance * third, sixth = 15 * variance * variance * variance;
    const double r = 1 / mean;
    return r *
           (variance / 2 - r * (third / 6 - r * (fourth / 12 - r * (fifth / 20 - r * sixth / 30))));
}

double log_ratio(Whole larger, Whole smaller) {
    return std::log1p(static_cast<double>(larger - smaller) / static_cast<double>(smaller));
}

struct Size {
    Whole points;
    double times;
    double log;
};

// E[n log(b / n)] and E[n log(a / n)] for one class and one cluster.
ExpectedEntropies expected_terms(const Size& a, const Size& b, Whole total) {
    const auto n = static_cast<double>(total);
    const double p = static_cast<double>(a.points) / n, q = static_cast<double>(b.points) / n;
    const double mean = p * static_cast<double>(b.points);
    if (mean >= kLargeVariance) {
        const double variance = mean * (static_cast<double>(total - a.points) / n) *
                                (static_cast<double>(total - b.points) / (n - 1));
        if (variance >= kLargeVariance) {
            const double spread = expand_in_moments(p, q, n, mean, variance);
            return {mean * log_ratio(total, a.points) - spread,
                    mean * log_ratio(total, b.points) - spread};
        }
    }
    const Overlap overlap{a.points, b.points, total};
    const Whole mode = overlap.mode();
    const double spread = walk_from_mode(overlap, mode);
    if (mode <= 1) return {mean * b.log - spread, mean * a.log - spread};
    return {mean * log_ratio(b.points, mode) - spread, mean * log_ratio(a.points, mode) - spread};
}

std::vector<Size> distinct_sizes(const Buffer<Whole>& sums, Whole singletons, Whole total,
                                 Runtime& runtime) {
    std::vector<Size> sizes{{1, static_cast<double>(singletons), 0}};
    for (const Frequency& size : histogram(sums, total, runtime)) {
        if (size.key != 1) {
            sizes.push_back({count_of(size.key), 0, std::log(static_cast<double>(size.key))});
        }
        sizes.back().times += static_cast<double>(size.count);
    }
    if (sizes[0].times == 0) sizes.erase(sizes.begin());
    return sizes;
}

}  // namespace

ExpectedEntropies expected_entropies(const Table<Whole>& table, Runtime& runtime) {
    if (table.total == 0) return {};
    const auto classes = distinct_sizes(table.row_sums, 0, table.total, runtime);
    const auto clusters =
        distinct_sizes(table.column_sums, table.singleton_total, table.total, runtime);

    // One partial sum for each class size, added in order, so no thread count changes a bit.
    constexpr std::size_t kPairsPerThread = 4096;
    std::vector<std::array<DoubleDouble, 2>> sums(classes.size());
    runtime.for_tasks(classes.size(),
                      runtime.workers_for(classes.size() * clusters.size(), kPairsPerThread),
                      [&](std::size_t i, unsigned) {
                          DoubleDouble merge = 0, split = 0;
                          runtime.in_order(clusters.size(), [&](std::size_t j) {
                              const ExpectedEntropies terms =
                                  expected_terms(classes[i], clusters[j], table.total);
                              merge += terms.rows_given_columns * clusters[j].times;
                              split += terms.columns_given_rows * clusters[j].times;
                          });
                          sums[i] = {merge * classes[i].times, split * classes[i].times};
                      });
    DoubleDouble merge = 0, split = 0;
    for (const auto& sum : sums) {
        merge += sum[0];
        split += sum[1];
    }
    const auto total = static_cast<double>(table.total);
    return {merge.high / total, split.high / total};
}

}  // namespace clustermetrics
