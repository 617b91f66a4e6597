#include "distances/silhouette.hpp"

#include <unordered_map>

#include "distances/duplicates.hpp"
#include "distances/pair_sums.hpp"
#include "distances/shape.hpp"

namespace clustermetrics {
namespace {

// Below this size, a visit costs more than its distances do.
constexpr std::size_t kSmallCluster = 64;
// What a visit costs besides, in distances: gathering the query, and the padding of a tile.
constexpr double kVisitCost = 60;
constexpr std::size_t kMostTrialQueries = 256, kPointsPerTrialQuery = 32;
// On so few points in small clusters, a trial would cost more than it could save.
constexpr std::size_t kMostUntried = 2048;
// With this many coordinates in a cluster, those points are measured sooner in pairs of clusters.
constexpr double kHeavyCluster = 8192;
// Visits are gathered up to this many, and one more for each query, so that each packing serves
// many.
constexpr std::size_t kGatheredVisits = std::size_t{1} << 19;
// The matrices of a shape have this many rows at most, and those being built at once this much
// room.
constexpr std::size_t kLargestShape = 2048, kShapeBytes = std::size_t{32} << 20;
constexpr std::size_t kQueriesPerFilter = 2048;
// From this size, looking for duplicates costs little beside a cluster's distances.
constexpr std::size_t kLeastSearched = 256;
constexpr std::size_t kForcedBlock = kWidestTile;

// What skipping would cost for all points, in distances.
struct Estimate {
    double small = 0, large = 0;  // by the size of the cluster visited
};

template <class T>
class Search {
public:
    Search(const Coordinates<T>& points, Codes codes, const Centroids<T>& centroids,
           Skipping skipping, bool merges_duplicates, Progress& progress, Runtime& runtime)
        : points_(points),
          codes_(codes),
          centroids_(centroids),
          skipping_(skipping),
          progress_(progress),
          runtime_(runtime),
          members_(codes, centroids.count(), runtime),
          duplicates_(merges_duplicates ? find_duplicates(points, members_,
                                                          is_forced() ? 2 : kLeastSearched, runtime)
                                        : std::nullopt),
          distinct_(duplicates_ ? duplicates_->distinct : members_),
          sums_(points, distinct_, duplicates_ ? duplicates_->copies.data() : nullptr, centroids,
                is_forced() ? kForcedBlock : 0, progress, runtime) {}

    MeanDistances of_some(Rows rows) {
        MeanDistances found(rows.size());
        Buffer<Visit> visits(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) visits[i] = {codes_[rows[i]], Index(i)};
        sort_visits(visits, members_.clusters(), runtime_);
        const Buffer<double> sums = sums_.of_visits(visits, points_, rows);
        for (std::size_t i = 0; i < rows.size(); ++i) {
            found.own[visits[i].query] = own_mean(sums[i], visits[i].cluster);
        }
        found.nearest = nearest(rows, skipping_ == Skipping::members, nullptr);
        return found;
    }

    MeanDistances of_all() {
        const Rows rows = distinct_.all();
        const Skipping plan = is_forced() ? skipping_ : chosen_plan();
        const Buffer<double> least = plan == Skipping::none
                                         ? nearest_of_all_pairs()
                                         : nearest(rows, plan == Skipping::members, nullptr);
        std::vector<std::pair<Index, Index>> pairs;
        for (Index c = 0; c < members_.clusters(); ++c) {
            if (distinct_.size(c) > 1) pairs.emplace_back(c, c);
        }
        Buffer<double> sums(rows.size(), 0.0);
        sums_.add_between(pairs, sums.data());
        MeanDistances found(codes_.size());
        runtime_.in_order(rows.size(), [&](std::size_t i) {
            found.own[rows[i]] = own_mean(sums[i], codes_[rows[i]]);
            found.nearest[rows[i]] = least[i];
        });
        for (const Index row : duplicates_ ? members_.all() : Rows()) {
            found.own[row] = found.own[duplicates_->firsts[row]];
            found.nearest[row] = found.nearest[duplicates_->firsts[row]];
        }
        return found;
    }

private:
    bool is_forced() const { return skipping_ != Skipping::automatic; }

    double own_mean(double sum, Index cluster) const {
        return members_.size(cluster) > 1 ? sum / (centroids_.sizes[cluster] - 1) : 0;
    }

