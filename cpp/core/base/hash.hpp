// Hashing of 64-bit words.
#pragma once

#include <chrono>
#include <cstdint>

namespace clustermetrics {

// Every input bit reaches the high bits of the result, which are the ones to use.
// The multipliers are those of Stafford's "Mix13".
constexpr std::uint64_t mix(std::uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    return (word ^ (word >> 27)) * 0x94d049bb133111eb;
}

// A new seed for each hash table, so that no fixed set of labels always collides.
// No result depends on it.
inline std::uint64_t fresh_seed() {
    const auto ticks = std::chrono::steady_clock::now().time_since_epoch().count();
    return mix(static_cast<std::uint64_t>(ticks));
}

}  // namespace clustermetrics
