#include "distances/coordinates.hpp"

#include <bit>
#include <vector>

namespace clustermetrics {
namespace {

template <class Stored, class T>
void convert(const void* values, std::size_t count, T* out) {
    vectorized([=, from = static_cast<const Stored*>(values)] {
        for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<T>(from[i]);
    });
}

float from_half(std::uint16_t bits) {
    constexpr std::int32_t kLeastNormal = 0x400, kInfinity = 0x7C00, kBiasGap = (127 - 15) << 23;
    const std::int32_t rest = bits & 0x7FFF;
    const float normal = std::bit_cast<float>((rest << 13) + (rest < kInfinity ? 1 : 2) * kBiasGap);
    const float magnitude = rest < kLeastNormal ? static_cast<float>(rest) * 0x1p-24f : normal;
    return bits == rest ? magnitude : -magnitude;
}

// Without its sign a float orders as its bits do, with NaN above infinity.
template <class Stored, class Bits>
Magnitudes magnitudes_by_bits(Storage storage, const void* values, std::size_t count,
                              Runtime& runtime) {
    constexpr Bits kAll = std::numeric_limits<Bits>::max();
    struct Extremes {
        Bits below_least = kAll, most = 0;  // one less than a zero wraps around to the top

        void add(Extremes other) {
            below_least = std::min(below_least, other.below_least);
            most = std::max(most, other.most);
        }
    };
    std::vector<Extremes> shares(runtime.workers_for(count / 8));
    runtime.for_ranges(count, unsigned(shares.size()), [&](auto begin, auto end, unsigned worker) {
        shares[worker].add(vectorized([=, all = static_cast<const Stored*>(values)] {
            Bits below_least = kAll, most = 0;
            for (std::size_t i = begin; i < end; ++i) {
                const Bits bits = std::bit_cast<Bits>(all[i]) & kAll, below = Bits(bits - 1) & kAll;
                below_least = below < below_least ? below : below_least;
                most = bits > most ? bits : most;
            }
            return Extremes{below_least, most};
        }));
    });
    Extremes found;
    for (const Extremes share : shares) found.add(share);
    const Bits least = found.most == 0 ? Bits{0} : Bits(found.below_least + 1);
    const Stored ends[] = {std::bit_cast<Stored>(least), std::bit_cast<Stored>(found.most)};
    double numbers[2] = {};
    widen(storage, ends, 2, numbers);
    return {numbers[0], numbers[1]};
}

}  // namespace

template <class T>
void widen(Storage storage, const void* values, std::size_t count, T* out) {
    switch (storage) {
        case Storage::float64: return convert<double>(values, count, out);
        case Storage::float32: return convert<float>(values, count, out);
        case Storage::int32: return convert<std::int32_t>(values, count, out);
        case Storage::uint32: return convert<std::uint32_t>(values, count, out);
        case Storage::int16: return convert<std::int16_t>(values, count, out);
        case Storage::uint16: return convert<std::uint16_t>(values, count, out);
        case Storage::int8: return convert<std::int8_t>(values, count, out);
        case Storage::uint8: return convert<std::uint8_t>(values, count, out);
        case Storage::float16:
            return vectorized([=, from = static_cast<const std::uint16_t*>(values)] {
                for (std::size_t i = 0; i < count; ++i) out[i] = from_half(from[i]);
            });
    }
}

template void widen(Storage, const void*, std::size_t, float*);
template void widen(Storage, const void*, std::size_t, double*);

Magnitudes magnitudes_of(Storage storage, const void* values, std::size_t count, Runtime& runtime) {
    if (storage == Storage::float16) {
        return magnitudes_by_bits<std::int16_t, std::int16_t>(storage, values, count, runtime);
    }
    if (storage == Storage::float32) {
        return magnitudes_by_bits<float, std::int32_t>(storage, values, count, runtime);
    }
    require(storage == Storage::float64, "Only floats are searched for their magnitudes.");
    return magnitudes_by_bits<double, std::int64_t>(storage, values, count, runtime);
}

}  // namespace clustermetrics
