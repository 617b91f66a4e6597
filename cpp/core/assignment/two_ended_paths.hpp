// Adds the rows one at a time, heaviest first, each by a shortest path that is sought from both
// ends.
//
// A tree grows forward from the new row. A forest grows backward from the exits: free columns, and
// rows whose dual is 0, which may drop out. The forest outlives the search, since a path dissolves
// only the tree whose exit it takes. So where free columns are rare and weights take many values,
// later searches meet the forest after a few steps.
//
// Invariants, between additions: those of market.hpp on the added rows, with a step of 0; the cells
// that link the forest are tight too; and unmatched rows and columns have dual 0. So it is exact.
// Widening an end moves dual from rows to their mates: in the forward tree, or everywhere outside
// the forest. No slack turns negative, since an end pauses at its next key, and both stop when they
// have used up the gap, the least slack between them. No price falls, so a row that is out stays
// out. Overflow: the backward radius may wrap around, and only differences from it are compared.
#pragma once

#include <utility>

#include "assignment/market.hpp"
#include "base/cpu.hpp"

namespace clustermetrics {

template <class Price>
class TwoEndedPaths {
public:
    TwoEndedPaths(Side<Price>& rows, Side<Price>& columns, WorkMeter& work)
        : given_rows_(rows),
          given_columns_(columns),
          work_(work),
          rows_(rows.size()),
          columns_(columns.size()),
          lists_(columns.size() + 1),
          by_column_(rows.neighbor.size()) {
        for (const Index column : rows.neighbor) ++lists_[column + 1].end;
        for (Index column = 0; column < columns.size(); ++column) {
            lists_[column].begin = lists_[column].end;
            lists_[column + 1].end += lists_[column].end;
            columns_[column].root = column;
        }
    }

    // Writes the matching and its duals. Returns false, with neither changed, past the budget.
    bool solve(std::uint64_t budget) {
        const std::uint64_t start = work_.total();
        // Where this method suits, paths stay short until free columns run out. So the first three
        // quarters of the pairs get only a quarter of the budget.
        const std::size_t early = std::min(rows_.size(), columns_.size()) / 4 * 3;
        const Buffer<Index> order = heaviest_first();
        for (std::size_t place = 0; place < order.size(); ++place) {
            prefetch_cells_of(order, place);
            add(order[place]);
            if (work_.total() - start > (place < early ? budget / 4 : budget)) return false;
        }
        for (Index index = 0; index < rows_.size(); ++index) {
            const Row& row = rows_[index];
            const Amount dual = row.is_outside ? row.dual - backward_.radius : row.dual;
            given_rows_[index].mate = row.mate;
            given_rows_[index].dual = row.mate == kNoIndex ? Price(0) : static_cast<Price>(dual);
        }
        for (Index index = 0; index < columns_.size(); ++index) {
            given_columns_[index].mate = columns_[index].mate;
            given_columns_[index].dual = static_cast<Price>(price(columns_[index]));
        }
        return true;
    }

private:
    using Amount = std::conditional_t<std::is_same_v<Price, Int128>, Int128, std::uint64_t>;
    static constexpr Amount kZero = Amount(0), kFar = Amount(1) << (8 * sizeof(Amount) - 2);
    // Backward visits of cells that each forward visit earns.
    static constexpr std::int64_t kBackwardShare = 2;
    // So much credit stays unspent, which keeps short searches one-ended.
    static constexpr std::int64_t kHeadStart = 32;

    // Dijkstra's queue. Entries that tie with the radius go first in, first out.
    struct Frontier {
        struct Entry {
            Amount key;
            Index member;
        };
        Amount radius = kZero;
        std::vector<Entry> heap;
        std::vector<Index> ties;
        std::size_t served = 0;

        auto later() const {
            return [from = radius](const Entry& a, const Entry& b) {
                return a.key - from > b.key - from;
            };
        }

        // Returns the key.
        Amount push(Amount slack, Index member) {
            if (slack == kZero) {
                ties.push_back(member);
            } else {
                heap.push_back({radius + slack, member});
                std::push_heap(heap.begin(), heap.end(), later());
            }
            return radius + slack;
        }

        // Widens the radius at the cost of the gap. Returns kNoIndex if that runs out.
        Index pop(Amount& gap) {
            if (served < ties.size()) return ties[served++];
            const Amount step = heap.empty() ? gap : std::min(gap, heap[0].key - radius);
            radius += step;
            gap -= step;
            ties.clear();
            served = 0;
            if (gap == kZero) return kNoIndex;
            for (; !heap.empty() && heap[0].key == radius; heap.pop_back()) {
                ties.push_back(heap[0].member);
                std::pop_heap(heap.begin(), heap.end(), later());
            }
            return ties[served++];
        }
    };

