#include "distances/running_means.hpp"

#include <utility>

namespace clustermetrics {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();
// So many rows of distances are read side by side, and stay in the first cache.
constexpr std::size_t kStrip = 64;

}  // namespace

RunningMeans::RunningMeans(const Members& points, const Members& members)
    : points_(points),
      members_(members),
      cluster_at_(members.all().size()),
      open_(points.all().size(), 0.0),
      own_(open_),
      nearest_(open_.size()) {
    for (Index c = 0; c < members.clusters(); ++c) {
        std::fill_n(cluster_at_.data() + members.start(c), members.size(c), c);
    }
}

template <class Distance>
void RunningMeans::add_each(Stretch points, Stretch targets, const Distance& distance) {
    vectorized([=, this, open = open_.data() + points.first] {
        for (std::size_t t = 0; t < targets.count; ++t) {
            for (std::size_t p = 0; p < points.count; ++p) open[p] += distance(p, t);
            const Index cluster = cluster_at_[targets.first + t];
            if (targets.first + t + 1 == members_.start(cluster + 1)) close(points, cluster);
        }
    });
}

void RunningMeans::close(Stretch points, Index cluster) {
    const std::size_t end = points.first + points.count;
    const std::size_t last_own = std::min(end, points_.start(cluster + 1));
    for (std::size_t p = std::max(points.first, points_.start(cluster)); p < last_own; ++p) {
        own_[p] = std::exchange(open_[p], kFar);
    }
    const double share = 1 / static_cast<double>(members_.size(cluster));
    double *open = open_.data(), *least = nearest_.means.data();
    Index* winner = nearest_.clusters.data();
    for (std::size_t p = points.first; p < end; ++p) {
        const double mean = open[p] * share, known = least[p];
        winner[p] = mean < known ? cluster : winner[p];
        least[p] = mean < known ? mean : known;
        open[p] = 0;
    }
}

void RunningMeans::add_to_rows(Stretch rows, Stretch columns, const double* distances,
                               std::size_t stride) {
    for (std::size_t first = 0; first < rows.count; first += kStrip) {
        const double* strip = distances + first * stride;
        add_each({rows.first + first, std::min(kStrip, rows.count - first)}, columns,
                 [=](std::size_t p, std::size_t t) { return strip[p * stride + t]; });
    }
}

void RunningMeans::add_to_columns(Stretch rows, Stretch columns, const double* distances,
                                  std::size_t stride) {
    add_each(columns, rows,
             [=](std::size_t p, std::size_t t) { return distances[t * stride + p]; });
}

MeanDistances RunningMeans::by_row(std::size_t rows) const {
    MeanDistances found(rows);
    for (Index c = 0; c < points_.clusters(); ++c) {
        for (std::size_t p = points_.start(c); p < points_.start(c + 1); ++p) {
            const Index row = points_.all()[p];
            found.set_own(row, own_[p], members_.size(c));
            found.nearest.offer(row, nearest_.clusters[p], nearest_.means[p]);
        }
    }
    return found;
}

}  // namespace clustermetrics
