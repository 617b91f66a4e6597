// The contingency table, in compressed rows. It is never changed once built.
//
// Invariants: rows and columns ascend by label and none is empty; the cells of a row ascend by
// column; counts are positive, and their total is at most kMaxTotal (or finite, if real).
#pragma once

#include <span>
#include <variant>

#include "base/buffer.hpp"
#include "base/cpu.hpp"
#include "base/double_double.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

// The type in which counts are added up. Real sums carry twice the digits, so that the order of
// addition does not show in the rounded result.
template <class Count>
using TallyOf = std::conditional_t<std::is_same_v<Count, Real>, DoubleDouble, std::uint64_t>;

template <std::unsigned_integral Tally>
Whole count_of(Tally tally) {
    return static_cast<Whole>(tally);
}
inline Real count_of(DoubleDouble tally) { return tally.high; }

inline std::uint64_t tally_of(Whole count) { return static_cast<std::uint64_t>(count); }
inline DoubleDouble tally_of(Real count) { return count; }

// Calls body(first_row, last_row, worker) on ranges of compressed rows with about equal work.
template <class Body>
void for_row_ranges(std::span<const Offset> row_start, Runtime& runtime, unsigned workers,
                    const Body& body) {
    const std::size_t rows = row_start.size() - 1;
    if (row_start[rows] + rows <= runtime.task_size()) return body(std::size_t{0}, rows, 0u);
    const auto first_row_from = [&](std::size_t work) {
        std::size_t low = 0, high = rows;
        while (low < high) {
            const std::size_t middle = (low + high) / 2;
            if (row_start[middle] + middle < work) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    };
    runtime.for_ranges(row_start[rows] + rows, workers,
                       [&](std::size_t begin, std::size_t end, unsigned worker) {
                           body(first_row_from(begin), first_row_from(end), worker);
                       });
}

template <class Count>
struct Table {
    Buffer<Key> row_labels, column_labels;
    Buffer<Offset> row_start = Buffer<Offset>(1, 0);
    Buffer<Index> columns;
    Buffer<Count> counts;

    // Per row, the points that each form a cluster of their own, or nothing if there are none.
    // They count towards the row sums and the total, but have no cell or column.
    Buffer<Count> singletons;

    Buffer<Count> row_sums, column_sums;
    Count singleton_total = 0;
    Count total = 0;

    std::size_t row_count() const { return row_labels.size(); }
    std::size_t column_count() const { return column_labels.size(); }
    std::size_t cell_count() const { return counts.size(); }
    Count singletons_in(std::size_t row) const { return singletons.empty() ? 0 : singletons[row]; }

    template <class Body>
    void for_row_ranges(Runtime& runtime, unsigned workers, const Body& body) const {
        clustermetrics::for_row_ranges(row_start, runtime, workers, body);
    }

    // For each column, its counts folded by fold(value, count) from zero. `fold` must also take
    // two partial values.
    template <class Value, class Fold>
    Buffer<Value> fold_columns(Runtime& runtime, const Fold& fold) const {
        if (cell_count() == 0) return {};
        // Each worker has its own copy of the result, so only as many work as the cells repay.
        const std::size_t workers =
            std::min<std::size_t>(runtime.workers_for(cell_count()),
                                  1 + cell_count() / kCellsPerCopiedColumn / column_count());
        std::vector<Buffer<Value>> parts(workers);
        runtime.for_ranges(
            cell_count(), static_cast<unsigned>(workers),
            [&](std::size_t begin, std::size_t end, unsigned worker) {
                if (parts[worker].empty()) {
                    runtime.assign_zeros(parts[worker], column_count());
                }
                Value* values = parts[worker].data();
                const Index* targets = columns.data();
                const Count* terms = counts.data();
                in_batches(
                    end - begin,
                    [=](std::size_t i) {
                        prefetch(values + targets[std::min(begin + i + kLookAhead, end - 1)]);
                        return std::pair(values + targets[begin + i], terms[begin + i]);
                    },
                    [&](auto cell) {
                        *cell.first = fold(*cell.first, static_cast<Value>(cell.second));
                    });
            });
        std::erase_if(parts, [](const Buffer<Value>& part) { return part.empty(); });
        if (parts.size() == 1) return std::move(parts[0]);
        runtime.for_ranges(column_count(), runtime.workers_for(column_count() * parts.size()),
                           [&](std::size_t begin, std::size_t end, unsigned) {
                               for (std::size_t worker = 1; worker < parts.size(); ++worker) {
                                   for (std::size_t i = begin; i < end; ++i) {
                                       parts[0][i] = fold(parts[0][i], parts[worker][i]);
                                   }
                               }
                           });
        return std::move(parts[0]);
    }

    // Computes the sums from the cells, and throws if a count or the total is out of range.
    void add_up(Runtime& runtime);

private:
    static constexpr std::size_t kCellsPerCopiedColumn = 2;
    static constexpr std::size_t kLookAhead =
        48;  // cells between the prefetch of a column and its use
};

using AnyTable = std::variant<Table<Whole>, Table<Real>>;

inline constexpr const char* kTotalTooLarge =
    "The total count is above the limit: 2**63 - 1 for whole counts, 1e300 for fractional ones.";
inline constexpr Real kMaxRealTotal = 1e300;

}  // namespace clustermetrics
