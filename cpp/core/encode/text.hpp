// Numbers the distinct strings of a column.
//
// Each worker numbers its share in a table of its own; the tables are then joined and the codes
// rewritten. Strings are compared in full, so equal hashes never merge two labels.
#pragma once

#include <span>

#include "base/runtime.hpp"
#include "encode/text_table.hpp"

namespace clustermetrics {

// NumPy's layout.
struct FixedTexts {
    const unsigned char* data;
    std::size_t size;
    std::size_t width;      // in bytes
    std::ptrdiff_t stride;  // in bytes

    Text operator[](std::size_t i) const {
        return {data + static_cast<std::ptrdiff_t>(i) * stride, width, width};
    }
};

// Arrow's layout: string i lies between offsets i and i + 1, which are checked as they are used.
template <class Offset>
struct OffsetTexts {
    const unsigned char* data;
    std::size_t size;
    std::size_t bytes;
    const unsigned char* offsets;

    std::size_t offset(std::size_t i) const {
        Offset value;
        std::memcpy(&value, offsets + i * sizeof value, sizeof value);
        return static_cast<std::size_t>(value);
    }

    Text operator[](std::size_t i) const {
        const std::size_t begin = offset(i), end = offset(i + 1);
        require(begin <= end && end <= bytes, "A string lies outside the buffer of its column.");
        return {data + begin, end - begin, bytes - begin};
    }
};

// Writes the code of each string in `table`, which learns those that are new.
void encode_more(const TextList& texts, Index* codes, TextTable& table, Runtime& runtime);

// Writes a code for each string of the chunks, and returns the string of each code.
template <class Chunk>
TextList encode_texts(std::span<const Chunk> chunks, Index* codes, Runtime& runtime);

}  // namespace clustermetrics
