#include "scores/pairs.hpp"

#include <mutex>

#include "base/cpu.hpp"

namespace clustermetrics {
namespace {

Int128 pairs_within(const Buffer<Whole>& sizes, Whole total, Runtime& runtime) {
    Int128 pairs = 0;
    std::mutex mutex;
    const auto add_range = [&](std::size_t begin, std::size_t end, unsigned) {
        Int128 part = 0;
        if (total >> 32 == 0) {
            part.low = vectorized([=, values = sizes.data()] {
                std::uint64_t sum = 0;
                for (std::size_t i = begin; i < end; ++i) {
                    const auto size = static_cast<std::uint32_t>(values[i]);
                    sum += std::uint64_t{size} * (size - 1);
                }
                return sum;
            });
        } else {
            for (std::size_t i = begin; i < end; ++i) {
                part += Int128::product(tally_of(sizes[i]), tally_of(sizes[i] - 1));
            }
        }
        const std::lock_guard lock(mutex);
        pairs += part;
    };
    runtime.for_ranges(sizes.size(), runtime.workers_for(sizes.size() / 4), add_range);
    return pairs;
}

}  // namespace

PairCounts count_pairs(const Table<Whole>& table, Runtime& runtime) {
    return {pairs_within(table.counts, table.total, runtime),
            pairs_within(table.row_sums, table.total, runtime),
            pairs_within(table.column_sums, table.total, runtime)};
}

}  // namespace clustermetrics
