#include "join/positions.hpp"

#include <array>

#include "base/extremes.hpp"
#include "base/hash.hpp"
#include "base/int128.hpp"

namespace clustermetrics {
namespace {

using Id = std::int64_t;

// Up to this many codes for each id, an array of positions is no larger than the hash table.
constexpr std::uint64_t kSpanPerId = 6;
// Ids between the prefetch of their slots and their use.
constexpr std::size_t kBatch = 64;
// A lookup misses the cache, so fewer of them repay a thread than in a streaming loop.
constexpr std::size_t kLookupsPerThread = std::size_t{1} << 16;

void read_ids(const ArrayView& ids, std::size_t begin, std::size_t count, Id* out) {
    require(ids.kind() != ArrayView::Kind::floating, "The ids must be integers.");
    ids.with_integer_type([&]<class T>(T) {
        std::array<T, kBlock> scratch;
        const T* values = ids.read(begin, count, scratch.data());
        for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Id>(values[i]);
    });
}

class PositionIndex {
public:
    PositionIndex(const ArrayView& ids, Runtime& runtime) {
        require(ids.size() <= kMaxClusters, "There are more than 2**31 - 1 ids, the limit.");
        ids_.resize(ids.size());
        Extremes<Id> range;
        runtime.for_ranges(ids.size(), 1, [&](std::size_t first, std::size_t last, unsigned) {
            for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
                read_ids(ids, begin, count, ids_.data() + begin);
                range.include(extremes_of(ids_.data() + begin, count));
            });
        });
        if (ids_.empty()) return;
        lowest_ = range.least;
        if (code_of(range.most) < kSpanPerId * ids_.size()) {
            index_directly(static_cast<std::size_t>(code_of(range.most)) + 1, runtime);
        } else {
            index_by_hash(runtime);
        }
    }

    Index first_repeat() const { return first_repeat_; }

    void find(const Id* wanted, std::size_t count, Index* positions) const {
        if (slots_.empty()) {
            for (std::size_t i = 0; i < count; ++i) {
                const std::uint64_t code = code_of(wanted[i]);
                positions[i] = code < direct_.size() ? direct_[code] - 1 : kNoIndex;
            }
            return;
        }
        for (std::size_t begin = 0; begin < count; begin += kBatch) {
            const std::size_t end = std::min(count, begin + kBatch);
            for (std::size_t i = begin; i < end; ++i) prefetch(&slots_[home(hash_of(wanted[i]))]);
            for (std::size_t i = begin; i < end; ++i) {
                const Index likely = slots_[home(hash_of(wanted[i]))].ordinal;
                prefetch(&ids_[likely - (likely != 0)]);
            }
            for (std::size_t i = begin; i < end; ++i) {
                positions[i] = slots_[place_of(wanted[i])].ordinal - 1;
            }
        }
    }

private:
    // An ordinal is a position plus one, so that zeroed memory is empty.
    struct Slot {
        std::uint32_t tag;  // hash bits, which spare most comparisons of ids
        Index ordinal;
    };

    std::uint64_t code_of(Id id) const {
        return static_cast<std::uint64_t>(id) - static_cast<std::uint64_t>(lowest_);
    }
    std::uint64_t hash_of(Id id) const { return mix(static_cast<std::uint64_t>(id) ^ seed_); }
    std::size_t home(std::uint64_t hash) const { return static_cast<std::size_t>(hash >> shift_); }
    static std::uint32_t tag_of(std::uint64_t hash) {
        return static_cast<std::uint32_t>(hash >> 16);
    }

    // The slot that holds this id, or the empty one where it belongs.
    std::size_t place_of(Id id) const {
        const std::uint64_t hash = hash_of(id);
        for (std::size_t place = home(hash);; place = (place + 1) & (slots_.size() - 1)) {
            const Slot slot = slots_[place];
            if (slot.ordinal == 0 || (slot.tag == tag_of(hash) && ids_[slot.ordinal - 1] == id)) {
                return place;
            }
        }
    }

    void claim(Index& ordinal, std::size_t position) {
        if (ordinal == 0) {
            ordinal = static_cast<Index>(position + 1);
        } else {
            first_repeat_ = std::min(first_repeat_, static_cast<Index>(position));
        }
    }

    void index_directly(std::size_t span, Runtime& runtime) {
        runtime.assign_zeros(direct_, span);
        runtime.in_order(ids_.size(), [&](std::size_t i) { claim(direct_[code_of(ids_[i])], i); });
    }

    void index_by_hash(Runtime& runtime) {
        const int bits = bit_length(std::uint64_t{ids_.size()}) + 1;  // at most half full
        shift_ = 64 - bits;
        runtime.assign_zeros(slots_, std::size_t{1} << bits);
        runtime.in_order(ids_.size(), [&](std::size_t i) {
            prefetch(&slots_[home(hash_of(ids_[std::min(i + kBatch, ids_.size() - 1)]))]);
            Slot& slot = slots_[place_of(ids_[i])];
            slot.tag = tag_of(hash_of(ids_[i]));
            claim(slot.ordinal, i);
        });
    }

    Buffer<Id> ids_;  // a copy, which no other thread can change
    Id lowest_ = 0;
    Buffer<Index> direct_;  // the ordinal of each code
    Buffer<Slot> slots_;
    int shift_ = 0;
    std::uint64_t seed_ = fresh_seed();
    Index first_repeat_ = kNoIndex;
};

}  // namespace

Index first_repeat(const ArrayView& ids, Runtime& runtime) {
    return PositionIndex(ids, runtime).first_repeat();
}

Buffer<Index> locate(const ArrayView& wanted, const ArrayView& ids, Runtime& runtime) {
    const PositionIndex index(ids, runtime);
    Buffer<Index> positions(wanted.size());
    runtime.for_ranges(wanted.size(), runtime.workers_for(wanted.size(), kLookupsPerThread),
                       [&](std::size_t first, std::size_t last, unsigned) {
                           for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
                               std::array<Id, kBlock> block;
                               read_ids(wanted, begin, count, block.data());
                               index.find(block.data(), count, positions.data() + begin);
                           });
                       });
    return positions;
}

}  // namespace clustermetrics
