#include "distances/sparse.hpp"

#include "distances/nearest_centroids.hpp"

namespace clustermetrics {
namespace {

// A square above this share of the squared norms is good to some 1e-10.
constexpr double kCancelled = 0x1p-16;

double offset_at(const SparseRows& rows, Offset entry) {
    return rows.offsets.empty() ? 0 : rows.offsets[entry];
}

double value_at(const SparseRows& rows, Offset entry) {
    return rows.values[entry] + offset_at(rows, entry);
}

double squared_norm(const SparseRows& rows, std::size_t row) {
    double norm = 0;
    for (Offset i = rows.start[row]; i < rows.start[row + 1]; ++i)
        norm += square(value_at(rows, i));
    return norm;
}

double square_by_differences(const SparseRows& ours, std::size_t first, const SparseRows& theirs,
                             std::size_t second) {
    Offset i = ours.start[first], j = theirs.start[second];
    const Offset our_end = ours.start[first + 1], their_end = theirs.start[second + 1];
    double sum = 0;
    while (i < our_end || j < their_end) {
        const Index left = i < our_end ? ours.columns[i] : kNoIndex;
        const Index right = j < their_end ? theirs.columns[j] : kNoIndex;
        if (left == right) {
            sum += square((ours.values[i] - theirs.values[j]) +
                          (offset_at(ours, i) - offset_at(theirs, j)));
        } else {
            sum += square(left < right ? value_at(ours, i) : value_at(theirs, j));
        }
        i += left <= right;
        j += right <= left;
    }
    return sum;
}

class Targets {
public:
    // The targets are these rows, in this order.
    Targets(const SparseRows& all, Rows rows, Runtime& runtime)
        : all_(all), rows_(rows), start_(all.d + 2, 0), norms_(rows.size()) {
        const auto for_entries = [&](const auto& body) {
            WorkMeter meter(runtime);
            for (Index target = 0; target < rows.size(); ++target) {
                const Offset begin = all.start[rows[target]], end = all.start[rows[target] + 1];
                for (Offset i = begin; i < end; ++i) body(target, i);
                meter.add(end - begin + 1);
            }
        };
        for_entries([&](Index, Offset i) { ++start_[all.columns[i] + 2]; });
        for (std::size_t j = 2; j < start_.size(); ++j) start_[j] += start_[j - 1];
        owners_.resize(start_.back());
        values_.resize(start_.back());
        for_entries([&](Index target, Offset i) {
            const Offset place = start_[all.columns[i] + 1]++;
            owners_[place] = target;
            values_[place] = value_at(all, i);
        });
        runtime.in_order(rows.size(),
                         [&](std::size_t i) { norms_[i] = squared_norm(all, rows[i]); });
    }

    // Calls body(place, squares) for each of the rows, with its squared distance to every target.
    template <class Body>
    void scan(const SparseRows& queries, Rows rows, Runtime& runtime, const Body& body) const {
        const std::size_t count = norms_.size(), step = ceil_div(Runtime::kTaskSize, count + 64);
        const unsigned workers = runtime.workers_for(rows.size() * (count + 64));
        std::vector<Buffer<double>> scratch(workers);
        runtime.for_tasks(ceil_div(rows.size(), step), workers,
                          [&](std::size_t task, unsigned worker) {
                              for (std::size_t i = task * step;
                                   i < std::min(rows.size(), (task + 1) * step); ++i) {
                                  double* squares = scratch_space(scratch[worker], count);
                                  find_squares(queries, rows[i], squares, runtime);
                                  body(i, squares);
                              }
                          });
    }

private:
    void find_squares(const SparseRows& queries, Index row, double* squares,
                      Runtime& runtime) const {
        WorkMeter meter(runtime);
        std::fill_n(squares, norms_.size(), 0.0);
        for (Offset i = queries.start[row]; i < queries.start[row + 1]; ++i) {
            const double value = value_at(queries, i);
            const Offset begin = start_[queries.columns[i]], end = start_[queries.columns[i] + 1];
            for (Offset k = begin; k < end; ++k) squares[owners_[k]] += value * values_[k];
        }
        const double norm = squared_norm(queries, row);
        for (std::size_t target = 0; target < norms_.size(); ++target) {
            const double norms = norm + norms_[target];
            squares[target] = norms - 2 * squares[target];
            if (squares[target] >= kCancelled * norms) continue;
            squares[target] = square_by_differences(queries, row, all_, rows_[target]);
            meter.add(all_.start[rows_[target] + 1] - all_.start[rows_[target]]);
        }
    }

    SparseRows all_;
    Rows rows_;
    Buffer<Offset> start_;
    Buffer<Index> owners_;
    Buffer<double> values_, norms_;
};

// The moments of one column, over rows that come with weights. The rows without an entry come last.
struct Column {
    double anchor = 0, offset = 0, weight = 0, squares = 0;

    void add(double value, double rest, double more) {
        if (weight == 0) anchor = value;
        const double step = (value - anchor) + rest - offset, share = more / (weight + more);
        squares += weight * share * step * step;
        offset += share * step;
        weight += more;
    }

