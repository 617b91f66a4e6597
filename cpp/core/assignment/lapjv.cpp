#include "assignment/lapjv.hpp"

#include <numeric>

#include "assignment/shortest_paths.hpp"
#include "assignment/tightening.hpp"
#include "assignment/two_ended_paths.hpp"

namespace clustermetrics {
namespace {

// Work is budgeted in scans of the table, and handed out in slices.
constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kSlicesPerScan = 16;
// A method gets another slice if, at its pace, it would finish within this many. The alternative
// is a few price updates, at two or three scans each. Paths slow down as free goods run out.
constexpr std::uint64_t kBiddingSlices = 100, kPathSlices = 8;
// So few buyers are cheaper to serve one by one, even if a search covers the whole table.
constexpr std::size_t kFewBuyers = 8;
constexpr std::uint64_t kScansPerLongPath = 3;
// Scaling costs about this many scans. It starts once the updates look like taking longer.
constexpr double kScansOfScaling = 60;
// The matching has probably stopped changing if a phase gains less than a step for so many rows.
constexpr int kQuietPhaseBits = 7;
constexpr int kUpdatesOnTrust = 2;
constexpr int kBitsPerPhase = 4;
// Where weights differ, updates are no cure if bidding has left more than one in so many rows.
constexpr std::size_t kRowsPerWaiting = 8;
// The search from both ends takes under ten scans where it suits. They are slow ones.
constexpr std::uint64_t kScansOfBothEnds = 12;
// With fewer cells a row, weights take few values, and an update or two ends sooner.
constexpr std::size_t kCellsForBothEnds = 4;

template <class Price>
class Solver {
public:
    Solver(Problem<Price> problem, Runtime& runtime)
        : runtime_(runtime),
          meter_(runtime),
          scan_(problem.columns.size() + problem.row_start.size() + problem.column_count),
          slice_(scan_ / kSlicesPerScan + 1),
          slack_bits_(problem.slack_bits) {
        rows_.start = problem.row_start;
        rows_.neighbor = problem.columns;
        rows_.weight = std::move(problem.weights);
        clear(rows_, problem.row_start.size() - 1);
        clear(columns_, problem.column_count);
    }

    Solution<Price> solve(Solving solving) {
        Market<Price> market{rows_, columns_, Price(1) << slack_bits_, Buffer<Index>(rows_.size()),
                             meter_};
        std::iota(market.waiting.begin(), market.waiting.end(), Index{0});
        bid_round(market);
        end_bidding(market);
        switch (solving) {
            case Solving::automatic:
                serve_directly(market, slice_);
                if (!market.waiting.empty()) serve_the_rest(market);
                break;
            case Solving::two_ended: search_from_both_ends(rows_, columns_, kUnlimited); break;
            case Solving::paths:
                work_.paths = ShortestPaths<Price>(market).serve(kUnlimited);
                break;
            case Solving::bidding:
                for (PriceUpdate<Price> update(market); !market.waiting.empty();) {
                    update_prices(update);
                    bid(market, scan_);
                    end_bidding(market);
                }
                break;
            case Solving::scaling: solve_by_scaling(); break;
        }
        return solution();
    }

    Solution<Price> resume(const Solution<std::int64_t>& coarse, int shift) {
        const auto widen = [&](const auto& members, Side<Price>& side) {
            runtime_.in_order(side.size(), [&](std::size_t i) {
                side[i].dual = Price(members[i].dual) << shift;
                side[i].mate = members[i].mate;
            });
        };
        widen(coarse.rows, rows_);
        widen(coarse.columns, columns_);
        work_ = coarse.work;
        transpose();
        refine(shift);
        return solution();
    }

private:
    Solution<Price> solution() {
        work_.visits += meter_.total();
        return {std::move(rows_.members), std::move(columns_.members), work_};
    }

    void clear(Side<Price>& side, std::size_t size) {
        side.members.resize(size);
        runtime_.for_ranges(size, runtime_.workers_for(size),
                            [&](std::size_t begin, std::size_t end, unsigned) {
                                std::fill(&side[begin], &side[begin] + (end - begin),
                                          Member<Price>{0, 0, kNoIndex, kNoIndex});
                            });
    }

    void bid(Market<Price>& market, std::uint64_t budget) {
        const std::uint64_t pause = meter_.total() + budget;
        while (!market.waiting.empty() && meter_.total() < pause) bid_round(market);
    }

    void update_prices(PriceUpdate<Price>& update) {
        transpose();
        update.run();
        ++work_.price_updates;
    }

