#include "count/placed.hpp"

#include <utility>

namespace clustermetrics {
namespace {

constexpr Index kFirst = Index{1} << 31;  // marks the first point of a column, or of a row
constexpr std::size_t kLookAhead = 32;    // points between the prefetch of a counter and its use

// Of points and codes together. Beyond this the scattered writes miss the cache, and the sorter's
// buckets win. The sorter also shares its work, so each of its workers lowers the limit.
constexpr std::size_t kMostEntries = std::size_t{3} << 20;
// With more points for each code of both sides, a cache of heavy cells leaves little to sort.
constexpr std::size_t kMostPointsPerCode = 3;
// With more codes for each point, clearing and scanning their counters takes longer than sorting.
constexpr std::size_t kMostCodesPerPoint = 4;

// Lists the codes in use with their sums, and turns each count into the first place of its code.
void open_places(Buffer<Index>& next, Buffer<Key>& labels, Buffer<Whole>& sums) {
    labels.resize(next.size() + 1);
    sums.resize(next.size() + 1);
    const std::size_t size =
        vectorized([counts = std::span(next), codes = labels.data(), sizes = sums.data()] {
            std::size_t used = 0, code = 0;
            Index place = 0;
            in_batches(
                counts.size(), [&](std::size_t i) { return counts[i]; },
                [&](Index count) {
                    codes[used] = code;
                    sizes[used] = count;
                    used += count != 0;
                    counts[code++] = std::exchange(place, place + count);
                });
            return used;
        });
    labels.resize(size);
    sums.resize(size);
}

// Writes value(i) to the next place of codes[i], and marks the first place of each code.
template <class Value>
void place(const Index* codes, std::size_t size, Buffer<Index> places, const Buffer<Whole>& sums,
           Index* out, Value value) {
    in_batches(
        size,
        [&, next = places.data()](std::size_t i) {
            prefetch(next + (codes[i + kLookAhead] & ~kFirst));
            prefetch(out + next[codes[i + kLookAhead / 2] & ~kFirst]);
            return std::pair(next + (codes[i] & ~kFirst), value(i));
        },
        [out](auto point) { out[(*point.first)++] = point.second; });
    for (const Whole sum : sums) *std::exchange(out, out + sum) |= kFirst;
}

// Writes the code of each point on one side, and returns the number of points with each code.
Buffer<Index> encode_and_count(const Encoder& side, std::size_t size, Index* codes) {
    Buffer<Index> counts(side.span(), 0);
    for_blocks(0, size, [&](std::size_t begin, std::size_t count) {
        if (!side.encode(begin, count, codes + begin)) throw UncodedLabel{&side, begin, count};
        in_batches(
            count,
            [=, counters = counts.data(), next = side.labels().block_after(begin)](std::size_t i) {
                if (i % NextBlock::kItemsPerLine == 0) next.fetch(i);
                return counters + codes[begin + i];
            },
            [](Index* counter) { ++*counter; });
    });
    return counts;
}

// From the column of each point, in the order of the rows. A cell begins where a row does, or
// where the column changes. Each point is written as if it were its cell's last: no branch.
void join_repeats(Table<Whole>& table, std::size_t size) {
    table.counts.resize(size);
    table.row_start.resize(table.row_count() + 1);
    Index* const columns = table.columns.data();
    Whole* const counts = table.counts.data();
    Offset* const starts = table.row_start.data();
    std::size_t cell = ~std::size_t{0}, row = 0;
    Index previous = 0, run = 0;
    in_batches(
        size, [columns](std::size_t i) { return columns[i]; },
        [&](Index column) {
            const Index begins = column != previous;
            cell += begins;
            columns[cell] = previous = column & ~kFirst;
            counts[cell] = run = (run & (begins - 1)) + 1;
            starts[row] = cell;
            row += column >> 31;
        });
    table.columns.resize(cell + 1);
    table.counts.resize(cell + 1);
    table.row_start.back() = cell + 1;
}

}  // namespace

bool placing_fits(const Points& points) { return !points.weights && points.size() < kFirst; }

bool placing_pays(const Points& points, const Runtime& runtime) {
    const std::size_t size = points.size(), codes = points.rows.span() + points.columns.span();
    return placing_fits(points) && (size + codes) * runtime.workers_for(size) <= kMostEntries &&
           size <= kMostPointsPerCode * codes && codes <= kMostCodesPerPoint * size;
}

Table<Whole> count_placed(const Points& points, Runtime& runtime) {
    const std::size_t size = points.size();
    Table<Whole> table;
    Buffer<Index> rows(size), rows_by_column(size + kLookAhead);
    Buffer<Index> row_next, column_next;
    table.columns.resize(size + kLookAhead);
    Index *const columns = table.columns.data(), *const sorted = rows_by_column.data();
    std::fill_n(columns + size, kLookAhead, 0);
    std::fill_n(sorted + size, kLookAhead, 0);
    runtime.for_tasks(2, runtime.workers_for(size), [&](std::size_t side, unsigned) {
        if (side == 0) {
            row_next = encode_and_count(points.rows, size, rows.data());
            open_places(row_next, table.row_labels, table.row_sums);
        } else {
            column_next = encode_and_count(points.columns, size, columns);
            open_places(column_next, table.column_labels, table.column_sums);
        }
    });

    place(columns, size, std::move(column_next), table.column_sums, sorted,
          [codes = rows.data()](std::size_t i) { return codes[i]; });
    rows = Buffer<Index>();
    runtime.check();
    place(sorted, size, std::move(row_next), table.row_sums, columns,
          [sorted, rank = kNoIndex](std::size_t i) mutable { return rank += sorted[i] >> 31; });
    rows_by_column = Buffer<Index>();

    join_repeats(table, size);
    table.total = static_cast<Whole>(size);
    return table;
}

}  // namespace clustermetrics
