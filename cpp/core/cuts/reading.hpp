// Reading a caller's numbers once each, so that a value that was checked cannot change afterwards.
#pragma once

#include <array>

#include "base/runtime.hpp"
#include "encode/array_view.hpp"

namespace clustermetrics {

// Calls use(position, value) for each item in order, with the value as a double.
template <class Use>
void for_numbers(const ArrayView& numbers, Runtime& runtime, const Use& use) {
    WorkMeter work(runtime);
    for_blocks(0, numbers.size(), [&](std::size_t begin, std::size_t count) {
        std::array<double, kBlock> block;
        numbers.with_type([&]<class T>(T) {
            std::array<T, kBlock> scratch;
            const T* values = numbers.read(begin, count, scratch.data());
            for (std::size_t i = 0; i < count; ++i) block[i] = static_cast<double>(values[i]);
        });
        for (std::size_t i = 0; i < count; ++i) use(begin + i, block[i]);
        work.add(count);
    });
}

// The value as an index below `limit`, which is at most 2**32.
inline Index checked_index(double value, std::size_t limit, const char* message) {
    require(value >= 0 && value < static_cast<double>(limit), message);
    return static_cast<Index>(value);
}

}  // namespace clustermetrics