    // Costs are in distances.
    Skipping chosen_plan() {
        const Rows all = distinct_.all();
        const auto size = static_cast<double>(all.size()), clusters = double(members_.clusters());
        double within = 0, in_small = 0, n_small = 0;
        for (Index cluster = 0; cluster < members_.clusters(); ++cluster) {
            within += square(static_cast<double>(distinct_.size(cluster))) / 2;
            if (members_.size(cluster) >= kSmallCluster) continue;
            in_small += centroids_.sizes[cluster];
            ++n_small;
        }
        // Centroids are screened twice, and members once.
        const double by_members = size * in_small, by_centroids = 2 * size * n_small;
        const bool is_all_small = n_small == clusters;
        if (is_all_small && (by_members < 2 * by_centroids || all.size() <= kMostUntried)) {
            const bool are_heavy =
                size * static_cast<double>(points_.d) >= kHeavyCluster * clusters;
            return are_heavy && all.size() <= kMostUntried ? Skipping::none : Skipping::members;
        }
        Buffer<Index> rows(std::min(kMostTrialQueries, ceil_div(all.size(), kPointsPerTrialQuery)));
        for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i] = all[(2 * i + 1) * all.size() / (2 * rows.size())];
        }
        Estimate skipping;
        nearest(rows, false, &skipping);

        const bool prefers_members = by_members < by_centroids + skipping.small;
        const double measured = within + skipping.large + (prefers_members ? 0 : skipping.small);
        const double with_skips = measured + (prefers_members ? by_members : by_centroids);
        const double without = square(size + kVisitCost * clusters) / 2;
        progress_.expected = static_cast<std::uint64_t>(without < with_skips ? without : measured);
        if (without < with_skips) return Skipping::none;
        return prefers_members ? Skipping::members : Skipping::automatic;
    }

    // In each round, every cluster meets one other.
    Buffer<double> nearest_of_all_pairs() {
        const std::size_t count = members_.clusters(), size = distinct_.all().size();
        Buffer<double> least(size, std::numeric_limits<double>::infinity()), sums;
        for (std::size_t round = 0; round < count; ++round) {
            const auto partner = [&](Index c) { return Index((round + count - c) % count); };
            std::vector<std::pair<Index, Index>> pairs;
            for (Index c = 0; c < count; ++c) {
                if (c < partner(c)) pairs.emplace_back(c, partner(c));
            }
            sums.assign(size, 0.0);
            sums_.add_between(pairs, sums.data());
            for (Index c = 0; c < count; ++c) {
                if (c == partner(c)) continue;
                for (std::size_t i = distinct_.start(c); i < distinct_.start(c + 1); ++i) {
                    least[i] = std::min(least[i], sums[i] / centroids_.sizes[partner(c)]);
                }
            }
            runtime_.check();
        }
        return least;
    }

    // With `estimate`, the rows stand for all points, and only their likely nearest is measured.
    Buffer<double> nearest(Rows rows, bool by_members, Estimate* estimate) {
        const double times = estimate ? double(distinct_.all().size()) / double(rows.size()) : 1;
        Buffer<double> least(rows.size(), std::numeric_limits<double>::infinity());
        Buffer<Visit> visits;
        visits.reserve(rows.size());
        const auto tally = [&] {
            for (const Visit& visit : visits) {
                const auto size = static_cast<double>(distinct_.size(visit.cluster));
                (size < kSmallCluster ? estimate->small : estimate->large) +=
                    times * (size + kVisitCost);
            }
        };
        const auto measure = [&] {
            const bool is_all = rows.data() == distinct_.all().data();
            const Buffer<double> sums = is_all ? sums_.of_members_visits(visits, codes_)
                                               : sums_.of_visits(visits, points_, rows);
            runtime_.in_order(visits.size(), [&](std::size_t i) {
                double& known = least[visits[i].query];
                known = std::min(known, sums[i] / centroids_.sizes[visits[i].cluster]);
            });
        };
        const std::size_t large = by_members ? kSmallCluster : 0;
        const Buffer<Index> likely =
            likely_nearest(points_, codes_, rows, centroids_, large, runtime_).clusters;
        runtime_.in_order(rows.size(), [&](std::size_t i) {
            if (likely[i] != kNoIndex) visits.push_back({likely[i], Index(i)});
        });
        sort_visits(visits, members_.clusters(), runtime_);
        measure();
        if (estimate) tally();
        visits.clear();

        const auto flush = [&] {
            std::erase_if(visits, [&](const Visit& x) { return x.cluster == likely[x.query]; });
            sort_visits(visits, members_.clusters(), runtime_);
            skip_by_shapes(visits, rows, least, times);
            estimate ? tally() : measure();
            visits.clear();
        };
        const std::function<void()> drain = [&] {
            if (visits.size() >= kGatheredVisits + rows.size()) flush();
        };
        visit_within(points_, codes_, rows, centroids_, least, large, visits, runtime_, drain);
        if (by_members) {
            visit_small_within(points_, codes_, rows, members_, centroids_, least, large, visits,
                               runtime_, drain);
        }
        flush();
        return least;
    }

