#include "distances/nearest_centroids.hpp"

#include "distances/screen.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kLanes = kWidestTile;
// The most visits that one round of queries can add.
constexpr std::size_t kVisitsPerRound = std::size_t{1} << 20;

// Integers as wide as T, which the compiler can select in the same vectors.
template <class T>
using Tag = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

// find(tile, out) appends the visits of one tile.
template <class T, class Find>
void visit_in_rounds(const Screen<T>& screen, const Coordinates<T>& points, Rows rows,
                     Buffer<Visit>& visits, Runtime& runtime, const std::function<void()>& drain,
                     const Find& find) {
    const std::size_t step = round_up(kVisitsPerRound / screen.n_targets(), kLanes);
    for (std::size_t begin = 0; begin < rows.size(); begin += step) {
        const std::size_t end = std::min(rows.size(), begin + step);
        std::vector<std::vector<Visit>> found(ceil_div(end - begin, kLanes));
        screen.scan(begin, end, runtime, screen.loader(points, rows), [&](auto& tile) {
            std::vector<Visit> own;
            find(tile, own);
            found[(tile.first - begin) / kLanes] = std::move(own);
        });
        for (const auto& part : found) visits.insert(visits.end(), part.begin(), part.end());
        runtime.check();
        drain();
    }
}

}  // namespace

template <class T>
Candidates<T> likely_nearest(const Coordinates<T>& points, Codes codes, Rows rows,
                             const Centroids<T>& centroids, std::size_t least_size,
                             Runtime& runtime) {
    constexpr T kFar = std::numeric_limits<T>::max();
    Candidates<T> found{Buffer<Index>(rows.size(), kNoIndex), Buffer<T>(rows.size(), kFar)};
    Buffer<T> least(rows.size(), kFar);
    for_centroids(centroids, least_size, [&](const Screen<T>& screen) {
        screen.scan(0, rows.size(), runtime, screen.loader(points, rows), [&](auto& tile) {
            T best[kLanes], second[kLanes];
            Tag<T> own[kLanes], winner[kLanes];
            for (std::size_t lane = 0; lane < kLanes; ++lane) {
                const std::size_t query = tile.first + std::min(lane, tile.count - 1);
                best[lane] = least[query];
                second[lane] = found.runners_up[query];
                own[lane] = static_cast<Tag<T>>(codes[rows[query]]);
                winner[lane] = static_cast<Tag<T>>(found.clusters[query]);
            }
            tile.for_targets([&](Index cluster, const T* bounds) {
                const auto variance = static_cast<T>(centroids.variances[cluster]);
                const auto tag = static_cast<Tag<T>>(cluster);
                for (std::size_t lane = 0; lane < kLanes; ++lane) {
                    const T sum = bounds[lane] + variance, known = best[lane];
                    const T value = own[lane] == tag ? kFar : sum;
                    const T loser = value < known ? known : value;
                    second[lane] = loser < second[lane] ? loser : second[lane];
                    winner[lane] = value < known ? tag : winner[lane];
                    best[lane] = value < known ? value : known;
                }
            });
            for (std::size_t lane = 0; lane < tile.count; ++lane) {
                least[tile.first + lane] = best[lane];
                found.runners_up[tile.first + lane] = second[lane];
                found.clusters[tile.first + lane] = static_cast<Index>(winner[lane]);
            }
        });
    });
    return found;
}

