// The loops that do nearly all the arithmetic, compiled for each width of vector.
//
// Each keeps a block of `rows` by `width` results in registers. Callers pad to whole blocks.
#pragma once

#include <algorithm>
#include <cstddef>

namespace clustermetrics {

// A multiple of every kernel's `width`, which is a multiple of its `rows`.
inline constexpr std::size_t kWidestTile = 48;
// Up to so many coordinates, differences are as quick as dot products, and cannot cancel.
inline constexpr std::size_t kMostDirectCoordinates = 8;
// Sums are kept in the points' own type within one call, which these keep short.
inline constexpr std::size_t kMostRowsAtOnce = 240, kMostTilesAtOnce = 32;

// Equal terms round alike, so the error of a sum grows with its length. Longer ones go in parts.
inline constexpr std::size_t kLongestSum = 128;

// The roundings that a term of a `Product` goes through.
constexpr std::size_t roundings_in_product(std::size_t depth) {
    return std::min(depth, kLongestSum) + depth / kLongestSum;
}

enum class Norm { euclidean, manhattan, chebyshev };

// out = left * right, where left(i, k) = left[i * left_row + k * left_step].
template <class T>
struct Product {
    const T* left;
    std::size_t left_row, left_step;
    const T* right;
    std::size_t right_row;
    T* out;
    std::size_t out_row;
    std::size_t rows, columns, depth;
    bool adds = false;  // to what `out` holds
};

// A point is d coordinates, half its squared norm, and its weight, which is 0 for padding. Rows
// hold one point after another. A tile holds `width` points, one of those d + 2 values at a time.
template <class T>
struct DistanceBlock {
    const T* rows;
    std::size_t n_rows;
    const T* tiles;
    std::size_t n_tiles;
    std::size_t d;
    double* by_row;     // gains each row's weighted distances to the tiles' points
    double* by_member;  // gains the same from the other end, unless it is null
};

template <class T>
struct Kernels {
    std::size_t rows, width;
    void (*multiply)(const Product<T>&);
    void (*add_distances)(const DistanceBlock<T>&);
    // As `multiply`, with the norm of each difference in place of the dot product. The Euclidean
    // norm is squared.
    void (*gaps)(Norm, const Product<T>&);
};

// For the widest vectors that `vector_level` allows.
template <class T>
Kernels<T> kernels();

}  // namespace clustermetrics
