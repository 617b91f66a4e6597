#include "distances/pair_sums.hpp"

#include <deque>
#include <utility>

#include "distances/kernels.hpp"
#include "sort/buckets.hpp"

namespace clustermetrics {
namespace {

// The tiles that each row meets in turn stay in the second cache.
constexpr std::size_t kTileBytes = std::size_t{1} << 17;
// Packing a member costs as much as so many distances, so a block has many queries. They are read
// once for each packing, from the third cache.
constexpr std::size_t kPackingCost = 32;
constexpr std::size_t kQueryBytes = std::size_t{1} << 21, kMostQueries = 40 * kWidestTile;
constexpr std::size_t kFewestQueries = 5 * kWidestTile;
// Lists of the members that pay no visit in return. Each is as long as a cluster at most.
constexpr std::size_t kMostStayers = 8;

// One thread's room for packed points.
template <class T>
class Packer {
public:
    Packer(std::size_t d, const Index* copies, Runtime& runtime)
        : d_(d), copies_(copies), runtime_(runtime), centre_(d, T{0}), staged_(kStaged * (d + 2)) {}

    void centre_on(const Centroids<T>& centroids, Index cluster) {
        // Differences of the data as it is are exact where it matters.
        if (d_ > kMostDirectCoordinates) centroids.split(cluster, centre_.data(), staged_.data());
    }

    void add(const Coordinates<T>& from, const Coordinates<T>& to, const PairJob& job) {
        const Rows queries = job.queries, members = job.members;
        const std::size_t width = kernels_.width, tile_size = (d_ + 2) * width;
        const std::size_t step =
            width *
            std::clamp<std::size_t>(kTileBytes / (tile_size * sizeof(T)), 1, kMostTilesAtOnce);
        pack_rows(from, queries);
        for (std::size_t begin = 0; begin < members.size(); begin += step) {
            const std::size_t count = std::min(step, members.size() - begin);
            const std::size_t tiles = ceil_div(count, width);
            pack_tiles(to, members.subspan(begin), count);
            if (job.ends != Ends::within) {
                measure(0, queries.size(), 0, tiles, job.ends == Ends::both);
            } else {
                measure(0, begin, 0, tiles, true);
                for (std::size_t tile = 0; tile < tiles; ++tile) {
                    const std::size_t home = begin + tile * width;
                    measure(begin, home, tile, 1, true);
                    measure(home, std::min(home + width, queries.size()), tile, 1, false);
                }
            }
            for (std::size_t i = 0; job.ends != Ends::queries && i < count; ++i)
                job.by_member[begin + i] += of_members_[i];
        }
        for (std::size_t i = 0; i < queries.size(); ++i) job.by_query[i] += of_rows_[i];
    }

    // As `add`, for pairs so few that they would not fill the tiles.
    void add_singly(const Coordinates<T>& from, const Coordinates<T>& to, const PairJob& job) {
        vectorized([=, this, room = staged_.data(), scale = static_cast<T>(to.scale)] {
            for (std::size_t i = 0; i < job.queries.size(); ++i) {
                from.prefetch_after(job.queries, i);
                const T* query = from.row(job.queries[i], room);
                const Rows members = job.ends == Ends::within ? job.members.first(i) : job.members;
                for (std::size_t k = 0; k < members.size(); ++k) {
                    if (i == 0) to.prefetch_after(members, k);
                    const double distance =
                        distance_between(query, to.row(members[k], room + d_), scale);
                    job.by_query[i] += distance * weight_of(members[k]);
                    if (job.ends == Ends::queries) continue;
                    job.by_member[k] += distance * weight_of(job.queries[i]);
                }
            }
        });
    }

private:
    double distance_between(const T* ours, const T* theirs, T scale) const {
        constexpr std::size_t kStep = 8 * kLongestSum;  // since `sum_over` has many lanes
        double squares = 0;
        for (std::size_t first = 0; first < d_; first += kStep) {
            squares += sum_over(std::min(kStep, d_ - first), [=](std::size_t j) {
                return square(ours[first + j] * scale - theirs[first + j] * scale);
            });
        }
        return std::sqrt(squares);
    }

    void write(const Coordinates<T>& points, Rows rows, std::size_t place, T* out) const {
        points.prefetch_after(rows, place);
        const T *row = points.row(rows[place], out), *centre = centre_.data();
        const auto scale = static_cast<T>(points.scale);
        for (std::size_t j = 0, d = d_; j < d; ++j) out[j] = row[j] * scale - centre[j];
        out[d_] = T(sum_over(d_, [=](std::size_t j) { return square<double>(out[j]); }) / 2);
        out[d_ + 1] = weight_of(rows[place]);
    }

