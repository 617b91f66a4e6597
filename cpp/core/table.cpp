#include "table.hpp"

#include <array>

namespace clustermetrics {
namespace {

// A sum that refuses negative terms and totals past the limit.
template <class Count>
class CheckedSum {
public:
    void add(Count count) {
        sum_ += tally_of(count);
        if constexpr (std::is_same_v<Count, Whole>) top_bits_ |= sum_ | tally_of(count);
    }

    Count value() const {
        if constexpr (std::is_same_v<Count, Whole>) {
            require(top_bits_ >> 63 == 0, kTotalTooLarge);
        } else {
            require(sum_.high <= kMaxRealTotal, kTotalTooLarge);
        }
        return count_of(sum_);
    }

private:
    TallyOf<Count> sum_{};
    std::uint64_t top_bits_ = 0;
};

template <class Count>
Count checked_total(const Buffer<Count>& counts) {
    CheckedSum<Count> sum;
    for (const Count count : counts) sum.add(count);
    return sum.value();
}

// As differences of a running total, since a loop for each short row would mispredict its end.
void add_whole_rows(Table<Whole>& table, std::size_t first, std::size_t last) {
    constexpr std::size_t kStretch = 2048;
    std::array<std::uint64_t, kStretch + 1> before;
    const Offset* const starts = table.row_start.data();
    const Whole* const counts = table.counts.data();
    std::uint64_t total = 0, at_row_start = 0, top_bits = 0;
    for (std::size_t row = first, cell = starts[first]; row < last;) {
        const std::size_t size = std::min<std::size_t>(kStretch, starts[last] - cell);
        before[0] = total;
        for (std::size_t i = 0; i < size; ++i) {
            before[i + 1] = total += tally_of(counts[cell + i]);
            top_bits |= total | tally_of(counts[cell + i]);
        }
        for (; row < last && starts[row + 1] <= cell + size; ++row) {
            const std::uint64_t at_end = before[starts[row + 1] - cell];
            const std::uint64_t sum = at_end - at_row_start + tally_of(table.singletons_in(row));
            table.row_sums[row] = count_of(sum);
            at_row_start = at_end;
        }
        cell += size;
    }
    require(top_bits >> 63 == 0, kTotalTooLarge);
}

}  // namespace

template <class Count>
void Table<Count>::add_up(Runtime& runtime) {
    row_sums.resize(row_count());
    for_row_ranges(runtime, runtime.workers_for(cell_count()),
                   [&](std::size_t first, std::size_t last, unsigned) {
                       if constexpr (std::is_same_v<Count, Whole>) {
                           return add_whole_rows(*this, first, last);
                       }
                       for (std::size_t row = first; row < last; ++row) {
                           CheckedSum<Count> sum;
                           sum.add(singletons_in(row));
                           for (Offset cell = row_start[row]; cell < row_start[row + 1]; ++cell) {
                               sum.add(counts[cell]);
                           }
                           row_sums[row] = sum.value();
                       }
                   });
    total = checked_total(row_sums);
    singleton_total = checked_total(singletons);

    if constexpr (std::is_same_v<Count, Whole>) {
        column_sums = fold_columns<Whole>(runtime, std::plus<>());
    } else {
        const auto sums = fold_columns<DoubleDouble>(runtime, std::plus<>());
        column_sums.resize(sums.size());
        runtime.in_order(sums.size(), [&](std::size_t i) { column_sums[i] = count_of(sums[i]); });
        total = checked_total(counts);  // rounded once, not once for each row
    }
}

template struct Table<Whole>;
template struct Table<Real>;

}  // namespace clustermetrics
