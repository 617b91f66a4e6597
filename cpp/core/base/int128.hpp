// A two's complement 128-bit integer. MSVC has none built in.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace clustermetrics {

struct Int128 {
    std::uint64_t low;
    std::uint64_t high;

    Int128() = default;
    constexpr Int128(std::int64_t value)
        : low(static_cast<std::uint64_t>(value)), high(static_cast<std::uint64_t>(value >> 63)) {}
    constexpr Int128(std::uint64_t high_bits, std::uint64_t low_bits)
        : low(low_bits), high(high_bits) {}

    // Rounds down. `value` lies in [0, 2**126).
    static Int128 from_double(double value) {
        const auto upper = static_cast<std::int64_t>(value * 0x1p-63);
        const auto lower = static_cast<std::int64_t>(value - static_cast<double>(upper) * 0x1p63);
        return (Int128(upper) << 63) + Int128(lower);
    }

    static constexpr Int128 product(std::uint64_t a, std::uint64_t b) {
        constexpr std::uint64_t kHalf = 0xffffffff;
        const std::uint64_t first = (a >> 32) * (b & kHalf), second = (a & kHalf) * (b >> 32);
        return Int128((a >> 32) * (b >> 32), (a & kHalf) * (b & kHalf)) + (Int128(0, first) << 32) +
               (Int128(0, second) << 32);
    }

    friend constexpr Int128 operator+(Int128 a, Int128 b) {
        const std::uint64_t sum = a.low + b.low;
        return {a.high + b.high + (sum < a.low), sum};
    }
    friend constexpr Int128 operator-(Int128 a, Int128 b) {
        return {a.high - b.high - (a.low < b.low), a.low - b.low};
    }
    friend constexpr Int128 operator&(Int128 a, Int128 b) {
        return {a.high & b.high, a.low & b.low};
    }
    friend constexpr Int128 operator^(Int128 a, Int128 b) {
        return {a.high ^ b.high, a.low ^ b.low};
    }
    constexpr Int128 operator<<(int bits) const {
        if (bits >= 64) return {low << (bits - 64), 0};
        return {(high << bits) | (low >> 1 >> (63 - bits)), low << bits};
    }
    // Of a value that is not negative.
    constexpr Int128 operator>>(int bits) const {
        if (bits >= 64) return {0, high >> (bits - 64)};
        return {high >> bits, (low >> bits) | (high << 1 << (63 - bits))};
    }
    constexpr Int128& operator+=(Int128 other) { return *this = *this + other; }
    constexpr Int128& operator-=(Int128 other) { return *this = *this - other; }

    // Both sides lie within ±2**126, so the sign of the difference decides.
    friend constexpr bool operator<(Int128 a, Int128 b) { return ((a - b).high >> 63) != 0; }
    friend constexpr bool operator>(Int128 a, Int128 b) { return b < a; }
    friend constexpr bool operator<=(Int128 a, Int128 b) { return !(b < a); }
    friend constexpr bool operator>=(Int128 a, Int128 b) { return !(a < b); }
    friend constexpr bool operator==(Int128 a, Int128 b) = default;
};

// The number of binary digits of a value that is not negative.
constexpr int bit_length(std::uint64_t value) { return static_cast<int>(std::bit_width(value)); }
constexpr int bit_length(std::int64_t value) {
    return bit_length(static_cast<std::uint64_t>(value));
}
constexpr int bit_length(std::int32_t value) { return bit_length(std::int64_t{value}); }
constexpr int bit_length(Int128 value) {
    return value.high != 0 ? 64 + bit_length(value.high) : bit_length(value.low);
}

}  // namespace clustermetrics
