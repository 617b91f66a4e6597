// The distance of sparse rows is |x| + |t|, less twice the smaller magnitude wherever both have the
// same sign. So only entries are swept, those of each sign apart. A column that most rows have
// could make that cancel, and is swept as a dense one, with its zeros.
#include "base/hash.hpp"
#include "distances/sweep.hpp"
#include "sort/buckets.hpp"

namespace clustermetrics {
namespace {

// A mean distance below this share of a row's norm has lost digits, and is redone by pairs.
constexpr double kCancelled = 0x1p-16;

template <class T>
class SparseSweep {
public:
    SparseSweep(const SparseRows& points, const Members& members, Runtime& runtime)
        : points_(points),
          members_(members),
          runtime_(runtime),
          norms_(points.size(), 0.0),
          cluster_norms_(members.clusters(), 0.0) {
        find_dense_columns();
        std::uint64_t digests[2] = {};  // of the lists that each pass meets
        for_entries([&](std::size_t list, T, Index) {
            lists_.count(list);
            digests[0] += mix(list + 1);
        });
        entries_.resize(lists_.open());
        for_entries([&](std::size_t list, T value, Index row) {
            const std::size_t place = lists_.place(list);
            require_unchanged(place < entries_.size());
            digests[1] += mix(list + 1);
            entries_[place] = Entry<T>::of(value, row);
            if (!is_dense(list)) norms_[row] += value * points.scale;
        });
        require_unchanged(digests[0] == digests[1]);
        std::vector<Buffer<Entry<T>>> scratch(workers());
        runtime.for_tasks(ceil_div(n_lists(), kListsPerTask), workers(),
                          [&](std::size_t task, unsigned worker) {
                              for (std::size_t list = task * kListsPerTask;
                                   list < std::min(n_lists(), (task + 1) * kListsPerTask); ++list) {
                                  sort_entries(entries_of(list), scratch[worker], runtime);
                              }
                          });
        for (Index c = 0; c < members.clusters(); ++c) {
            for (const Index row : members.of(c)) cluster_norms_[c] += norms_[row];
        }
    }

    unsigned workers() const {
        return runtime_.workers_for(entries_.size() * (1 + members_.clusters() / Panel::kWidest));
    }
    double norm(Index row) const { return norms_[row]; }

    void fill(std::span<Panel> panels) {
        runtime_.for_tasks(panels.size(), workers(), [&](std::size_t task, unsigned) {
            WorkMeter meter(runtime_);
            for (std::size_t list = 0; list < n_lists(); ++list) {
                if (!entries_of(list).empty()) sweep(panels[task], list);
                meter.add(entries_of(list).size());
            }
        });
    }

    double total(const Panel& panel, Index row, std::size_t lane) const {
        const Index cluster = panel.cluster(lane);
        return panel.sum(row, lane) + cluster_norms_[cluster] +
               double(members_.size(cluster)) * norms_[row];
    }

private:
    static constexpr std::size_t kListsPerTask = 64;

    // Each column has two lists. A dense column uses only the first, and any other one for each
    // sign.
    std::size_t n_lists() const { return 2 * numbers_.size(); }
    bool is_dense(std::size_t list) const { return is_dense_[list / 2]; }
    std::span<Entry<T>> entries_of(std::size_t list) {
        return {entries_.data() + lists_.begin(list), entries_.data() + lists_.end(list)};
    }

    void find_dense_columns() {
        Buffer<Index> counts;
        WorkMeter meter(runtime_);
        for (const Index row : members_.all()) {
            points_.for_entries(row, [&](Index column, double, double) {
                const Index number = numbers_.add(column);
                if (number == counts.size()) counts.push_back(0);
                ++counts[number];
            });
            meter.add(points_.length(row));
        }
        for (Index number = 0; number < counts.size(); ++number) {
            is_dense_.push_back(counts[number] > members_.all().size() / 2);
            if (is_dense_.back()) dense_.push_back(number);
        }
        lists_ = Buckets(n_lists());
    }

