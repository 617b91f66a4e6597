#include "scores/histogram.hpp"

#include <numeric>
#include <span>

#include "sort/radix_sort.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kMaxTabulated = 4096;  // larger counts are few, and are sorted
// Most counts are equal. Neighbours use different counters, so as not to wait for each other.
constexpr std::size_t kLanes = 8;

struct alignas(128) Part {
    Buffer<std::uint64_t> small;  // the last lanes stand for all large counts
    Buffer<Frequency> large;

    void add(std::span<const Whole> counts, Key tabulated) {
        in_batches(
            counts.size(),
            [=, lanes = small.data()](std::size_t i) {
                return lanes + std::min(static_cast<Key>(counts[i]), tabulated) * kLanes +
                       i % kLanes;
            },
            [](std::uint64_t* lane) { ++*lane; });
        const auto n_large = std::accumulate(small.end() - kLanes, small.end(), std::uint64_t{0});
        for (std::size_t i = 0; large.size() < n_large; ++i) {
            if (static_cast<Key>(counts[i]) >= tabulated)
                large.push_back({static_cast<Key>(counts[i]), 1});
        }
    }
};

}  // namespace

Buffer<Frequency> histogram(const Buffer<Whole>& counts, Whole total, Runtime& runtime) {
    const auto tabulated = static_cast<std::size_t>(
        std::min<std::uint64_t>({kMaxTabulated, counts.size(), static_cast<std::uint64_t>(total)}));
    std::vector<Part> parts(runtime.workers_for(counts.size()));
    for (Part& part : parts) part.small.assign((tabulated + 1) * kLanes, 0);
    runtime.for_ranges(counts.size(), static_cast<unsigned>(parts.size()),
                       [&](std::size_t begin, std::size_t end, unsigned worker) {
                           parts[worker].add({counts.data() + begin, end - begin}, tabulated);
                       });

    Buffer<Frequency> frequencies;
    for (std::size_t count = 0; count < tabulated; ++count) {
        std::uint64_t times = 0;
        for (const Part& part : parts) {
            for (std::size_t lane = 0; lane < kLanes; ++lane) {
                times += part.small[count * kLanes + lane];
            }
        }
        if (times != 0) frequencies.push_back({count, times});
    }

    Buffer<Frequency>& large = parts[0].large;
    for (std::size_t worker = 1; worker < parts.size(); ++worker) {
        large.insert(large.end(), parts[worker].large.begin(), parts[worker].large.end());
        parts[worker] = {};
    }
    radix_sort(large.data(), Buffer<Frequency>(large.size()).data(), large.size(), runtime);
    runtime.in_order(large.size(), [&](std::size_t i) {
        if (i > 0 && large[i].key == large[i - 1].key) {
            ++frequencies.back().count;
        } else {
            frequencies.push_back(large[i]);
        }
    });
    return frequencies;
}

}  // namespace clustermetrics
