#include "distances/silhouette.hpp"

#include <unordered_map>

#include "distances/all_pairs.hpp"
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
// What a distance costs besides its coordinates, in coordinates: in the kernel, and in blocks,
// whose roots and sums are in double.
constexpr double kKernelOverhead = 12;
template <class T>
constexpr double kBlockOverhead = sizeof(T) == 4 ? 160 : 30;
// A difference and its square, in multiply-adds.
constexpr double kDifferenceCost = 1.35;
// A product in double in blocks, which pack each point again and again.
constexpr double kProductCost = 1.25;
// Visits are gathered up to this many, and one more for each query, so that each packing serves
// many.
constexpr std::size_t kGatheredVisits = std::size_t{1} << 19;
// The matrices of a shape have this many rows at most, and those being built at once this much
// room.
constexpr std::size_t kLargestShape = 2048, kShapeBytes = std::size_t{32} << 20;
// What finding the axes of a shape costs for each of its rows, in distances.
constexpr double kAxesCost = 1500;
constexpr std::size_t kQueriesPerFilter = 2048;
// From this size, looking for duplicates costs little beside a cluster's distances.
constexpr std::size_t kLeastSearched = 256;
constexpr std::size_t kForcedBlock = kWidestTile;

// What the visits would cost for all points, in distances.
struct VisitCosts {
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
            found.set_own(visits[i].query, sums[i], members_.size(visits[i].cluster));
        }
        const bool is_worth_a_trial = !is_forced() && rows.size() >= 2 * kMostTrialQueries;
        const Skipping plan = is_worth_a_trial ? cheapest_plan(false) : skipping_;
        found.nearest = nearest_by_skipping({rows, false, plan == Skipping::members});
        return found;
    }

    MeanDistances of_all() {
        const Skipping plan = is_forced() ? skipping_ : cheapest_plan(true);
        if (plan == Skipping::blocks)
            return means_of_all_pairs(points_, members_, Norm::euclidean, progress_, runtime_);
        if (plan == Skipping::none) return with_own_means(nearest_by_cluster_pairs());
        return with_own_means(
            nearest_by_skipping({distinct_.all(), true, plan == Skipping::members}));
    }

