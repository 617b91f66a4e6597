#include "matching/objects.hpp"

#include "matching/ratios.hpp"
#include "matching/wide_weights.hpp"
#include "scores/exact_sum.hpp"

namespace clustermetrics {
namespace {

struct Candidate {
    Index row, column;
    Whole shared, either;

    Int128 iou() const { return fixed_ratio(tally_of(shared), tally_of(either)); }

    bool reaches(std::uint64_t threshold, bool strict) const {
        const Int128 ours = Int128::product(tally_of(shared), kThresholdUnit);
        const Int128 needed = Int128::product(tally_of(either), threshold);
        return strict ? ours > needed : ours >= needed;
    }
};

Buffer<Candidate> candidates_of(const Table<Whole>& table, const ObjectRule& rule,
                                Runtime& runtime) {
    const std::uint64_t lowest = *std::min_element(rule.thresholds.begin(), rule.thresholds.end());
    Buffer<Candidate> found;
    found.reserve(table.row_count());
    runtime.in_order(table.row_count(), [&](std::size_t row) {
        if (row == rule.background_row) return;
        const Whole size = table.row_sums[row];
        // A cell's share of its row bounds its IoU, and spares most cells a look at their column.
        const double least =
            static_cast<double>(size) * static_cast<double>(lowest) * (0.999 / kThresholdUnit);
        for (Offset cell = table.row_start[row]; cell < table.row_start[row + 1]; ++cell) {
            const Index column = table.columns[cell];
            const Whole count = table.counts[cell];
            if (static_cast<double>(count) < least || column == rule.background_column) continue;
            const Candidate candidate{static_cast<Index>(row), column, count,
                                      size + (table.column_sums[column] - count)};
            if (candidate.reaches(lowest, rule.strict)) found.push_back(candidate);
        }
    });
    return found;
}

// The flagged candidates that share a row or a column with another.
Buffer<Offset> rivals_among(const Buffer<Candidate>& cells, const std::uint8_t* flags,
                            const Table<Whole>& table, Runtime& runtime) {
    Buffer<std::uint8_t> in_row(table.row_count(), 0), in_column(table.column_count(), 0);
    runtime.in_order(cells.size(), [&](std::size_t i) {
        for (std::uint8_t* count : {&in_row[cells[i].row], &in_column[cells[i].column]}) {
            *count = static_cast<std::uint8_t>(std::min(2, *count + flags[i]));
        }
    });
    Buffer<Offset> rivals;
    runtime.in_order(cells.size(), [&](std::size_t i) {
        if (flags[i] && in_row[cells[i].row] + in_column[cells[i].column] > 2) rivals.push_back(i);
    });
    return rivals;
}

// Clears the flags of the rivals that lose.
void settle(const Buffer<Candidate>& cells, std::uint8_t* flags, const Table<Whole>& table,
            Runtime& runtime) {
    const Buffer<Offset> rivals = rivals_among(cells, flags, table, runtime);
    if (rivals.empty()) return;
    // One more match outweighs any sum of IoU.
    const int gap = scale_bits(std::min(table.row_count(), rivals.size())) + 1;
    const int bits = std::min(kRatioBits, kWeightBits<Int128> - 2 * gap);
    Buffer<Offset> row_start;
    Buffer<Index> columns(rivals.size());
    Buffer<Int128> weights(rivals.size());
    runtime.in_order(rivals.size(), [&](std::size_t i) {
        const Candidate& cell = cells[rivals[i]];
        if (i == 0 || cells[rivals[i - 1]].row != cell.row) row_start.push_back(i);
        columns[i] = cell.column;
        weights[i] = (Int128(1) << (bits + gap)) + (cell.iou() >> (kRatioBits - bits));
    });
    row_start.push_back(rivals.size());
    SolverWork work;
    const Buffer<Index> chosen =
        match_weights(row_start, columns, table.column_count(), std::move(weights), Weights::ranked,
                      Solving::automatic, work, runtime);
    runtime.in_order(chosen.size(), [&](std::size_t row) {
        for (Offset i = row_start[row]; i < row_start[row + 1]; ++i)
            flags[rivals[i]] = columns[i] == chosen[row];
    });
}

}  // namespace

ObjectMatches match_objects(const Table<Whole>& table, const ObjectRule& rule, Runtime& runtime) {
    require(!rule.thresholds.empty(), "There is no threshold.");
    const Buffer<Candidate> cells = candidates_of(table, rule, runtime);
    const std::size_t size = cells.size();
    ObjectMatches matches;
    matches.rows.resize(size);
    matches.columns.resize(size);
    matches.iou.resize(size);
    matches.is_matched.resize(size * rule.thresholds.size());
    // The IoU in fixed point, and the highest threshold that it reaches.
    Buffer<Int128> exact(size);
    Buffer<std::int32_t> level(size);
    const unsigned workers = runtime.workers_for(4 * size);
    runtime.for_ranges(size, workers, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i) {
            const double iou =
                static_cast<double>(cells[i].shared) / static_cast<double>(cells[i].either);
            matches.rows[i] = cells[i].row;
            matches.columns[i] = cells[i].column;
            matches.iou[i] = iou;
            exact[i] = cells[i].iou();
            const auto nearest = static_cast<std::int32_t>(iou * kThresholdUnit + 0.5);
            level[i] =
                nearest - !cells[i].reaches(static_cast<std::uint64_t>(nearest), rule.strict);
        }
    });
    for (const std::uint64_t threshold : rule.thresholds) {
        std::uint8_t* const flags = matches.is_matched.data() + matches.counts.size() * size;
        vectorized([=, levels = level.data(), needed = static_cast<std::int32_t>(threshold)] {
            for (std::size_t i = 0; i < size; ++i) flags[i] = levels[i] >= needed;
        });
        if (2 * threshold + rule.strict <= kThresholdUnit) settle(cells, flags, table, runtime);
        matches.counts.push_back(std::count(flags, flags + size, std::uint8_t{1}));
        const Int128 sum =
            sum_fixed(size, runtime, [&](std::size_t i) { return exact[i] & Int128(-flags[i]); });
        matches.iou_sums.push_back(FixedPoint(1, kRatioBits).to_double(sum));
        runtime.check();
    }
    return matches;
}

}  // namespace clustermetrics