    struct Row {
        Amount dual = kZero;  // plus the backward radius, while it is outside
        Amount key = kZero;   // at most the radius at which it joins the forest
        Index mate = kNoIndex;
        Index link = kNoIndex;    // its next column on the way to its exit
        bool is_outside = false;  // matched, and not in the forest
        bool is_listed = false;   // by column
    };

    struct Column {
        Amount dual = kZero;  // less the backward radius, while it is outside
        Amount distance = kFar;
        Index mate = kNoIndex;
        Index from = kNoIndex;                   // the row before it on the forward path
        Index root = kNoIndex, next = kNoIndex;  // its tree in the forest, and that tree's list
    };

    struct List {
        Offset begin = 0, end = 0;
    };

    struct Cell {
        Price weight;
        Index row;
    };

    Buffer<Index> heaviest_first() const {
        // By the lightest cell, which for a ratio is the weight of one point.
        Buffer<std::pair<Price, Index>> keyed(rows_.size());
        for (Index row = 0; row < keyed.size(); ++row) {
            const auto first = given_rows_.weight.begin() + std::ptrdiff_t(given_rows_.start[row]);
            const auto last =
                given_rows_.weight.begin() + std::ptrdiff_t(given_rows_.start[row + 1]);
            keyed[row] = {first == last ? Price(0) : Price(0) - *std::min_element(first, last),
                          row};
            work_.add(static_cast<std::uint64_t>(last - first));
        }
        std::sort(keyed.begin(), keyed.end(), [](const auto& a, const auto& b) {
            return a.first == b.first ? a.second < b.second : a.first < b.first;
        });
        Buffer<Index> order(keyed.size());
        for (std::size_t place = 0; place < order.size(); ++place)
            order[place] = keyed[place].second;
        return order;
    }

    // Starts the three loads of a row, each a few rows ahead of the next.
    void prefetch_cells_of(std::span<const Index> rows, std::size_t place) const {
        constexpr std::size_t kStage = 4;
        constexpr Offset kMostColumns = 16;
        if (place + 3 * kStage >= rows.size()) return;
        prefetch(&given_rows_.start[rows[place + 3 * kStage]]);
        prefetch(&rows_[rows[place + 3 * kStage]]);
        const Offset later = given_rows_.start[rows[place + 2 * kStage]];
        prefetch(given_rows_.neighbor.data() + later);
        prefetch(given_rows_.weight.data() + later);
        const Offset* next = &given_rows_.start[rows[place + kStage]];
        for (Offset cell = next[0]; cell < std::min(next[1], next[0] + kMostColumns); ++cell) {
            prefetch(&columns_[given_rows_.neighbor[cell]]);
        }
    }

    // Calls body(column, weight) until it returns false, and returns the cells of the row.
    template <class Body>
    std::int64_t for_cells(Index row, const Body& body) {
        const Offset begin = given_rows_.start[row], end = given_rows_.start[row + 1];
        const Index* columns = given_rows_.neighbor.data();
        const Price* weights = given_rows_.weight.data();
        Offset cell = begin;
        while (cell < end && body(columns[cell], static_cast<Amount>(weights[cell]))) ++cell;
        work_.add(cell - begin + 1);
        return static_cast<std::int64_t>(cell - begin);
    }

    Amount price(const Column& column) const {
        return column.root == kNoIndex ? column.dual + backward_.radius : column.dual;
    }

    void meet(Amount slack, Index row, Index column) {
        if (slack >= gap_) return;
        gap_ = slack;
        last_row_ = row;
        meeting_ = column;
    }

    void put_outside(Index row) {
        rows_[row].is_outside = true;
        rows_[row].key = backward_.push(kZero, row);
    }

    void scan_forward(Index row) {
        const Amount profit = rows_[row].dual - backward_.radius;
        meet(profit, row, kNoIndex);
        credit_ += kBackwardShare * for_cells(row, [&](Index index, Amount weight) {
                       if (gap_ == kZero) return false;
                       Column& column = columns_[index];
                       const Amount slack = profit + price(column) - weight;
                       if (column.root != kNoIndex) meet(slack, row, index);
                       if (slack >= gap_ || forward_.radius + slack >= column.distance) return true;
                       if (column.distance == kFar) reached_.push_back(index);
                       column.distance = forward_.push(slack, index);
                       column.from = row;
                       return true;
                   });
    }

