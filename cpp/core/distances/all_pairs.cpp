#include "distances/all_pairs.hpp"

#include "distances/block_gaps.hpp"
#include "distances/running_means.hpp"

namespace clustermetrics {
namespace {

// A long block repays its packing, and a short one keeps its distances in the second cache.
constexpr std::size_t kShortBlock = 4 * kWidestTile, kLongBlock = 11 * kWidestTile;
constexpr std::size_t kBlocksPerWorker = 6;
// The long blocks of more workers would pass the memory bound.
constexpr unsigned kMostWorkersOnLongBlocks = 8;
// The scale brings the largest coordinate to 2**400 in double, and float needs it at 2**40.
constexpr double kFromDoubleToFloatScale = 0x1p-360;

template <class U, class T>
RunningMeans measure_all(const Coordinates<T>& points, const T* origin, const Members& members,
                         Norm norm, Progress& progress, Runtime& runtime) {
    const Rows rows = members.all();
    const std::size_t pairs = rows.size() * rows.size() / 2;
    const unsigned workers =
        runtime.workers_for(pairs, ceil_div(4 * kProductsPerThread, points.d + 32));
    const bool is_long = points.d > kLongestSum && workers <= kMostWorkersOnLongBlocks;
    const std::size_t longest = is_long ? kLongBlock : kShortBlock;
    const std::size_t blocks =
        std::max(ceil_div(rows.size(), longest), kBlocksPerWorker * (workers - 1));
    const std::size_t length = round_up(ceil_div(rows.size(), blocks), kWidestTile);
    progress.expected = progress.done + pairs;
    RunningMeans means(members, members);
    std::vector<BlockGaps<T, U>> rooms(workers, {points, norm, runtime, origin});
    for_pairs_of_stretches(
        rows.size(), length, workers, runtime, [&](Stretch ours, Stretch theirs, unsigned worker) {
            BlockGaps<T, U>& gaps = rooms[worker];
            double* found = ours == theirs ? gaps.among(ours.of(rows))
                                           : gaps.between(ours.of(rows), theirs.of(rows));
            if (norm == Norm::euclidean) take_roots(found, ours.count * gaps.stride());
            means.add_to_columns(ours, theirs, found, gaps.stride());
            if (ours != theirs) means.add_to_rows(ours, theirs, found, gaps.stride());
            progress.done += ours.count * theirs.count / (ours == theirs ? 2 : 1);
        });
    return means;
}

MeanDistances measure_some(const Coordinates<double>& points, const Members& some,
                           const Members& members, Runtime& runtime) {
    const Rows rows = some.all(), all = members.all();
    RunningMeans means(some, members);
    const unsigned workers =
        runtime.workers_for(rows.size() * all.size(), ceil_div(kProductsPerThread, points.d));
    runtime.for_tasks(ceil_div(rows.size(), kShortBlock), workers, [&](std::size_t task, unsigned) {
        const Stretch ours = stretch_at(task, kShortBlock, rows.size());
        BlockGaps<double> gaps(points, Norm::euclidean, runtime);
        for (std::size_t block = 0; block * kShortBlock < all.size(); ++block) {
            runtime.check();
            const Stretch theirs = stretch_at(block, kShortBlock, all.size());
            double* found = gaps.between(theirs.of(all), ours.of(rows));
            take_roots(found, theirs.count * gaps.stride());
            means.add_to_columns(theirs, ours, found, gaps.stride());
        }
    });
    return means.by_row(points.size);
}

}  // namespace

template <class T>
MeanDistances means_of_all_pairs(const Coordinates<T>& points, const Members& members, Norm norm,
                                 Progress& progress, Runtime& runtime) {
    if (sizeof(T) == 8 && bytes_of(points.storage) == 1) {  // which are exact in float
        const Coordinates<float> bytes{points.data, points.size, points.d,
                                       1,           false,       points.storage};
        MeanDistances found = means_of_all_pairs(bytes, members, norm, progress, runtime);
        for (Buffer<double>* means : {&found.own, &found.nearest.means}) {
            for (double& mean : *means) mean *= points.scale;
        }
        return found;
    }
    return measure_all<T, T>(points, nullptr, members, norm, progress, runtime).by_row(points.size);
}

template MeanDistances means_of_all_pairs(const Coordinates<float>&, const Members&, Norm,
                                          Progress&, Runtime&);
template MeanDistances means_of_all_pairs(const Coordinates<double>&, const Members&, Norm,
                                          Progress&, Runtime&);

Buffer<Index> nearest_through_float(const Coordinates<double>& points, Codes codes,
                                    const Members& members, Progress& progress, Runtime& runtime) {
    const Rows rows = members.all();
    Coordinates<double> narrowed = points;
    narrowed.scale =
        std::max(points.scale * kFromDoubleToFloatScale, std::numeric_limits<double>::min());
    Buffer<double> origin(points.d), reach(rows.size());
    narrowed.load(rows[rows.size() / 2], origin.data());
    for_costly_ranges(rows.size(), points.d, runtime, [&](std::size_t begin, std::size_t end) {
        Buffer<double> room(points.d);
        vectorized([&, from = origin.data(), scale = narrowed.scale] {
            for (std::size_t i = begin; i < end; ++i) {
                const double* row = points.row(rows[i], room.data());
                reach[i] = std::sqrt(
                    sum_over(points.d, [=](auto j) { return square(row[j] * scale - from[j]); }));
            }
        });
    });
    const RunningMeans means =
        measure_all<float>(narrowed, origin.data(), members, Norm::euclidean, progress, runtime);
    const Nearest rough = means.by_row(points.size).nearest;

    // Rounding moves a point by a share of its reach, and another's reach is at most that plus
    // their distance. The sums add a share of the distance, and underflow a constant.
    constexpr double kEpsilon = std::numeric_limits<float>::epsilon(), kUnderflow = 0x1p-50;
    Buffer<Index> doubtful(points.size, kNoIndex), clusters;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const double least = rough.means[rows[i]];
        const double doubt = kEpsilon * (0.6 * kLongestSum * least + 4 * reach[i]) + kUnderflow;
        if (!(means.runners_up()[i] > least + doubt)) doubtful[rows[i]] = codes[rows[i]];
    }
    const Nearest sure =
        measure_some(points, Members(doubtful, members.clusters(), runtime), members, runtime)
            .nearest;
    for (const Index row : rows)
        clusters.push_back((doubtful[row] == kNoIndex ? rough : sure).clusters[row]);
    return clusters;
}

}  // namespace clustermetrics