template <class T>
MeanDistances mean_squares(const Coordinates<T>& points, Codes codes, const Centroids<T>& centroids,
                           Runtime& runtime) {
    const std::size_t d = points.d;
    const Buffer<Index> rows = rows_with_codes(codes, runtime);
    const auto mean_square = [&](const double* point, Index cluster, double* scratch) {
        return centroids.squared_distance(point, cluster, scratch) + centroids.variances[cluster];
    };

    const Candidates<T> likely = likely_nearest(points, codes, rows, centroids, 0, runtime);
    MeanDistances found(codes.size());
    for_costly_ranges(rows.size(), d, runtime, [&](std::size_t begin, std::size_t end) {
        Buffer<double> scratch(2 * d);
        vectorized([&, point = scratch.data()] {
            for (std::size_t i = begin; i < end; ++i) {
                const Index row = rows[i], own = codes[row], other = likely.clusters[i];
                // A row of zeros has no direction, and is equally far from all.
                const bool is_zero = !points.load(row, point);
                const double size = centroids.sizes[own];
                const double sum = is_zero ? 0 : size * mean_square(point, own, point + d);
                found.set_own(row, sum, static_cast<std::size_t>(size));
                if (other == kNoIndex) continue;
                found.nearest.offer(row, other, is_zero ? 0 : mean_square(point, other, point + d));
            }
        });
    });

    Buffer<Index> doubtful;
    runtime.in_order(rows.size(), [&](std::size_t i) {
        if (likely.runners_up[i] < rounded_up<T>(found.nearest.means[rows[i]]))
            doubtful.push_back(rows[i]);
    });
    if (doubtful.empty()) return found;
    for_centroids(centroids, 0, [&](const Screen<T>& screen) {
        screen.scan(0, doubtful.size(), runtime, screen.loader(points, doubtful), [&](auto& tile) {
            T limits[kLanes] = {};
            const Index* own = &doubtful[tile.first];
            for (std::size_t lane = 0; lane < tile.count; ++lane) {
                limits[lane] = rounded_up<T>(found.nearest.means[own[lane]]);
            }
            tile.for_targets([&](Index cluster, const T* bounds) {
                const auto variance = static_cast<T>(centroids.variances[cluster]);
                tile.for_lanes_that(
                    [&](std::size_t lane) { return bounds[lane] + variance < limits[lane]; },
                    [&](std::size_t lane) {
                        const double& nearest = found.nearest.means[own[lane]];
                        double* point = tile.scratch();
                        if (cluster == codes[own[lane]] || nearest == 0) return;
                        points.load(own[lane], point);
                        found.nearest.offer(own[lane], cluster,
                                            mean_square(point, cluster, point + d));
                        limits[lane] = rounded_up<T>(nearest);
                    });
            });
        });
    });
    return found;
}

template <class T>
void visit_within(const Coordinates<T>& points, Codes codes, Rows rows,
                  const Centroids<T>& centroids, std::span<const double> limits,
                  std::size_t least_size, Buffer<Visit>& visits, Runtime& runtime,
                  const std::function<void()>& drain) {
    for_centroids(centroids, least_size, [&](const Screen<T>& screen) {
        visit_in_rounds(screen, points, rows, visits, runtime, drain, [&](auto& tile, auto& out) {
            T squares[kLanes];
            std::fill_n(squares, kLanes, std::numeric_limits<T>::lowest());
            for (std::size_t lane = 0; lane < tile.count; ++lane) {
                const double limit = limits[tile.first + lane];
                if (limit > 0) squares[lane] = rounded_up<T>(square(limit));
            }
            tile.for_targets([&](Index cluster, const T* bounds) {
                tile.for_lanes_that([&](std::size_t lane) { return bounds[lane] < squares[lane]; },
                                    [&](std::size_t lane) {
                                        const auto query = static_cast<Index>(tile.first + lane);
                                        if (codes[rows[query]] == cluster) return;
                                        out.push_back({cluster, query});
                                    });
            });
        });
    });
}

