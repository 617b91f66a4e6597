#include "distances/moments.hpp"

#include <bit>

namespace clustermetrics {
namespace {

// If a segment starts at an outlier, its variance loses at most this factor in precision.
constexpr std::size_t kSegment = 2048;

// Calls body(cluster, rows, place, scratch) for each segment, with scratch for 3 rows. `place` is
// that of the segment's first row among all members.
template <class Body>
void for_segments(const Members& members, std::size_t d, Runtime& runtime, const Body& body) {
    const std::size_t size = members.all().size();
    runtime.for_tasks(
        ceil_div(size, kSegment), runtime.workers_for(size * d), [&](auto task, auto) {
            // The segments that start in this stretch.
            const std::size_t begin = task * kSegment, end = std::min(size, begin + kSegment);
            std::size_t cluster = 0;
            for (std::size_t step = std::bit_floor(members.clusters()); step > 0; step /= 2) {
                const std::size_t next = cluster + step;
                if (next < members.clusters() && members.start(next) <= begin) cluster = next;
            }
            Buffer<double> scratch(3 * d);
            for (; cluster < members.clusters() && members.start(cluster) < end; ++cluster) {
                const std::size_t start = members.start(cluster);
                const std::size_t skipped = round_up(std::max(begin, start) - start, kSegment);
                if (skipped >= members.size(cluster) || start + skipped >= end) continue;
                const Rows rest = members.of(cluster).subspan(skipped);
                const Rows rows = rest.first(std::min(rest.size(), kSegment));
                vectorized(
                    [&, room = scratch.data()] { body(cluster, rows, start + skipped, room); });
            }
        });
}

// At most one segment that is not its cluster's first starts in each stretch of kSegment rows.
template <class Body>
void for_later_segments(const Members& members, Runtime& runtime, const Body& body) {
    runtime.in_order(members.clusters(), [&](std::size_t cluster) {
        for (std::size_t before = kSegment; before < members.size(cluster); before += kSegment) {
            body(cluster, before, (members.start(cluster) + before) / kSegment);
        }
    });
}

}  // namespace

template <class T>
double largest_magnitude(std::span<const T> values, Runtime& runtime) {
    // Without its sign a float orders as its bits do, with NaN above infinity.
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    const unsigned workers = runtime.workers_for(values.size() / 8);
    std::vector<Bits> largest(workers, 0);
    runtime.for_ranges(values.size(), workers, [&](auto begin, auto end, unsigned worker) {
        const Bits found = vectorized([=] {
            Bits most = 0;
            for (std::size_t i = begin; i < end; ++i) {
                most = std::max(most,
                                std::bit_cast<Bits>(values[i]) & std::numeric_limits<Bits>::max());
            }
            return most;
        });
        if (found > largest[worker]) largest[worker] = found;
    });
    return std::bit_cast<T>(*std::max_element(largest.begin(), largest.end()));
}

template <class T>
Moments moments_of(const Coordinates<T>& points, const Members& members, Runtime& runtime) {
    const std::size_t d = points.d, stretches = ceil_div(members.all().size(), kSegment);
    Moments found;
    Index n_offsets = 1;
    runtime.in_order(members.clusters(), [&](std::size_t cluster) {
        require(members.size(cluster) > 0, "A cluster is empty.");
        found.anchor_rows.push_back(members.of(cluster)[0]);
        found.offset_rows.push_back(members.size(cluster) > 1 ? n_offsets++ : 0);
        found.sizes.push_back(static_cast<double>(members.size(cluster)));
    });
    found.offsets.resize(n_offsets * d);
    std::fill_n(found.offsets.data(), d, 0.0);
    found.variances.resize(members.clusters());
    Buffer<double> later_offsets(stretches * d), later_squares(stretches);

    for_segments(members, d, runtime, [&](auto cluster, Rows rows, auto place, double* scratch) {
        double *first = scratch, *point = scratch + d, *sums = scratch + 2 * d;
        double zeros = points.load(rows[0], first) == 0, squares = 0;
        std::fill_n(sums, d, 0.0);
        for (std::size_t i = 1; i < rows.size(); ++i) {
            points.prefetch_after(rows, i);
            zeros += points.load(rows[i], point) == 0;
            for (std::size_t j = 0; j < d; ++j) sums[j] += point[j] -= first[j];
            squares += sum_over(d, [=](std::size_t j) { return square(point[j]); });
        }
        const auto size = static_cast<double>(rows.size());
        squares -= sum_over(d, [=](std::size_t j) { return square(sums[j]); }) / size;
        const bool is_first = place == members.start(cluster);
        (is_first ? found.variances[cluster] : later_squares[place / kSegment]) =
            std::max(0.0, squares) + zeros;
        if (members.size(cluster) == 1) return;
        points.load(found.anchor_rows[cluster], point);
        double* offset = is_first ? &found.offsets[found.offset_rows[cluster] * d]
                                  : &later_offsets[place / kSegment * d];
        for (std::size_t j = 0; j < d; ++j) offset[j] = (first[j] - point[j]) + sums[j] / size;
    });

    for_later_segments(members, runtime, [&](auto cluster, std::size_t before, auto stretch) {
        const auto size = static_cast<double>(std::min(kSegment, members.size(cluster) - before));
        const double share = size / (size + static_cast<double>(before));
        double* offset = &found.offsets[found.offset_rows[cluster] * d];
        double gap = 0;
        for (std::size_t j = 0; j < d; ++j) {
            const double step = later_offsets[stretch * d + j] - offset[j];
            offset[j] += step * share;
            gap += step * step;
        }
        found.variances[cluster] +=
            later_squares[stretch] + gap * share * static_cast<double>(before);
    });
    runtime.in_order(members.clusters(), [&](auto c) { found.variances[c] /= found.sizes[c]; });
    return found;
}

template <class T>
Buffer<double> distances_to_centroids(const Coordinates<T>& points, const Members& members,
                                      const Centroids<T>& centroids, Runtime& runtime) {
    const std::size_t d = points.d;
    Buffer<double> sums(members.clusters(), 0.0), later(ceil_div(members.all().size(), kSegment));
    for_segments(members, d, runtime, [&](auto cluster, Rows rows, auto place, double* anchor) {
        centroids.anchors.load(centroids.anchor_rows[cluster], anchor);
        const double *offset = centroids.offset(cluster), scale = points.scale;
        double sum = 0;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            points.prefetch_after(rows, i);
            const T* row = points.row(rows[i]);
            sum += std::sqrt(sum_over(
                d, [=](std::size_t j) { return square(row[j] * scale - anchor[j] - offset[j]); }));
        }
        (place == members.start(cluster) ? sums[cluster] : later[place / kSegment]) = sum;
    });
    for_later_segments(members, runtime,
                       [&](auto cluster, auto, auto stretch) { sums[cluster] += later[stretch]; });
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

#define INSTANTIATE(T)                                                                    \
    template double largest_magnitude(std::span<const T>, Runtime&);                      \
    template Moments moments_of(const Coordinates<T>&, const Members&, Runtime&);         \
    template Buffer<double> distances_to_centroids(const Coordinates<T>&, const Members&, \
                                                   const Centroids<T>&, Runtime&);        \
    template double squares_between(const Centroids<T>&, Runtime&);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace clustermetrics