    // Serves buyers by bids and then by paths, each for as long as it looks like finishing soon.
    void serve_directly(Market<Price>& market, std::uint64_t first_budget) {
        const auto repeat_while_it_pays = [&](std::uint64_t slices, const auto& serve) {
            for (std::size_t before = market.waiting.size(); before > 0;) {
                serve();
                const std::size_t left = market.waiting.size();
                if ((before - left) * slices < left) return;
                before = left;
            }
        };
        repeat_while_it_pays(kBiddingSlices,
                             [&] { bid(market, std::exchange(first_budget, slice_)); });
        end_bidding(market);
        ShortestPaths<Price> paths(market);
        repeat_while_it_pays(kPathSlices, [&] {
            const bool few = market.waiting.size() <= kFewBuyers;
            work_.paths +=
                paths.serve(meter_.total() + (few ? kScansPerLongPath * scan_ : 2 * slice_));
        });
    }

    // Which method suits depends on how the weights tie. Those that tie along one side alone depend
    // on one end of the cell, as n / a does when most counts are 1.
    void serve_the_rest(Market<Price>& market) {
        transpose();
        const double in_rows = share_of_ties(rows_), in_columns = share_of_ties(columns_);
        const auto [least, most] = std::minmax(in_rows, in_columns);
        if (most > 0.5 && most > 2 * least &&
            rows_.weight.size() >= kCellsForBothEnds * std::min(rows_.size(), columns_.size())) {
            const std::uint64_t budget = kScansOfBothEnds * scan_;
            if (in_rows > in_columns ? search_from_both_ends(rows_, columns_, budget)
                                     : search_from_both_ends(columns_, rows_, budget)) {
                return;
            }
        }
        const bool may_update =
            most > 0.5 || market.waiting.size() * kRowsPerWaiting <= rows_.size();
        if (!may_update || !serve_with_updates(market, kScansOfScaling)) solve_by_scaling();
    }

    // The share of cells that weigh as much as the one before, among those that have one before.
    double share_of_ties(const Side<Price>& side) {
        std::size_t ties = 0, pairs = 0;
        runtime_.in_order(side.size(), [&](std::size_t member) {
            for (Offset cell = side.start[member] + 1; cell < side.start[member + 1]; ++cell) {
                ties += side.weight[cell] == side.weight[cell - 1];
                ++pairs;
            }
        });
        return static_cast<double>(ties) / static_cast<double>(pairs + 1);
    }

    // Returns false once the rest would take more than `patience` scans, at the pace so far.
    bool serve_with_updates(Market<Price>& market, double patience) {
        PriceUpdate<Price> update(market);
        const auto first_size = static_cast<double>(market.waiting.size());
        const std::uint64_t start = meter_.total();
        for (int round = 0; !market.waiting.empty(); ++round) {
            const std::uint64_t now = meter_.total();
            const double scans = static_cast<double>(now - start) / static_cast<double>(scan_);
            // Each update serves about the same share of those who wait.
            const auto size = static_cast<double>(market.waiting.size());
            const double ahead = scans * std::log(size) / std::log((first_size + 1) / size);
            if (round >= kUpdatesOnTrust && std::max(scans, ahead) > patience) return false;
            update_prices(update);
            serve_directly(market, meter_.total() - now);  // as much for bids as the update took
        }
        return true;
    }

    // Starts again, and returns whether that ended within the budget.
    bool search_from_both_ends(Side<Price>& added, Side<Price>& other, std::uint64_t budget) {
        return work_.two_ended = TwoEndedPaths<Price>(added, other, meter_).solve(budget);
    }

    // Starts again with a coarse step, and refines it.
    void solve_by_scaling() {
        transpose();
        clear(rows_, rows_.size());
        clear(columns_, columns_.size());
        Price heaviest = 1;
        runtime_.in_order(rows_.weight.size(), [&](std::size_t cell) {
            heaviest = std::max(heaviest, rows_.weight[cell]);
        });
        refine(bit_length(heaviest));
    }

    // From prices that are right to two to the power `bits`, down to the last step.
    void refine(int bits) {
        const Price slack = Price(1) << slack_bits_;
        Buffer<Price> held(rows_.size(), Price(0));
        for (;;) {
            bits = std::max(slack_bits_, bits - kBitsPerPhase);
            Market<Price> market{rows_, columns_, Price(1) << bits, {}, meter_};
            run_phase(market);
            if (bits == slack_bits_) return;
            if (renew_held_weights(held, market.step) > rows_.size() >> kQuietPhaseBits) continue;
            const Price regret = Tightening<Price>(market, slack).run();
            if (regret <= slack) return;
            bits = std::min(bits, bit_length(regret));
        }
    }

    // A phase leaves prices close to those that the next one needs, but may free columns that
    // have a price: those then bid for rows.
    void run_phase(Market<Price>& forward) {
        reopen(forward);
        settle(forward);
        Market<Price> backward{columns_, rows_, forward.step, {}, meter_};
        for (Index column = 0; column < columns_.size(); ++column) {
            if (columns_[column].mate == kNoIndex && columns_[column].dual > Price(0)) {
                backward.waiting.push_back(column);
            }
        }
        settle(backward);
        ++work_.scaling_phases;
    }

