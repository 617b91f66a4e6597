#include "distances/moments.hpp"

#include <utility>

namespace clustermetrics {
namespace {

// If a part starts at an outlier, its variance loses at most its size as a factor in precision.
constexpr std::size_t kSegment = 2048, kStretch = 16384;
// Up to so many coordinates of all centroids, X is read in order, several times as fast as by
// gathering each cluster's rows.
constexpr std::size_t kMostStreamed = 16384;

// The sums of some members of one cluster, measured from the first of them.
template <class T>
class Part {
public:
    static constexpr std::size_t kRows = 3;  // of d numbers, that it needs

    Part(const Coordinates<T>& points, double* room)
        : points_(points), first_(room), sums_(room + points.d), squares_(room + 2 * points.d) {}

    void add(Index row, double* scratch) {
        const std::size_t d = points_.d;
        const auto add_gaps = [=, first = first_, sums = sums_, squares = squares_](auto* point,
                                                                                    double scale) {
            for (std::size_t j = 0; j < d; ++j) {
                const double gap = point[j] * scale - first[j];
                sums[j] += gap;
                squares[j] += gap * gap;
            }
        };
        if (size_++ == 0) {
            anchor_ = row;
            zeros_ = !points_.load(row, first_);
            std::fill_n(sums_, 2 * d, 0.0);
        } else if (points_.unit || !points_.is_native()) {
            zeros_ += !points_.load(row, scratch);
            add_gaps(scratch, 1);
        } else {
            add_gaps(points_.row(row, nullptr), points_.scale);
        }
    }

