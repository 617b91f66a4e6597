// A costly function of a count, looked up for the small counts that make up most of a table.
#pragma once

#include <array>

namespace clustermetrics {

class Tabulated {
public:
    static constexpr int kSize = 2048;

    explicit Tabulated(double (*function)(double)) {
        for (std::size_t count = 1; count < values_.size(); ++count) {
            values_[count] = function(static_cast<double>(count));
        }
    }

    // For a count below kSize. It is 0 at 0.
    double operator[](int count) const { return values_[static_cast<std::size_t>(count)]; }

private:
    std::array<double, kSize> values_{};
};

}  // namespace clustermetrics
