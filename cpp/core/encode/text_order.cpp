#include "encode/text_order.hpp"

#include "sort/radix_sort.hpp"

namespace clustermetrics {
namespace {

constexpr std::size_t kBytesPerKey = 7;

struct Entry {
    Key key;
    Index position;
};

// Entries whose strings share their first `depth` bytes.
struct Group {
    std::size_t begin, end, depth;
};

// The next bytes, above a count of how many are left. A string so sorts before its extensions.
Key key_at(Text text, std::size_t depth) {
    Key key = 0;
    for (std::size_t i = depth; i < depth + kBytesPerKey; ++i) {
        key = key << 8 | (i < text.size ? text.data[i] : 0);
    }
    return key << 8 | std::min(text.size - depth, kBytesPerKey + 1);
}

}  // namespace

Buffer<Index> text_order(const TextList& texts, Runtime& runtime) {
    Buffer<Entry> entries(texts.size()), scratch(texts.size());
    runtime.in_order(texts.size(),
                     [&](std::size_t i) { entries[i].position = static_cast<Index>(i); });
    WorkMeter work(runtime);
    for (std::vector<Group> groups{{0, texts.size(), 0}}; !groups.empty();) {
        const auto [begin, end, depth] = groups.back();
        groups.pop_back();
        for (std::size_t i = begin; i < end; ++i) {
            entries[i].key = key_at(texts[entries[i].position], depth);
            work.add(1);
        }
        radix_sort(entries.data() + begin, scratch.data(), end - begin, runtime);
        for (std::size_t first = begin, last = begin; first < end; first = last) {
            while (last < end && entries[last].key == entries[first].key) ++last;
            const bool goes_on = (entries[first].key & 0xff) > kBytesPerKey;
            if (last - first > 1 && goes_on) groups.push_back({first, last, depth + kBytesPerKey});
        }
    }
    Buffer<Index> order(texts.size());
    runtime.in_order(order.size(), [&](std::size_t i) { order[i] = entries[i].position; });
    return order;
}

}  // namespace clustermetrics
