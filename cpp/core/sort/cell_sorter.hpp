// Collects (key, count) cells from many threads, and returns them sorted with equal keys added up.
//
// A worker stages cells, then deals them into key ranges ("buckets") chosen from a sample, so
// skewed keys still give even buckets. Each bucket is sorted on its own, in cache.
// Memory: unsorted cells are folded in whenever they outgrow the sorted ones, so memory follows
// the distinct keys and not the length of the stream.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/runtime.hpp"
#include "sort/key_ranges.hpp"

namespace clustermetrics {

template <class Tally>
struct Cell {
    Key key;
    Tally count;
};

// A cell in one word, with a small count in the low bits of the key. Half the bytes sort nearly
// twice as fast. With no bits for the count, it is 1.
struct PackedCell {
    Key key;
};

// Consecutive sorted cells, and a share in the memory that holds them.
template <class Tally>
struct Bucket {
    std::span<const Cell<Tally>> cells;
    std::shared_ptr<Buffer<Cell<Tally>>> page;
};

// `Record` is the form in which cells arrive: Cell<Tally>, or PackedCell.
template <class Tally, class Record = Cell<Tally>>
class CellSorter {
public:
    // The sample holds keys without counts. `count_bits` is for packed cells.
    CellSorter(Runtime& runtime, std::size_t expected_cells, std::vector<Key> sample,
               int count_bits = 0);

    unsigned workers() const { return static_cast<unsigned>(workers_.size()); }

    // Calls produce(begin, end, worker) on ranges that cover [0, items). It adds cells with
    // `reserve` and `commit`.
    void fill(std::size_t items,
              const std::function<void(std::size_t, std::size_t, unsigned)>& produce);

    Record* reserve(unsigned worker, std::size_t cells) {
        Worker& own = workers_[worker];
        if (own.staged + cells > own.staging.size()) make_room(own, cells);
        return own.staging.data() + own.staged;
    }
    void commit(unsigned worker, std::size_t cells) { workers_[worker].staged += cells; }

    // The buckets that hold any cell, in key order.
    std::vector<Bucket<Tally>> finish();

private:
    // The cells of one staging buffer, grouped by bucket.
    struct Run {
        const Record* cells;
        std::vector<std::uint32_t> bucket_start;
    };

    struct alignas(128) Worker {
        Buffer<Record> staging, gathered, scratch;
        Buffer<Cell<Tally>> summed;
        std::size_t staged = 0;
        std::vector<Run> runs;
        std::vector<Buffer<Record>> run_pages;
        std::shared_ptr<Buffer<Cell<Tally>>> page;
        std::size_t page_used = 0;
        bool saw_repeats = false;  // in most of its last bucket
    };

    void make_room(Worker& worker, std::size_t cells);
    void deal(Worker& worker);
    void fold();
    void fold_bucket(std::size_t bucket, Worker& worker);
    void absorb(Bucket<Tally>& bucket, std::size_t gathered, Worker& worker);

    Runtime& runtime_;
    int count_bits_;
    KeyRanges ranges_;
    std::vector<Bucket<Tally>> buckets_;
    std::vector<Worker> workers_;
    std::size_t staging_size_;
    std::size_t page_bytes_;
    std::size_t fold_threshold_;
    std::atomic<std::size_t> unsorted_{0};
};

}  // namespace clustermetrics
