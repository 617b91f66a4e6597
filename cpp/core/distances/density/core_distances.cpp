// A power of d leaves the range of a double, so each sum is kept in a unit near its least distance.
// One unit for the whole cluster lets a power serve both of its ends. The sites whose sums then
// leave the range are measured again, each in a unit of its own.
#include <bit>

#include "distances/block_gaps.hpp"
#include "distances/density/stages.hpp"
#include "distances/running_means.hpp"

namespace clustermetrics {
namespace {

// It is fixed, since it decides the order of the sums.
constexpr std::size_t kBlock = 3 * kWidestTile;
constexpr double kFar = std::numeric_limits<double>::infinity();
// Powers are kept above this, since smaller numbers are slow.
constexpr double kLeastPower = 0x1p-1000;
// From this sum on, keeping the powers up has changed no digit.
constexpr double kLeastSum = 0x1p-900;

class Powers {
public:
    explicit Powers(std::size_t d)
        : d_(d), least_ratio_(std::pow(kLeastPower, 1 / static_cast<double>(d))) {}

    // Writes (unit / square)^d, or next to nothing for a square of 0.
    void of(const double* squares, std::size_t count, double unit, double* out) const {
        double ratios[kBlock];
        for (std::size_t t = 0; t < count; ++t) {
            const double ratio = unit / (squares[t] > 0 ? squares[t] : kFar);
            out[t] = ratios[t] = ratio > least_ratio_ ? ratio : least_ratio_;
        }
        for (std::size_t bit = std::bit_floor(d_) / 2; bit != 0; bit /= 2) {
            if (d_ & bit) {
                for (std::size_t t = 0; t < count; ++t) out[t] = square(out[t]) * ratios[t];
            } else {
                for (std::size_t t = 0; t < count; ++t) out[t] = square(out[t]);
            }
        }
    }

private:
    std::size_t d_;
    double least_ratio_;
};

// A sum of copies * (unit / square)^d.
struct PowerSum {
    double unit = kFar, sum = 0;

    double core_distance(double others, std::size_t d) const {
        return unit == kFar ? 0 : unit * std::pow(sum / others, -1 / static_cast<double>(d));
    }
};

// For at most kBlock rows.
std::vector<PowerSum> sums_in_own_units(Rows rows, const Sites& sites, const ClusterJob& job) {
    const Powers powers(job.points.d);
    BlockGaps<double> gaps(job.points, Norm::euclidean, job.runtime);
    std::vector<PowerSum> sums(rows.size());
    for (std::size_t block = 0; block * kBlock < sites.rows.size(); ++block) {
        job.runtime.check();
        const Stretch others = stretch_at(block, kBlock, sites.rows.size());
        const double* found = gaps.between(rows, others.of(sites.rows));
        vectorized([&, copies = &sites.copies[others.first]] {
            for (std::size_t i = 0; i < rows.size(); ++i) {
                const double* squares = found + i * gaps.stride();
                auto& [unit, sum] = sums[i];
                double least = unit, terms[kBlock];
                for (std::size_t t = 0; t < others.count; ++t)
                    least = std::min(least, squares[t] > 0 ? squares[t] : kFar);
                if (least == kFar) continue;
                if (least < unit) sum *= std::pow(least / unit, static_cast<double>(job.points.d));
                unit = least;
                powers.of(squares, others.count, unit, terms);
                sum += sum_over(others.count, [&](std::size_t t) { return terms[t] * copies[t]; });
            }
        });
    }
    return sums;
}

Buffer<double> sums_in_one_unit(double unit, const Sites& sites, const ClusterJob& job) {
    const Powers powers(job.points.d);
    Buffer<double> sums(sites.rows.size(), 0.0);
    std::vector<BlockGaps<double>> rooms(job.workers, {job.points, Norm::euclidean, job.runtime});
    for_pairs_of_stretches(
        sums.size(), kBlock, job.workers, job.runtime,
        [&](Stretch ours, Stretch theirs, unsigned worker) {
            BlockGaps<double>& gaps = rooms[worker];
            const Rows rows = ours.of(sites.rows);
            const double* found =
                ours == theirs ? gaps.among(rows) : gaps.between(rows, theirs.of(sites.rows));
            vectorized(
                [=, stride = gaps.stride(), copies = sites.copies.data(), all = sums.data()] {
                    double terms[kBlock], gained[kBlock] = {};
                    for (std::size_t i = 0; i < ours.count; ++i) {
                        powers.of(found + i * stride, theirs.count, unit, terms);
                        const double weight = copies[ours.first + i];
                        for (std::size_t t = 0; t < theirs.count; ++t)
                            gained[t] += weight * terms[t];
                        if (ours == theirs) continue;
                        all[ours.first + i] += sum_over(theirs.count, [&](std::size_t t) {
                            return terms[t] * copies[theirs.first + t];
                        });
                    }
                    for (std::size_t t = 0; t < theirs.count; ++t)
                        all[theirs.first + t] += gained[t];
                });
            job.progress.done += ours.count * theirs.count / (ours == theirs ? 2 : 1);
        });
    return sums;
}

// The median of a few sites' least distances.
double typical_unit(const Sites& sites, const ClusterJob& job) {
    constexpr std::size_t kProbes = 4;
    Index rows[kProbes];
    for (std::size_t i = 0; i < kProbes; ++i)
        rows[i] = sites.rows[(2 * i + 1) * sites.rows.size() / (2 * kProbes)];
    std::vector<PowerSum> sums = sums_in_own_units(rows, sites, job);
    std::sort(sums.begin(), sums.end(), [](PowerSum a, PowerSum b) { return a.unit < b.unit; });
    return sums[kProbes / 2].unit;
}

}  // namespace

Buffer<double> core_distances(const Sites& sites, const ClusterJob& job) {
    constexpr std::size_t kFewSites = 16;
    const double others = std::accumulate(sites.copies.begin(), sites.copies.end(), -1.0);
    Buffer<double> cores(sites.rows.size(), 0.0);
    Buffer<Index> unsure = counted_up(cores.size());
    if (cores.size() > kFewSites) {
        const double unit = typical_unit(sites, job);
        const Buffer<double> sums = sums_in_one_unit(unit, sites, job);
        std::erase_if(unsure, [&](Index site) {
            cores[site] = PowerSum{unit, sums[site]}.core_distance(others, job.points.d);
            return sums[site] > kLeastSum && sums[site] < kFar;
        });
    }
    job.runtime.for_tasks(
        ceil_div(unsure.size(), kBlock), job.workers, [&](std::size_t task, unsigned) {
            const Rows some = stretch_at(task, kBlock, unsure.size()).of(unsure);
            Buffer<Index> rows;
            for (const Index site : some) rows.push_back(sites.rows[site]);
            const std::vector<PowerSum> sums = sums_in_own_units(rows, sites, job);
            for (std::size_t i = 0; i < some.size(); ++i)
                cores[some[i]] = sums[i].core_distance(others, job.points.d);
        });
    return cores;
}

}  // namespace clustermetrics
