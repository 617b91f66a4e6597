// Finds exact prices for a matching that was made with a coarse step.
//
// A phase of scaling leaves every price some steps off, so the next one redoes most of the matching
// even if that is already the best. Here each good gets the highest price at which its owner still
// prefers it, by the exact weights: Bellman-Ford's passes, in the order of a price update, which is
// nearly the right one. This is the price refinement of Goldberg (1997).
#pragma once

#include <numeric>

#include "assignment/price_update.hpp"

namespace clustermetrics {

template <class Price>
class Tightening {
public:
    // Both sides are settled. `slack` is the last step of the scaling.
    Tightening(Market<Price>& market, Price slack) : market_(market), slack_(slack) {}

    // Returns the most that any buyer would gain by another good. If that is below the market's
    // step, the goods take the new prices, and the buyers' duals are left for the caller to renew.
    Price run() {
        const Buffer<Index> order = PriceUpdate<Price>(market_).run_to_the_end();
        Side<Price>& goods = market_.goods;
        for (Member<Price>& good : goods.members) {
            good.label = good.mate == kNoIndex ? Price(0) : kUnknown;
        }
        Price regret = market_.step;
        for (int pass = 0; pass < kMostPasses && regret > slack_; ++pass) {
            for_offers(order, [&](Index buyer, Price held, Price other) {
                const Price profit = std::max(other - slack_, Price(0));
                goods[market_.buyers[buyer].mate].label = std::max(held - profit, Price(0));
            });
            if (pass % 2 == 0) regret = largest_regret();
        }
        if (regret < market_.step) {
            for (Member<Price>& good : goods.members) good.dual = good.label;
        }
        return regret;
    }

private:
    // More seldom help: what is left by then is a real fault of the matching.
    static constexpr int kMostPasses = 3;
    static constexpr Price kUnknown = Price(1) << kWeightBits<Price>;

    // Calls use(buyer, the weight of its own cell, its best profit from any other).
    template <class Use>
    void for_offers(const Buffer<Index>& order, const Use& use) {
        const Side<Price>&buyers = market_.buyers, &goods = market_.goods;
        for (std::size_t position = 0; position < order.size(); ++position) {
            prefetch_cells(
                buyers, position, order.size(), [&](std::size_t i) { return order[i]; }, goods);
            const Index buyer = order[position], mate = buyers[buyer].mate;
            Price held = 0, other = 0;
            for (Offset cell = buyers.start[buyer]; cell < buyers.start[buyer + 1]; ++cell) {
                const Index good = buyers.neighbor[cell];
                if (good == mate) {
                    held = buyers.weight[cell];
                } else {
                    other = std::max(other, buyers.weight[cell] - goods[good].label);
                }
            }
            market_.work.add(buyers.start[buyer + 1] - buyers.start[buyer] + 1);
            use(buyer, held, other);
        }
    }

    Price largest_regret() {
        Price largest = 0;
        Buffer<Index> all(market_.buyers.size());
        std::iota(all.begin(), all.end(), Index{0});
        for_offers(all, [&](Index buyer, Price held, Price other) {
            const Index mate = market_.buyers[buyer].mate;
            const Price profit = mate == kNoIndex ? Price(0) : held - market_.goods[mate].label;
            largest = std::max(largest, other - profit);
        });
        return largest;
    }

    Market<Price>& market_;
    Price slack_;
};

}  // namespace clustermetrics
