// Sums of Euclidean distances from points to all members of a cluster.
//
// Both sides are centred on that cluster, so rounding moves a distance only by a small share of
// the mean that it goes into. Work is cut into blocks by the data alone, and each sum is added up
// in one order, so no bit depends on the threads. Members are packed a block at a time: there is no
// copy of the data.
#pragma once

#include "distances/nearest_centroids.hpp"

namespace clustermetrics {

// Which points a distance is added for.
enum class Ends {
    queries,
    both,
    within  // the queries are the members, and each pair is measured once
};

struct PairJob {
    Rows queries, members;
    Index cluster;  // of the members
    Ends ends;
    double *by_query, *by_member = nullptr;

    std::size_t pairs() const {
        return queries.size() * members.size() / (ends == Ends::within ? 2 : 1);
    }
};

template <class T>
class PairSums {
public:
    // `copies` says how many points each row stands for, unless it is null.
    // `block` is the most queries that share one packing of the members, or 0 for the default.
    PairSums(const Coordinates<T>& points, const Members& members, const Index* copies,
             const Centroids<T>& centroids, std::size_t block, Progress& progress,
             Runtime& runtime);

    // The sum for each visit. They must be sorted by cluster, and name places among `rows`.
    Buffer<double> of_visits(std::span<const Visit> visits, const Coordinates<T>& queries,
                             Rows rows);

    // The same, where the rows are all members and the visits of a cluster ascend. If two points
    // visit each other's clusters, their distance serves both.
    Buffer<double> of_members_visits(std::span<const Visit> visits, Codes codes);

    // Adds to `sums`, which follows the members' order, the distances within each pair of clusters.
    // A distance serves both of its ends. No cluster may be in two pairs, but it may pair itself.
    void add_between(std::span<const std::pair<Index, Index>> pairs, double* sums);

private:
    void plan(std::vector<PairJob>& jobs, const PairJob& whole) const;
    void run_in_rounds(std::vector<PairJob> wholes);
    void run(std::vector<PairJob>& jobs, const Coordinates<T>& queries);

    const Coordinates<T>& points_;
    const Members& members_;
    const Index* copies_;
    const Centroids<T>& centroids_;
    std::size_t block_;
    bool is_forced_;
    Progress& progress_;
    Runtime& runtime_;
};

// Sorts by cluster, and keeps the order within each.
void sort_visits(Buffer<Visit>& visits, std::size_t clusters, Runtime& runtime);

}  // namespace clustermetrics
