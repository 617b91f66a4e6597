#include "encode/dictionary.hpp"

#include <array>
#include <utility>

#include "base/cpu.hpp"
#include "base/hash.hpp"
#include "base/int128.hpp"
#include "sort/cell_sorter.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kLookAhead = 64;                       // keys between a prefetch and its use
constexpr std::size_t kFilterBytes = std::size_t{16} << 20;  // for all workers together

constexpr Key kEmptySlot = ~Key{0};  // no rank has all its bits set

using BlockHashes = std::array<Key, kBlock + kLookAhead>;

void hash_block(const Key* keys, std::size_t count, Key seed, BlockHashes& hashes) {
    vectorized([=, out = hashes.data()] {
        for (std::size_t i = 0; i < count; ++i) out[i] = mix(keys[i] ^ seed);
    });
    std::fill_n(hashes.data() + count, kLookAhead, 0);
}

// Calls visit(i, entry) with the table entry that each hash selects by its leading `bits`.
template <class Entry, class Visit>
void visit_entries(Entry* table, int bits, const BlockHashes& hashes, std::size_t count,
                   NextBlock next, const Visit& visit) {
    const auto entry = [&, table, shift = 64 - bits](std::size_t i) {
        return table + (hashes[i] >> shift);
    };
    for (std::size_t i = 0; i < std::min(count, kLookAhead); ++i) prefetch(entry(i));
    for_items_fetching(
        count, [next](std::size_t i) { next.fetch(i); },
        [&](std::size_t i) {
            prefetch(entry(i + kLookAhead));
            visit(i, *entry(i));
        });
}

// Remembers recent keys, two to a set, so that few repeats reach the sorter.
class RepeatFilter {
public:
    // Every set starts out holding `known`, which the caller passes on itself.
    RepeatFilter(int set_bits, Key known)
        : set_bits_(set_bits), sets_(std::size_t{1} << set_bits, {known, known}) {}

    // Writes the keys that are new to the filter. Returns how many.
    std::size_t pass(const Key* keys, std::size_t count, PackedCell* out, NextBlock next) {
        BlockHashes hashes;
        hash_block(keys, count, seed_, hashes);
        std::array<std::uint16_t, kBlock> unseen;
        std::size_t unseen_count = 0;
        visit_entries(sets_.data(), set_bits_, hashes, count, next,
                      [&](std::size_t i, const std::array<Key, 2>& set) {
                          unseen[unseen_count] = static_cast<std::uint16_t>(i);
                          unseen_count +=
                              std::size_t{set[0] != keys[i]} & std::size_t{set[1] != keys[i]};
                      });
        std::size_t passed = 0;
        for (std::size_t u = 0; u < unseen_count; ++u) {
            const Key key = keys[unseen[u]];
            std::array<Key, 2>& set = sets_[hashes[unseen[u]] >> (64 - set_bits_)];
            if (set[0] == key) continue;
            set = {key, set[0]};
            out[passed++] = {key};
        }
        return passed;
    }

private:
    int set_bits_;
    Buffer<std::array<Key, 2>> sets_;
    Key seed_ = fresh_seed();
};

}  // namespace

Dictionary::Dictionary(Buffer<Key> keys, Runtime& runtime)
    : keys_(std::move(keys)),
      rank_bits_(bit_length(std::uint64_t{keys_.size()})),
      // At most half full, and far emptier while that costs no cache.
      slot_bits_(std::max(rank_bits_ + 1, std::min(rank_bits_ + 4, 15))),
      slots_(std::size_t{1} << slot_bits_) {
    require_cluster_limit(size());
    while (!try_to_build(runtime)) runtime.check();
}

