#include "distances/pair_sums.hpp"

#include "distances/kernels.hpp"

namespace clustermetrics {
namespace {

// The tiles that each row meets in turn stay in the second cache.
constexpr std::size_t kTileBytes = std::size_t{1} << 17;
// Packing a member costs as much as some 50 distances, so a block has many queries. They are read
// once for each packing, from the third cache.
constexpr std::size_t kQueryBytes = std::size_t{1} << 21, kMostQueries = 40 * kWidestTile;
constexpr std::size_t kFewestQueries = 5 * kWidestTile;

// One thread's room for packed points.
template <class T>
class Packer {
public:
    Packer(std::size_t d, Runtime& runtime)
        : d_(d), runtime_(runtime), centre_(d, T{0}), point_(d + 2) {}

    void centre_on(const Centroids<T>& centroids, Index cluster) {
        // Differences of the data as it is are exact where it matters.
        if (d_ > kMostDirectCoordinates) centroids.split(cluster, centre_.data(), point_.data());
    }

    void add(const Coordinates<T>& from, Rows queries, const Coordinates<T>& to, Rows members,
             double* by_query, double* by_member) {
        const std::size_t width = kernels_.width, tile_size = (d_ + 2) * width;
        const std::size_t step =
            width *
            std::clamp<std::size_t>(kTileBytes / (tile_size * sizeof(T)), 1, kMostTilesAtOnce);
        pack_rows(from, queries);
        for (std::size_t begin = 0; begin < members.size(); begin += step) {
            const std::size_t count = std::min(step, members.size() - begin);
            const std::size_t tiles = ceil_div(count, width);
            pack_tiles(to, members.subspan(begin), count);
            if (by_member != by_query) {
                measure(0, queries.size(), 0, tiles, by_member != nullptr);
            } else {
                measure(0, begin, 0, tiles, true);
                for (std::size_t tile = 0; tile < tiles; ++tile) {
                    const std::size_t home = begin + tile * width;
                    measure(begin, home, tile, 1, true);
                    measure(home, std::min(home + width, queries.size()), tile, 1, false);
                }
            }
            for (std::size_t i = 0; by_member && i < count; ++i)
                by_member[begin + i] += of_members_[i];
        }
        for (std::size_t i = 0; i < queries.size(); ++i) by_query[i] += of_rows_[i];
    }

private:
    void write(const Coordinates<T>& points, Rows rows, std::size_t place, T* out) const {
        points.prefetch_after(rows, place);
        const T *row = points.row(rows[place]), *centre = centre_.data();
        const auto scale = static_cast<T>(points.scale);
        for (std::size_t j = 0, d = d_; j < d; ++j) out[j] = row[j] * scale - centre[j];
        out[d_] = T(sum_over(d_, [=](std::size_t j) { return square<double>(out[j]); }) / 2);
        out[d_ + 1] = 1;
    }

    void pack_rows(const Coordinates<T>& points, Rows rows) {
        const std::size_t padded = round_up(rows.size(), kernels_.rows), stride = d_ + 2;
        T* out = scratch_space(rows_, padded * stride);
        vectorized([&] {
            for (std::size_t i = 0; i < rows.size(); ++i) write(points, rows, i, out + i * stride);
        });
        std::fill(out + rows.size() * stride, out + padded * stride, T{0});
        of_rows_.assign(padded, 0.0);
    }

    void pack_tiles(const Coordinates<T>& points, Rows rows, std::size_t count) {
        const std::size_t width = kernels_.width, padded = round_up(count, width), size = d_ + 2;
        T *out = scratch_space(tiles_, padded * size), *point = point_.data();
        if (count < padded) std::fill_n(out + (padded - width) * size, width * size, T{0});
        vectorized([&] {
            for (std::size_t first = 0; first < count; first += width) {
                for (std::size_t lane = 0; lane < std::min(width, count - first); ++lane) {
                    write(points, rows, first + lane, point);
                    T* column = out + first * size + lane;
                    for (std::size_t j = 0; j < size; ++j) column[j * width] = point[j];
                }
            }
        });
        of_members_.assign(padded, 0.0);
    }

    void measure(std::size_t begin, std::size_t end, std::size_t tile, std::size_t tiles,
                 bool both) {
        const std::size_t first = tile * kernels_.width, size = d_ + 2;
        for (; begin < end; begin += kMostRowsAtOnce) {
            const std::size_t count = std::min(kMostRowsAtOnce, end - begin);
            if (count == kMostRowsAtOnce || tiles > 1) runtime_.check();
            kernels_.add_distances({&rows_[begin * size], count, &tiles_[first * size], tiles, d_,
                                    &of_rows_[begin], both ? &of_members_[first] : nullptr});
        }
    }

