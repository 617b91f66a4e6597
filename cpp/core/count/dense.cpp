#include "count/dense.hpp"

#include "count/counters.hpp"
#include "count/weights.hpp"
#include "sort/radix_sort.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kCounterBytes = std::size_t{48} << 20;  // for all workers together
// Spare counters after the table. They absorb the points of a block's commonest cell, and keep
// the counters of two workers off one cache line.
constexpr Index kSpareCounters = 128;
constexpr std::size_t kStreams = 8;

std::uint64_t counters_for(const Points& points) {
    return std::uint64_t{points.rows.span()} * points.columns.span();
}

Index first_spare(const Points& points) {
    return static_cast<Index>(64 * ceil_div(static_cast<std::size_t>(counters_for(points)), 64));
}

// Counters of 32 bits are the quicker while they fit the second-level cache, and cannot wrap.
bool suits_words(const Points& points) {
    constexpr std::uint64_t kMostWords = 1 << 16;
    return counters_for(points) <= std::min<std::uint64_t>(kMostWords, points.size()) &&
           points.size() <= std::numeric_limits<std::uint32_t>::max();
}

template <class Count>
std::uint64_t bytes_per_worker(const Points& points) {
    const std::size_t width = points.weights ? sizeof(TallyOf<Count>) : suits_words(points) ? 4 : 1;
    return std::min<std::uint64_t>(counters_for(points), kCounterBytes) * width;
}

// What does not fit a counter of one byte. Those keep four times as many cells in cache as 32 bits
// would, and overflow only once in 255 points.
class Carries {
public:
    struct Carry {
        Key key;  // the position of the counter
        Whole amount;
    };

    void add(const Carry* first, const Carry* last, Runtime& runtime) {
        carries_.insert(carries_.end(), first, last);
        if (carries_.size() >= limit_) add_repeats(runtime);
    }

    std::span<const Carry> all() const { return carries_; }

private:
    static constexpr std::size_t kFew = 4096;

    // This keeps the memory in proportion to the cells, however many the points.
    void add_repeats(Runtime& runtime) {
        const std::size_t size = carries_.size();
        radix_sort(carries_.data(), Buffer<Carry>(size).data(), size, runtime);
        std::size_t last = 0;
        for (std::size_t i = 1; i < size; ++i) {
            if (carries_[i].key == carries_[last].key) {
                carries_[last].amount += carries_[i].amount;
            } else {
                carries_[++last] = carries_[i];
            }
        }
        carries_.resize(last + 1);
        limit_ = kFew + 2 * carries_.size();
    }

    Buffer<Carry> carries_;
    std::size_t limit_ = kFew;
};

template <class Counter>
struct Part {
    Buffer<Counter> counters;
    Carries carries;
};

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
// are sent to the spare counters.
Carries::Carry divert_common_cell(Index* cells, Index spare) {
    const Index a = cells[kBlock / 4], b = cells[kBlock / 2], c = cells[3 * kBlock / 4];
    if (a != b && b != c && a != c) return {0, 0};
    const Index common = a == c ? a : b;
    const Index matches = vectorized([=] {
        Index found = 0;
        for (Index i = 0; i < kBlock; ++i) {
            const bool match = cells[i] == common;
            found += match;
            cells[i] = match ? spare + (i + i / (kBlock / kStreams)) % 16 : cells[i];
        }
        return found;
    });
    return {common, matches};
}

// A counter never returns to 0, so the counters alone tell which cells are filled.
template <class Counter>
    requires(sizeof(Counter) <= 4)
void count_block(const Points& points, std::size_t begin, std::size_t count, Index* cells,
                 Part<Counter>& part, Runtime& runtime) {
    Counter* const counters = part.counters.data();
    std::array<Carries::Carry, kBlock + 2> carries;
    Carries::Carry* carry = carries.data();
    const Index spare = first_spare(points);
    const auto add = [counters, spare, &carry](Index cell) {
        if (++counters[cell] != 0 || sizeof(Counter) > 1) [[likely]]
            return;
        counters[cell] = 1;
        *carry = {cell, 255};
        carry += cell < spare;
    };
    const auto keep_carries = [&] {
        if (carry != carries.data()) part.carries.add(carries.data(), carry, runtime);
    };
    if (count < kBlock) {
        in_batches(count, [cells](std::size_t i) { return cells[i]; }, add);
        return keep_carries();
    }
    const Carries::Carry common = divert_common_cell(cells, spare);
    if (common.amount != 0) {
        if constexpr (sizeof(Counter) == 1) {
            *carry++ = {common.key, common.amount - 1};
        } else {
            counters[common.key] += static_cast<Counter>(common.amount - 1);
        }
        add(static_cast<Index>(common.key));
    }
    if (common.amount == Whole{kBlock}) return keep_carries();
    // Interleaved streams keep shorter runs from waiting on one counter.
    const auto fetch = points.fetcher(begin);
    for (std::size_t i = 0; i < kBlock / kStreams; ++i) {
        fetch(i * kStreams);
        in_batches(
            kStreams, [=](std::size_t k) { return cells[k * (kBlock / kStreams) + i]; }, add);
    }
    keep_carries();
}

