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

// Takes `count` points from `first` in the direction kStep. It writes value(i) to the next place of
// codes[i], which then moves in that direction too.
template <int kStep, class Value>
void place_from(std::size_t first, std::size_t count, const Index* codes, Index* next, Index* out,
                Value value) {
    constexpr std::ptrdiff_t kAhead = kStep * std::ptrdiff_t{kLookAhead};
    in_batches(
        count,
        [&](std::size_t done) {
            const std::size_t i = kStep > 0 ? first + done : first - done;
            const Index* code = codes + i;
            prefetch(next + (code[kAhead] & ~kFirst));
            prefetch(out + Index(next[code[kAhead / 2] & ~kFirst] + 1));  // a spent place may be -1
            return std::pair(next + (*code & ~kFirst), value(i));
        },
        [out](auto point) {
            out[std::exchange(*point.first, *point.first + Index(kStep))] = point.second;
        });
}

// Sorts the values by their codes, stably, and marks the first place of each code. A second worker
// takes the later half of the points backwards, and fills the places of each code from their end.
template <class Forwards, class Backwards>
void place(std::span<const Index> codes, Buffer<Index> places, const Buffer<Whole>& sums,
           Index* out, Forwards value_forwards, Backwards value_backwards, Runtime& runtime) {
    const std::size_t size = codes.size();
    const bool is_shared = runtime.workers_for(size) > 1 && size >= 2 * kLookAhead;
    const std::size_t later = is_shared ? size / 2 : 0;
    Buffer<Index> last_places(is_shared ? places.size() : 0);
    if (is_shared) {
        std::transform(places.begin() + 1, places.end(), last_places.begin(),
                       [](Index start_of_next) { return start_of_next - 1; });
        last_places.back() = static_cast<Index>(size - 1);
    }
    runtime.for_tasks(1 + is_shared, 2, [&](std::size_t half, unsigned) {
        if (half == 0) {
            place_from<1>(0, size - later, codes.data(), places.data(), out, value_forwards);
        } else {
            place_from<-1>(size - 1, later, codes.data(), last_places.data(), out, value_backwards);
        }
    });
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

    const auto row_of = [codes = rows.data()](std::size_t i) { return codes[i]; };
    place({columns, size}, std::move(column_next), table.column_sums, sorted, row_of, row_of,
          runtime);
    rows = Buffer<Index>();
    runtime.check();
    // The rank of a point's column follows from the marks that have been passed.
    const auto rank_forwards = [sorted, rank = kNoIndex](std::size_t i) mutable {
        return rank += sorted[i] >> 31;
    };
    const auto rank_backwards = [sorted,
                                 rank = Index(table.column_count() - 1)](std::size_t i) mutable {
        return std::exchange(rank, rank - (sorted[i] >> 31));
    };
    place({sorted, size}, std::move(row_next), table.row_sums, columns, rank_forwards,
          rank_backwards, runtime);
    rows_by_column = Buffer<Index>();

    join_repeats(table, size);
    table.total = static_cast<Whole>(size);
    return table;
}

}  // namespace clustermetrics
