#include "count/dense.hpp"

#include "base/cpu.hpp"
#include "count/weights.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kCounterBytes = std::size_t{48} << 20;  // for all workers together
// Spare counters after the table. They absorb the points of a block's commonest cell, and keep
// the counters of two workers off one cache line.
constexpr Index kSpareCounters = 32;
constexpr std::size_t kStreams = 8;

std::uint64_t counters_for(const Points& points) {
    return std::uint64_t{points.rows.span()} * points.columns.span();
}

// 32-bit counters cannot wrap if there are fewer than 2**32 points in all.
bool narrow_counters_suffice(const Points& points) {
    return !points.weights && points.size() <= std::numeric_limits<std::uint32_t>::max();
}

template <class Count>
std::uint64_t affordable_workers(const Points& points) {
    const std::size_t width = narrow_counters_suffice(points) ? 4 : sizeof(TallyOf<Count>);
    return kCounterBytes / width / counters_for(points);
}

// Replaces the row codes of a block by the positions of their counters.
Index* locate_counters(CodeBlock& block, std::size_t count, Index width) {
    vectorized([&block, count, width] {
        for (std::size_t i = 0; i < count; ++i) {
            block.rows[i] = block.rows[i] * width + block.columns[i];
        }
    });
    return block.rows.data();
}

// Increments of one counter wait for each other. Sorted labels, images and one huge cluster all
// cause that, so a cell that dominates a full block is counted here by comparison, and its points
// are sent to the spare counters. Returns whether any points are left.
template <class Counter>
bool divert_common_cell(Index* cells, Counter* counters, Index first_spare) {
    const Index a = cells[kBlock / 4], b = cells[kBlock / 2], c = cells[3 * kBlock / 4];
    if (a != b && b != c && a != c) return true;
    const Index common = a == c ? a : b;
    const Index matches = vectorized([=] {
        Index found = 0;
        for (Index i = 0; i < kBlock; ++i) {
            const bool match = cells[i] == common;
            found += match;
            cells[i] = match ? first_spare + (i + i / (kBlock / kStreams)) % 16 : cells[i];
        }
        return found;
    });
    counters[common] += matches;
    return matches != kBlock;
}

template <class Counter>
void count_block(const Points& points, std::size_t begin, std::size_t count, Index* cells,
                 Counter* counters) {
    if (count < kBlock) {
        for (std::size_t i = 0; i < count; ++i) ++counters[cells[i]];
        return;
    }
    if (!divert_common_cell(cells, counters, static_cast<Index>(counters_for(points)))) return;
    // Interleaved streams keep shorter runs from waiting on one counter.
    const auto fetch = points.fetcher(begin);
    for (std::size_t i = 0; i < kBlock / kStreams; ++i) {
        fetch(i * kStreams);
        for (std::size_t stream = 0; stream < kStreams; ++stream) {
            ++counters[cells[stream * (kBlock / kStreams) + i]];
        }
    }
}

template <class Counter>
Buffer<Counter> fill_counters(const Points& points, unsigned workers, Runtime& runtime) {
    const auto size = static_cast<std::size_t>(counters_for(points));
    std::vector<Buffer<Counter>> parts(workers);
    runtime.for_ranges(
        points.size(), workers, [&](std::size_t first, std::size_t last, unsigned worker) {
            parts[worker].resize(size + kSpareCounters, Counter{});
            Counter* counters = parts[worker].data();
            for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
                CodeBlock block;
                points.encode(begin, count, block);
                Index* cells =
                    locate_counters(block, count, static_cast<Index>(points.columns.span()));
                if constexpr (std::is_integral_v<Counter>) {
                    if (!points.weights) return count_block(points, begin, count, cells, counters);
                }
                if constexpr (sizeof(Counter) > 4) {
                    std::array<Counter, kBlock> weights;
                    read_weights(*points.weights, begin, count, weights.data());
                    for (std::size_t i = 0; i < count; ++i) counters[cells[i]] += weights[i];
                }
            });
        });

    std::erase_if(parts, [](const Buffer<Counter>& part) { return part.empty(); });
    if (parts.size() > 1) {
        runtime.for_ranges(size, runtime.workers_for(size),
                           [&](std::size_t begin, std::size_t end, unsigned) {
                               Counter* sums = parts[0].data();
                               for (std::size_t part = 1; part < parts.size(); ++part) {
                                   const Counter* terms = parts[part].data();
                                   for (std::size_t i = begin; i < end; ++i) sums[i] += terms[i];
                               }
                           });
    }
    return std::move(parts[0]);
}

