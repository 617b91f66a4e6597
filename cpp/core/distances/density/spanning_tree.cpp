// No edge of a site is shorter than its core distance. So its edge to the densest site within that
// distance is its first, and is in the tree. Most sites have such an anchor, which a short scan
// finds. That leaves a forest, and Prim's algorithm joins one whole tree of it at a time.
#include <tuple>

#include "distances/density/stages.hpp"
#include "distances/kernels.hpp"
#include "distances/running_means.hpp"
#include "sort/buckets.hpp"

namespace clustermetrics {
namespace {

// A block of squares, which stays in the first cache. It is made of whole blocks of every kernel.
constexpr std::size_t kRowsAtOnce = kWidestTile / 2, kColumnsAtOnce = 3 * kWidestTile;

// Sites as the kernel reads them: in tiles, each with one coordinate of its sites at a time.
class Tiles {
public:
    Tiles(const Coordinates<double>& points, Rows rows, Runtime& runtime)
        : d_(points.d), width_(kernels_.width) {
        runtime.assign_zeros(values_, round_up(rows.size(), width_) * d_);
        Buffer<double> point(d_);
        runtime.in_order(rows.size(), [&](std::size_t i) {
            points.load(rows[i], point.data());
            for (std::size_t j = 0; j < d_; ++j) values_[start_of(i) + j * width_] = point[j];
        });
    }

    void read(std::size_t place, double* out) const {
        for (std::size_t j = 0, from = start_of(place); j < d_; ++j)
            out[j] = values_[from + j * width_];
    }

    void move(std::size_t from, std::size_t to) {
        for (std::size_t j = 0, a = start_of(from), b = start_of(to); j < d_; ++j)
            values_[b + j * width_] = values_[a + j * width_];
    }

    // From up to kRowsAtOnce points, with room for that many, to places that start a tile.
    void squares(const double* points, std::size_t count, Stretch places, double* out) const {
        for (std::size_t done = 0; done < places.count; done += width_) {
            kernels_.gaps(Norm::euclidean,
                          {points, d_, 1, &values_[(places.first + done) * d_], width_, out + done,
                           kColumnsAtOnce, round_up(count, kernels_.rows), width_, d_});
        }
    }

private:
    std::size_t start_of(std::size_t place) const {
        return place / width_ * width_ * d_ + place % width_;
    }

    Kernels<double> kernels_ = kernels<double>();
    std::size_t d_, width_;
    Buffer<double> values_;
};

// For each site, the densest within its core distance, which may be itself.
Buffer<Index> anchors_of(const Sites& sites, const Tiles& tiles, const ClusterJob& job) {
    constexpr std::size_t kSitesPerTask = 10 * kRowsAtOnce;
    const std::size_t size = sites.rows.size(), d = job.points.d;
    Buffer<Index> anchors = counted_up(size);
    job.runtime.for_tasks(
        ceil_div(size, kSitesPerTask), job.workers, [&](std::size_t task, unsigned) {
            const Rows own_sites = stretch_at(task, kSitesPerTask, size).of(anchors);
            Buffer<Index> seeking(own_sites.begin(), own_sites.end());
            Buffer<double> points(round_up(seeking.size(), kRowsAtOnce) * d, 0.0);
            for (std::size_t i = 0; i < seeking.size(); ++i) tiles.read(seeking[i], &points[i * d]);
            double squares[kRowsAtOnce * kColumnsAtOnce];
            for (std::size_t block = 0; !seeking.empty(); ++block) {
                if (block != 0) job.runtime.check();
                const Stretch denser = stretch_at(block, kColumnsAtOnce, size);
                std::size_t kept = 0;
                for (std::size_t i = 0; i < seeking.size(); ++i) {
                    if (i % kRowsAtOnce == 0)
                        tiles.squares(&points[i * d], std::min(kRowsAtOnce, seeking.size() - i),
                                      denser, squares);
                    const Index site = seeking[i];
                    const double *own = squares + i % kRowsAtOnce * kColumnsAtOnce,
                                 *end = own + std::min(denser.count, site - denser.first);
                    const double* found = std::find_if(
                        own, end, [core = sites.cores[site]](double x) { return x <= core; });
                    if (found != end) anchors[site] = Index(denser.first) + Index(found - own);
                    if (found != end || site < denser.first + denser.count) continue;
                    if (kept != i) std::copy_n(&points[i * d], d, &points[kept * d]);
                    seeking[kept++] = site;
                }
                seeking.resize(kept);
            }
        });
    return anchors;
}

// The sites that the tree has not reached, each with its first edge into the tree.
class Outside {
public:
    Outside(const Sites& sites, Tiles tiles, const ClusterJob& job)
        : all_(sites),
          job_(job),
          tiles_(std::move(tiles)),
          sites_(counted_up(sites.rows.size())),
          places_(sites_),
          cores_(sites.cores),
          reach_(sites_.size(), std::numeric_limits<double>::infinity()),
          partners_(sites_.size(), 0.0),
          points_(kJoinedAtOnce * job.points.d, 0.0) {}

    bool empty() const { return sites_.empty(); }

