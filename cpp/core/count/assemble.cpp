#include "count/assemble.hpp"

#include <numeric>
#include <utility>

#include "base/code_set.hpp"
#include "base/cpu.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kBitmapBytes = std::size_t{8} << 20;  // for all workers together

// Marks the columns that a bucket uses, and returns how many rows begin in it.
template <class Tally>
std::size_t survey_bucket(std::span<const Cell<Tally>> cells, CellKeys keys, Key row, Key* bitmap) {
    std::size_t rows = 0;
    in_batches(
        cells.size(), [&](std::size_t i) { return cells[i].key; },
        [&](Key key) {
            rows += keys.row(key) != row;
            row = keys.row(key);
            set_bit(bitmap, keys.column(key));
        });
    return rows;
}

}  // namespace

template <class Count>
Table<Count> assemble(std::vector<Bucket<TallyOf<Count>>> buckets, CellKeys keys,
                      Runtime& runtime) {
    // A row may straddle buckets. It belongs to the one that holds its first cell.
    std::vector<Key> row_before{~Key{0}};
    std::vector<std::size_t> first_cell{0}, first_row(buckets.size() + 1);
    for (const auto& bucket : buckets) {
        row_before.push_back(keys.row(bucket.cells.back().key));
        first_cell.push_back(first_cell.back() + bucket.cells.size());
    }
    const unsigned workers = runtime.workers_for(first_cell.back(), Runtime::kItemsPerThread / 4);

    const std::size_t words = ceil_div(keys.column_span(), 64);
    std::vector<Bitmap> bitmaps(std::clamp<std::size_t>(kBitmapBytes / 8 / words, 1, workers));
    bitmaps[0].assign(words, 0);
    runtime.for_tasks(buckets.size(), static_cast<unsigned>(bitmaps.size()),
                      [&](std::size_t bucket, unsigned worker) {
                          bitmaps[worker].resize(words, 0);
                          first_row[bucket + 1] =
                              survey_bucket(buckets[bucket].cells, keys, row_before[bucket],
                                            bitmaps[worker].data());
                      });
    for (std::size_t worker = 1; worker < bitmaps.size(); ++worker) {
        for (std::size_t i = 0; i < bitmaps[worker].size(); ++i)
            bitmaps[0][i] |= bitmaps[worker][i];
    }
    const CodeSet used_columns(std::move(bitmaps[0]));
    bitmaps.clear();
    std::partial_sum(first_row.begin(), first_row.end(), first_row.begin());

    Table<Count> table;
    table.column_labels = used_columns.members(runtime);
    table.row_labels.resize(first_row.back());
    table.row_start.resize(first_row.back() + 1);
    table.row_start.back() = first_cell.back();
    table.columns.resize(first_cell.back());
    table.counts.resize(first_cell.back());
    runtime.for_adjacent_tasks(buckets.size(), workers, [&](std::size_t bucket, unsigned) {
        const auto cells = buckets[bucket].cells;
        const std::size_t offset = first_cell[bucket];
        vectorized([keys, cells, offset, rank = used_columns.ranker(),
                    previous_row = row_before[bucket], first = first_row[bucket],
                    last = first_row[bucket + 1], out = &table] {
            Index* const columns = out->columns.data() + offset;
            Count* const counts = out->counts.data() + offset;
            for (std::size_t i = 0; i < cells.size(); ++i) {
                columns[i] = rank(keys.column(cells[i].key));
                counts[i] = count_of(cells[i].count);
            }
            // Each cell is written as if it began a row, and overwritten if not: no branch.
            Key* const labels = out->row_labels.data();
            Offset* const starts = out->row_start.data();
            Key previous = previous_row;
            std::size_t row = first, cell = offset, size = cells.size();
            if (first == last) return;
            // The other cells of the last row would write into the next bucket's rows.
            while (size > 1 && keys.row(cells[size - 2].key) == keys.row(cells[size - 1].key))
                --size;
            in_batches(
                size, [&](std::size_t i) { return keys.row(cells[i].key); },
                [&](Key code) {
                    labels[row] = code;
                    starts[row] = cell++;
                    row += code != std::exchange(previous, code);
                });
        });
        buckets[bucket] = {};
    });
    return table;
}

template Table<Whole> assemble(std::vector<Bucket<std::uint64_t>>, CellKeys, Runtime&);
template Table<Real> assemble(std::vector<Bucket<DoubleDouble>>, CellKeys, Runtime&);

}  // namespace clustermetrics