    // Which parts of its shape would save more than they cost, if so many queries visit the
    // cluster.
    typename Shape<T>::Parts useful_parts(Index cluster, double visitors) const {
        // A cluster without spread is bounded exactly by its centroid, and so nearly is this one.
        if (!(centroids_.variances[cluster] > std::sqrt(std::numeric_limits<T>::min()))) return {};
        if (is_forced()) {
            return {skipping_ == Skipping::axes, skipping_ == Skipping::factor};
        }
        const std::size_t size = members_.size(cluster), depth = points_.d + 1;
        const std::size_t rank = std::min(size, depth), axes = Shape<T>::n_axes();
        if (size < std::max(kSmallCluster, 2 * axes) || rank > kLargestShape) return {};
        const bool has_axes = depth > 3 * axes;
        if (visitors < static_cast<double>(has_axes ? 4 * rank + 8 * axes : rank + 16)) return {};
        return {has_axes, !has_axes || size > depth};
    }

    void skip_by_shapes(Buffer<Visit>& visits, Rows rows, std::span<const double> limits,
                        double times) {
        std::vector<std::span<const Visit>> parts;
        std::vector<std::pair<Index, typename Shape<T>::Parts>> wanted;
        std::size_t work = 0, largest = 1;
        for (std::size_t begin = 0, end = 0; begin < visits.size(); begin = end) {
            const Index cluster = visits[begin].cluster;
            while (end < visits.size() && visits[end].cluster == cluster) ++end;
            if (!shapes_.contains(cluster)) {
                const auto useful = useful_parts(cluster, times * static_cast<double>(end - begin));
                if (!useful.axes && !useful.factor) continue;
                wanted.emplace_back(cluster, useful);
                shapes_[cluster];
                largest = std::max(largest, std::min(members_.size(cluster), points_.d + 1));
                work += members_.size(cluster) * square(points_.d + 8);
            }
            for (std::size_t first = begin; first < end; first += kQueriesPerFilter) {
                parts.emplace_back(&visits[first], std::min(kQueriesPerFilter, end - first));
            }
        }
        std::stable_sort(wanted.begin(), wanted.end(), [&](auto& a, auto& b) {
            return members_.size(a.first) > members_.size(b.first);
        });
        const std::size_t room = kShapeBytes + points_.size * points_.d * sizeof(T) / 4;
        const std::size_t fitting = ceil_div(room, 3 * sizeof(T) * largest * (points_.d + 1));
        const auto builders =
            std::min<std::size_t>(fitting, runtime_.workers_for(work, kProductsPerThread));
        runtime_.for_tasks(wanted.size(), unsigned(builders), [&](std::size_t task, unsigned) {
            const auto [cluster, useful] = wanted[task];
            shapes_.at(cluster).emplace(points_, members_.of(cluster), centroids_, cluster, useful,
                                        runtime_);
        });

        Buffer<std::uint8_t> kept(visits.size(), 1);
        const unsigned workers =
            runtime_.workers_for(visits.size() * points_.d, kProductsPerThread / 32);
        runtime_.for_tasks(parts.size(), workers, [&](std::size_t task, unsigned) {
            const std::span<const Visit> part = parts[task];
            Index visitors[kQueriesPerFilter];
            double own_limits[kQueriesPerFilter];
            for (std::size_t i = 0; i < part.size(); ++i) {
                visitors[i] = rows[part[i].query];
                own_limits[i] = limits[part[i].query];
            }
            shapes_.at(part[0].cluster)
                ->filter(points_, Rows(visitors, part.size()), own_limits,
                         kept.data() + (part.data() - visits.data()));
        });
        std::size_t count = 0;
        runtime_.in_order(visits.size(), [&](std::size_t i) {
            visits[count] = visits[i];
            count += kept[i];
        });
        visits.resize(count);
    }

    const Coordinates<T>& points_;
    Codes codes_;
    const Centroids<T>& centroids_;
    Skipping skipping_;
    Progress& progress_;
    Runtime& runtime_;
    Members members_;
    std::optional<Duplicates> duplicates_;
    const Members& distinct_;  // those that are measured
    PairSums<T> sums_;
    std::unordered_map<Index, std::optional<Shape<T>>> shapes_;
};

}  // namespace

template <class T>
MeanDistances mean_distances(const Coordinates<T>& points, Codes codes, std::optional<Rows> rows,
                             const Centroids<T>& centroids, Skipping skipping, Progress& progress,
                             Runtime& runtime) {
    Search<T> search(points, codes, centroids, skipping, !rows, progress, runtime);
    return rows ? search.of_some(*rows) : search.of_all();
}

template MeanDistances mean_distances(const Coordinates<float>&, Codes, std::optional<Rows>,
                                      const Centroids<float>&, Skipping, Progress&, Runtime&);
template MeanDistances mean_distances(const Coordinates<double>&, Codes, std::optional<Rows>,
                                      const Centroids<double>&, Skipping, Progress&, Runtime&);

}  // namespace clustermetrics
