#include "distances/all_pairs.hpp"
#include "distances/moments.hpp"
#include "distances/sweep.hpp"

namespace clustermetrics {
namespace {

// Coordinates that are sorted at once. They share a line of the cache in X.
constexpr std::size_t kLargestBatch = 8;
// In differences of floats: one coordinate's share of a sort, one step of a sweep for one cluster,
// and a pair of points besides its coordinates.
constexpr double kSortCost = 450, kStepCost = 12, kPairCost = 50;

template <class T>
bool pairs_pay(std::size_t size, std::size_t d, std::size_t clusters) {
    const double by_pairs = double(size) / 2 * (double(d) * sizeof(T) / 4 + kPairCost);
    return by_pairs < double(d) * (kSortCost + kStepCost * double(clusters));
}

template <class T>
class DenseSweep {
public:
    DenseSweep(const Coordinates<T>& points, Codes codes, const Members& members, Runtime& runtime)
        : points_(points),
          runtime_(runtime),
          moments_(moments_of(points, codes, members.clusters(), runtime)),
          workers_(runtime.workers_for(members.all().size() * points.d)),
          scratch_(workers_),
          rows_(rows_with_codes(codes, runtime)) {
        // A batch and its scratch take about a third of the size of X.
        const std::size_t fitting =
            points.row_bytes() / (6 * sizeof(Entry<T>)) + Runtime::kItemsPerThread / rows_.size();
        batch_ = std::clamp<std::size_t>(fitting, 1, std::min(points.d, kLargestBatch));
        entries_.resize(batch_ * rows_.size());
    }

    unsigned workers() const { return workers_; }
    std::size_t bytes() const {
        return (batch_ + std::min<std::size_t>(batch_, workers_)) * rows_.size() * sizeof(Entry<T>);
    }

    void fill(std::span<Panel> panels) {
        for (std::size_t first = 0; first < points_.d; first += batch_) {
            const std::size_t count = std::min(batch_, points_.d - first);
            sort_coordinates(first, count);
            runtime_.for_tasks(panels.size(), workers_, [&](std::size_t task, unsigned) {
                for (std::size_t j = 0; j < count; ++j) sweep(panels[task], first + j, sorted(j));
            });
            runtime_.check();
        }
    }

private:
    std::span<Entry<T>> sorted(std::size_t place) {
        return std::span(entries_).subspan(place * rows_.size(), rows_.size());
    }

    void sort_coordinates(std::size_t first, std::size_t count) {
        runtime_.for_ranges(
            rows_.size(), workers_, [&](std::size_t begin, std::size_t end, unsigned) {
                T room[kLargestBatch];
                for (std::size_t i = begin; i < end; ++i) {
                    const Index ahead = rows_[std::min(i + 2 * points_.kAhead, end - 1)];
                    prefetch(points_.bytes(ahead) + first * bytes_of(points_.storage));
                    const T* values = points_.part(rows_[i], first, count, room);
                    for (std::size_t j = 0; j < count; ++j)
                        entries_[j * rows_.size() + i] = Entry<T>::of(values[j], rows_[i]);
                }
            });
        runtime_.for_tasks(count, workers_, [&](std::size_t j, unsigned worker) {
            sort_entries(sorted(j), scratch_[worker], runtime_);
        });
    }

    // Each line is measured from its cluster's mean, so that no sum cancels.
    void sweep(Panel& panel, std::size_t j, std::span<const Entry<T>> entries) {
        Panel::Lines lines;
        for (std::size_t lane = 0; lane < panel.count(); ++lane) {
            const Index c = panel.cluster(lane);
            lines.origin[lane] = points_.at(moments_.anchor_rows[c], j) * points_.scale +
                                 moments_.offsets[moments_.offset_rows[c] * points_.d + j];
            lines.slope[lane] = -moments_.sizes[c];
        }
        panel.sweep_all_points(entries, points_.scale, lines);
    }

    const Coordinates<T>& points_;
    Runtime& runtime_;
    Moments moments_;
    unsigned workers_;
    std::vector<Buffer<Entry<T>>> scratch_;
    Buffer<Index> rows_;
    std::size_t batch_;
    Buffer<Entry<T>> entries_;
};

}  // namespace

template <class T>
MeanDistances manhattan_means(const Coordinates<T>& points, Codes codes, std::size_t clusters,
                              Sweeping sweeping, Progress& progress, Runtime& runtime) {
    const Members members(codes, clusters, runtime);
    if (sweeping == Sweeping::automatic && pairs_pay<T>(members.all().size(), points.d, clusters)) {
        return means_of_all_pairs(points, members, Norm::manhattan, progress, runtime);
    }
    DenseSweep<T> sweep(points, codes, members, runtime);
    const std::size_t bytes = points.size * points.row_bytes();
    const std::size_t room =
        room_for_sums(points.size, bytes - std::min(bytes, sweep.bytes()), sweeping);
    return means_in_passes(
        members, codes, room, sweep.workers(), progress, runtime,
        [&](std::span<Panel> panels) { sweep.fill(panels); },
        [](const Panel& panel, Index row, std::size_t lane) { return panel.sum(row, lane); });
}

template MeanDistances manhattan_means(const Coordinates<float>&, Codes, std::size_t, Sweeping,
                                       Progress&, Runtime&);
template MeanDistances manhattan_means(const Coordinates<double>&, Codes, std::size_t, Sweeping,
                                       Progress&, Runtime&);

}  // namespace clustermetrics
