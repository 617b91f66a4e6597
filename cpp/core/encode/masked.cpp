#include "encode/masked.hpp"

#include <array>

#include "base/extremes.hpp"

namespace clustermetrics {
namespace {

// Calls use(begin, count, labels, mask) on each block.
template <class T, class Use>
void for_masked_blocks(const ArrayView& labels, const ArrayView& mask, Runtime& runtime,
                       const Use& use) {
    runtime.for_ranges(labels.size(), runtime.workers_for(labels.size()),
                       [&](std::size_t first, std::size_t last, unsigned worker) {
                           for_blocks(first, last, [&](std::size_t begin, std::size_t count) {
                               std::array<T, kBlock> values;
                               std::array<std::uint8_t, kBlock> flags;
                               use(begin, count, labels.read(begin, count, values.data()),
                                   mask.read(begin, count, flags.data()), worker);
                           });
                       });
}

template <class T, class Code>
MaskedCodes write_codes(const ArrayView& labels, const ArrayView& mask, T lowest,
                        Runtime& runtime) {
    MaskedCodes codes{Buffer<std::uint8_t>(labels.size() * sizeof(Code)), sizeof(Code),
                      static_cast<Key>(lowest)};
    for_masked_blocks<T>(
        labels, mask, runtime,
        [&](std::size_t begin, std::size_t count, const T* values, const std::uint8_t* flags,
            unsigned) {
            vectorized([=, base = codes.lowest,
                        out = reinterpret_cast<Code*>(codes.bytes.data()) + begin] {
                for (std::size_t i = 0; i < count; ++i) {
                    out[i] = static_cast<Code>(
                        static_cast<Code>(static_cast<Key>(values[i]) - base) | -(flags[i] != 0));
                }
            });
        });
    return codes;
}

}  // namespace

std::optional<MaskedCodes> encode_masked(const ArrayView& labels, const ArrayView& mask,
                                         Runtime& runtime) {
    require(labels.size() == mask.size() && labels.kind() != ArrayView::Kind::floating &&
                mask.kind() == ArrayView::Kind::boolean,
            "Expected integers, and a boolean for each.");
    return labels.with_integer_type([&]<class T>(T) -> std::optional<MaskedCodes> {
        // The values under the mask count too, which at worst widens the codes.
        std::vector<Extremes<T>> ranges(runtime.workers_for(labels.size()));
        for_masked_blocks<T>(
            labels, mask, runtime,
            [&](std::size_t, std::size_t count, const T* values, const std::uint8_t*,
                unsigned worker) { ranges[worker].include(extremes_of(values, count)); });
        Extremes<T> all;
        for (const Extremes<T> range : ranges) all.include(range);
        const Key span = static_cast<Key>(all.most) - static_cast<Key>(all.least);
        if (span < 1 << 7) return write_codes<T, std::int8_t>(labels, mask, all.least, runtime);
        if (span < 1 << 15) return write_codes<T, std::int16_t>(labels, mask, all.least, runtime);
        if (span < Key{1} << 31)
            return write_codes<T, std::int32_t>(labels, mask, all.least, runtime);
        return std::nullopt;
    });
}

}  // namespace clustermetrics
