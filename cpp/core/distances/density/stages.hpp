// The stages of dbcv.hpp. All distances are squared.
#pragma once

#include "distances/points.hpp"

namespace clustermetrics {

// The distinct points of one cluster.
struct Sites {
    Buffer<Index> rows;
    Buffer<double> copies, cores;
};

// What the stages of one cluster share. `workers` is 1 if other clusters are at work too.
struct ClusterJob {
    const Coordinates<double>& points;
    unsigned workers;
    Progress& progress;
    Runtime& runtime;
};

// For each site, the mean of distance^-d to the other points, to the power -1 / d. Its own copies
// add nothing to the mean but their number. It is 0 if there is no other site.
Buffer<double> core_distances(const Sites& sites, const ClusterJob& job);

struct Edge {
    Index denser, thinner;  // places among the sites
    double reach;
};

// The sites must ascend by core distance. Edges are ordered by their reach, then by their denser
// end and then by the other, which makes the tree unique. A further copy of a site hangs on an edge
// of its own, whose thinner end is kNoIndex.
Buffer<Edge> spanning_tree(const Sites& sites, const ClusterJob& job);

struct InternalPoint {
    Index row, cluster;
    double core;
};

// The points come cluster by cluster, and every cluster has some.
Buffer<double> separations(const Coordinates<double>& points, Buffer<InternalPoint> internal,
                           std::size_t clusters, Runtime& runtime);

}  // namespace clustermetrics