    Kernels<T> kernels_ = kernels<T>();
    std::size_t d_;
    Runtime& runtime_;
    Buffer<T> centre_, point_, rows_, tiles_;
    Buffer<double> of_rows_, of_members_;
};

// Part `number` of `count` nearly equal ones.
Rows part_of(Rows rows, std::size_t number, std::size_t count) {
    const std::size_t step = round_up(ceil_div(rows.size(), count), kWidestTile);
    const std::size_t begin = std::min(rows.size(), number * step);
    return rows.subspan(begin, std::min(step, rows.size() - begin));
}

}  // namespace

template <class T>
PairSums<T>::PairSums(const Coordinates<T>& points, const Members& members,
                      const Centroids<T>& centroids, std::size_t block, Progress& progress,
                      Runtime& runtime)
    : points_(points),
      members_(members),
      centroids_(centroids),
      block_(block),
      progress_(progress),
      runtime_(runtime) {
    if (block != 0) return;
    constexpr std::size_t kFewestBlocks = 16;  // so that the threads share even two clusters
    const std::size_t fitting =
        std::min(kQueryBytes / (points.d * sizeof(T)), points.size / kFewestBlocks);
    block_ = std::clamp(fitting, kFewestQueries, kMostQueries);
}

template <class T>
Buffer<double> PairSums<T>::of_visits(std::span<const Visit> visits, const Coordinates<T>& queries,
                                      Rows rows) {
    Buffer<double> sums(visits.size(), 0.0);
    Buffer<Index> visitors(visits.size());
    runtime_.in_order(visits.size(), [&](std::size_t i) { visitors[i] = rows[visits[i].query]; });
    std::vector<Job> jobs;
    for (std::size_t begin = 0, end = 0; begin < visits.size(); begin = end) {
        const Index cluster = visits[begin].cluster;
        while (end < visits.size() && visits[end].cluster == cluster) ++end;
        const std::size_t parts = ceil_div(end - begin, block_);
        for (std::size_t number = 0; number < parts; ++number) {
            const Rows part = part_of(Rows(visitors).subspan(begin, end - begin), number, parts);
            double* own = sums.data() + (part.data() - visitors.data());
            jobs.push_back({part, members_.of(cluster), cluster, own, nullptr});
        }
        if (jobs.size() >= Runtime::kTaskSize) run(jobs, queries);
    }
    run(jobs, queries);
    return sums;
}

// In each round every block meets one other, so no two jobs add to the same sums.
template <class T>
void PairSums<T>::add_between(std::span<const std::pair<Index, Index>> pairs, double* sums) {
    const auto blocks_of = [&](Index cluster) { return ceil_div(members_.size(cluster), block_); };
    const auto sums_of = [&](Rows rows) { return sums + (rows.data() - members_.all().data()); };
    std::vector<std::pair<Index, Index>> open(pairs.begin(), pairs.end());
    std::vector<Job> jobs;
    for (std::size_t round = 0; !open.empty(); ++round) {
        for (const auto& [first, second] : open) {
            const std::size_t ours = blocks_of(first), theirs = blocks_of(second);
            const std::size_t cycle = std::max(ours, theirs);
            for (std::size_t i = 0; i < ours; ++i) {
                const std::size_t j = (round + cycle - i) % cycle;
                if (j >= theirs || (first == second && j < i)) continue;
                const Rows queries = part_of(members_.of(first), i, ours);
                const Rows others = part_of(members_.of(second), j, theirs);
                if (queries.empty() || others.empty()) continue;
                jobs.push_back({queries, others, second, sums_of(queries), sums_of(others)});
            }
            if (jobs.size() >= Runtime::kTaskSize) run(jobs, points_);
        }
        run(jobs, points_);
        std::erase_if(open, [&](const auto& pair) {
            return std::max(blocks_of(pair.first), blocks_of(pair.second)) <= round + 1;
        });
    }
}

template <class T>
void PairSums<T>::run(std::vector<Job>& jobs, const Coordinates<T>& queries) {
    const auto pairs_of = [](const Job& job) {
        return job.queries.size() * job.members.size() / (job.by_query == job.by_member ? 2 : 1);
    };
    std::size_t work = 0;
    for (const Job& job : jobs) work += (pairs_of(job) + 8 * kWidestTile) * (points_.d + 8);
    // The largest go first, so that the threads end together.
    std::sort(jobs.begin(), jobs.end(),
              [&](auto& a, auto& b) { return pairs_of(a) > pairs_of(b); });
    const unsigned workers = runtime_.workers_for(work, 2 * kProductsPerThread);
    std::vector<std::unique_ptr<Packer<T>>> packers(workers);
    runtime_.for_tasks(jobs.size(), workers, [&](std::size_t task, unsigned worker) {
        if (!packers[worker]) packers[worker] = std::make_unique<Packer<T>>(points_.d, runtime_);
        const Job& job = jobs[task];
        packers[worker]->centre_on(centroids_, job.cluster);
        packers[worker]->add(queries, job.queries, points_, job.members, job.by_query,
                             job.by_member);
        progress_.done.fetch_add(pairs_of(job), std::memory_order_relaxed);
    });
    jobs.clear();
}

void sort_visits(Buffer<Visit>& visits, std::size_t clusters, Runtime& runtime) {
    Buffer<std::size_t> next(clusters + 1, 0);
    runtime.in_order(visits.size(), [&](std::size_t i) { ++next[visits[i].cluster + 1]; });
    for (std::size_t c = 0; c < clusters; ++c) next[c + 1] += next[c];
    Buffer<Visit> sorted(visits.size());
    runtime.in_order(visits.size(), [&](auto i) { sorted[next[visits[i].cluster]++] = visits[i]; });
    visits = std::move(sorted);
}

template class PairSums<float>;
template class PairSums<double>;

}  // namespace clustermetrics
