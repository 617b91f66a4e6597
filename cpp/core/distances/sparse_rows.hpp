// Sparse points, read in place, and numbers for the columns that some of them use.
#pragma once

#include "distances/points.hpp"

namespace clustermetrics {

// Two factors, since one might leave the range of a double.
struct RowScale {
    double first = 1, second = 1;
};

// Compressed rows, whose columns ascend. An entry is its scaled value, plus its offset if there are
// any. No column is used as a place in memory.
struct SparseRows {
    std::span<const Offset> start;
    std::span<const Index> columns;
    std::span<const float> floats;  // the values, unless they are `doubles`
    std::span<const double> doubles, offsets;
    double scale = 1;
    std::span<const RowScale> unit_scales = {};  // in place of the scale, if there are any

    std::size_t size() const { return start.size() - 1; }
    std::size_t length(Index row) const { return start[row + 1] - start[row]; }
    double stored(Offset entry) const { return floats.empty() ? doubles[entry] : floats[entry]; }
    double offset(Offset entry) const { return offsets.empty() ? 0 : offsets[entry]; }
    RowScale scale_of(Index row) const {
        return unit_scales.empty() ? RowScale{scale} : unit_scales[row];
    }
    double value(Offset entry, RowScale by) const { return stored(entry) * by.first * by.second; }

    // Calls body(column, value, offset).
    template <class Body>
    void for_entries(Index row, const Body& body) const {
        const RowScale by = scale_of(row);
        for (Offset i = start[row]; i < start[row + 1]; ++i)
            body(columns[i], value(i, by), offset(i));
    }
};

// The sum of term(difference) over the columns of either row.
template <class Term>
double sum_over_gaps(const SparseRows& ours, Index first, const SparseRows& theirs, Index second,
                     const Term& term) {
    Offset i = ours.start[first], j = theirs.start[second];
    const Offset our_end = ours.start[first + 1], their_end = theirs.start[second + 1];
    const RowScale our_scale = ours.scale_of(first), their_scale = theirs.scale_of(second);
    double sum = 0;
    while (i < our_end || j < their_end) {
        const bool is_ours =
            j == their_end || (i < our_end && ours.columns[i] <= theirs.columns[j]);
        const bool is_theirs = !is_ours || (j < their_end && ours.columns[i] == theirs.columns[j]);
        double values = 0, offsets = 0;
        if (is_ours) {
            values = ours.value(i, our_scale);
            offsets = ours.offset(i++);
        }
        if (is_theirs) {
            values -= theirs.value(j, their_scale);
            offsets -= theirs.offset(j++);
        }
        sum += term(values + offsets);
    }
    return sum;
}

// Numbers columns from 0 as they come, so that no array is as long as a hashed row.
class ColumnNumbers {
public:
    std::size_t size() const { return columns_.size(); }
    Index column(Index number) const { return columns_[number]; }

    // Returns kNoIndex for a column that was never added.
    Index find(Index column) const { return slots_[place_of(column)].number; }

    Index of_added(Index column) const {
        const Index number = find(column);
        require_unchanged(number != kNoIndex);
        return number;
    }

    Index add(Index column) {
        Slot& slot = slots_[place_of(column)];
        if (slot.number != kNoIndex) return slot.number;
        slot = {column, Index(size())};
        columns_.push_back(column);
        if (3 * size() > slots_.size()) grow();
        return Index(size() - 1);
    }

private:
    struct Slot {
        Index column = 0, number = kNoIndex;
    };

    std::size_t place_of(Index column) const {
        std::size_t place = (column * kGoldenRatio) >> shift_;
        while (slots_[place].number != kNoIndex && slots_[place].column != column)
            place = (place + 1) & (slots_.size() - 1);
        return place;
    }

    void grow() {
        slots_ = Buffer<Slot>(4 * slots_.size());
        shift_ -= 2;
        for (Index number = 0; number < size(); ++number)
            slots_[place_of(columns_[number])] = {columns_[number], number};
    }

    static constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;  // which spreads a run evenly

    int shift_ = 64 - 6;
    Buffer<Slot> slots_ = Buffer<Slot>(64);
    Buffer<Index> columns_;
};

// The factors that bring each row to length 1. Those of a row of zeros are 0.
inline Buffer<RowScale> unit_scales_of(const SparseRows& rows, Runtime& runtime) {
    Buffer<RowScale> scales(rows.size());
    runtime.in_order(rows.size(), [&](std::size_t row) {
        double largest = 0, squares = 0;
        for (Offset i = rows.start[row]; i < rows.start[row + 1]; ++i)
            largest = std::max(largest, std::abs(rows.stored(i)));
        const double first = largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
        for (Offset i = rows.start[row]; i < rows.start[row + 1]; ++i)
            squares += square(rows.stored(i) * first);
        scales[row] = largest == 0 ? RowScale{0, 0} : RowScale{first, 1 / std::sqrt(squares)};
    });
    return scales;
}

}  // namespace clustermetrics
