#include "distances/sparse.hpp"

#include "distances/column_index.hpp"
#include "distances/nearest_centroids.hpp"
#include "distances/running_means.hpp"

namespace clustermetrics {
namespace {

// Targets that are indexed at once, and queries whose distances to them are held at once.
constexpr std::size_t kLongestBlock = 2048, kQueriesAtOnce = 32;
constexpr std::size_t kBlocksPerWorker = 6;
constexpr std::size_t kQueryCost = 64;  // besides its targets, in targets

// Calls body(queries, distances) for a few of the queries at a time, with a row for each.
template <class Body>
void measure_block(const SparseRows& points, Rows rows, Stretch queries, Rows targets,
                   Runtime& runtime, const Body& body) {
    const ColumnIndex index(points, targets, runtime);
    Buffer<double> distances(kQueriesAtOnce * targets.size()), scratch;
    WorkMeter meter(runtime);
    for (std::size_t done = 0; done < queries.count; done += kQueriesAtOnce) {
        const Stretch some{queries.first + done, std::min(kQueriesAtOnce, queries.count - done)};
        for (std::size_t i = 0; i < some.count; ++i) {
            index.squares(points, rows[some.first + i], &distances[i * targets.size()], scratch,
                          meter);
        }
        take_roots(distances.data(), some.count * targets.size());
        body(some, distances.data());
    }
}

MeanDistances of_all(const SparseRows& points, const Members& members, Progress& progress,
                     Runtime& runtime) {
    const Rows rows = members.all();
    const unsigned workers = runtime.workers_for(rows.size() * rows.size() / 4);
    // Even one worker gains from several blocks, since a block with itself is measured both ways.
    const std::size_t length = std::clamp(ceil_div(rows.size(), kBlocksPerWorker * workers),
                                          kLongestBlock / 8, kLongestBlock);
    progress.expected = rows.size() * rows.size() / 2;
    RunningMeans means(members, members);
    for_pairs_of_stretches(
        rows.size(), length, workers, runtime, [&](Stretch ours, Stretch theirs, unsigned) {
            measure_block(points, rows, ours, theirs.of(rows), runtime,
                          [&](Stretch some, const double* distances) {
                              means.add_to_columns(some, theirs, distances, theirs.count);
                              if (ours != theirs)
                                  means.add_to_rows(some, theirs, distances, theirs.count);
                          });
            progress.done += ours.count * theirs.count / (ours == theirs ? 2 : 1);
        });
    return means.by_row(points.size());
}

MeanDistances of_some(const SparseRows& points, Codes codes, Rows asked, const Members& members,
                      Progress& progress, Runtime& runtime) {
    Buffer<Index> own_codes, rows;
    for (const Index row : asked) own_codes.push_back(codes[row]);
    const Members places(own_codes, members.clusters(), runtime);
    for (const Index place : places.all()) rows.push_back(asked[place]);
    const std::size_t size = members.all().size();
    const unsigned workers = runtime.workers_for(rows.size() * size);
    const std::size_t share = ceil_div(rows.size(), workers);
    progress.expected = rows.size() * size;
    RunningMeans means(places, members);
    runtime.for_tasks(
        share ? ceil_div(rows.size(), share) : 0, workers, [&](std::size_t task, unsigned) {
            for (std::size_t block = 0; block * kLongestBlock < size; ++block) {
                const Stretch targets = stretch_at(block, kLongestBlock, size);
                measure_block(points, rows, stretch_at(task, share, rows.size()),
                              targets.of(members.all()), runtime,
                              [&](Stretch some, const double* distances) {
                                  means.add_to_rows(some, targets, distances, targets.count);
                                  progress.done += some.count * targets.count;
                              });
            }
        });
    return means.by_row(asked.size());
}

// Calls body(row, squares) for each of the rows, with its squared distance to every centroid.
template <class Body>
void scan_centroids(const SparseCentroids& centroids, const SparseRows& queries, Rows rows,
                    Runtime& runtime, const Body& body) {
    const Buffer<Index> clusters = counted_up(centroids.sizes.size());
    const ColumnIndex index(centroids.rows(), clusters, runtime);
    for_costly_ranges(rows.size(), clusters.size() + kQueryCost, runtime,
                      [&](std::size_t begin, std::size_t end) {
                          Buffer<double> squares(clusters.size()), scratch;
                          WorkMeter meter(runtime);
                          for (std::size_t i = begin; i < end; ++i) {
                              index.squares(queries, rows[i], squares.data(), scratch, meter);
                              body(rows[i], std::span<const double>(squares));
                          }
                      });
}

}  // namespace

MeanDistances mean_distances(const SparseRows& points, Codes codes, std::optional<Rows> rows,
                             std::size_t clusters, Progress& progress, Runtime& runtime) {
    const Members members(codes, clusters, runtime);
    return rows ? of_some(points, codes, *rows, members, progress, runtime)
                : of_all(points, members, progress, runtime);
}

MeanDistances mean_squares(const SparseRows& points, Codes codes, const SparseCentroids& centroids,
                           Runtime& runtime) {
    const Members members(codes, centroids.sizes.size(), runtime);
    // A unit row of zeros has no direction, and is equally far from all.
    const auto is_zero = [&](Index row) { return points.scale_of(row).first == 0; };
    Buffer<double> variances = centroids.variances;
    for (const Index row : members.all()) {
        if (is_zero(row)) variances[codes[row]] += 1 / centroids.sizes[codes[row]];
    }
    MeanDistances found(codes.size());
    scan_centroids(centroids, points, members.all(), runtime, [&](Index row, auto squares) {
        const auto mean = [&, share = is_zero(row) ? 0.0 : 1.0](Index c) {
            return share * (squares[c] + variances[c]);
        };
        const Index own = codes[row];
        found.set_own(row, mean(own) * centroids.sizes[own], members.size(own));
        for (Index cluster = 0; cluster < squares.size(); ++cluster) {
            if (cluster != own) found.nearest.offer(row, cluster, mean(cluster));
        }
    });
    return found;
}

Buffer<double> worst_ratios(const SparseCentroids& centroids, Runtime& runtime) {
    Buffer<double> worst(centroids.sizes.size(), 0.0);
    scan_centroids(centroids, centroids.rows(), counted_up(worst.size()), runtime,
                   [&](Index own, auto squares) {
                       for (Index other = 0; other < squares.size(); ++other) {
                           const double both = centroids.spreads[own] + centroids.spreads[other];
                           worst[own] =
                               std::max(worst[own], ratio_of(both, std::sqrt(squares[other])));
                       }
                   });
    return worst;
}

}  // namespace clustermetrics
