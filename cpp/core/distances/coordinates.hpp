// The caller's points, read in place in whatever type they are stored.
#pragma once

#include <cmath>
#include <span>

#include "base/cpu.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

using Rows = std::span<const Index>;

// Another thread may write to X meanwhile. What would then be unsafe is checked with this.
inline void require_unchanged(bool holds) {
    require(holds, "X changed while it was being scored.");
}

// The sum of term(j) for j in [0, count), in a fixed order that the compiler can vectorise.
template <class Term>
auto sum_over(std::size_t count, const Term& term) {
    using Sum = decltype(term(count));
    constexpr std::size_t kLanes = 16;
    Sum sum = 0;
    std::size_t j = 0;
    if (count >= kLanes) {
        Sum lanes[kLanes] = {};
        for (; j + kLanes <= count; j += kLanes) {
            for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(j + lane);
        }
        // Written out, since compilers vectorise no loop whose bound changes.
        for (std::size_t lane = 0; lane < 8; ++lane) lanes[lane] += lanes[lane + 8];
        for (std::size_t lane = 0; lane < 4; ++lane) lanes[lane] += lanes[lane + 4];
        sum = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
    }
    for (; j < count; ++j) sum += term(j);
    return sum;
}

template <class T>
constexpr T square(T value) {
    return value * value;
}

enum class Storage { float64, float32, float16, int32, uint32, int16, uint16, int8, uint8 };

constexpr std::size_t bytes_of(Storage storage) {
    constexpr std::size_t kBytes[] = {8, 4, 2, 4, 4, 2, 2, 1, 1};
    return kBytes[static_cast<int>(storage)];
}

template <class T>
inline constexpr Storage kStorageOf = sizeof(T) == 8 ? Storage::float64 : Storage::float32;

template <class T>
void widen(Storage storage, const void* values, std::size_t count, T* out);

struct Magnitudes {
    double smallest;  // but for zeros, or 0 if there is nothing else
    double largest;   // NaN or infinity if some value is
};

// Of floats.
Magnitudes magnitudes_of(Storage storage, const void* values, std::size_t count, Runtime& runtime);

// T is the type to compute in, which holds every stored value.
template <class T>
struct Coordinates {
    static constexpr std::size_t kAhead = 8;  // rows between a prefetch and its use

    const void* data;
    std::size_t size, d;
    double scale;  // a power of two that keeps every square in range
    bool unit;     // each row is brought to length 1, or stays 0, in place of the scale
    Storage storage = kStorageOf<T>;

    bool is_native() const { return storage == kStorageOf<T>; }
    std::size_t row_bytes() const { return d * bytes_of(storage); }
    const std::byte* bytes(std::size_t point) const {
        return static_cast<const std::byte*>(data) + point * row_bytes();
    }

    // Coordinates before scaling: in place, or else widened into `room`.
    const T* part(std::size_t point, std::size_t first, std::size_t count, T* room) const {
        if (is_native()) return static_cast<const T*>(data) + point * d + first;
        widen(storage, bytes(point) + first * bytes_of(storage), count, room);
        return room;
    }
    const T* row(std::size_t point, T* room) const { return part(point, 0, d, room); }
    T at(std::size_t point, std::size_t j) const {
        T room;
        return *part(point, j, 1, &room);
    }

    // Rows of a cluster lie apart, where the processor would not look ahead by itself.
    void prefetch_after(Rows rows, std::size_t place) const { prefetch_after(rows, place, 0, d); }
    void prefetch_after(Rows rows, std::size_t place, std::size_t first, std::size_t count) const {
        if (place + kAhead < rows.size()) prefetch_part(rows[place + kAhead], first, count);
    }

    // Even in order, it does not look far enough.
    void prefetch_after(std::size_t point) const {
        if (point + 2 * kAhead < size) prefetch_part(point + 2 * kAhead, 0, d);
    }

    void prefetch_part(std::size_t point, std::size_t first, std::size_t count) const {
        constexpr std::size_t kLine = 64, kMostLines = 32;
        const std::byte* ahead = bytes(point) + first * bytes_of(storage);
        const std::size_t length = std::min(count * bytes_of(storage), kMostLines * kLine);
        for (std::size_t j = 0; j < length; j += kLine) prefetch(ahead + j);
        prefetch(ahead + length - 1);
    }

    // Writes the scaled point. Returns false for a unit row of zeros.
    bool load(std::size_t point, double* out) const {
        if (is_native()) return rescale(static_cast<const T*>(data) + point * d, out);
        widen(storage, bytes(point), d, out);
        return rescale(out, out);
    }

private:
    template <class Value>
    bool rescale(const Value* from, double* out) const {
        double factor = scale;
        if (unit) {
            const double norm = sum_over(d, [=](std::size_t j) { return square<double>(from[j]); });
            if (!(norm > 0x1p-900 && norm < 0x1p900)) return normalise_extreme(from, out);
            factor = 1 / std::sqrt(norm);
        }
        for (std::size_t j = 0, count = d; j < count; ++j) out[j] = from[j] * factor;
        return true;
    }

    template <class Value>
    bool normalise_extreme(const Value* from, double* out) const {
        double largest = 0;
        for (std::size_t j = 0; j < d; ++j) largest = std::max<double>(largest, std::abs(from[j]));
        for (std::size_t j = 0; j < d; ++j) out[j] = largest == 0 ? 0 : from[j] / largest;
        if (largest == 0) return false;
        const double norm = std::sqrt(sum_over(d, [=](std::size_t j) { return square(out[j]); }));
        for (std::size_t j = 0; j < d; ++j) out[j] /= norm;
        return true;
    }
};

}  // namespace clustermetrics
