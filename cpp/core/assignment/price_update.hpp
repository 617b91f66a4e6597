// Raises all prices at once, as far as the invariants allow.
//
// Bids raise a price by one step where cells tie, and could take for ever to learn that a region
// has no free good. One search backwards, from the free goods and from every buyer's option to stay
// unmatched, gives each good its distance from such an end. The next bids then follow shortest
// paths. This is the global update of Goldberg and Kennedy (1995).
#pragma once

#include "assignment/bidding.hpp"
#include "assignment/radix_heap.hpp"

namespace clustermetrics {

template <class Price>
class PriceUpdate {
public:
    explicit PriceUpdate(Market<Price>& market) : market_(market) {}

    // Searches until every waiting buyer is reached.
    void run() {
        std::size_t unreached = market_.waiting.size();
        search([&](std::size_t waiting) { return (unreached -= waiting) > 0; });
    }

    // With no buyer waiting. Returns the matched buyers in the order in which they were reached.
    Buffer<Index> run_to_the_end() {
        Buffer<Index> order;
        search([&](std::size_t) {
            for (const Index good : reached_) order.push_back(market_.goods[good].mate);
            return true;
        });
        return order;
    }

private:
    using Entry = typename RadixHeap<Price>::Entry;

    // A buyer's label is the least profit that the goods reached so far leave it, and its key in
    // the heap is what it would lose by that. goes_on(waiting buyers just reached) ends the search.
    template <class GoesOn>
    void search(const GoesOn& goes_on) {
        Side<Price>&buyers = market_.buyers, &goods = market_.goods;
        market_.work.add(buyers.size() + goods.size());
        heap_.reset();
        reached_.clear();
        for (Index good = 0; good < goods.size(); ++good) {
            if (goods[good].mate == kNoIndex) reached_.push_back(good);
        }
        Price nearest_exit = market_.waiting.empty() ? Price(0) : buyers[market_.waiting[0]].dual;
        for (Member<Price>& buyer : buyers.members) {
            buyer.label = 0;
            if (buyer.mate != kNoIndex) nearest_exit = std::min(nearest_exit, buyer.dual);
        }
        for (const Index buyer : market_.waiting)
            nearest_exit = std::min(nearest_exit, buyers[buyer].dual);
        // Most buyers are reached from a free good first, so the exits join the heap only when due.
        heap_.push(nearest_exit, kNoIndex);

        do {
            spread();
            if (!heap_.pop_least(batch_)) break;
            if (heap_.least() == nearest_exit && std::erase_if(batch_, [](const Entry& entry) {
                                                     return entry.member == kNoIndex;
                                                 }) != 0) {
                push_exits();
            }
        } while (goes_on(settle()));
        apply(heap_.least());
    }

    void push_exits() {
        for (Index index = 0; index < market_.buyers.size(); ++index) {
            const Member<Price>& buyer = market_.buyers[index];
            if (buyer.label == Price(0) && (buyer.mate != kNoIndex || buyer.dual > Price(0))) {
                heap_.push(buyer.dual, index);
            }
        }
        market_.work.add(market_.buyers.size());
    }

    // Buyers beyond the search lose as much as the last one reached.
    void apply(Price largest_loss) {
        Side<Price>&buyers = market_.buyers, &goods = market_.goods;
        for (std::size_t index = 0; index < buyers.size(); ++index) {
            if (index + kLookAhead < buyers.size() && buyers[index + kLookAhead].mate != kNoIndex) {
                prefetch(&goods[buyers[index + kLookAhead].mate]);
            }
            Member<Price>& buyer = buyers[index];
            const Price loss = std::min(largest_loss, buyer.dual - buyer.label);
            buyer.dual -= loss;
            if (buyer.mate != kNoIndex) goods[buyer.mate].dual += loss;
            market_.work.add(1);
        }
        std::erase_if(market_.waiting, [&](Index buyer) { return buyers[buyer].dual == Price(0); });
    }

    // Offers the goods just reached, at their new prices, to their buyers.
    void spread() {
        const Side<Price>& goods = market_.goods;
        for (std::size_t position = 0; position < reached_.size(); ++position) {
            prefetch_cells(
                goods, position, reached_.size(), [&](std::size_t i) { return reached_[i]; },
                market_.buyers);
            const Index good = reached_[position];
            const Price cost = goods[good].dual + heap_.least() + market_.step;
            const Offset begin = goods.start[good], end = goods.start[good + 1];
            for (Offset cell = begin; cell < end; ++cell) {
                const Price profit = market_.rounded(goods.weight[cell]) - cost;
                Member<Price>& buyer = market_.buyers[goods.neighbor[cell]];
                if (profit <= buyer.label) continue;
                buyer.label = profit;
                heap_.push(buyer.dual - profit, goods.neighbor[cell]);
            }
            market_.work.add(end - begin + 1);
        }
    }

    // Takes the buyers of a batch as reached, and so their goods. Returns how many were waiting.
    std::size_t settle() {
        const Side<Price>& buyers = market_.buyers;
        std::size_t waiting = 0;
        reached_.clear();
        for (std::size_t i = 0; i < batch_.size(); ++i) {
            if (i + kLookAhead < batch_.size()) prefetch(&buyers[batch_[i + kLookAhead].member]);
            const Member<Price>& buyer = buyers[batch_[i].member];
            if (batch_[i].key != buyer.dual - buyer.label) continue;
            if (buyer.mate == kNoIndex) {
                ++waiting;
            } else {
                reached_.push_back(buyer.mate);
            }
        }
        market_.work.add(batch_.size() + kWorkPerBatch);
        return waiting;
    }

    static constexpr std::size_t kLookAhead = 16;

    Market<Price>& market_;
    RadixHeap<Price> heap_;
    Buffer<Entry> batch_;
    Buffer<Index> reached_;
};

}  // namespace clustermetrics
