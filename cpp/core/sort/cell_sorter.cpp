#include "sort/cell_sorter.hpp"

#include <bit>
#include <numeric>

#include "base/double_double.hpp"
#include "sort/radix_sort.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kCellsPerThread = std::size_t{1} << 15;
// Fixed allowances, shared by all workers. Together they take half of the 64 MB that a call may
// use whatever the size of its table.
constexpr std::size_t kUnsortedBytes = std::size_t{24} << 20;
constexpr std::size_t kPageBytes = std::size_t{4} << 20;
// A staging buffer is dealt while it is still in the L2 cache.
constexpr std::size_t kStagingBytes = std::size_t{256} << 10;
// A bucket full of repeated keys is absorbed in parts of this size, which bounds the scratch.
constexpr std::size_t kGatherSize = std::size_t{1} << 16;

template <class Tally>
Cell<Tally> unpack(Cell<Tally> cell, int) {
    return cell;
}

Cell<std::uint64_t> unpack(PackedCell cell, int count_bits) {
    return {cell.key >> count_bits, (cell.key & ((Key{1} << count_bits) - 1)) | (count_bits == 0)};
}

// Writes sorted records as cells, with the counts of equal keys added up. Returns their number.
template <class Tally, class Record>
std::size_t add_repeats(const Record* records, std::size_t size, int count_bits, Cell<Tally>* out) {
    std::size_t last = 0;
    Cell<Tally> open = unpack(records[0], count_bits);
    for (std::size_t i = 1; i < size; ++i) {
        const Cell<Tally> next = unpack(records[i], count_bits);
        out[last] = open;
        const bool repeats = next.key == open.key;
        last += !repeats;
        if constexpr (std::is_integral_v<Tally>) {
            open = {next.key, next.count + (open.count & (0 - Tally{repeats}))};
        } else {
            open = {next.key, repeats ? next.count + open.count : next.count};
        }
    }
    out[last] = open;
    return last + 1;
}

// Adds up most repeats of unsorted cells in place, which costs a third of sorting them. A slot
// holds the last cell that hashed to it. Returns how many cells are left.
std::size_t thin_out(PackedCell* cells, std::size_t size, int count_bits) {
    constexpr int kMostSlotBits = 12;  // the slots stay in the first-level cache
    std::array<Key, 1 << kMostSlotBits> slots;
    const int slot_bits = std::clamp(bit_length(std::uint64_t{size}) - 2, 1, kMostSlotBits);
    std::fill_n(slots.data(), 1 << slot_bits, 0);
    return vectorized([=, slots = slots.data()] {
        std::size_t kept = 0;
        for (std::size_t i = 0; i < size; ++i) {
            const Key cell = cells[i].key;
            Key& slot = slots[((cell >> count_bits) * 0x9e3779b97f4a7c15) >> (64 - slot_bits)];
            const Key held = slot, sum = held + (cell & ((Key{1} << count_bits) - 1));
            const Key adds = ((held ^ cell) | (sum ^ cell)) >> count_bits == 0;
            slot = cell ^ ((cell ^ sum) & (0 - adds));
            cells[kept].key = held;
            kept += Key{held != 0} & (adds ^ 1);
        }
        for (std::size_t i = 0; i < std::size_t{1} << slot_bits && kept < size; ++i) {
            cells[kept].key = slots[i];
            kept += slots[i] != 0;
        }
        return kept;
    });
}

// Merges two sorted ranges without repeats into one. Returns the end of the output.
template <class Tally>
Cell<Tally>* merge_adding(std::span<const Cell<Tally>> first, std::span<const Cell<Tally>> second,
                          Cell<Tally>* out) {
    const Cell<Tally>*a = first.data(), *a_end = a + first.size();
    const Cell<Tally>*b = second.data(), *b_end = b + second.size();
    while (a != a_end && b != b_end) {
        const Key a_key = a->key, b_key = b->key;
        if constexpr (std::is_integral_v<Tally>) {
            *out = {std::min(a_key, b_key), (a->count & (0 - Tally{a_key <= b_key})) +
                                                (b->count & (0 - Tally{b_key <= a_key}))};
        } else {
            *out = a_key < b_key ? *a : *b;
            if (a_key == b_key) out->count += a->count;
        }
        ++out;
        a += a_key <= b_key;
        b += b_key <= a_key;
    }
    return std::copy(b, b_end, std::copy(a, a_end, out));
}

}  // namespace