    T weight_of(Index row) const { return copies_ ? static_cast<T>(copies_[row]) : T{1}; }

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
        T* out = scratch_space(tiles_, padded * size);
        if (count < padded) std::fill_n(out + (padded - width) * size, width * size, T{0});
        vectorized([&] {
            for (std::size_t first = 0; first < count; first += width) {
                const std::size_t lanes = std::min(width, count - first);
                for (std::size_t lane = 0; lane < lanes; lane += kStaged) {
                    const std::size_t some = std::min(kStaged, lanes - lane);
                    for (std::size_t i = 0; i < some; ++i) {
                        write(points, rows, first + lane + i, &staged_[i * size]);
                    }
                    transpose(staged_.data(), some, size, out + first * size + lane, width);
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
    const Index* copies_;
    Runtime& runtime_;
    Buffer<T> centre_, staged_, rows_, tiles_;
    Buffer<double> of_rows_, of_members_;
};

// Whether pairs are measured sooner one by one than in tiles. The costs are in multiply-adds.
bool is_scant(std::size_t queries, std::size_t members, std::size_t d) {
    const std::size_t padded = round_up(queries, 8) * round_up(members, kWidestTile);
    const std::size_t in_tiles = (padded + kPackingCost * (members + queries / 2 + 2)) * (d + 8);
    return queries * members * (3 * d + 200) < in_tiles;
}

// Part `number` of `count` nearly equal ones.
Rows part_of(Rows rows, std::size_t number, std::size_t count) {
    const std::size_t step = round_up(ceil_div(rows.size(), count), kWidestTile);
    const std::size_t begin = std::min(rows.size(), number * step);
    return rows.subspan(begin, std::min(step, rows.size() - begin));
}

}  // namespace

template <class T>
PairSums<T>::PairSums(const Coordinates<T>& points, const Members& members, const Index* copies,
                      const Centroids<T>& centroids, std::size_t block, Progress& progress,
                      Runtime& runtime)
    : points_(points),
      members_(members),
      copies_(copies),
      centroids_(centroids),
      block_(block),
      is_forced_(block != 0),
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
    std::vector<PairJob> jobs;
    for (std::size_t begin = 0, end = 0; begin < visits.size(); begin = end) {
        const Index cluster = visits[begin].cluster;
        while (end < visits.size() && visits[end].cluster == cluster) ++end;
        const Rows own = Rows(visitors).subspan(begin, end - begin);
        plan(jobs, {own, members_.of(cluster), cluster, Ends::queries, &sums[begin]});
        if (jobs.size() >= Runtime::kTaskSize) run(jobs, queries);
    }
    run(jobs, queries);
    return sums;
}

template <class T>
Buffer<double> PairSums<T>::of_members_visits(std::span<const Visit> visits, Codes codes) {
    const Rows rows = members_.all();
    Buffer<double> sums(visits.size(), 0.0);
    Buffer<Index> visitors(visits.size());
    runtime_.in_order(visits.size(), [&](std::size_t i) { visitors[i] = rows[visits[i].query]; });
    // The visitors of one cluster that come from another lie together, in the order of its members.
    const auto party = [&](Index host, Index home) {
        const auto at = [&](std::size_t query) {
            const auto is_before = [=](Visit x) {
                return std::pair(x.cluster, std::size_t{x.query}) < std::pair(host, query);
            };
            return std::size_t(std::partition_point(visits.begin(), visits.end(), is_before) -
                               visits.begin());
        };
        const std::size_t begin = at(members_.start(home));
        return Rows(visitors).subspan(begin, at(members_.start(home + 1)) - begin);
    };
    const auto sums_of = [&](Rows some) { return sums.data() + (some.data() - visitors.data()); };
    std::vector<PairJob> jobs, mutual;
    std::deque<Buffer<Index>> stayers;
    for (std::size_t begin = 0, next = 0; next < visits.size();) {
        const Index host = visits[next].cluster, home = codes[visitors[next]];
        const auto plan_up_to = [&](std::size_t end) {
            const Rows some = Rows(visitors).subspan(begin, end - begin);
            plan(jobs, {some, members_.of(host), host, Ends::queries, sums_of(some)});
        };
        std::size_t end = next;
        while (end < visits.size() && visits[end].cluster == host && codes[visitors[end]] == home)
            ++end;
        const Rows guests = Rows(visitors).subspan(next, end - next);
        // Both clusters are then packed once more.
        const std::size_t cost =
            is_forced_ ? 0 : 2 * kPackingCost * (members_.size(host) + members_.size(home));
        const Rows others = guests.size() * members_.size(host) > cost ? party(home, host) : Rows();
        if (guests.size() * others.size() > cost) {
            plan_up_to(next);
            begin = end;
            const Rows all = members_.of(host);
            Buffer<Index>& rest = stayers.emplace_back();
            std::set_difference(all.begin(), all.end(), others.begin(), others.end(),
                                std::back_inserter(rest));
            plan(jobs, {guests, rest, host, Ends::queries, sums_of(guests)});
            if (home < host)
                mutual.push_back(
                    {guests, others, host, Ends::both, sums_of(guests), sums_of(others)});
        }
        next = end;
        if (end == visits.size() || visits[end].cluster != host) {
            plan_up_to(end);
            begin = end;
        }
        if (jobs.size() < Runtime::kTaskSize && stayers.size() < kMostStayers) continue;
        run(jobs, points_);
        stayers.clear();
    }
    run(jobs, points_);
    run_in_rounds(std::move(mutual));
    return sums;
}

template <class T>
void PairSums<T>::add_between(std::span<const std::pair<Index, Index>> pairs, double* sums) {
    const auto sums_of = [&](Rows rows) { return sums + (rows.data() - members_.all().data()); };
    std::vector<PairJob> wholes;
    for (const auto& [first, second] : pairs) {
        const Rows ours = members_.of(first), theirs = members_.of(second);
        const Ends ends = first == second ? Ends::within : Ends::both;
        wholes.push_back({ours, theirs, second, ends, sums_of(ours), sums_of(theirs)});
        if (wholes.size() >= Runtime::kTaskSize) run_in_rounds(std::exchange(wholes, {}));
    }
    run_in_rounds(std::move(wholes));
}

// Cuts a job that serves only its queries into blocks of them.
template <class T>
void PairSums<T>::plan(std::vector<PairJob>& jobs, const PairJob& whole) const {
    const std::size_t parts = ceil_div(whole.queries.size(), block_);
    for (std::size_t number = 0; number < parts; ++number) {
        const Rows part = part_of(whole.queries, number, parts);
        double* sums = whole.by_query + (part.data() - whole.queries.data());
        jobs.push_back({part, whole.members, whole.cluster, Ends::queries, sums});
    }
}

// For jobs that serve both ends. In each round every block meets one other, so no two threads add
// to the same sums.
template <class T>
void PairSums<T>::run_in_rounds(std::vector<PairJob> wholes) {
    const auto blocks_of = [&](Rows rows) { return ceil_div(rows.size(), block_); };
    std::vector<PairJob> jobs;
    for (std::size_t round = 0; !wholes.empty(); ++round) {
        for (const PairJob& whole : wholes) {
            const std::size_t ours = blocks_of(whole.queries), theirs = blocks_of(whole.members);
            const std::size_t cycle = std::max(ours, theirs);
            for (std::size_t i = 0; i < ours; ++i) {
                const std::size_t j = (round + cycle - i) % cycle;
                if (j >= theirs || (whole.ends == Ends::within && j < i)) continue;
                const Rows queries = part_of(whole.queries, i, ours);
                const Rows others = part_of(whole.members, j, theirs);
                if (queries.empty() || others.empty()) continue;
                jobs.push_back({queries, others, whole.cluster, i == j ? whole.ends : Ends::both,
                                whole.by_query + (queries.data() - whole.queries.data()),
                                whole.by_member + (others.data() - whole.members.data())});
            }
        }
        run(jobs, points_);
        std::erase_if(wholes, [&](const PairJob& whole) {
            return std::max(blocks_of(whole.queries), blocks_of(whole.members)) <= round + 1;
        });
    }
}

template <class T>
void PairSums<T>::run(std::vector<PairJob>& jobs, const Coordinates<T>& queries) {
    std::size_t work = 0;
    for (const PairJob& job : jobs) work += (job.pairs() + 8 * kWidestTile) * (points_.d + 8);
    // The largest go first, so that the threads end together.
    std::sort(jobs.begin(), jobs.end(), [&](auto& a, auto& b) { return a.pairs() > b.pairs(); });
    const unsigned workers = runtime_.workers_for(work, 2 * kProductsPerThread);
    std::vector<std::unique_ptr<Packer<T>>> packers(workers);
    runtime_.for_tasks(jobs.size(), workers, [&](std::size_t task, unsigned worker) {
        if (!packers[worker])
            packers[worker] = std::make_unique<Packer<T>>(points_.d, copies_, runtime_);
        const PairJob& job = jobs[task];
        Packer<T>& packer = *packers[worker];
        if (is_scant(job.queries.size(), job.members.size(), points_.d)) {
            packer.add_singly(queries, points_, job);
        } else {
            packer.centre_on(centroids_, job.cluster);
            packer.add(queries, points_, job);
        }
        progress_.done.fetch_add(job.pairs(), std::memory_order_relaxed);
    });
    jobs.clear();
}

void sort_visits(Buffer<Visit>& visits, std::size_t clusters, Runtime& runtime) {
    Buckets buckets(clusters);
    runtime.in_order(visits.size(), [&](std::size_t i) { buckets.count(visits[i].cluster); });
    Buffer<Visit> sorted(buckets.open());
    runtime.in_order(visits.size(),
                     [&](auto i) { sorted[buckets.place(visits[i].cluster)] = visits[i]; });
    visits = std::move(sorted);
}

template class PairSums<float>;
template class PairSums<double>;

}  // namespace clustermetrics
