// Augmenting row reduction: a waiting buyer takes its best good, and raises the price until its
// second choice is as good. The previous owner then waits.
//
// Jonker and Volgenant's version need not end when cells tie. Here, as in Bertsekas's auction, a
// bid adds one `step` more, so every bid raises a price.
#pragma once

#include <utility>

#include "assignment/market.hpp"
#include "base/cpu.hpp"

namespace clustermetrics {

template <class Price>
struct Choice {
    Price best = 0;  // staying unmatched is always worth 0
    Price second = 0;
    Index good = kNoIndex;
    Price weight = 0;
};

// Ties go to the first good.
template <class Price>
Choice<Price> best_choice(const Market<Price>& market, Index buyer) {
    const Side<Price>& buyers = market.buyers;
    const Member<Price>* goods = market.goods.members.data();
    Price best = 0, second = 0;
    const Offset end = buyers.start[buyer + 1];
    Offset chosen = end;
    for (Offset cell = buyers.start[buyer]; cell < end; ++cell) {
        const Price profit =
            market.rounded(buyers.weight[cell]) - goods[buyers.neighbor[cell]].dual;
        if constexpr (sizeof(Price) > 8) {
            if (profit <= second) continue;  // two words are too slow to select without a branch
        }
        chosen = profit > best ? cell : chosen;
        second = std::max(second, std::min(best, profit));
        best = std::max(best, profit);
    }
    if (chosen == end) return {};
    return {best, second, buyers.neighbor[chosen], market.rounded(buyers.weight[chosen])};
}

// A visit to a member misses the cache three times in a row: its range, its cells, and what they
// point to. This starts each load a few members ahead of the next.
template <class Price, class MemberAt>
void prefetch_cells(const Side<Price>& side, std::size_t position, std::size_t size,
                    const MemberAt& member_at, const Side<Price>& other) {
    constexpr std::size_t kStage = 6;
    constexpr Offset kMostNeighbors = 16;  // longer rows overlap their own loads
    const auto stage = [&](std::size_t ahead, const auto& fetch) {
        // The first member also starts those that no earlier member could.
        for (std::size_t i = position == 0 ? 0 : position + ahead;
             i <= position + ahead && i < size; ++i) {
            fetch(member_at(i));
        }
    };
    stage(3 * kStage, [&](Index member) {
        prefetch(&side.start[member]);
        prefetch(&side[member]);
    });
    stage(2 * kStage, [&](Index member) {
        prefetch(side.neighbor.data() + side.start[member]);
        prefetch(side.weight.data() + side.start[member]);
    });
    stage(kStage, [&](Index member) {
        const Offset first = side.start[member];
        const Offset last = std::min(side.start[member + 1], first + kMostNeighbors);
        for (Offset cell = first; cell < last; ++cell) prefetch(&other[side.neighbor[cell]]);
    });
}

// Lets each waiting buyer bid once, in order.
template <class Price>
void bid_round(Market<Price>& market) {
    Side<Price>&buyers = market.buyers, &goods = market.goods;
    Index* waiting = market.waiting.data();
    const std::size_t size = market.waiting.size();
    std::size_t outbid = 0;
    for (std::size_t position = 0; position < size; ++position) {
        prefetch_cells(buyers, position, size, [&](std::size_t i) { return waiting[i]; }, goods);
        const Index buyer = waiting[position];
        const Choice<Price> choice = best_choice(market, buyer);
        market.work.add(buyers.start[buyer + 1] - buyers.start[buyer] + 1);
        const Price profit = std::max(choice.second - market.step, Price(0));
        buyers[buyer].dual = profit;
        buyers[buyer].mate = choice.good;
        if (choice.good == kNoIndex) continue;
        goods[choice.good].dual = choice.weight - profit;
        const Index owner = std::exchange(goods[choice.good].mate, buyer);
        waiting[outbid] = owner;
        outbid += owner != kNoIndex;
    }
    market.waiting.resize(outbid);
    market.work.add(kWorkPerBatch);
}

// Bidding leaves outbid buyers pointing at their old goods, to save a cache miss for each bid.
// This ends a spell of bidding by putting that right.
template <class Price>
void end_bidding(Market<Price>& market) {
    std::erase_if(market.waiting, [&](Index buyer) {
        market.buyers[buyer].mate = kNoIndex;
        return market.buyers[buyer].dual == Price(0);
    });
}

}  // namespace clustermetrics