    // Calls body(list, value, row), also for the zeros of dense columns.
    template <class Body>
    void for_entries(const Body& body) {
        Buffer<Index> last_row(numbers_.size(), kNoIndex);
        WorkMeter meter(runtime_);
        for (const Index row : members_.all()) {
            for (Offset i = points_.start[row]; i < points_.start[row + 1]; ++i) {
                const std::size_t number = numbers_.of_added(points_.columns[i]);
                const auto value = static_cast<T>(points_.stored(i));
                last_row[number] = row;
                if (is_dense_[number]) {
                    body(2 * number, value, row);
                } else {
                    body(2 * number + (value < 0), std::abs(value), row);
                }
            }
            for (const std::size_t number : dense_) {
                if (last_row[number] != row) body(2 * number, T{0}, row);
            }
            meter.add(points_.length(row) + 1);
        }
    }

    void sweep(Panel& panel, std::size_t list) {
        const std::span<const Entry<T>> entries = entries_of(list);
        Panel::Lines lines;
        bool has_members = false;
        for (const Entry<T>& entry : entries) {
            const std::size_t lane = panel.lane_of(entry.row());
            if (lane >= panel.count()) continue;
            has_members = true;
            lines.slope[lane] -= is_dense(list) ? 1 : 2;
            // The running mean, as the origin from which no sum cancels.
            if (is_dense(list))
                lines.origin[lane] -=
                    (entry.value() * points_.scale - lines.origin[lane]) / lines.slope[lane];
        }
        if (!has_members) return;
        if (is_dense(list)) return panel.sweep_all_points(entries, points_.scale, lines);
        panel.sweep(entries, points_.scale, lines);
    }

    const SparseRows& points_;
    const Members& members_;
    Runtime& runtime_;
    Buffer<double> norms_, cluster_norms_;  // both without the dense columns
    ColumnNumbers numbers_;
    std::vector<bool> is_dense_;
    Buffer<Index> dense_;
    Buckets lists_;
    Buffer<Entry<T>> entries_;
};

void measure_by_pairs(const SparseRows& points, const Members& members, Index row, Index own,
                      MeanDistances& found, Runtime& runtime) {
    found.nearest.means[row] = std::numeric_limits<double>::infinity();
    WorkMeter meter(runtime);
    for (Index cluster = 0; cluster < members.clusters(); ++cluster) {
        double sum = 0;
        for (const Index other : members.of(cluster)) {
            sum += sum_over_gaps(points, row, points, other, [](double x) { return std::abs(x); });
            meter.add(points.length(row) + points.length(other));
        }
        found.take_sum(row, own, cluster, sum, members.size(cluster));
    }
}

template <class T>
MeanDistances sweep_all(const SparseRows& points, Codes codes, const Members& members,
                        Sweeping sweeping, Progress& progress, Runtime& runtime) {
    SparseSweep<T> sweep(points, members, runtime);
    MeanDistances found = means_in_passes(
        members, codes, room_for_sums(codes.size(), 0, sweeping), sweep.workers(), progress,
        runtime, [&](std::span<Panel> panels) { sweep.fill(panels); },
        [&](auto&&... place) { return sweep.total(place...); });
    Buffer<Index> doubtful;
    for (const Index row : members.all()) {
        const double longer = std::max(found.own[row], found.nearest.means[row]);
        if (members.size(codes[row]) > 1 && longer < kCancelled * sweep.norm(row))
            doubtful.push_back(row);
    }
    runtime.for_tasks(doubtful.size(), runtime.workers_for(doubtful.size() * points.columns.size()),
                      [&](std::size_t i, unsigned) {
                          measure_by_pairs(points, members, doubtful[i], codes[doubtful[i]], found,
                                           runtime);
                      });
    return found;
}

}  // namespace

MeanDistances manhattan_means(const SparseRows& points, Codes codes, std::size_t clusters,
                              Sweeping sweeping, Progress& progress, Runtime& runtime) {
    const Members members(codes, clusters, runtime);
    const auto sweep = points.floats.empty() ? sweep_all<double> : sweep_all<float>;
    return sweep(points, codes, members, sweeping, progress, runtime);
}

}  // namespace clustermetrics
