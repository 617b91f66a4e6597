// The state that the phases of the solver share: a matching and its dual values.
//
// Rows and columns play the same part, so a phase is written for "buyers" and "goods", and runs
// on either side. A buyer's dual is its profit, and a good's dual is its price.
//
// Invariants, with `step` a power of two and every weight rounded down to a multiple of it:
//   - duals are not negative;
//   - the two duals of any cell add up to at least its weight minus `step`;
//   - the two duals of a matched cell add up to its weight.
// A side is settled when all its unmatched members have dual 0. Once both are, no matching is
// better by more than `step` for each cell that it uses.
#pragma once

#include <span>

#include "base/buffer.hpp"
#include "base/int128.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

// Work is counted in cells. The first member of a batch waits for memory about this long.
inline constexpr std::uint64_t kWorkPerBatch = 16;

// The most binary digits that a weight may have.
template <class Price>
inline constexpr int kWeightBits = 8 * sizeof(Price) - 4;

// A row or a column. All that a phase needs of it comes with one cache miss.
template <class Price>
struct Member {
    Price dual;
    Price label;  // belongs to the search in progress
    Index mate;
    Index from;  // likewise; kNoIndex between searches
};

template <class Price>
struct Side {
    std::span<const Offset> start;
    std::span<const Index> neighbor;
    Buffer<Price> weight;
    Buffer<Member<Price>> members;

    std::size_t size() const { return members.size(); }
    Member<Price>& operator[](std::size_t index) { return members[index]; }
    const Member<Price>& operator[](std::size_t index) const { return members[index]; }
};

template <class Price>
struct Market {
    Side<Price>& buyers;
    Side<Price>& goods;
    Price step;
    Buffer<Index> waiting;  // the unmatched buyers with a positive profit
    WorkMeter& work;        // counts the cells and members visited

    Price rounded(Price weight) const { return weight & (Price(0) - step); }
};

}  // namespace clustermetrics
