// Checks the core against brute force, on platforms where the Python tests cannot be run.
//
// Labels, counts and sums pass 2**32, so that a 32-bit `long` or a narrowed shift would show.
#include <cstdio>
#include <map>
#include <random>
#include <string>

#include "count/count.hpp"
#include "distances/moments.hpp"
#include "distances/silhouette.hpp"
#include "matching/matching.hpp"
#include "scores/exact_sum.hpp"
#include "scores/information.hpp"
#include "scores/pairs.hpp"

namespace clustermetrics {
namespace {

using Column = std::vector<Whole>;
using Cells = std::map<std::pair<Key, Key>, Whole>;

constexpr Whole kWide = Whole{1} << 40;

void expect(bool holds, const char* claim) {
    if (!holds) throw std::runtime_error(std::string("It does not hold that ") + claim + ".");
}

// Values first + step * i for i in [0, choices). The standard fixes this generator's output.
Column drawn(std::size_t size, std::uint64_t choices, Whole first = 0, Whole step = 1) {
    static std::mt19937_64 generator;
    Column values(size);
    for (Whole& value : values) value = first + step * static_cast<Whole>(generator() % choices);
    return values;
}

ArrayView view_of(const Column& values) {
    const ArrayView::Axis axes[] = {{values.size(), sizeof(Whole)}};
    return {values.data(), ArrayView::Kind::signed_integer, sizeof(Whole), false, axes};
}

// No weights stand for a weight of 1 each.
Table<Whole> table_of(const Column& rows, const Column& columns, const Column& weights,
                      Runtime& runtime, Counting counting = Counting::automatic) {
    const ArrayView weight_view = view_of(weights);
    return std::get<Table<Whole>>(count_points(view_of(rows), view_of(columns),
                                               weights.empty() ? nullptr : &weight_view,
                                               {.counting = counting}, runtime));
}

Cells cells_of(const Table<Whole>& table) {
    Cells cells;
    for (std::size_t row = 0; row < table.row_count(); ++row) {
        for (Offset i = table.row_start[row]; i < table.row_start[row + 1]; ++i) {
            cells[{table.row_labels[row], table.column_labels[table.columns[i]]}] = table.counts[i];
        }
    }
    return cells;
}

void check_counting(Runtime& runtime) {
    constexpr std::size_t kPoints = 20'000;
    for (const std::uint64_t clusters : {7u, 300u, 9'000u}) {
        for (const Whole step : {Whole{1}, kWide}) {
            const Column rows = drawn(kPoints, clusters, kWide, step);
            const Column columns = drawn(kPoints, clusters, -kWide, step);
            for (const Column& weights : {Column(), drawn(kPoints, kWide, 1)}) {
                Cells expected;
                for (std::size_t i = 0; i < kPoints; ++i) {
                    expected[{static_cast<Key>(rows[i]), static_cast<Key>(columns[i])}] +=
                        weights.empty() ? 1 : weights[i];
                }
                for (const Counting counting :
                     {Counting::automatic, Counting::dense, Counting::sorted, Counting::placed}) {
                    const Table<Whole> table = table_of(rows, columns, weights, runtime, counting);
                    expect(cells_of(table) == expected && table.cell_count() == expected.size(),
                           "each strategy counts the same cells as a map");
                }
            }
        }
    }
}

// The largest sum of worth(row, cell) over the matchings, by trying every set of columns.
template <class Value, class Worth>
Value best_matching(const Table<Whole>& table, const Worth& worth) {
    std::vector<Value> best(std::size_t{1} << table.column_count(), 0);
    for (std::size_t row = 0; row < table.row_count(); ++row) {
        for (std::size_t set = best.size() - 1; set > 0; --set) {
            for (Offset i = table.row_start[row]; i < table.row_start[row + 1]; ++i) {
                const std::size_t bit = std::size_t{1} << table.columns[i];
                if (set & bit) best[set] = std::max(best[set], best[set ^ bit] + worth(row, i));
            }
        }
    }
    return best.back();
}

void check_matching(Runtime& runtime) {
    constexpr std::size_t kPoints = 90;
    // These take prices of 32, 64 and 128 bits.
    for (const std::uint64_t heaviest : {1ull, 1ull << 40, 1ull << 56}) {
        for (int trial = 0; trial < 20; ++trial) {
            const Table<Whole> table = table_of(drawn(kPoints, 11), drawn(kPoints, 10),
                                                drawn(kPoints, heaviest, 1), runtime);
            const Whole expected = best_matching<Whole>(
                table, [&](std::size_t, Offset cell) { return table.counts[cell]; });
            for (const Solving solving : {Solving::automatic, Solving::paths, Solving::bidding,
                                          Solving::scaling, Solving::two_ended}) {
                expect(match_counts(table, {.solving = solving}, runtime).total == expected,
                       "each solver finds the heaviest matching");
            }
        }
    }
}

void check_sums(Runtime& runtime) {
    // The pairs of the first table fit in 64 bits, and those of the second do not.
    for (const int bits : {20, 40}) {
        const Whole cell = Whole{1} << bits;
        const Table<Whole> table = table_of({0, 0, 1, 1}, {0, 1, 0, 1}, Column(4, cell), runtime);
        const PairCounts pairs = count_pairs(table, runtime);
        expect(pairs.same_cell == (Int128(4) << 2 * bits) - Int128(4 * cell) &&
                   pairs.same_row == (Int128(8) << 2 * bits) - Int128(4 * cell),
               "pairs are counted exactly");

        const Entropies found = entropies(table, runtime);
        expect(std::abs(found.rows - std::log(2.0)) < 1e-15 && found.mutual == 0,
               "independent halves have one bit each, and share none");
    }

    // In floating point, each 1 would be lost beside the first term.
    const double sum =
        exact_sum(1025, 0x1p61, runtime, [](std::size_t item) { return item == 0 ? 0x1p60 : 1.0; });
    expect(sum == 0x1p60 + 1024, "an exact sum loses no term");
}

void check_cancelling(unsigned threads) {
    struct Cancelled {};
    Runtime runtime(threads, [] { throw Cancelled(); }, true);
    bool stopped = false;
    try {
        runtime.run(threads, [&](unsigned) {
            for (;;) runtime.check();
        });
    } catch (const Cancelled&) {
        stopped = true;
    }
    expect(stopped, "cancelling stops every thread, and reaches the caller");
}

template <class T>
MeanDistances brute_force_distances(const Coordinates<T>& points, Codes codes,
                                    std::size_t clusters) {
    MeanDistances means(points.size);
    for (std::size_t i = 0; i < points.size; ++i) {
        std::vector<double> sums(clusters), sizes(clusters);
        for (std::size_t other = 0; other < points.size; ++other) {
            if (other == i) continue;
            double squares = 0;
            for (std::size_t j = 0; j < points.d; ++j) {
                squares += square(double{points.at(i, j)} - double{points.at(other, j)});
            }
            sums[codes[other]] += std::sqrt(squares);
            sizes[codes[other]] += 1;
        }
        means.own[i] = sums[codes[i]] / sizes[codes[i]];
        for (Index c = 0; c < clusters; ++c) {
            if (c != codes[i]) means.nearest.offer(i, c, sums[c] / sizes[c]);
        }
    }
    return means;
}

template <class T>
void check_silhouette(std::size_t d, double tolerance, Runtime& runtime) {
    constexpr std::size_t kPoints = 700, kClusters = 9;
    const Column centres = drawn(kClusters * d, 2'000), spread = drawn(kPoints * d, 1'000);
    Buffer<Index> codes(kPoints);
    std::vector<T> values(kPoints * d);
    for (std::size_t i = 0; i < kPoints; ++i) {
        codes[i] = static_cast<Index>(i % kClusters);
        for (std::size_t j = 0; j < d; ++j) {
            values[i * d + j] =
                static_cast<T>(centres[codes[i] * d + j] + spread[i * d + j]) / 3e3f;
        }
    }
    const Coordinates<T> points{values.data(), kPoints, d, 1, false};
    const MeanDistances expected = brute_force_distances(points, codes, kClusters);

    const Moments moments = moments_of(points, codes, kClusters, runtime);
    const Centroids<T> centroids{
        points,        moments.anchor_rows, moments.offset_rows, moments.offsets.data(),
        moments.sizes, moments.variances};
    Progress progress;
    const MeanDistances found = mean_distances(points, codes, std::nullopt, centroids,
                                               Skipping::automatic, progress, runtime);
    for (std::size_t i = 0; i < kPoints; ++i) {
        expect(std::abs(found.own[i] / expected.own[i] - 1) < tolerance &&
                   std::abs(found.nearest.means[i] / expected.nearest.means[i] - 1) < tolerance,
               "the silhouette's mean distances are those of brute force");
    }
}

void check_all(unsigned threads) {
    Runtime runtime(threads, [] {}, threads > 1);
    check_counting(runtime);
    check_matching(runtime);
    check_sums(runtime);
    check_cancelling(threads);
    // The kernels take differences of few coordinates, and dot products of many.
    for (const std::size_t d : {3u, 40u}) {
        check_silhouette<float>(d, 1e-5, runtime);
        check_silhouette<double>(d, 1e-8, runtime);
    }
}

}  // namespace
}  // namespace clustermetrics

int main() {
    using namespace clustermetrics;
    const char* const names[] = {"baseline", "avx2", "avx512"};
    try {
        for (int level = 0; level <= static_cast<int>(supported_vector_level()); ++level) {
            vector_level = static_cast<VectorLevel>(level);
            for (const unsigned threads : {1u, 4u}) {
                std::printf("Vectors: %s, threads: %u\n", names[level], threads);
                std::fflush(stdout);
                check_all(threads);
            }
        }
    } catch (const std::exception& failure) {
        std::printf("%s\n", failure.what());
        return 1;
    }
    std::printf("Passed, with a long of %zu bits.\n", 8 * sizeof(long));
}