template <class Tally, class Record>
CellSorter<Tally, Record>::CellSorter(Runtime& runtime, std::size_t expected_cells,
                                      std::vector<Key> sample, int count_bits)
    : runtime_(runtime),
      count_bits_(count_bits),
      ranges_(std::move(sample), runtime.workers_for(expected_cells, kCellsPerThread)),
      buckets_(ranges_.size()),
      workers_(runtime.workers_for(expected_cells, kCellsPerThread)),
      page_bytes_(
          std::min(expected_cells * sizeof(Cell<Tally>), kPageBytes / std::max(2u, workers()))),
      fold_threshold_(kUnsortedBytes / sizeof(Record)) {
    staging_size_ = std::min(kStagingBytes, page_bytes_) / sizeof(Record);
}

template <class Tally, class Record>
void CellSorter<Tally, Record>::fill(
    std::size_t items, const std::function<void(std::size_t, std::size_t, unsigned)>& produce) {
    // Smaller tasks for many workers, since each may overshoot the threshold by one task.
    const std::size_t step = std::min(runtime_.task_size(), std::bit_ceil(staging_size_));
    std::atomic<std::size_t> next{0};
    while (next < items) {
        if (unsorted_ >= fold_threshold_) fold();
        runtime_.run(workers(), [&](unsigned worker) {
            while (unsorted_.load(std::memory_order_relaxed) < fold_threshold_) {
                const std::size_t begin = next.fetch_add(step);
                if (begin >= items) return;
                if (begin != 0) runtime_.check();
                produce(begin, std::min(items, begin + step), worker);
            }
        });
    }
}

template <class Tally, class Record>
std::vector<Bucket<Tally>> CellSorter<Tally, Record>::finish() {
    runtime_.for_tasks(workers(), workers(), [&](std::size_t worker, unsigned) {
        deal(workers_[worker]);
        workers_[worker].staging = Buffer<Record>();
    });
    fold();
    workers_.clear();
    std::erase_if(buckets_, [](const Bucket<Tally>& bucket) { return bucket.cells.empty(); });
    return std::move(buckets_);
}

template <class Tally, class Record>
void CellSorter<Tally, Record>::make_room(Worker& worker, std::size_t cells) {
    deal(worker);
    worker.staging.resize(std::max({staging_size_, cells, worker.staging.size()}));
}

template <class Tally, class Record>
void CellSorter<Tally, Record>::deal(Worker& worker) {
    const std::size_t size = std::exchange(worker.staged, 0);
    if (size == 0) return;
    const Record* cells = worker.staging.data();
    Buffer<std::uint16_t> bucket_of(size);
    ranges_.find(cells, size, count_bits_, bucket_of.data());

    auto& pages = worker.run_pages;
    if (pages.empty() || pages.back().capacity() - pages.back().size() < size) {
        pages.emplace_back().reserve(std::max(size, page_bytes_ / sizeof(Record)));
    }
    pages.back().resize(pages.back().size() + size);
    Record* dealt = pages.back().data() + pages.back().size() - size;
    Run run{dealt, std::vector<std::uint32_t>(buckets_.size() + 2)};
    // Counted two places up, so that dealing leaves each bucket's start at its own index.
    std::uint32_t* next = run.bucket_start.data() + 1;
    for (std::size_t i = 0; i < size; ++i) {
        if (i % 4 == 0) prefetch(dealt + i);  // the scattered stores below would each wait for it
        ++next[bucket_of[i] + 1];
    }
    std::partial_sum(next, next + buckets_.size() + 1, next);
    for (std::size_t i = 0; i < size; ++i) dealt[next[bucket_of[i]]++] = cells[i];

    worker.runs.push_back(std::move(run));
    unsorted_ += size;
}

