// Augmentation: Dijkstra's search from one waiting buyer to the nearest free good, or to the
// nearest buyer that can give up its good and stay unmatched.
//
// It uses a heap, resets only what it touched, and stops at the first end that it settles, so its
// cost follows the part of the table that it sees.
#pragma once

#include <utility>

#include "assignment/bidding.hpp"
#include "assignment/radix_heap.hpp"

namespace clustermetrics {

template <class Price>
class ShortestPaths {
public:
    explicit ShortestPaths(Market<Price>& market) : market_(market) {}

    // Serves waiting buyers until none is left or the work meter passes `deadline`.
    // Returns how many it served.
    std::size_t serve(std::uint64_t deadline) {
        Buffer<Index>& waiting = market_.waiting;
        const std::size_t before = waiting.size();
        while (!waiting.empty() && augment(waiting.back(), deadline)) waiting.pop_back();
        return before - waiting.size();
    }

private:
    // Returns false, with nothing changed, if the deadline passes first.
    bool augment(Index root, std::uint64_t deadline) {
        length_ = market_.buyers[root].dual;
        last_buyer_ = root;
        last_good_ = kNoIndex;
        heap_.reset();
        scan(root, 0);
        bool in_time = market_.work.total() < deadline;
        while (in_time && heap_.pop_least(batch_) && heap_.least() < length_) {
            in_time = scan_batch(deadline);
        }
        if (in_time) {
            reprice(root);
            flip_path();
        }
        for (const Index good : touched_) market_.goods[good].from = kNoIndex;
        touched_.clear();
        return in_time;
    }

    // Scans the buyers whose goods are nearest. Returns false if the deadline passes.
    bool scan_batch(std::uint64_t deadline) {
        const Side<Price>&buyers = market_.buyers, &goods = market_.goods;
        const Price distance = heap_.least();
        std::size_t size = 0;
        for (const auto& entry : batch_) {
            const Member<Price>& good = goods[entry.member];
            batch_[size].member = good.mate;
            size += good.label == distance;  // else it was reached again by a shorter path
        }
        market_.work.add(kWorkPerBatch);
        for (std::size_t position = 0; position < size && distance < length_; ++position) {
            prefetch_cells(
                buyers, position, size, [&](std::size_t i) { return batch_[i].member; }, goods);
            const Index owner = batch_[position].member;
            if (distance + buyers[owner].dual < length_) {
                length_ = distance + buyers[owner].dual;
                last_buyer_ = owner;
                last_good_ = kNoIndex;
            }
            scan(owner, distance);
            if (market_.work.total() >= deadline) return false;
        }
        return true;
    }

    void scan(Index buyer, Price distance) {
        const Side<Price>& buyers = market_.buyers;
        const Price base = distance + buyers[buyer].dual + market_.step;
        const Offset begin = buyers.start[buyer], end = buyers.start[buyer + 1];
        market_.work.add(2 * (end - begin + 1));
        for (Offset cell = begin; cell < end; ++cell) {
            const Index index = buyers.neighbor[cell];
            Member<Price>& good = market_.goods[index];
            const Price reached = base + good.dual - market_.rounded(buyers.weight[cell]);
            if (reached >= length_) continue;
            if (good.mate == kNoIndex) {
                length_ = reached;
                last_buyer_ = buyer;
                last_good_ = index;
                continue;
            }
            if (good.from == kNoIndex) {
                touched_.push_back(index);
            } else if (reached >= good.label) {
                continue;
            }
            good.label = reached;
            good.from = buyer;
            heap_.push(reached, index);
        }
    }

    void reprice(Index root) {
        market_.buyers[root].dual -= length_;
        for (const Index good : touched_) {
            const Price rise = length_ - market_.goods[good].label;
            if (rise <= Price(0)) continue;
            market_.goods[good].dual += rise;
            market_.buyers[market_.goods[good].mate].dual -= rise;
        }
    }

    void flip_path() {
        Index buyer = last_buyer_, good = last_good_;
        for (;;) {
            if (good != kNoIndex) {
                market_.goods[good].mate = buyer;
                market_.buyers[buyer].dual += market_.step;  // the cell was one step short
            }
            good = std::exchange(market_.buyers[buyer].mate, good);
            if (good == kNoIndex) return;
            buyer = market_.goods[good].from;
        }
    }

    Market<Price>& market_;
    Buffer<Index> touched_;
    RadixHeap<Price> heap_;
    Buffer<typename RadixHeap<Price>::Entry> batch_;
    // The shortest path so far ends with this buyer taking this good, or none.
    Price length_ = 0;
    Index last_buyer_ = kNoIndex, last_good_ = kNoIndex;
};

}  // namespace clustermetrics