template <class Tally>
    requires(sizeof(Tally) > 4)
void count_block(const Points& points, std::size_t begin, std::size_t count, Index* cells,
                 Part<Tally>& part, Runtime&) {
    std::array<Tally, kBlock> weights;
    read_weights(*points.weights, begin, count, weights.data());
    Tally* const counters = part.counters.data();
    for (std::size_t i = 0; i < count; ++i) counters[cells[i]] += weights[i];
}

template <class Count, class Counter>
Table<Count> count_in(const Points& points, unsigned workers, Runtime& runtime) {
    const auto width = static_cast<Index>(points.columns.span());
    std::vector<Part<Counter>> parts(workers);
    runtime.for_ranges(points.size(), workers,
                       [&](std::size_t first, std::size_t last, unsigned worker) {
                           Part<Counter>& part = parts[worker];
                           if (part.counters.empty()) {
                               part.counters.resize(first_spare(points) + kSpareCounters);
                               std::fill_n(part.counters.data(), part.counters.size(), Counter{});
                           }
                           for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
                               CodeBlock block;
                               points.encode(begin, count, block);
                               count_block(points, begin, count,
                                           locate_counters(block, count, width), part, runtime);
                           });
                       });

    std::vector<const Counter*> used;
    for (const Part<Counter>& part : parts) {
        if (!part.counters.empty()) used.push_back(part.counters.data());
    }
    const DenseCounters<Counter> counters(std::move(used), points.rows.span(), width, runtime);
    Table<Count> table = counters.template compress<Count>();
    for (const Part<Counter>& part : parts) {
        for (const auto& [position, amount] : part.carries.all()) {
            table.counts[counters.cell_of(position)] += static_cast<Count>(amount);
        }
    }
    return table;
}

// Clearing and scanning this many bytes of counters costs what sorting saves on one point.
constexpr std::uint64_t kBytesPerPoint = 40;

}  // namespace

template <class Count>
bool dense_fits(const Points& points) {
    return 2 * bytes_per_worker<Count>(points) <= kCounterBytes;
}

template <class Count>
bool dense_pays(const Points& points, const Runtime& runtime) {
    // Sorting costs about this many times more for each point than a counter does.
    constexpr std::uint64_t kSortingCost = 4;
    const std::uint64_t bytes = bytes_per_worker<Count>(points);
    return dense_fits<Count>(points) && bytes / kBytesPerPoint <= points.size() + 32 &&
           kCounterBytes / bytes * kSortingCost >= runtime.workers_for(points.size());
}

template <class Count>
Table<Count> count_dense(const Points& points, Runtime& runtime) {
    const auto bytes = static_cast<std::size_t>(bytes_per_worker<Count>(points));
    // A worker must also repay the clearing and adding of its counters.
    const auto workers = static_cast<unsigned>(std::min<std::size_t>(
        runtime.workers_for(points.size(), std::max(Runtime::kItemsPerThread, bytes / 3)),
        kCounterBytes / bytes));
    if constexpr (std::is_same_v<Count, Whole>) {
        if (!points.weights) {
            return suits_words(points) ? count_in<Count, std::uint32_t>(points, workers, runtime)
                                       : count_in<Count, std::uint8_t>(points, workers, runtime);
        }
    }
    return count_in<Count, TallyOf<Count>>(points, workers, runtime);
}

template bool dense_fits<Whole>(const Points&);
template bool dense_fits<Real>(const Points&);
template bool dense_pays<Whole>(const Points&, const Runtime&);
template bool dense_pays<Real>(const Points&, const Runtime&);
template Table<Whole> count_dense(const Points&, Runtime&);
template Table<Real> count_dense(const Points&, Runtime&);

}  // namespace clustermetrics
