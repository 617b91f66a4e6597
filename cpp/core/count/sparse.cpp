#include "count/sparse.hpp"

#include <bit>

#include "count/assemble.hpp"
#include "count/heavy_cells.hpp"
#include "count/weights.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kCacheBytes = std::size_t{16} << 20;  // for all workers together
// With fewer points, too many are the first of their cell, and the sorter adds the rest as quickly.
constexpr std::size_t kPointsPerSlot = 3;
// From this mean length, runs of equal cells are cheaper to count whole than point by point.
constexpr std::size_t kLongRun = 2;

using KeyBlock = std::array<Key, kBlock + HeavyCells::kLookAhead>;
using UnitSorter = CellSorter<std::uint64_t, PackedCell>;

void read_cell_keys(const Points& points, CellKeys layout, std::size_t begin, std::size_t count,
                    KeyBlock& keys) {
    CodeBlock block;
    points.encode(begin, count, block);
    vectorized([&, layout, count] {
        for (std::size_t i = 0; i < count; ++i) {
            keys[i] = layout.pack(block.rows[i], block.columns[i]);
        }
    });
    std::fill_n(keys.data() + count, HeavyCells::kLookAhead, 0);
}

std::size_t count_runs(const KeyBlock& keys, std::size_t count) {
    return vectorized([&keys, count] {
        std::size_t runs = 1;
        for (std::size_t i = 1; i < count; ++i) runs += keys[i] != keys[i - 1];
        return runs;
    });
}

// Writes one cell for each run of equal keys, and returns their number.
std::size_t write_runs(const KeyBlock& keys, std::size_t count, PackedCell* out) {
    std::array<std::uint16_t, kBlock> ends;
    std::size_t runs = 0;
    for (std::size_t i = 1; i < count; ++i) {
        ends[runs] = static_cast<std::uint16_t>(i);
        runs += keys[i] != keys[i - 1];
    }
    ends[runs++] = static_cast<std::uint16_t>(count);
    for (std::size_t run = 0, start = 0; run < runs; start = ends[run++]) {
        out[run] = {keys[start] << HeavyCells::kCountBits | (ends[run] - start)};
    }
    return runs;
}

// One worker's cache, which stands aside while it catches too little.
class AdaptiveCache {
public:
    AdaptiveCache(std::size_t slots, int shift, bool always)
        : cells(slots, shift), always_(always), warm_up_(2 * slots) {}

    template <class Fetch>
    std::size_t add(const KeyBlock& keys, std::size_t count, PackedCell* out, const Fetch& fetch) {
        if (resting_ > 0) {
            --resting_;
            return write_runs(keys, count, out);
        }
        const std::size_t spilled = cells.add(keys.data(), count, out, fetch);
        warm_up_ -= std::min(warm_up_, count);
        if (!always_ && warm_up_ == 0 && spilled > count - count / 8) resting_ = kRestingBlocks;
        return spilled;
    }

    HeavyCells cells;

private:
    static constexpr int kRestingBlocks = 15;

    bool always_;
    std::size_t warm_up_;
    int resting_ = 0;
};

// The side with more clusters picks a cell's slot in the cache: in a refinement, each of those has
// one cell. But most points may lie in one row, as when a truth covers only a sample.
bool rows_pick_slots(const Points& points, CellKeys layout, std::span<const Key> sample) {
    std::size_t within_a_row = 0;
    for (std::size_t i = 1; i < sample.size(); ++i) {
        const Key difference = sample[i] ^ sample[i - 1];
        within_a_row += difference != 0 && difference >> layout.column_bits() == 0;
    }
    return 4 * points.rows.span() >= points.columns.span() && 2 * within_a_row < sample.size();
}