    // Renews a row's key. If that is due, the row joins the forest with its mate.
    void scan_backward(Index index) {
        Row& row = rows_[index];
        if (!row.is_outside || row.key != backward_.radius) return;
        const Amount profit = row.dual - backward_.radius;
        Amount least = profit;
        row.link = kNoIndex;
        credit_ -= for_cells(index, [&](Index other, Amount weight) {
            if (!row.is_listed)
                by_column_[lists_[other].end++] = {static_cast<Price>(weight), index};
            const Amount slack = profit + columns_[other].dual - weight;
            if (columns_[other].root != kNoIndex && slack < least) {
                least = slack;
                row.link = other;
            }
            return true;
        });
        row.is_listed = true;
        if (least != kZero) {
            row.key = backward_.push(least, index);
            return;
        }
        Column& column = columns_[row.mate];
        row.is_outside = false;
        row.dual = profit;
        column.dual += backward_.radius;
        column.root = row.link == kNoIndex ? row.mate : columns_[row.link].root;
        if (row.link != kNoIndex) column.next = std::exchange(columns_[column.root].next, row.mate);
        if (column.distance != kFar) meet(column.distance - forward_.radius, column.from, row.mate);
        offer_to_rivals(row.mate);
    }

    void offer_to_rivals(Index column) {
        const auto [begin, end] = lists_[column];
        const Amount base = columns_[column].dual - backward_.radius;
        for (const Cell& cell : std::span(by_column_).subspan(begin, end - begin)) {
            Row& rival = rows_[cell.row];
            const Amount slack = rival.dual + base - static_cast<Amount>(cell.weight);
            if (rival.is_outside && slack < rival.key - backward_.radius) {
                rival.key = backward_.push(slack, cell.row);
            }
        }
        credit_ -= static_cast<std::int64_t>(end - begin);
        work_.add(end - begin + 1);
    }

    void add(Index root) {
        gap_ = kZero;  // the best profit, or 0 by staying out
        for_cells(root, [&](Index column, Amount weight) {
            const Amount cost = price(columns_[column]);
            gap_ = std::max(gap_ + cost, weight) - cost;
            return true;
        });
        last_row_ = root;
        meeting_ = kNoIndex;
        credit_ = std::min<std::int64_t>(credit_, 0);
        rows_[root].dual = gap_ + backward_.radius;
        for (scan_forward(root); gap_ != kZero;) {
            const bool is_backward = credit_ > kHeadStart;
            const Index next = (is_backward ? backward_ : forward_).pop(gap_);
            if (next == kNoIndex) break;
            if (is_backward) {
                prefetch_cells_of(backward_.ties, backward_.served);
                scan_backward(next);
            } else if (columns_[next].distance == forward_.radius) {
                scan_forward(columns_[next].mate);
            }
        }
        reprice(root);
        if (meeting_ != kNoIndex) dissolve(columns_[meeting_].root);
        flip_path();
    }

    void reprice(Index root) {
        rows_[root].dual -= forward_.radius;
        put_outside(root);
        for (const Index index : reached_) {
            Column& column = columns_[index];
            const Amount distance = std::exchange(column.distance, kFar);
            if (distance >= forward_.radius) continue;
            column.dual += forward_.radius - distance;
            rows_[column.mate].dual -= forward_.radius - distance;
            if (rows_[column.mate].key != backward_.radius)
                put_outside(column.mate);  // it may fall
        }
        reached_.clear();
        forward_.heap.clear();
        forward_.ties.clear();
        forward_.radius = kZero;
        forward_.served = 0;
    }

    void dissolve(Index root) {
        for (Index index = root; index != kNoIndex;
             index = std::exchange(columns_[index].next, kNoIndex)) {
            Column& column = columns_[index];
            column.root = kNoIndex;
            column.dual -= backward_.radius;
            if (column.mate == kNoIndex) continue;
            rows_[column.mate].dual += backward_.radius;
            put_outside(column.mate);
        }
    }

    // Back from the meeting to the new row, and then on to the exit.
    void flip_path() {
        for (Index column = rows_[last_row_].mate; column != kNoIndex;) {
            const Index row = columns_[column].mate = columns_[column].from;
            column = std::exchange(rows_[row].mate, column);
        }
        rows_[last_row_].link = meeting_;
        for (Index row = last_row_; row != kNoIndex;) {
            const Index column = rows_[row].mate = rows_[row].link;
            rows_[row].is_outside = column != kNoIndex;
            row = column == kNoIndex ? kNoIndex : std::exchange(columns_[column].mate, row);
        }
    }

    Side<Price>&given_rows_, &given_columns_;
    WorkMeter& work_;
    Buffer<Row> rows_;
    Buffer<Column> columns_;
    Buffer<List> lists_;  // by column, the cells of the listed rows
    Buffer<Cell> by_column_;
    std::vector<Index> reached_;
    Frontier forward_, backward_;
    Amount gap_ = kZero;
    // The cell whose slack is the gap. With no column, that row drops out.
    Index last_row_ = kNoIndex, meeting_ = kNoIndex;
    std::int64_t credit_ = 0;  // visits of cells that the backward end has earned
};

}  // namespace clustermetrics
