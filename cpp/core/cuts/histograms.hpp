// The weight of each class in each cluster, as clusters merge.
//
// Every point brings one cell. A cluster holds the cell of the point that names it; its other
// cells form a list, and are found through one hash table of (cluster, class) for all clusters.
// So a merge within one class never touches the table, and nothing is allocated along the way.
// Invariant: a cluster has at most one cell of a class, and only its own cell may be empty.
// Cost: a merge takes expected constant time for each cell of the absorbed cluster.
#pragma once

#include <bit>

#include "base/buffer.hpp"
#include "base/cpu.hpp"
#include "base/double_double.hpp"
#include "base/hash.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

// Exact for whole weights, and for their squares up to a total of about 2**52.
using Weight = DoubleDouble;

struct ScoredPoint {
    Index label;    // its class, or kNoIndex if it is not scored
    double weight;  // 0 just if it is not scored
};

class Histograms {
public:
    Histograms(const Buffer<ScoredPoint>& points, Runtime& runtime)
        : cells_(points.size()), buckets_(std::bit_ceil(points.size() + 2)), work_(runtime) {
        runtime.in_order(points.size(), [&](std::size_t i) {
            cells_[i] = {points[i].weight, points[i].label, kNoIndex, kNoIndex, kNoIndex};
        });
        runtime.in_order(buckets_.size(), [&](std::size_t i) { buckets_[i] = kNoIndex; });
        shift_ = 64 - std::countr_zero(buckets_.size());
    }

    void fetch(Index cluster) const { prefetch(&cells_[cluster]); }

    // Calls on_shared(label, kept_weight, absorbed_weight) for each class that both clusters have.
    template <class OnShared>
    void merge(Index kept, Index absorbed, const OnShared& on_shared) {
        for (Index place = absorbed, next; place != kNoIndex; place = next) {
            Cell& cell = cells_[place];
            next = cell.next_in_cluster;
            work_.add(1);
            if (cell.label == kNoIndex) continue;
            if (place != absorbed) link_to(absorbed, cell.label) = cell.next_in_bucket;
            Index twin = kept;
            if (cells_[kept].label != cell.label) {
                Index& link = link_to(kept, cell.label);
                if (link == kNoIndex) {
                    link = place;
                    adopt(kept, place);
                    continue;
                }
                twin = link;
            }
            on_shared(cell.label, cells_[twin].weight, cell.weight);
            cells_[twin].weight += cell.weight;
        }
    }

private:
    struct Cell {
        Weight weight;
        Index label, cluster, next_in_cluster, next_in_bucket;
    };

    // The link that leads to this cell, or else the one that ends its bucket.
    Index& link_to(Index cluster, Index label) {
        Index* link = &buckets_[mix((Key{cluster} << 32 | label) ^ seed_) >> shift_];
        while (*link != kNoIndex &&
               (cells_[*link].cluster != cluster || cells_[*link].label != label)) {
            link = &cells_[*link].next_in_bucket;
        }
        return *link;
    }

    void adopt(Index cluster, Index place) {
        Cell& cell = cells_[place];
        cell.cluster = cluster;
        cell.next_in_bucket = kNoIndex;
        cell.next_in_cluster = cells_[cluster].next_in_cluster;
        cells_[cluster].next_in_cluster = place;
    }

    Buffer<Cell> cells_;
    Buffer<Index> buckets_;
    WorkMeter work_;
    std::uint64_t seed_ = fresh_seed();
    int shift_;
};

}  // namespace clustermetrics
