// Numbers the distinct items of an array of fixed-width strings.
#pragma once

#include "base/buffer.hpp"
#include "base/runtime.hpp"

namespace clustermetrics {

struct TextArray {
    const unsigned char* data;
    std::size_t size;
    std::size_t width;      // in bytes
    std::ptrdiff_t stride;  // in bytes
};

// Writes a code for each item, in order of first appearance, and returns the distinct items end
// to end. Items are compared in full, so equal hashes never merge two labels.
Buffer<unsigned char> encode_text(const TextArray& text, Index* codes, Runtime& runtime);

}  // namespace clustermetrics