private:
    struct Queries {
        Rows rows;
        bool are_all;          // the distinct members, in their order
        bool by_members;       // small clusters are screened by their members
        double stand_for = 1;  // so many points each

        std::size_t least_size_by_centroid() const { return by_members ? kSmallCluster : 0; }
    };

    bool is_forced() const { return skipping_ != Skipping::automatic; }

    // What a coordinate costs where every pair is measured in blocks, in multiply-adds.
    double term_cost() const {
        if (products_pay(points_)) return kProductCost;
        const bool goes_in_float = sizeof(T) == 8 && bytes_of(points_.storage) == 1;
        return goes_in_float ? kDifferenceCost / 2 : kDifferenceCost;
    }

    // `nearest` follows the order of the distinct members.
    MeanDistances with_own_means(const Nearest& nearest) {
        const Rows rows = distinct_.all();
        std::vector<std::pair<Index, Index>> pairs;
        for (Index c = 0; c < members_.clusters(); ++c) {
            if (distinct_.size(c) > 1) pairs.emplace_back(c, c);
        }
        Buffer<double> sums(rows.size(), 0.0);
        sums_.add_between(pairs, sums.data());
        MeanDistances found(codes_.size());
        runtime_.in_order(rows.size(), [&](std::size_t i) {
            found.set_own(rows[i], sums[i], members_.size(codes_[rows[i]]));
            found.nearest.offer(rows[i], nearest.clusters[i], nearest.means[i]);
        });
        for (const Index row : duplicates_ ? members_.all() : Rows()) {
            const Index first = duplicates_->firsts[row];
            found.own[row] = found.own[first];
            found.nearest.offer(row, found.nearest.clusters[first], found.nearest.means[first]);
        }
        return found;
    }

    // Costs are in distances, for all points. Only a plan `for_all` may measure every pair.
    Skipping cheapest_plan(bool for_all) {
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
        const auto d = static_cast<double>(points_.d);
        const double in_blocks = square(static_cast<double>(members_.all().size())) / 2 *
                                 (d * term_cost() + kBlockOverhead<T>) / (d + kKernelOverhead);
        if (n_small == clusters &&
            (std::min(by_members, in_blocks) < 2 * by_centroids || all.size() <= kMostUntried)) {
            return for_all && in_blocks < by_members ? Skipping::blocks : Skipping::members;
        }
        const VisitCosts visits = costs_in_a_trial();
        const bool prefers_members = by_members < by_centroids + visits.small;
        const double measured = within + visits.large + (prefers_members ? 0 : visits.small);
        const double with_skips = measured + (prefers_members ? by_members : by_centroids);
        const double in_pairs = square(size + kVisitCost * clusters) / 2;
        if (for_all && std::min(in_pairs, in_blocks) < with_skips) {
            progress_.expected = static_cast<std::uint64_t>(square(size) / 2);
            return in_pairs < in_blocks ? Skipping::none : Skipping::blocks;
        }
        if (for_all) progress_.expected = static_cast<std::uint64_t>(measured);
        return prefers_members ? Skipping::members : Skipping::automatic;
    }

    // A few points stand for all, and only their likely nearest clusters are measured.
    VisitCosts costs_in_a_trial() {
        const Rows all = distinct_.all();
        Buffer<Index> rows(std::min(kMostTrialQueries, ceil_div(all.size(), kPointsPerTrialQuery)));
        for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i] = all[(2 * i + 1) * all.size() / (2 * rows.size())];
        }
        const Queries queries{rows, false, false, double(all.size()) / double(rows.size())};
        VisitCosts costs;
        const auto add_cost = [&](Index cluster) {
            const auto size = static_cast<double>(distinct_.size(cluster));
            (size < kSmallCluster ? costs.small : costs.large) +=
                queries.stand_for * (size + kVisitCost);
        };
        const Nearest likely = nearest_among(queries, likely_clusters(queries));
        for (const Index cluster : likely.clusters) {
            if (cluster != kNoIndex) add_cost(cluster);
        }
        for_further_visits(queries, likely, [&](std::span<const Visit> visits) {
            for (const Visit& visit : visits) add_cost(visit.cluster);
        });
        return costs;
    }

    // In each round, every cluster meets one other.
    Nearest nearest_by_cluster_pairs() {
        const std::size_t count = members_.clusters(), size = distinct_.all().size();
        Nearest nearest(size);
        Buffer<double> sums;
        for (std::size_t round = 0; round < count; ++round) {
            const auto partner = [&](Index c) { return Index((round + count - c) % count); };
            std::vector<std::pair<Index, Index>> pairs;
            for (Index c = 0; c < count; ++c) {
                if (c < partner(c)) pairs.emplace_back(c, partner(c));
            }
            sums.assign(size, 0.0);
            sums_.add_between(pairs, sums.data());
            for (Index c = 0; c < count; ++c) {
                const Index other = partner(c);
                if (c == other) continue;
                for (std::size_t i = distinct_.start(c); i < distinct_.start(c + 1); ++i) {
                    nearest.offer(i, other, sums[i] / centroids_.sizes[other]);
                }
            }
            runtime_.check();
        }
        return nearest;
    }

    Nearest nearest_by_skipping(const Queries& queries) {
        Nearest nearest = nearest_among(queries, likely_clusters(queries));
        for_further_visits(queries, nearest,
                           [&](auto visits) { measure(queries, visits, nearest); });
        return nearest;
    }

    Buffer<Index> likely_clusters(const Queries& queries) {
        return likely_nearest(points_, codes_, queries.rows, centroids_,
                              queries.least_size_by_centroid(), runtime_)
            .clusters;
    }

    // With one cluster, or none, for each query.
    Nearest nearest_among(const Queries& queries, std::span<const Index> clusters) {
        Buffer<Visit> visits;
        visits.reserve(clusters.size());
        runtime_.in_order(clusters.size(), [&](std::size_t i) {
            if (clusters[i] != kNoIndex) visits.push_back({clusters[i], Index(i)});
        });
        sort_visits(visits, members_.clusters(), runtime_);
        Nearest nearest(clusters.size());
        measure(queries, visits, nearest);
        return nearest;
    }

    void measure(const Queries& queries, std::span<const Visit> visits, Nearest& nearest) {
        const Buffer<double> sums = queries.are_all
                                        ? sums_.of_members_visits(visits, codes_)
                                        : sums_.of_visits(visits, points_, queries.rows);
        runtime_.in_order(visits.size(), [&](std::size_t i) {
            const auto [cluster, query] = visits[i];
            nearest.offer(query, cluster, sums[i] / centroids_.sizes[cluster]);
        });
    }

    // Calls use(visits) with batches of those that no bound rules out. It may improve `known`.
    template <class Use>
    void for_further_visits(const Queries& queries, const Nearest& known, const Use& use) {
        Buffer<Visit> visits;
        const auto flush = [&] {
            std::erase_if(visits,
                          [&](const Visit& x) { return x.cluster == known.clusters[x.query]; });
            sort_visits(visits, members_.clusters(), runtime_);
            skip_by_shapes(visits, queries.rows, known.means, queries.stand_for);
            use(std::span<const Visit>(visits));
            visits.clear();
        };
        const std::function<void()> drain = [&] {
            if (visits.size() >= kGatheredVisits + queries.rows.size()) flush();
        };
        const std::size_t large = queries.least_size_by_centroid();
        visit_within(points_, codes_, queries.rows, centroids_, known.means, large, visits,
                     runtime_, drain);
        if (queries.by_members) {
            visit_small_within(points_, codes_, queries.rows, members_, centroids_, known.means,
                               large, visits, runtime_, drain);
        }
        flush();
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
        if (has_axes && visitors * double(size) < kAxesCost * double(rank)) return {};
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
        const std::size_t room = kShapeBytes + points_.size * points_.row_bytes() / 4;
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
