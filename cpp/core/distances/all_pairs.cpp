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
// So many members are tried first. With fewer than four times as many, that would not pay.
constexpr std::size_t kProbed = kWidestTile;
// If more of their squares cancel, redoing such ones would cost more than products save.
constexpr std::size_t kMostCancelled = kProbed * kProbed / 200;

// An origin for dot products, or none if they would often cancel, as between far groups.
template <class T>
Buffer<T> origin_for_products(const Coordinates<T>& points, Rows rows, Runtime& runtime) {
    Buffer<Index> probed(kProbed);
    for (std::size_t i = 0; i < kProbed; ++i) probed[i] = rows[i * rows.size() / kProbed];
    Buffer<T> origin(points.d);
    const T* first = points.row(rows[0], origin.data());
    for (std::size_t j = 0; j < points.d; ++j) origin[j] = first[j] * static_cast<T>(points.scale);
    BlockGaps<T> products(points, Norm::euclidean, runtime, origin.data());
    products.among(probed);
    return products.cancelled() > kMostCancelled ? Buffer<T>() : origin;
}

// Measures again the rows and the columns that hold a cancelled square, and replaces just those.
template <class T>
void redo_cancelled(double* squares, std::size_t stride, Rows ours, Rows theirs,
                    BlockGaps<T>& differences) {
    const auto is_cancelled = [=](std::size_t i, std::size_t j) {
        return squares[i * stride + j] == BlockGaps<T>::kCancelled;
    };
    // The place of each among those that are measured again.
    Buffer<Index> our_places(ours.size(), kNoIndex), their_places(theirs.size(), kNoIndex);
    Buffer<Index> our_rows, their_rows;
    const auto enlist = [](Index row, Index& place, Buffer<Index>& listed) {
        if (place != kNoIndex) return;
        place = static_cast<Index>(listed.size());
        listed.push_back(row);
    };
    for (std::size_t i = 0; i < ours.size(); ++i) {
        for (std::size_t j = 0; j < theirs.size(); ++j) {
            if (!is_cancelled(i, j)) continue;
            enlist(ours[i], our_places[i], our_rows);
            enlist(theirs[j], their_places[j], their_rows);
        }
    }
    if (our_rows.empty()) return;
    const double* sure = differences.between(our_rows, their_rows);
    for (std::size_t i = 0; i < ours.size(); ++i) {
        for (std::size_t j = 0; our_places[i] != kNoIndex && j < theirs.size(); ++j) {
            if (!is_cancelled(i, j)) continue;
            squares[i * stride + j] = sure[our_places[i] * differences.stride() + their_places[j]];
        }
    }
}

template <class T>
RunningMeans measure_all(const Coordinates<T>& points, const Members& members, Norm norm,
                         Progress& progress, Runtime& runtime) {
    const Rows rows = members.all();
    const std::size_t pairs = rows.size() * rows.size() / 2;
    const unsigned workers =
        runtime.workers_for(pairs, ceil_div(4 * kProductsPerThread, points.d + 32));
    const bool is_long = points.d > kLongestSum && workers <= kMostWorkersOnLongBlocks;
    const std::size_t longest = is_long ? kLongBlock : kShortBlock;
    const std::size_t blocks =
        std::max(ceil_div(rows.size(), longest), kBlocksPerWorker * (workers - 1));
    const std::size_t length = round_up(ceil_div(rows.size(), blocks), kWidestTile);
    const bool tries_products =
        norm == Norm::euclidean && products_pay(points) && rows.size() >= 4 * kProbed;
    const Buffer<T> origin =
        tries_products ? origin_for_products(points, rows, runtime) : Buffer<T>();
    progress.expected = progress.done + pairs;
    RunningMeans means(members, members);
    std::vector<BlockGaps<T>> rooms(
        workers, {points, norm, runtime, origin.empty() ? nullptr : origin.data()});
    for_pairs_of_stretches(
        rows.size(), length, workers, runtime, [&](Stretch ours, Stretch theirs, unsigned worker) {
            BlockGaps<T>& gaps = rooms[worker];
            double* found = ours == theirs ? gaps.among(ours.of(rows))
                                           : gaps.between(ours.of(rows), theirs.of(rows));
            if (gaps.cancelled() != 0) {
                BlockGaps<T> differences(points, norm, runtime);
                // In strips, since each row of one is measured against the partners of all.
                for (std::size_t i = 0; i * kWidestTile < ours.count; ++i) {
                    const Stretch strip = stretch_at(i, kWidestTile, ours.count);
                    redo_cancelled(found + strip.first * gaps.stride(), gaps.stride(),
                                   strip.of(ours.of(rows)), theirs.of(rows), differences);
                }
            }
            if (norm == Norm::euclidean) take_roots(found, ours.count * gaps.stride());
            means.add_to_columns(ours, theirs, found, gaps.stride());
            if (ours != theirs) means.add_to_rows(ours, theirs, found, gaps.stride());
            progress.done += ours.count * theirs.count / (ours == theirs ? 2 : 1);
        });
    return means;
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
    return measure_all(points, members, norm, progress, runtime).by_row(points.size);
}

template MeanDistances means_of_all_pairs(const Coordinates<float>&, const Members&, Norm,
                                          Progress&, Runtime&);
template MeanDistances means_of_all_pairs(const Coordinates<double>&, const Members&, Norm,
                                          Progress&, Runtime&);

}  // namespace clustermetrics
