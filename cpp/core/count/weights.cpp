#include "count/weights.hpp"

#include <array>
#include <mutex>

#include "base/int128.hpp"

namespace clustermetrics {
namespace {

constexpr double kLargestWholeFloat = 0x1p53;

// Calls use(i, weight) on a block, with each weight checked and in its own type.
template <class Use>
void for_weights(const ArrayView& weights, std::size_t begin, std::size_t count, const Use& use) {
    weights.with_type([&]<class T>(T) {
        std::array<T, kBlock> scratch;
        const T* values = weights.read(begin, count, scratch.data());
        for (std::size_t i = 0; i < count; ++i) {
            const T weight = values[i];
            if constexpr (std::is_signed_v<T>) {
                if (!(weight >= 0 && weight <= std::numeric_limits<T>::max())) throw BadWeight();
            }
            use(i, weight);
        }
    });
}

// The weight rounded down; floats too large to be whole are capped.
template <class T>
std::uint64_t whole_part(T weight) {
    if constexpr (std::is_floating_point_v<T>) {
        return tally_of(static_cast<Whole>(std::min<double>(weight, kLargestWholeFloat)));
    } else {
        return static_cast<std::uint64_t>(weight);
    }
}

}  // namespace

bool weights_are_whole(const ArrayView& weights, Runtime& runtime) {
    bool whole = true;
    Int128 total = 0;
    std::mutex mutex;
    const auto inspect = [&](std::size_t first, std::size_t last, unsigned) {
        bool part_is_whole = true;
        Int128 part_total = 0;
        for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
            for_weights(weights, begin, count, [&]<class T>(std::size_t, T weight) {
                const std::uint64_t floor = whole_part(weight);
                part_is_whole &= static_cast<T>(static_cast<Whole>(floor)) == weight;
                part_total += Int128(0, floor);
            });
        });
        const std::lock_guard lock(mutex);
        whole &= part_is_whole;
        total += part_total;
    };
    runtime.for_ranges(weights.size(), runtime.workers_for(weights.size()), inspect);
    require(!whole || total <= kMaxTotal, kTotalTooLarge);
    return whole;
}

template <class Tally>
void read_weights(const ArrayView& weights, std::size_t begin, std::size_t count, Tally* out) {
    for_weights(weights, begin, count, [out](std::size_t i, auto weight) {
        if constexpr (std::is_integral_v<Tally>) {
            out[i] = whole_part(weight);
        } else {
            out[i] = static_cast<double>(weight);
        }
    });
}

template void read_weights(const ArrayView&, std::size_t, std::size_t, std::uint64_t*);
template void read_weights(const ArrayView&, std::size_t, std::size_t, DoubleDouble*);

}  // namespace clustermetrics
