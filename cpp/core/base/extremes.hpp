// The least and the greatest of some integers.
#pragma once

#include <algorithm>
#include <limits>

#include "base/cpu.hpp"

namespace clustermetrics {

template <class T>
struct Extremes {
    T least = std::numeric_limits<T>::max(), most = std::numeric_limits<T>::min();

    void include(Extremes other) {
        least = std::min(least, other.least);
        most = std::max(most, other.most);
    }
};

// Of value(i) for i in [0, count).
template <class Value>
auto extremes_of(std::size_t count, const Value& value) {
    return vectorized([=] {
        using T = decltype(value(count));
        T least = Extremes<T>().least, most = Extremes<T>().most;
        for (std::size_t i = 0; i < count; ++i) {
            const T next = value(i);
            least = std::min(least, next);
            most = std::max(most, next);
        }
        return Extremes<T>{least, most};
    });
}

template <class T>
Extremes<T> extremes_of(const T* values, std::size_t count) {
    return extremes_of(count, [values](std::size_t i) { return values[i]; });
}

}  // namespace clustermetrics