    // By the rule of Chan, Golub and LeVeque. Until the end, the variances are sums of squares.
    void merge_into(Moments& found, std::size_t cluster, double* scratch) const {
        if (size_ == 0) return;
        const std::size_t d = points_.d;
        const double size = size_,
                     before = std::exchange(found.sizes[cluster], found.sizes[cluster] + size);
        const double within =
            sum_over(d, [this](std::size_t j) { return squares_[j]; }) -
            sum_over(d, [this](std::size_t j) { return square(sums_[j]); }) / size;
        found.variances[cluster] += std::max(0.0, within) + zeros_;
        if (before == 0) found.anchor_rows[cluster] = anchor_;
        if (found.offset_rows[cluster] == 0) return;
        points_.load(found.anchor_rows[cluster], scratch);
        double* offset = &found.offsets[found.offset_rows[cluster] * d];
        const double share = size / (size + before);
        for (std::size_t j = 0; j < d; ++j) {
            scratch[j] = (first_[j] - scratch[j]) + sums_[j] / size - offset[j];
            offset[j] += scratch[j] * share;
        }
        found.variances[cluster] +=
            sum_over(d, [=](std::size_t j) { return square(scratch[j]); }) * share * before;
    }

private:
    const Coordinates<T>& points_;
    double *first_, *sums_, *squares_;
    Index anchor_ = kNoIndex, size_ = 0, zeros_ = 0;
};

// Each stretch of X has a part for each cluster. Threads fill some stretches, which are then
// merged.
template <class T>
void add_in_order(const Coordinates<T>& points, Codes codes, Moments& found, Runtime& runtime) {
    const std::size_t d = points.d, clusters = found.sizes.size(), each = Part<T>::kRows * d;
    const unsigned workers = runtime.workers_for(codes.size() * d);
    const std::size_t at_once =
        std::min<std::size_t>(2 * workers, ceil_div(codes.size(), kStretch));
    Buffer<double> room(at_once * clusters * each), scratch(d);
    for (std::size_t begin = 0; begin < codes.size(); begin += at_once * kStretch) {
        std::vector<Part<T>> parts;
        for (std::size_t i = 0; i < at_once * clusters; ++i)
            parts.emplace_back(points, &room[i * each]);
        runtime.for_tasks(at_once, workers, [&](std::size_t task, unsigned) {
            Buffer<double> own(d);
            const std::size_t first = begin + task * kStretch;
            vectorized([=, of_cluster = parts.data() + task * clusters, point = own.data()] {
                for (std::size_t i = first; i < std::min(codes.size(), first + kStretch); ++i) {
                    points.prefetch_after(i);
                    if (codes[i] != kNoIndex) of_cluster[codes[i]].add(Index(i), point);
                }
            });
        });
        vectorized([&] {
            for (std::size_t i = 0; i < parts.size(); ++i)
                parts[i].merge_into(found, i % clusters, scratch.data());
        });
        runtime.check();
    }
}

// Each cluster is one thread's, which takes a segment of its members at a time.
template <class T>
void add_by_cluster(const Coordinates<T>& points, const Members& members, Moments& found,
                    Runtime& runtime) {
    const std::size_t d = points.d, clusters = members.clusters();
    const auto add_segment = [&](std::size_t cluster, std::size_t begin, double* room) {
        Part<T> part(points, room + d);
        for (std::size_t i = begin; i < std::min(members.start(cluster + 1), begin + kSegment);
             ++i) {
            points.prefetch_after(members.all(), i);
            part.add(members.all()[i], room);
        }
        part.merge_into(found, cluster, room);
    };
    const std::size_t mean_cost = ceil_div(points.size * d, clusters);
    for_costly_ranges(clusters, mean_cost, runtime, [&](std::size_t first, std::size_t last) {
        Buffer<double> room((Part<T>::kRows + 1) * d);
        for (std::size_t c = first; c < last; ++c) {
            for (std::size_t begin = members.start(c); begin < members.start(c + 1);
                 begin += kSegment) {
                if (begin != members.start(c)) runtime.check();
                vectorized([&] { add_segment(c, begin, room.data()); });
            }
        }
    });
}

}  // namespace

template <class T>
Moments moments_of(const Coordinates<T>& points, Codes codes, std::size_t clusters,
                   Runtime& runtime) {
    Moments found{Buffer<Index>(clusters),
                  Buffer<Index>(clusters),
                  {},
                  Buffer<double>(clusters, 0.0),
                  Buffer<double>(clusters, 0.0)};
    // The parts of a stretch should stay in the second cache.
    if (clusters * (points.d + 16) <= kMostStreamed) {
        std::iota(found.offset_rows.begin(), found.offset_rows.end(), Index{1});
        runtime.assign_zeros(found.offsets, (clusters + 1) * points.d);
        add_in_order(points, codes, found, runtime);
    } else {
        const Members members(codes, clusters, runtime);
        Index used = 0;
        runtime.in_order(clusters,
                         [&](auto c) { found.offset_rows[c] = members.size(c) > 1 ? ++used : 0; });
        runtime.assign_zeros(found.offsets, (used + std::size_t{1}) * points.d);
        add_by_cluster(points, members, found, runtime);
    }
    runtime.in_order(clusters, [&](std::size_t c) {
        require(found.sizes[c] > 0, "A cluster is empty.");
        found.variances[c] /= found.sizes[c];
    });
    return found;
}

template <class T>
Buffer<double> distances_to_centroids(const Coordinates<T>& points, Codes codes,
                                      const Centroids<T>& centroids, Runtime& runtime) {
    const std::size_t d = points.d;
    Buffer<double> distances(codes.size()), sums(centroids.count(), 0.0);
    for_costly_ranges(codes.size(), d, runtime, [&](std::size_t begin, std::size_t end) {
        Buffer<T> rooms(points.is_native() ? 0 : 2 * d);
        T *const room = rooms.data(), *const other_room = room + rooms.size() / 2;
        vectorized([=, out = distances.data(), scale = points.scale] {
            for (std::size_t i = begin; i < end; ++i) {
                points.prefetch_after(i);
                if (codes[i] == kNoIndex) continue;
                const T *row = points.row(i, room),
                        *anchor = centroids.anchor(codes[i], other_room);
                const double* offset = centroids.offset(codes[i]);
                out[i] = std::sqrt(sum_over(d, [=](std::size_t j) {
                    return square(row[j] * scale - anchor[j] * scale - offset[j]);
                }));
            }
        });
    });
    runtime.in_order(codes.size(), [&](std::size_t i) {
        if (codes[i] != kNoIndex) sums[codes[i]] += distances[i];
    });
    return sums;
}

template <class T>
double squares_between(const Centroids<T>& centroids, Runtime& runtime) {
    const std::size_t d = centroids.anchors.d;
    // Measured from the largest cluster, so that no far and light one costs the others digits.
    const auto largest = std::max_element(centroids.sizes.begin(), centroids.sizes.end());
    Buffer<double> origin(d), centroid(d), mean(d, 0.0);
    centroids.anchors.load(centroids.anchor_rows[std::size_t(largest - centroids.sizes.begin())],
                           origin.data());
    WorkMeter meter(runtime);
    double total = 0, squares = 0;
    for (std::size_t c = 0; c < centroids.count(); ++c) {
        meter.add(d);
        centroids.load_from(origin.data(), c, centroid.data());
        const double share = centroids.sizes[c] / (total + centroids.sizes[c]);
        for (std::size_t j = 0; j < d; ++j) mean[j] += share * (centroid[j] -= mean[j]);
        squares += total * share * sum_over(d, [&](std::size_t j) { return square(centroid[j]); });
        total += centroids.sizes[c];
    }
    return squares;
}

#define INSTANTIATE(T)                                                                \
    template Moments moments_of(const Coordinates<T>&, Codes, std::size_t, Runtime&); \
    template Buffer<double> distances_to_centroids(const Coordinates<T>&, Codes,      \
                                                   const Centroids<T>&, Runtime&);    \
    template double squares_between(const Centroids<T>&, Runtime&);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace clustermetrics