    void join(Rows sites) {
        for (const Index site : sites) remove(site);
        for (std::size_t first = 0; first < sites.size() && !empty(); first += kJoinedAtOnce) {
            const Rows some = sites.subspan(first, std::min(kJoinedAtOnce, sites.size() - first));
            for (std::size_t i = 0; i < some.size(); ++i)
                job_.points.load(all_.rows[some[i]], &points_[i * job_.points.d]);
            const std::size_t pairs = some.size() * sites_.size();
            const unsigned workers =
                pairs * (job_.points.d + 16) < kProductsPerThread / 2 ? 1 : job_.workers;
            const std::size_t length =
                round_up(ceil_div(sites_.size(), workers == 1 ? 1 : 4 * workers), kColumnsAtOnce);
            job_.runtime.check();
            job_.runtime.for_tasks(ceil_div(sites_.size(), length), workers,
                                   [&](std::size_t task, unsigned) {
                                       offer(some, stretch_at(task, length, sites_.size()));
                                   });
            job_.progress.done += pairs;
        }
    }

    // The first of all edges, and its end outside.
    std::pair<Edge, Index> first_edge() const {
        const auto edge_at = [&](std::size_t place) {
            const auto partner = static_cast<Index>(partners_[place]);
            return Edge{std::min(partner, sites_[place]), std::max(partner, sites_[place]),
                        reach_[place]};
        };
        const auto key = [](const Edge& x) { return std::tuple(x.reach, x.denser, x.thinner); };
        std::size_t best = 0;
        double least = reach_[0];
        for (std::size_t place = 1; place < sites_.size(); ++place) {
            if (reach_[place] > least || key(edge_at(place)) >= key(edge_at(best))) continue;
            best = place;
            least = reach_[place];
        }
        return {edge_at(best), sites_[best]};
    }

private:
    static constexpr std::size_t kJoinedAtOnce = 3 * kRowsAtOnce;

    void remove(Index site) {
        const std::size_t place = places_[site], last = sites_.size() - 1;
        tiles_.move(last, place);
        for (Buffer<double>* values : {&cores_, &reach_, &partners_})
            (*values)[place] = (*values)[last];
        sites_[place] = sites_[last];
        places_[sites_[place]] = Index(place);
        sites_.pop_back();
    }

    void offer(Rows joined, Stretch places) {
        double squares[kRowsAtOnce * kColumnsAtOnce];
        for (std::size_t done = 0; done < places.count; done += kColumnsAtOnce) {
            const Stretch some{places.first + done, std::min(kColumnsAtOnce, places.count - done)};
            for (std::size_t first = 0; first < joined.size(); first += kRowsAtOnce) {
                const Rows rows =
                    joined.subspan(first, std::min(kRowsAtOnce, joined.size() - first));
                tiles_.squares(&points_[first * job_.points.d], rows.size(), some, squares);
                keep_shorter(rows, some, squares);
            }
        }
    }

    // Of two edges with one reach, that to the denser partner comes first.
    void keep_shorter(Rows joined, Stretch places, const double* squares) {
        vectorized([=, of_sites = all_.cores.data(), cores = &cores_[places.first],
                    known = &reach_[places.first], partners = &partners_[places.first]] {
            for (std::size_t i = 0; i < joined.size(); ++i) {
                const double *own = squares + i * kColumnsAtOnce, core = of_sites[joined[i]],
                             site = joined[i];
                for (std::size_t t = 0; t < places.count; ++t) {
                    const double both = cores[t] > core ? cores[t] : core,
                                 reach = own[t] > both ? own[t] : both;
                    const double old = known[t], partner = partners[t],
                                 denser = site < partner ? site : partner;
                    const double if_tied = reach == old ? denser : partner;
                    partners[t] = reach < old ? site : if_tied;
                    known[t] = reach < old ? reach : old;
                }
            }
        });
    }

    const Sites& all_;
    const ClusterJob& job_;
    Tiles tiles_;
    Buffer<Index> sites_, places_;
    Buffer<double> cores_, reach_, partners_;  // the last as doubles, to share their vectors
    Buffer<double> points_;
};

}  // namespace

Buffer<Edge> spanning_tree(const Sites& sites, const ClusterJob& job) {
    const std::size_t size = sites.rows.size();
    Tiles tiles(job.points, sites.rows, job.runtime);
    Buffer<Index> roots = anchors_of(sites, tiles, job);
    Buffer<Edge> edges;
    Buckets trees(size);
    for (Index site = 0; site < size; ++site) {
        const Index anchor = roots[site];
        if (anchor != site) edges.push_back({anchor, site, sites.cores[site]});
        edges.insert(edges.end(), static_cast<std::size_t>(sites.copies[site]) - 1,
                     {anchor, kNoIndex, sites.cores[site]});
        roots[site] = roots[anchor];
        trees.count(roots[site]);
    }
    Buffer<Index> by_tree(trees.open());
    for (Index site = 0; site < size; ++site) by_tree[trees.place(roots[site])] = site;

    Outside outside(sites, std::move(tiles), job);
    for (Index root = 0;;) {
        outside.join(Rows(by_tree).subspan(trees.begin(root), trees.end(root) - trees.begin(root)));
        if (outside.empty()) return edges;
        const auto [edge, site] = outside.first_edge();
        edges.push_back(edge);
        root = roots[site];
    }
}

}  // namespace clustermetrics
