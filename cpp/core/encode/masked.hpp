// Integer labels of which some are missing, as one array of narrow codes.
#pragma once

#include <optional>

#include "base/buffer.hpp"
#include "base/runtime.hpp"
#include "encode/array_view.hpp"

namespace clustermetrics {

struct MaskedCodes {
    Buffer<std::uint8_t> bytes;
    std::size_t width;  // of a signed code, which is -1 where the label is missing
    Key lowest;         // the bits of the label with code 0
};

// Returns nothing if the labels span more than 31 bits. `mask` has one byte for each label.
std::optional<MaskedCodes> encode_masked(const ArrayView& labels, const ArrayView& mask,
                                         Runtime& runtime);

}  // namespace clustermetrics
