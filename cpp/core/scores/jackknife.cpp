#include "scores/jackknife.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace clustermetrics {
namespace {

// The places of a block stay in the first-level cache while each score reads them.
constexpr std::size_t kBlock = 512;

struct Moments {
    double points = 0, mean = 0;
    double deviations = 0;  // the sum of squares about the mean
    double fourth_powers = 0;

    void join(const Moments& other) {
        if (other.points == 0) return;
        const double gap = other.mean - mean, share = other.points / (points + other.points);
        deviations += other.deviations + gap * gap * points * share;
        mean += gap * share;
        points += other.points;
        fourth_powers += other.fourth_powers;
    }
};

Moments moments_of(std::span<const Place> places, const double* changes) {
    Moments result;
    double sum = 0;
    for (std::size_t i = 0; i < places.size(); ++i) {
        const auto points = static_cast<double>(places[i].points);
        result.points += points;
        sum += points * changes[i];
    }
    if (result.points == 0) return result;
    result.mean = sum / result.points;
    for (std::size_t i = 0; i < places.size(); ++i) {
        const auto points = static_cast<double>(places[i].points);
        const double deviation = changes[i] - result.mean, square = changes[i] * changes[i];
        result.deviations += points * deviation * deviation;
        result.fourth_powers += points * square * square;
    }
    return result;
}

// Calls body(block, places) for each block.
template <class Body>
void for_blocks(const LeaveOneOut& source, std::size_t scores, Runtime& runtime, const Body& body) {
    const std::size_t count = source.place_count();
    runtime.for_tasks(ceil_div(count, kBlock), runtime.workers_for(4 * count * scores),
                      [&](std::size_t block, unsigned) {
                          std::array<Place, kBlock> space;
                          const std::span places(space.data(),
                                                 std::min(kBlock, count - block * kBlock));
                          source.read_places(block * kBlock, places);
                          body(block, places);
                      });
}

// The points that lines gain by taking the larger of two counts that chance could exchange. For
// normal counts whose difference has the deviation s and the mean z * s, that is s * E(Z - z)+.
double gain_by_chance(std::span<const Line> lines, Runtime& runtime) {
    const auto gain = [](Whole largest, Whole second) {
        const double s = std::sqrt(static_cast<double>(largest + second));
        const double z = static_cast<double>(largest - second) / s;
        if (z > 6) return 0.0;
        const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
        return s * (density - z * std::erfc(z / std::numbers::sqrt2) / 2);
    };
    // Where lines are many, most are short and alike.
    constexpr Whole kShort = 32;
    std::array<double, kShort * kShort> known{};
    double sum = 0;
    runtime.in_order(lines.size(), [&](std::size_t i) {
        const Whole largest = lines[i].largest, second = lines[i].second;
        if (largest >= kShort) {
            sum += gain(largest, second);
            return;
        }
        double& remembered = known[static_cast<std::size_t>(largest * kShort + second)];
        if (remembered == 0) remembered = gain(largest, second);
        sum += remembered;
    });
    return sum;
}

}  // namespace

std::vector<Uncertainty> jackknife(const Table<Whole>& table, const WholeSums& sums,
                                   std::span<const ScoreValue> scores, Runtime& runtime) {
    const LeaveOneOut source(table, sums, runtime);
    const std::size_t blocks = ceil_div(source.place_count(), kBlock);
    std::vector<Moments> parts(blocks * scores.size());
    for_blocks(source, scores.size(), runtime, [&](std::size_t block, std::span<Place> places) {
        std::array<double, kBlock> changes;
        for (std::size_t i = 0; i < scores.size(); ++i) {
            source.changes(scores[i], places, changes.data());
            parts[i * blocks + block] = moments_of(places, changes.data());
        }
    });

    // The jackknife cannot see the bias of a maximum, which is estimated from the near ties.
    const auto total = static_cast<double>(table.total);
    const bool has_maximum =
        std::ranges::any_of(scores, [](ScoreValue x) { return x.score <= Score::inverse_purity; });
    const double of_rows = has_maximum ? gain_by_chance(source.rows(), runtime) / total : 0;
    const double of_columns = has_maximum ? gain_by_chance(source.columns(), runtime) / total : 0;

    std::vector<Uncertainty> spreads;
    for (std::size_t i = 0; i < scores.size(); ++i) {
        Moments all;
        for (std::size_t block = 0; block < blocks; ++block) all.join(parts[i * blocks + block]);
        double bias = (total - 1) * all.mean;
        if (scores[i].score == Score::accuracy) bias = std::max(of_rows, of_columns);
        if (scores[i].score == Score::purity) bias = of_columns;
        if (scores[i].score == Score::inverse_purity) bias = of_rows;
        const double support =
            all.fourth_powers > 0 ? all.deviations * all.deviations / all.fourth_powers : 0;
        spreads.push_back({std::sqrt((total - 1) / total * all.deviations), bias, support});
    }
    return spreads;
}

Buffer<double> jackknife_changes(const Table<Whole>& table, const WholeSums& sums,
                                 std::span<const ScoreValue> scores, Runtime& runtime) {
    const LeaveOneOut source(table, sums, runtime);
    Buffer<double> changes(scores.size() * source.place_count());
    for_blocks(source, scores.size(), runtime, [&](std::size_t block, std::span<Place> places) {
        for (std::size_t i = 0; i < scores.size(); ++i) {
            source.changes(scores[i], places, &changes[i * source.place_count() + block * kBlock]);
        }
    });
    return changes;
}

}  // namespace clustermetrics
