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

void encode_and_count(const Points& points, Index* rows, Index* columns, Index* row_counts,
                      Index* column_counts) {
    for_blocks(0, points.size(), [&](std::size_t begin, std::size_t count) {
        points.encode(begin, count, rows + begin, columns + begin);
        in_batches(
            count,
            [=, fetch = points.fetcher(begin)](std::size_t i) {
                if (i % NextBlock::kItemsPerLine == 0) fetch(i);
                return std::pair(row_counts + rows[begin + i], column_counts + columns[begin + i]);
            },
            [](auto counters) { ++*counters.first, ++*counters.second; });
    });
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
    Buffer<Index> row_next(points.rows.span(), 0), column_next(points.columns.span(), 0);
    table.columns.resize(size + kLookAhead);
    Index *const columns = table.columns.data(), *const sorted = rows_by_column.data();
    std::fill_n(columns + size, kLookAhead, 0);
    std::fill_n(sorted + size, kLookAhead, 0);
    encode_and_count(points, rows.data(), columns, row_next.data(), column_next.data());

    open_places(column_next, table.column_labels, table.column_sums);
    place(columns, size, std::move(column_next), table.column_sums, sorted,
          [codes = rows.data()](std::size_t i) { return codes[i]; });
    rows = Buffer<Index>();
    runtime.check();
    open_places(row_next, table.row_labels, table.row_sums);
    place(sorted, size, std::move(row_next), table.row_sums, columns,
          [sorted, rank = kNoIndex](std::size_t i) mutable { return rank += sorted[i] >> 31; });
    rows_by_column = Buffer<Index>();

    join_repeats(table, size);
    table.total = static_cast<Whole>(size);
    return table;
}

}  // namespace clustermetrics
