#include "join/components.hpp"

#include <array>

namespace clustermetrics {
namespace {

static_assert(kBlock % 2 == 0, "A block holds whole pairs.");

// No point's parent is above the point itself.
Index root_of(Index point, Index* parents) {
    while (parents[point] != point) point = parents[point] = parents[parents[point]];
    return point;
}

void read_ends(const ArrayView& ends, std::size_t begin, std::size_t count, std::size_t points,
               Index* out) {
    ends.with_integer_type([&]<class T>(T) {
        std::array<T, kBlock> scratch;
        const T* values = ends.read(begin, count, scratch.data());
        for (std::size_t i = 0; i < count; ++i) {
            const auto point = static_cast<std::uint64_t>(values[i]);
            require(point < points, "A pair names no point.");
            out[i] = static_cast<Index>(point);
        }
    });
}

}  // namespace

Buffer<Index> connected_components(const ArrayView& ends, std::size_t points, Runtime& runtime) {
    require(ends.kind() != ArrayView::Kind::floating && ends.size() % 2 == 0,
            "Expected two integers for each pair.");
    require_cluster_limit(points);
    Buffer<Index> parents(points);
    runtime.in_order(points, [&](std::size_t i) { parents[i] = static_cast<Index>(i); });
    WorkMeter work(runtime);
    for_blocks(0, ends.size(), [&](std::size_t begin, std::size_t count) {
        std::array<Index, kBlock> block;
        read_ends(ends, begin, count, points, block.data());
        for (std::size_t i = 0; i < count; ++i) prefetch(&parents[block[i]]);
        for (std::size_t i = 0; i < count; i += 2) {
            const Index first = root_of(block[i], parents.data());
            const Index second = root_of(block[i + 1], parents.data());
            parents[std::max(first, second)] = std::min(first, second);
        }
        work.add(count);
    });
    // Going upwards, a point's parent already holds the number of its component.
    Index components = 0;
    runtime.in_order(points, [&](std::size_t i) {
        parents[i] = parents[i] == i ? components++ : parents[parents[i]];
    });
    return parents;
}

}  // namespace clustermetrics