// Fails if, with this seed, the search for one key would stop at the slot of another.
bool Dictionary::try_to_build(Runtime& runtime) {
    seed_ = fresh_seed();
    const unsigned workers = runtime.workers_for(slots_.size());
    runtime.for_ranges(slots_.size(), workers, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i)
            slots_[i].store(kEmptySlot, std::memory_order_relaxed);
    });
    std::atomic<bool> unambiguous{true};
    const auto insert = [&](Key hash, Key rank) {
        const Key filled = hash << rank_bits_ | rank;
        for (Key slot = hash >> (64 - slot_bits_);; slot = (slot + 1) & (slots_.size() - 1)) {
            Key found = kEmptySlot;
            if (slots_[slot].compare_exchange_strong(found, filled, std::memory_order_relaxed))
                return;
            if ((found ^ filled) >> rank_bits_ == 0) unambiguous = false;
        }
    };
    runtime.for_ranges(size(), workers, [&](std::size_t first, std::size_t last, unsigned) {
        for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
            BlockHashes hashes;
            hash_block(keys_.data() + begin, count, seed_, hashes);
            visit_entries(
                slots_.data(), slot_bits_, hashes, count, {},
                [&](std::size_t i, const std::atomic<Key>&) { insert(hashes[i], begin + i); });
        });
    });
    return unambiguous;
}

// Keys that miss are set aside without a branch, and probed again together.
bool Dictionary::find(const Key* keys, std::size_t count, Index* ranks, NextBlock next) const {
    BlockHashes hashes;
    hash_block(keys, count, seed_, hashes);
    std::array<std::uint16_t, kBlock> open;
    std::size_t open_count = 0;
    const auto probe = [&, bits = rank_bits_, known = Key{size()}](std::size_t i,
                                                                   const std::atomic<Key>& slot) {
        const Key rank = slot.load(std::memory_order_relaxed) ^ (hashes[i] << bits);
        ranks[i] = static_cast<Index>(rank);
        open[open_count] = static_cast<std::uint16_t>(i);
        open_count += rank >= known;
    };
    visit_entries(slots_.data(), slot_bits_, hashes, count, next, probe);

    const std::atomic<Key>* table = slots_.data();
    const Key mask = slots_.size() - 1;
    const int shift = 64 - slot_bits_;
    for (Key step = 1; open_count != 0; ++step) {
        const std::size_t tried = std::exchange(open_count, 0);
        for (std::size_t u = 0; u < tried; ++u) {
            const std::atomic<Key>& slot = table[((hashes[open[u]] >> shift) + step) & mask];
            if (slot.load(std::memory_order_relaxed) == kEmptySlot) return false;
            probe(open[u], slot);
        }
    }
    return true;
}

bool Dictionary::confirm(const Key* keys, std::size_t count, const Index* ranks) const {
    Key difference = 0;
    for (std::size_t i = 0; i < count; ++i) difference |= keys_[ranks[i]] ^ keys[i];
    return difference == 0;
}

Buffer<Key> distinct_keys(std::size_t size, const KeyReader& read, Runtime& runtime) {
    using Sorter = CellSorter<std::uint64_t, PackedCell>;
    std::vector<Key> sample;
    for (const std::size_t position : sample_positions(size, KeyRanges::sample_size(size))) {
        read(position, 1, &sample.emplace_back());
    }
    Sorter sorter(runtime, size + 1, std::move(sample));
    Key first_key;
    read(0, 1, &first_key);
    *sorter.reserve(0, 1) = {first_key};
    sorter.commit(0, 1);

    {
        const std::size_t sets = std::min(size / 16, kFilterBytes / 16) / sorter.workers();
        const int set_bits = std::max(4, bit_length(std::uint64_t{sets}) - 1);
        std::vector<std::unique_ptr<RepeatFilter>> filters(sorter.workers());
        sorter.fill(size, [&](std::size_t first, std::size_t last, unsigned worker) {
            auto& filter = filters[worker];
            if (!filter) filter = std::make_unique<RepeatFilter>(set_bits, first_key);
            for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
                std::array<Key, kBlock> keys;
                const NextBlock next = read(begin, count, keys.data());
                sorter.commit(
                    worker, filter->pass(keys.data(), count, sorter.reserve(worker, count), next));
            });
        });
    }

    const auto buckets = sorter.finish();
    std::vector<std::size_t> starts{0};
    for (const auto& bucket : buckets) starts.push_back(starts.back() + bucket.cells.size());
    Buffer<Key> keys(starts.back());
    runtime.for_tasks(buckets.size(), runtime.workers_for(keys.size()),
                      [&](std::size_t bucket, unsigned) {
                          Key* out = keys.data() + starts[bucket];
                          for (const auto& cell : buckets[bucket].cells) *out++ = cell.key;
                      });
    return keys;
}

}  // namespace clustermetrics