template <class Count, class Counter>
Table<Count> compress(const Buffer<Counter>& counters, std::size_t height, std::size_t width,
                      Runtime& runtime) {
    Table<Count> table;
    table.row_labels.reserve(height);
    table.row_start.reserve(height + 1);
    Buffer<Index> column_of(width, 0);  // first whether the code is used, then its column
    for (std::size_t code = 0; code < height; ++code) {
        const Index cells =
            vectorized([width, row = counters.data() + code * width, used = column_of.data()] {
                Index found = 0;
                for (std::size_t i = 0; i < width; ++i) {
                    const Index filled = row[i] != Counter{};
                    used[i] |= filled;
                    found += filled;
                }
                return found;
            });
        if (cells == 0) continue;
        table.row_labels.push_back(code);
        table.row_start.push_back(table.row_start.back() + cells);
    }
    table.column_labels.reserve(width);
    for (std::size_t code = 0; code < width; ++code) {
        if (column_of[code] == 0) continue;
        column_of[code] = static_cast<Index>(table.column_labels.size());
        table.column_labels.push_back(code);
    }

    table.columns.resize(table.row_start.back());
    table.counts.resize(table.row_start.back());
    table.for_row_ranges(runtime, runtime.workers_for(counters.size()),
                         [&](std::size_t first, std::size_t last, unsigned) {
                             Index* columns = table.columns.data();
                             Count* counts = table.counts.data();
                             for (std::size_t row = first; row < last; ++row) {
                                 const Counter* source =
                                     counters.data() + table.row_labels[row] * width;
                                 const Offset end = table.row_start[row + 1];
                                 // An empty counter is written too, and then overwritten: that
                                 // needs no branch.
                                 std::size_t code = 0;
                                 for (Offset cell = table.row_start[row]; cell < end; ++code) {
                                     const Counter counter = source[code];
                                     columns[cell] = column_of[code];
                                     counts[cell] = count_of(counter);
                                     cell += counter != Counter{};
                                 }
                             }
                         });
    return table;
}

unsigned useful_workers(const Points& points, const Runtime& runtime) {
    // A worker must also repay the clearing and adding of its counters.
    const auto counters = static_cast<std::size_t>(counters_for(points));
    return runtime.workers_for(points.size(), std::max(Runtime::kItemsPerThread, counters / 2));
}

}  // namespace

template <class Count>
bool dense_fits(const Points& points) {
    return affordable_workers<Count>(points) >= 2;
}

template <class Count>
bool dense_pays(const Points& points, const Runtime& runtime) {
    // Sorting costs about this many times more for each point than a counter does.
    constexpr std::uint64_t kSortingCost = 4;
    return dense_fits<Count>(points) &&
           counters_for(points) <= kSortingCost * points.size() + kBlock &&
           affordable_workers<Count>(points) * kSortingCost >= runtime.workers_for(points.size());
}

template <class Count>
Table<Count> count_dense(const Points& points, Runtime& runtime) {
    const auto workers = static_cast<unsigned>(std::min<std::uint64_t>(
        useful_workers(points, runtime), affordable_workers<Count>(points)));
    const auto count_in = [&]<class Counter>(Counter) {
        return compress<Count>(fill_counters<Counter>(points, workers, runtime), points.rows.span(),
                               points.columns.span(), runtime);
    };
    if constexpr (std::is_same_v<Count, Whole>) {
        if (narrow_counters_suffice(points)) return count_in(std::uint32_t{});
    }
    return count_in(TallyOf<Count>{});
}

template bool dense_fits<Whole>(const Points&);
template bool dense_fits<Real>(const Points&);
template bool dense_pays<Whole>(const Points&, const Runtime&);
template bool dense_pays<Real>(const Points&, const Runtime&);
template Table<Whole> count_dense(const Points&, Runtime&);
template Table<Real> count_dense(const Points&, Runtime&);

}  // namespace clustermetrics
