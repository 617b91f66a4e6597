// Equal points of one cluster, such as the colours of an image, are measured once.
#pragma once

#include <bit>
#include <cstring>
#include <optional>

#include "base/hash.hpp"
#include "base/int128.hpp"
#include "distances/points.hpp"

namespace clustermetrics {

struct Duplicates {
    Buffer<Index> firsts;  // for each point, the first of its equals, or kNoIndex if it is left out
    Buffer<Index> copies;  // for each first, how many it stands for
    Members distinct;
};

// Seeks them in the clusters from `least_size`. Returns nothing if there is none.
template <class T>
std::optional<Duplicates> find_duplicates(const Coordinates<T>& points, const Members& members,
                                          std::size_t least_size, Runtime& runtime) {
    std::vector<Index> searched;
    runtime.in_order(members.clusters(), [&](std::size_t cluster) {
        if (members.size(cluster) >= least_size) searched.push_back(Index(cluster));
    });
    if (searched.empty()) return std::nullopt;
    using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const std::size_t d = points.d;
    Buffer<std::uint64_t> factors(d);
    for (std::size_t j = 0, seed = fresh_seed(); j < d; ++j) factors[j] = mix(seed + j) | 1;
    const auto hash = [=, factor = factors.data()](const T* row) {
        return mix(vectorized([=] {
            std::uint64_t sum = 0;
            for (std::size_t j = 0; j < d; ++j) {
                const std::uint64_t word = std::bit_cast<Word>(row[j]);
                sum += (word ^ word >> 32) * factor[j];
            }
            return sum;
        }));
    };

    Buffer<Index> firsts(points.size, kNoIndex);
    for (const Index row : members.all()) firsts[row] = row;
    std::atomic<bool> is_any{false};
    const unsigned workers = runtime.workers_for(members.all().size() * (d + 16));
    runtime.for_tasks(searched.size(), workers, [&](std::size_t task, unsigned) {
        const Rows rows = members.of(searched[task]);
        const int bits = bit_length(std::uint64_t{rows.size()}) + 1;
        Buffer<Index> slots(std::size_t{1} << bits, kNoIndex);
        Buffer<T> room(d);
        runtime.in_order(rows.size(), [&](std::size_t i) {
            points.prefetch_after(rows, i);
            std::size_t slot = hash(points.row(rows[i], room.data())) >> (64 - bits);
            while (slots[slot] != kNoIndex &&
                   std::memcmp(points.bytes(rows[i]), points.bytes(slots[slot]),
                               points.row_bytes()) != 0) {
                slot = (slot + 1) & (slots.size() - 1);
            }
            if (slots[slot] == kNoIndex) {
                slots[slot] = rows[i];
            } else {
                firsts[rows[i]] = slots[slot];
                if (!is_any.load(std::memory_order_relaxed)) is_any = true;
            }
        });
    });
    if (!is_any) return std::nullopt;

    Buffer<Index> copies(points.size, 0), codes(points.size, kNoIndex);
    for (Index cluster = 0; cluster < members.clusters(); ++cluster) {
        for (const Index row : members.of(cluster)) {
            ++copies[firsts[row]];
            codes[firsts[row]] = cluster;
        }
    }
    return Duplicates{std::move(firsts), std::move(copies), {codes, members.clusters(), runtime}};
}

}  // namespace clustermetrics