    void fill_up_to(double total) {
        if (weight == total) return;
        const double mean = anchor + offset, share = weight / total;
        *this = {0, mean * share, total, squares + (total - weight) * share * mean * mean};
    }
};

}  // namespace

SparseCentroids sparse_centroids(const SparseRows& points, const Members& members,
                                 Runtime& runtime) {
    SparseCentroids found{points.d, {0}, {}, {}, {}, {}, {}, {}};
    std::vector<Column> within(points.d), between(points.d);
    WorkMeter meter(runtime);
    for (std::size_t cluster = 0; cluster < members.clusters(); ++cluster) {
        const auto size = static_cast<double>(members.size(cluster));
        for (const Index row : members.of(cluster)) {
            for (Offset i = points.start[row]; i < points.start[row + 1]; ++i) {
                Column& column = within[points.columns[i]];
                if (column.weight == 0) found.columns.push_back(points.columns[i]);
                column.add(points.values[i], 0, 1);
            }
            meter.add(points.start[row + 1] - points.start[row] + 1);
        }
        const auto used = std::span(found.columns).subspan(found.start.back());
        std::sort(used.begin(), used.end());
        double squares = 0, distances = 0;
        for (const Index j : used) {
            within[j].fill_up_to(size);
            squares += within[j].squares;
            found.values.push_back(within[j].anchor);
            found.offsets.push_back(within[j].offset);
            between[j].add(within[j].anchor, within[j].offset, size);
        }
        found.start.push_back(found.columns.size());

        const double norm = squared_norm(found.rows(), cluster);
        for (const Index row : members.of(cluster)) {
            double sum = norm;
            for (Offset i = points.start[row]; i < points.start[row + 1]; ++i) {
                const Column& mean = within[points.columns[i]];
                sum += square(points.values[i] - mean.anchor - mean.offset) -
                       square(mean.anchor + mean.offset);
            }
            if (sum < kCancelled * norm) {
                sum = square_by_differences(points, row, found.rows(), cluster);
                meter.add(used.size());
            }
            distances += std::sqrt(sum);
        }
        for (const Index j : used) within[j] = {};
        found.sizes.push_back(size);
        found.variances.push_back(squares / size);
        found.spreads.push_back(distances / size);
    }
    for (Column& column : between) {
        column.fill_up_to(static_cast<double>(members.all().size()));
        found.between += column.squares;
    }
    return found;
}

MeanDistances mean_distances(const SparseRows& points, Codes codes, std::optional<Rows> rows,
                             std::size_t clusters, Progress& progress, Runtime& runtime) {
    const Members members(codes, clusters, runtime);
    const Rows queries = rows.value_or(members.all());
    MeanDistances found(rows ? rows->size() : codes.size());
    progress.expected = queries.size() * members.all().size();
    const Targets targets(points, members.all(), runtime);
    targets.scan(points, queries, runtime, [&](std::size_t i, const double* squares) {
        const std::size_t place = rows ? i : queries[i];
        double nearest = std::numeric_limits<double>::infinity();
        vectorized([&] {
            for (std::size_t cluster = 0; cluster < clusters; ++cluster) {
                const double* own = squares + members.start(cluster);
                const auto size = static_cast<double>(members.size(cluster));
                const double sum =
                    sum_over(members.size(cluster), [=](auto k) { return std::sqrt(own[k]); });
                if (cluster == codes[queries[i]]) {
                    found.own[place] = size > 1 ? sum / (size - 1) : 0;
                } else {
                    nearest = std::min(nearest, sum / size);
                }
            }
        });
        found.nearest[place] = nearest;
        progress.done.fetch_add(members.all().size(), std::memory_order_relaxed);
    });
    return found;
}

MeanDistances mean_squares(const SparseRows& points, Codes codes, const SparseCentroids& centroids,
                           bool unit, Runtime& runtime) {
    const Members members(codes, centroids.sizes.size(), runtime);
    const auto is_zero = [&](Index row) {
        return unit && points.start[row] == points.start[row + 1];
    };
    Buffer<double> variances = centroids.variances;
    for (const Index row : members.all()) {
        if (is_zero(row)) variances[codes[row]] += 1 / centroids.sizes[codes[row]];
    }
    const Buffer<Index> clusters = counted_up(variances.size());
    MeanDistances found(codes.size());
    const Targets targets(centroids.rows(), clusters, runtime);
    targets.scan(points, members.all(), runtime, [&](std::size_t i, const double* squares) {
        const Index row = members.all()[i], own = codes[row];
        const double size = centroids.sizes[own];
        double nearest = std::numeric_limits<double>::infinity();
        for (const Index cluster : clusters) {
            if (cluster != own) nearest = std::min(nearest, squares[cluster] + variances[cluster]);
        }
        found.own[row] = size > 1 ? (squares[own] + variances[own]) * size / (size - 1) : 0;
        found.nearest[row] = nearest;
        if (is_zero(row)) found.own[row] = found.nearest[row] = 0;
    });
    return found;
}

Buffer<double> worst_ratios(const SparseCentroids& centroids, Runtime& runtime) {
    const Buffer<Index> clusters = counted_up(centroids.sizes.size());
    Buffer<double> worst(clusters.size(), 0.0);
    const Targets targets(centroids.rows(), clusters, runtime);
    targets.scan(centroids.rows(), clusters, runtime, [&](std::size_t own, const double* squares) {
        for (const Index other : clusters) {
            const double both = centroids.spreads[own] + centroids.spreads[other];
            worst[own] = std::max(worst[own], ratio_of(both, std::sqrt(squares[other])));
        }
    });
    return worst;
}

}  // namespace clustermetrics
