#include "scores/histogram.hpp"

#include "sort/radix_sort.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kMaxTabulated = 4096;  // larger counts are few, and are sorted
// Most counts are equal. Neighbours use different counters, so as not to wait for each other.
constexpr std::size_t kLanes = 4;

struct alignas(128) Part {
    Buffer<std::uint64_t> small;
    Buffer<Frequency> large;
};

}  // namespace

Buffer<Frequency> histogram(const Buffer<Whole>& counts, Whole total, Runtime& runtime) {
    const auto tabulated = static_cast<std::size_t>(
        std::min<std::uint64_t>({kMaxTabulated, counts.size(), static_cast<std::uint64_t>(total)}));
    std::vector<Part> parts(runtime.workers_for(counts.size()));
    for (Part& part : parts) part.small.assign(tabulated * kLanes, 0);
    runtime.for_ranges(counts.size(), static_cast<unsigned>(parts.size()),
                       [&](std::size_t begin, std::size_t end, unsigned worker) {
                           std::uint64_t* small = parts[worker].small.data();
                           for (std::size_t i = begin; i < end; ++i) {
                               const auto count = static_cast<Key>(counts[i]);
                               if (count < tabulated) {
                                   ++small[count * kLanes + i % kLanes];
                               } else {
                                   parts[worker].large.push_back({count, 1});
                               }
                           }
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