template <class T>
void visit_small_within(const Coordinates<T>& points, Codes codes, Rows rows,
                        const Members& members, const Centroids<T>& centroids,
                        std::span<const double> limits, std::size_t least_size,
                        Buffer<Visit>& visits, Runtime& runtime,
                        const std::function<void()>& drain) {
    Screen<T> screen(centroids);
    const auto find = [&](auto& tile, auto& out) {
        std::vector<T> means;  // of the visits
        // A mean of bounds is nearly the mean itself, so it also lowers the limit.
        constexpr T kFar = std::numeric_limits<T>::max();
        T limit[kLanes] = {}, sums[kLanes] = {}, shortest[kLanes];
        std::fill_n(shortest, kLanes, kFar);
        for (std::size_t lane = 0; lane < tile.count; ++lane) {
            limit[lane] = rounded_up<T>(limits[tile.first + lane]);
        }
        const auto add_visit = [&](std::size_t lane, Index cluster, T mean) {
            const auto query = static_cast<Index>(tile.first + lane);
            if (codes[rows[query]] == cluster) return;
            out.push_back({cluster, query});
            means.push_back(mean);
            // The slack of a square adds the most to the shortest distance.
            const T slack = screen.slack(tile.norms[lane]), least = shortest[lane];
            const T doubt = slack / (std::sqrt(square(least) + slack) + least);
            limit[lane] = std::min(limit[lane], (mean + doubt) * screen.stretch());
        };
        tile.for_targets([&](Index member, const T* bounds) {
            for (std::size_t lane = 0; lane < kLanes; ++lane) {
                const T distance = std::sqrt(bounds[lane] > 0 ? bounds[lane] : 0);
                sums[lane] += distance;
                shortest[lane] = distance < shortest[lane] ? distance : shortest[lane];
            }
            const Index cluster = codes[member];
            if (member != members.of(cluster).back()) return;
            const T share = 1 / static_cast<T>(members.size(cluster));
            tile.for_lanes_that(
                [&](std::size_t lane) { return sums[lane] * share < limit[lane]; },
                [&](std::size_t lane) { add_visit(lane, cluster, sums[lane] * share); });
            std::fill_n(sums, kLanes, T{0});
            std::fill_n(shortest, kLanes, kFar);
        });
        std::size_t kept = 0;
        for (std::size_t i = 0; i < out.size(); ++i) {
            out[kept] = out[i];
            kept += means[i] <= limit[out[i].query - tile.first];
        }
        out.resize(kept);
    };
    for (std::size_t cluster = 0; cluster < members.clusters();) {
        Buffer<Index> batch;
        for (; cluster < members.clusters() && batch.size() < screen.kTargets; ++cluster) {
            const Rows own = members.of(cluster);
            if (own.size() < least_size) batch.insert(batch.end(), own.begin(), own.end());
        }
        if (batch.empty()) return;
        screen.set_targets(batch, screen.loader(points, batch));
        visit_in_rounds(screen, points, rows, visits, runtime, drain, find);
    }
}

template <class T>
Buffer<double> worst_ratios(const Centroids<T>& centroids, std::span<const double> spreads,
                            Runtime& runtime) {
    const std::size_t d = centroids.anchors.d;
    const auto ratio = [&](Index first, Index second, double* anchor) {
        centroids.anchors.load(centroids.anchor_rows[first], anchor);
        centroids.load_from(anchor, second, anchor + d);
        const double *offset = centroids.offset(first), both = spreads[first] + spreads[second];
        const double gap = std::sqrt(
            sum_over(d, [=](std::size_t j) { return square(anchor[d + j] - offset[j]); }));
        return ratio_of(both, gap);
    };
    Buffer<double> worst(centroids.count(), 0.0);
    for_centroids(centroids, 0, [&](const Screen<T>& screen) {
        const auto load = [&](auto c, double* out) {
            centroids.load_from(screen.origin(), c, out);
        };
        screen.scan(0, centroids.count(), runtime, load, [&](auto& tile) {
            // In double, since ratios have any size.
            double own[kLanes] = {}, squares[kLanes] = {};
            for (std::size_t lane = 0; lane < tile.count; ++lane) {
                own[lane] = spreads[tile.first + lane];
                squares[lane] = square(worst[tile.first + lane]);
            }
            tile.for_targets([&](Index other, const T* bounds) {
                const double spread = spreads[other];
                tile.for_lanes_that(
                    [&](std::size_t lane) {
                        const double least = bounds[lane] > 0 ? bounds[lane] : 0;
                        return square(own[lane] + spread) > squares[lane] * least;
                    },
                    [&](std::size_t lane) {
                        const auto cluster = static_cast<Index>(tile.first + lane);
                        worst[cluster] =
                            std::max(worst[cluster], ratio(cluster, other, tile.scratch()));
                        squares[lane] = square(worst[cluster]);
                    });
            });
        });
    });
    return worst;
}

#define INSTANTIATE(T)                                                                             \
    template Candidates<T> likely_nearest(const Coordinates<T>&, Codes, Rows, const Centroids<T>&, \
                                          std::size_t, Runtime&);                                  \
    template MeanDistances mean_squares(const Coordinates<T>&, Codes, const Centroids<T>&,         \
                                        Runtime&);                                                 \
    template void visit_within(const Coordinates<T>&, Codes, Rows, const Centroids<T>&,            \
                               std::span<const double>, std::size_t, Buffer<Visit>&, Runtime&,     \
                               const std::function<void()>&);                                      \
    template void visit_small_within(const Coordinates<T>&, Codes, Rows, const Members&,           \
                                     const Centroids<T>&, std::span<const double>, std::size_t,    \
                                     Buffer<Visit>&, Runtime&, const std::function<void()>&);      \
    template Buffer<double> worst_ratios(const Centroids<T>&, std::span<const double>, Runtime&);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace clustermetrics
