#include "cuts/merges.hpp"

#include "cuts/reading.hpp"
#include "sort/radix_sort.hpp"

namespace clustermetrics {
namespace {

constexpr Key kSignBit = Key{1} << 63;
// Links ahead whose points are fetched, which is enough to hide a miss of the cache.
constexpr std::size_t kLookAhead = 16;

struct Link {
    Key key;
    Index ends[2];
};

// Keys ascend as the numbers do. Adding 0 gives both zeros one key.
Key key_of(double number) {
    require(!std::isnan(number), "A level is NaN.");
    const auto bits = std::bit_cast<Key>(number + 0.0);
    return bits & kSignBit ? ~bits : bits | kSignBit;
}

double number_of(Key key) { return std::bit_cast<double>(key & kSignBit ? key ^ kSignBit : ~key); }

// Disjoint sets, with union by size and path halving.
class Forest {
public:
    Forest(std::size_t points, Runtime& runtime) : nodes_(points) {
        runtime.in_order(points, [&](std::size_t i) { nodes_[i] = {static_cast<Index>(i), 1}; });
    }

    void fetch(Index point) const { prefetch(&nodes_[point]); }

    Index root_of(Index point) {
        while (nodes_[point].parent != point) {
            point = nodes_[point].parent = nodes_[nodes_[point].parent].parent;
        }
        return point;
    }

    Merge unite(Index first, Index second, double level) {
        if (nodes_[first].size < nodes_[second].size) std::swap(first, second);
        nodes_[first].size += nodes_[second].size;
        nodes_[second].parent = first;
        return {first, second, level};
    }

private:
    struct Node {
        Index parent, size;
    };
    Buffer<Node> nodes_;
};

// Takes the links by ascending key. A key is that of the level, inverted by `flip`.
Buffer<Merge> merges_of_links(Buffer<Link> links, Key flip, std::size_t points, Runtime& runtime) {
    radix_sort(links.data(), Buffer<Link>(links.size()).data(), links.size(), runtime);
    Forest forest(points, runtime);
    Buffer<Merge> merges;
    merges.reserve(std::min(points, links.size()));
    runtime.in_order(links.size(), [&](std::size_t i) {
        if (i + kLookAhead < links.size()) {
            for (const Index point : links[i + kLookAhead].ends) forest.fetch(point);
        }
        const Link& link = links[i];
        const Index first = forest.root_of(link.ends[0]), second = forest.root_of(link.ends[1]);
        if (first == second) return;
        merges.push_back(forest.unite(first, second, number_of(link.key ^ flip)));
    });
    return merges;
}

}  // namespace

// A row links one point of each child. Its key is at least theirs, so each child is whole by then.
Buffer<Merge> merges_of_linkage(const ArrayView& linkage, std::size_t points, Runtime& runtime) {
    constexpr std::size_t kColumns = 4, kHeightColumn = 2;
    require_cluster_limit(points);
    const std::size_t rows = points == 0 ? 0 : points - 1;
    require(linkage.size() == kColumns * rows, "Expected a row for each point but one.");
    Buffer<Link> links;
    runtime.assign_zeros(links, rows);
    for_numbers(linkage, runtime, [&](std::size_t position, double value) {
        const std::size_t row = position / kColumns, column = position % kColumns;
        Link& link = links[row];
        if (column == kHeightColumn) link.key = std::max(link.key, key_of(value));
        if (column >= kHeightColumn) return;
        const Index child = checked_index(value, points + row, "A row names no cluster.");
        link.ends[column] = child < points ? child : links[child - points].ends[0];
        if (child >= points) link.key = std::max(link.key, links[child - points].key);
    });
    return merges_of_links(std::move(links), 0, points, runtime);
}

Buffer<Merge> merges_of_pairs(const ArrayView& ends, const ArrayView& scores, std::size_t points,
                              Runtime& runtime) {
    constexpr Key kDescending = ~Key{0};
    require_cluster_limit(points);
    require(ends.size() == 2 * scores.size(), "Expected two positions for each score.");
    require(scores.size() <= kMaxScoredPairs, "There are more than 2**32 - 1 pairs, the limit.");
    Buffer<Link> links(scores.size());
    for_numbers(scores, runtime,
                [&](std::size_t i, double score) { links[i].key = key_of(score) ^ kDescending; });
    for_numbers(ends, runtime, [&](std::size_t i, double point) {
        links[i / 2].ends[i % 2] = checked_index(point, points, "A pair names no point.");
    });
    return merges_of_links(std::move(links), kDescending, points, runtime);
}

}  // namespace clustermetrics
