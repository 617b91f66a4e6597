#include "distances/density/dbcv.hpp"

#include "distances/density/stages.hpp"

namespace clustermetrics {
namespace {

// A smaller cluster has too few blocks to share among threads.
constexpr std::size_t kLeastShared = 1024;

// In the order of their first coordinate, then of their second, and so on.
Sites sites_of(const Coordinates<double>& points, Rows members, Runtime& runtime) {
    struct Keyed {
        double value;
        Index row;
    };
    struct Tie {
        std::size_t begin, end, coordinate;  // they are equal in all before that
    };
    Buffer<Keyed> order;
    for (const Index row : members) order.push_back({0, row});
    Sites sites;
    WorkMeter meter(runtime);
    for (std::vector<Tie> ties{{0, order.size(), 0}}; !ties.empty();) {
        const auto [begin, end, j] = ties.back();
        ties.pop_back();
        if (end - begin == 1 || j == points.d) {
            sites.rows.push_back(order[begin].row);
            sites.copies.push_back(static_cast<double>(end - begin));
            continue;
        }
        for (std::size_t i = begin; i < end; ++i) {
            order[i].value = points.at(order[i].row, j);
            require_unchanged(!std::isnan(order[i].value));
        }
        std::sort(&order[begin], order.data() + end,
                  [](Keyed a, Keyed b) { return a.value < b.value; });
        for (std::size_t last = end, first = end; last > begin; last = first) {
            while (first > begin && order[first - 1].value == order[last - 1].value) --first;
            ties.push_back({first, last, j + 1});
        }
        meter.add(end - begin);
    }
    return sites;
}

Sites by_core_distance(const Sites& sites) {
    Buffer<Index> order = counted_up(sites.rows.size());
    for (const double core : sites.cores) require_unchanged(!std::isnan(core));
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return sites.cores[a] < sites.cores[b]; });
    Sites sorted;
    for (const Index i : order) {
        sorted.rows.push_back(sites.rows[i]);
        sorted.copies.push_back(sites.copies[i]);
        sorted.cores.push_back(sites.cores[i]);
    }
    return sorted;
}

// Returns the sparseness. Without an edge between internal points it is the longest of all, and
// without an internal point every point counts as one.
double inspect_cluster(Rows members, Index cluster, const ClusterJob& job,
                       Buffer<InternalPoint>& internal) {
    Sites sites = sites_of(job.points, members, job.runtime);
    job.progress.expected -= square(members.size()) - square(sites.rows.size());
    sites.cores = core_distances(sites, job);
    sites = by_core_distance(sites);
    const Buffer<Edge> edges = spanning_tree(sites, job);
    Buffer<Index> degrees(sites.rows.size(), 0);
    for (const Edge& edge : edges) {
        ++degrees[edge.denser];
        if (edge.thinner != kNoIndex) ++degrees[edge.thinner];
    }
    const auto is_internal = [&](Index site) { return site != kNoIndex && degrees[site] > 1; };
    double longest = 0, longest_internal = -1;
    for (const Edge& edge : edges) {
        longest = std::max(longest, edge.reach);
        if (is_internal(edge.denser) && is_internal(edge.thinner))
            longest_internal = std::max(longest_internal, edge.reach);
    }
    for (Index site = 0; site < degrees.size(); ++site) {
        if (is_internal(site) || members.size() == 2)
            internal.push_back({sites.rows[site], cluster, sites.cores[site]});
    }
    return longest_internal < 0 ? longest : longest_internal;
}

}  // namespace

Density density_of(const Coordinates<double>& points, Codes codes, std::size_t clusters,
                   Progress& progress, Runtime& runtime) {
    const Members members(codes, clusters, runtime);
    require(clusters > 1, "There must be two clusters or more.");
    Buffer<Index> order = counted_up(clusters);
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return members.size(a) > members.size(b); });
    require(members.size(order.back()) > 1, "A cluster has fewer than two points.");
    std::uint64_t left = 0;  // pairs of points
    for (const Index cluster : order) left += square(members.size(cluster));
    progress.expected = left;
    const unsigned workers =
        runtime.workers_for(left + 64 * clusters, ceil_div(kProductsPerThread, points.d + 32));

    Density found{Buffer<double>(clusters), {}};
    std::vector<Buffer<InternalPoint>> of_worker(workers);
    const auto inspect = [&](Index cluster, unsigned own_workers, unsigned worker) {
        found.sparseness[cluster] =
            inspect_cluster(members.of(cluster), cluster, {points, own_workers, progress, runtime},
                            of_worker[worker]);
    };
    // A cluster that would keep one thread busy after the others have ended is shared by all.
    std::size_t shared = 0;
    for (; shared < clusters; ++shared) {
        const std::size_t size = members.size(order[shared]);
        if (size < kLeastShared || square(size) * workers <= left) break;
        inspect(order[shared], workers, 0);
        left -= square(size);
    }
    runtime.for_tasks(clusters - shared, workers, [&](std::size_t task, unsigned worker) {
        inspect(order[shared + task], 1, worker);
    });

    Buffer<InternalPoint> internal;
    for (Buffer<InternalPoint>& some : of_worker) {
        internal.insert(internal.end(), some.begin(), some.end());
        some = Buffer<InternalPoint>();
    }
    found.separations = separations(points, std::move(internal), clusters, runtime);
    return found;
}

}  // namespace clustermetrics