    // Notes the weight of each row's cell. Returns about how many steps their sum has gained.
    std::size_t renew_held_weights(Buffer<Price>& held, Price step) {
        Int128 gain = 0;
        runtime_.in_order(rows_.size(), [&](std::size_t row) {
            Offset cell = rows_.start[row];
            const Index mate = rows_[row].mate;
            while (mate != kNoIndex && rows_.neighbor[cell] != mate) ++cell;
            const Price weight = mate == kNoIndex ? Price(0) : rows_.weight[cell];
            gain += weight - std::exchange(held[row], weight);
        });
        const int bits = gain > Int128(0) ? bit_length(gain) - bit_length(step) : -1;
        return bits < 0 ? 0 : std::size_t{1} << std::min(bits, 31);
    }

    void settle(Market<Price>& market) {
        serve_directly(market, slice_);
        serve_with_updates(market, std::numeric_limits<double>::infinity());
    }

    // Restores the invariants for a smaller step, by unmatching the rows that break them.
    void reopen(Market<Price>& market) {
        // Tightened prices lie between steps, where cells that tie would no longer be seen to.
        for (Member<Price>& column : columns_.members) column.dual = market.rounded(column.dual);
        for (Index index = 0; index < rows_.size(); ++index) {
            prefetch_cells(
                rows_, index, rows_.size(), [](std::size_t i) { return static_cast<Index>(i); },
                columns_);
            Member<Price>& row = rows_[index];
            Price best = 0, held = -1;
            for (Offset cell = rows_.start[index]; cell < rows_.start[index + 1]; ++cell) {
                const Index column = rows_.neighbor[cell];
                const Price profit = market.rounded(rows_.weight[cell]) - columns_[column].dual;
                best = std::max(best, profit);
                if (column == row.mate) held = profit;
            }
            meter_.add(rows_.start[index + 1] - rows_.start[index] + 1);
            if (held >= Price(0) && held + market.step >= best) {
                row.dual = held;
                continue;
            }
            if (row.mate != kNoIndex) columns_[std::exchange(row.mate, kNoIndex)].mate = kNoIndex;
            row.dual = best;
            if (best > Price(0)) market.waiting.push_back(index);
        }
    }

    // Lists the cells by column, the first time that they are needed.
    void transpose() {
        if (!column_start_.empty()) return;
        constexpr std::size_t kLookAhead = 16;
        const std::size_t cells = rows_.neighbor.size();
        // Counted two places up, so that filling leaves each column's start at its own index.
        runtime_.assign_zeros(column_start_, columns_.size() + 2);
        Offset* next = column_start_.data() + 1;
        runtime_.in_order(cells, [&](std::size_t cell) { ++next[rows_.neighbor[cell] + 1]; });
        std::partial_sum(column_start_.begin(), column_start_.end(), column_start_.begin());
        column_rows_.resize(cells);
        columns_.weight.resize(cells);
        Index row = 0;
        runtime_.in_order(cells, [&](std::size_t cell) {
            if (cell + 2 * kLookAhead < cells) {
                prefetch(next + rows_.neighbor[cell + 2 * kLookAhead]);
                const Offset later = next[rows_.neighbor[cell + kLookAhead]];
                prefetch(&column_rows_[later]);
                prefetch(&columns_.weight[later]);
            }
            while (rows_.start[row + 1] <= cell) ++row;
            const Offset place = next[rows_.neighbor[cell]]++;
            column_rows_[place] = row;
            columns_.weight[place] = rows_.weight[cell];
        });
        columns_.start = column_start_;
        columns_.neighbor = column_rows_;
    }

    Runtime& runtime_;
    WorkMeter meter_;
    std::uint64_t scan_, slice_;
    int slack_bits_;
    Side<Price> rows_, columns_;
    Buffer<Offset> column_start_;
    Buffer<Index> column_rows_;
    SolverWork work_;
};

}  // namespace

template <class Price>
Solution<Price> solve_lapjv(Problem<Price> problem, Solving solving, Runtime& runtime) {
    return Solver<Price>(std::move(problem), runtime).solve(solving);
}

Solution<Int128> resume_lapjv(Problem<Int128> problem, const Solution<std::int64_t>& coarse,
                              int shift, Runtime& runtime) {
    return Solver<Int128>(std::move(problem), runtime).resume(coarse, shift);
}

template Solution<std::int32_t> solve_lapjv(Problem<std::int32_t>, Solving, Runtime&);
template Solution<std::int64_t> solve_lapjv(Problem<std::int64_t>, Solving, Runtime&);
template Solution<Int128> solve_lapjv(Problem<Int128>, Solving, Runtime&);

}  // namespace clustermetrics
