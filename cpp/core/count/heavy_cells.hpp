// A cache that counts the one heavy cell of each cluster, so that only stray points are sorted.
//
// In a good clustering most points of a cluster share one cell. A slot goes to the first cell that
// reaches it twice. It packs the cell's key above a short count, and is emptied when that is full.
#pragma once

#include <array>

#include "base/code_set.hpp"
#include "encode/array_view.hpp"
#include "sort/cell_sorter.hpp"

namespace clustermetrics {

class HeavyCells {
public:
    static constexpr int kCountBits = 12;
    static constexpr int kMaxKeyBits = 64 - kCountBits;
    static constexpr std::size_t kLookAhead = 96;  // points between a prefetch and its use

    // The slot of a key is given by its bits from `shift` upwards. `slots` is a power of two.
    HeavyCells(std::size_t slots, int shift) : slots_(slots, 0), shift_(shift) {}

    std::size_t size() const { return slots_.size(); }

    // Counts `count` keys, after which kLookAhead more must be readable. Writes at most `count`
    // cells that found no place, and returns their number.
    template <class Fetch>
    std::size_t add(const Key* keys, std::size_t count, PackedCell* out, const Fetch fetch) {
        return vectorized([=, slots = std::span(slots_), shift = shift_] {
            return add_to(slots, shift, keys, count, out, fetch);
        });
    }

    // Takes over the counts of the other's cells that it holds too, in `count` slots from `begin`.
    void take_twins(HeavyCells& other, std::size_t begin, std::size_t count) {
        vectorized([count, ours = slots_.data() + begin, theirs = other.slots_.data() + begin] {
            for (std::size_t i = 0; i < count; ++i) {
                const Key held = ours[i], twin = theirs[i], sum = held + (twin & kFull);
                const bool adds = ((held ^ twin) | (sum ^ twin)) <= kFull;
                ours[i] = adds ? sum : held;
                theirs[i] = adds ? 0 : twin;
            }
        });
    }

    // Writes the cells held in `count` slots from `begin`, and returns their number.
    std::size_t drain(std::size_t begin, std::size_t count, PackedCell* out) const {
        std::size_t written = 0;
        for (std::size_t i = begin; i < begin + count; ++i) {
            out[written] = {slots_[i]};
            written += slots_[i] != 0;
        }
        return written;
    }

private:
    static constexpr Key kFull = (Key{1} << kCountBits) - 1;

    template <class Fetch>
    static std::size_t add_to(std::span<Key> all, int shift, const Key* keys, std::size_t count,
                              PackedCell* out, const Fetch fetch) {
        const auto slot_of = [slots = all.data(), mask = all.size() - 1, shift](Key key) {
            return slots + ((key >> shift) & mask);
        };
        // Hits and misses mix unpredictably, so misses are set aside without a branch.
        std::array<Key, kBlock> missed;
        std::size_t misses = 0;
        for (std::size_t i = 0; i < std::min(count, kLookAhead); ++i) prefetch(slot_of(keys[i]));
        std::array<std::uint8_t, kBlock> hits;
        std::uint8_t* hit = hits.data();
        in_batches(
            count,
            [&](std::size_t i) {
                if (i % NextBlock::kItemsPerLine == 0) fetch(i);
                prefetch(slot_of(keys[i + kLookAhead]));
                return keys[i];
            },
            [&](Key key) {
                Key* const slot = slot_of(key);
                // A full count wraps, and so misses.
                const Key held = *slot, is_hit = Key{held - (key << kCountBits) < kFull};
                *slot = held + is_hit;
                *hit++ = static_cast<std::uint8_t>(is_hit);
            });
        std::fill(hits.data() + count, hits.data() + kBlock, std::uint8_t{1});
        for (std::size_t first = 0; first < count; first += 64) {
            for (auto bits = ~filled_bytes(&hits[first]); bits != 0; bits &= bits - 1) {
                missed[misses++] = keys[first + static_cast<std::size_t>(std::countr_zero(bits))];
            }
        }
        std::size_t spilled = 0;
        for (std::size_t i = 0; i < misses; ++i) {
            Key* const slot = slot_of(missed[i]);
            const Key held = *slot, arrival = missed[i] << kCountBits | 1, tally = held & kFull;
            if (held - (arrival - 1) < kFull) {  // it took the slot earlier in this block
                *slot = held + 1;
                continue;
            }
            const Key swap = (held ^ arrival) & (0 - Key{((tally + 1) & kFull) <= 2});
            *slot = held ^ swap;  // if that was empty, met once, or full
            out[spilled] = {arrival ^ swap};
            spilled += tally != 0;
        }
        return spilled;
    }

    Buffer<Key> slots_;
    int shift_;
};

}  // namespace clustermetrics