template <class Tally, class Record>
void CellSorter<Tally, Record>::fold() {
    runtime_.for_adjacent_tasks(
        buckets_.size(), runtime_.workers_for(unsorted_, kCellsPerThread) > 1 ? workers() : 1,
        [&](std::size_t bucket, unsigned worker) { fold_bucket(bucket, workers_[worker]); });
    for (Worker& worker : workers_) {
        worker.runs.clear();
        worker.run_pages.clear();
    }
    unsorted_ = 0;
    std::size_t sorted = 0;
    for (const Bucket<Tally>& bucket : buckets_) sorted += bucket.cells.size();
    // A threshold that grows with the result keeps the total cost of merging linear.
    fold_threshold_ = (kUnsortedBytes + sorted * sizeof(Cell<Tally>)) / sizeof(Record);
}

template <class Tally, class Record>
void CellSorter<Tally, Record>::fold_bucket(std::size_t bucket, Worker& worker) {
    std::size_t waiting = 0;
    for (const Worker& source : workers_) {
        for (const Run& run : source.runs) {
            waiting += run.bucket_start[bucket + 1] - run.bucket_start[bucket];
            prefetch(run.cells + run.bucket_start[bucket]);
        }
    }
    Bucket<Tally>& target = buckets_[bucket];
    std::size_t gathered = 0, room = 0;
    for (const Worker& source : workers_) {
        for (const Run& run : source.runs) {
            const Record* next = run.cells + run.bucket_start[bucket];
            const Record* end = run.cells + run.bucket_start[bucket + 1];
            while (next != end) {
                if (gathered == 0) {
                    room = std::min(
                        {waiting, std::max(kGatherSize, target.cells.size()), kMaxClusters});
                    scratch_space(worker.gathered, room);
                }
                const std::size_t taken =
                    std::min(room - gathered, static_cast<std::size_t>(end - next));
                std::copy_n(next, taken, worker.gathered.data() + gathered);
                next += taken;
                waiting -= taken;
                gathered += taken;
                if (gathered == room) absorb(target, std::exchange(gathered, 0), worker);
            }
        }
    }
}

template <class Tally, class Record>
void CellSorter<Tally, Record>::absorb(Bucket<Tally>& bucket, std::size_t gathered,
                                       Worker& worker) {
    Record* records = worker.gathered.data();
    const std::size_t arrived = gathered;
    if constexpr (std::is_same_v<Record, PackedCell>) {
        if (count_bits_ > 0 && worker.saw_repeats)
            gathered = thin_out(records, arrived, count_bits_);
    }
    radix_sort(records, scratch_space(worker.scratch, gathered), gathered, runtime_, count_bits_);

    // Buckets share pages, which are freed as the fold moves past them.
    const std::size_t most = bucket.cells.size() + gathered;
    if (!worker.page || worker.page->size() - worker.page_used < most) {
        worker.page = std::make_shared<Buffer<Cell<Tally>>>(
            std::max(most, page_bytes_ / sizeof(Cell<Tally>)));
        worker.page_used = 0;
    }
    Cell<Tally>* const merged = worker.page->data() + worker.page_used;
    Cell<Tally>* summed = bucket.cells.empty() ? merged : scratch_space(worker.summed, gathered);
    std::size_t size = add_repeats(records, gathered, count_bits_, summed);
    worker.saw_repeats = 2 * size < arrived;
    if (summed != merged) {
        size = static_cast<std::size_t>(merge_adding<Tally>(bucket.cells, {summed, size}, merged) -
                                        merged);
    }
    bucket = {{merged, size}, worker.page};
    worker.page_used += size;
}

template class CellSorter<std::uint64_t>;
template class CellSorter<std::uint64_t, PackedCell>;
template class CellSorter<DoubleDouble>;

}  // namespace clustermetrics