void feed_packed(const Points& points, CellKeys layout, Caching caching, bool by_row,
                 UnitSorter& sorter) {
    // A slot for each cluster, as far as a worker's points and the room allow.
    const std::size_t slots =
        std::min({std::bit_ceil(std::size_t{by_row ? points.rows.span() : points.columns.span()}),
                  std::bit_floor(points.size() / sorter.workers() / kPointsPerSlot + 1),
                  std::bit_floor(kCacheBytes / sizeof(Key) / sorter.workers())});
    const bool is_forced = caching == Caching::always;
    std::vector<std::unique_ptr<AdaptiveCache>> caches(sorter.workers());
    sorter.fill(points.size(), [&](std::size_t first, std::size_t last, unsigned worker) {
        auto& cache = caches[worker];
        for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
            KeyBlock keys;
            read_cell_keys(points, layout, begin, count, keys);
            PackedCell* out = sorter.reserve(worker, count);
            if (caching == Caching::never ||
                (!is_forced && count_runs(keys, count) * kLongRun <= count)) {
                return sorter.commit(worker, write_runs(keys, count, out));
            }
            if (!cache)
                cache = std::make_unique<AdaptiveCache>(slots, by_row ? layout.column_bits() : 0,
                                                        is_forced);
            sorter.commit(worker, cache->add(keys, count, out, points.fetcher(begin)));
        });
    });

    std::erase(caches, nullptr);
    if (caches.empty()) return;
    sorter.fill(slots, [&](std::size_t first, std::size_t last, unsigned worker) {
        for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
            for (const auto& cache : std::span(caches).subspan(1)) {
                caches[0]->cells.take_twins(cache->cells, begin, count);
            }
            for (const auto& cache : caches) {
                PackedCell* out = sorter.reserve(worker, count);
                sorter.commit(worker, cache->cells.drain(begin, count, out));
            }
        });
    });
}

template <class Tally>
void feed_cells(const Points& points, CellKeys layout, CellSorter<Tally>& sorter) {
    sorter.fill(points.size(), [&](std::size_t first, std::size_t last, unsigned worker) {
        for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
            KeyBlock keys;
            read_cell_keys(points, layout, begin, count, keys);
            std::array<Tally, kBlock> weights;
            if (points.weights) {
                read_weights(*points.weights, begin, count, weights.data());
            } else {
                weights.fill(Tally{1});
            }
            Cell<Tally>* out = sorter.reserve(worker, count);
            std::size_t written = 0;
            for (std::size_t i = 0; i < count; ++i) {
                out[written] = {keys[i], weights[i]};
                written += weights[i] != Tally{};
            }
            sorter.commit(worker, written);
        });
    });
}

}  // namespace

template <class Count>
Table<Count> count_sparse(const Points& points, Caching caching, Runtime& runtime) {
    const CellKeys layout(points.columns.span());
    std::vector<Key> sample;
    for (const std::size_t position :
         sample_positions(points.size(), KeyRanges::sample_size(points.size()))) {
        CodeBlock block;
        points.encode(position, 1, block);
        sample.push_back(layout.pack(block.rows[0], block.columns[0]));
    }
    if constexpr (std::is_same_v<Count, Whole>) {
        const int key_bits = bit_length(Key{points.rows.span() - 1}) + layout.column_bits();
        if (!points.weights && key_bits <= HeavyCells::kMaxKeyBits) {
            const bool by_row = rows_pick_slots(points, layout, sample);
            UnitSorter sorter(runtime, points.size(), std::move(sample), HeavyCells::kCountBits);
            feed_packed(points, layout, caching, by_row, sorter);
            return assemble<Count>(sorter.finish(), layout, runtime);
        }
    }
    CellSorter<TallyOf<Count>> sorter(runtime, points.size(), std::move(sample));
    feed_cells(points, layout, sorter);
    return assemble<Count>(sorter.finish(), layout, runtime);
}

template Table<Whole> count_sparse(const Points&, Caching, Runtime&);
template Table<Real> count_sparse(const Points&, Caching, Runtime&);

}  // namespace clustermetrics
