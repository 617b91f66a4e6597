// The body of the kernels. kernels.cpp includes it once for each instruction set, in a namespace
// that defines KERNEL, kBytes, kRows, Vector<T>, `any_negative`, `least` and `root`.

constexpr std::size_t kVectors = 3;
template <class T>
constexpr std::size_t kLanes = kBytes / sizeof(T);
template <class T>
constexpr std::size_t kWidth = kVectors * kLanes<T>;

static_assert(kWidth<double> % kRows == 0 && kWidestTile % kWidth<float> == 0);

template <class T>
KERNEL inline Vector<T> load(const T* from) {
    Vector<T> vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class T>
KERNEL inline void store(T* to, Vector<T> vector) {
    std::memcpy(to, &vector, sizeof vector);
}

template <class T>
KERNEL void multiply(const Product<T>& given) {
    const Product<T> p = given;
    for (std::size_t column = 0; column < p.columns; column += kWidth<T>) {
        for (std::size_t row = 0; row < p.rows; row += kRows) {
            Vector<T> sums[kRows][kVectors];
            UNROLLED(r, kRows) UNROLLED(v, kVectors) sums[r][v] = Vector<T>{};
            const T *left = p.left + row * p.left_row, *right = p.right + column;
            for (std::size_t k = 0; k < p.depth; ++k) {
                Vector<T> factors[kVectors];
                UNROLLED(v, kVectors) factors[v] = load(right + k * p.right_row + v * kLanes<T>);
                UNROLLED(r, kRows) {
                    const T factor = left[r * p.left_row + k * p.left_step];
                    UNROLLED(v, kVectors) sums[r][v] = sums[r][v] + factors[v] * factor;
                }
            }
            T* out = p.out + row * p.out_row + column;
            UNROLLED(r, kRows) {
                UNROLLED(v, kVectors) store(out + r * p.out_row + v * kLanes<T>, sums[r][v]);
            }
        }
    }
}

template <class T>
KERNEL inline void squares_by_differences(const T* rows, const T* tile, std::size_t d,
                                          Vector<T> (&squares)[kRows][kVectors]) {
    UNROLLED(r, kRows) UNROLLED(v, kVectors) squares[r][v] = Vector<T>{};
    for (std::size_t j = 0; j < d; ++j) {
        UNROLLED(r, kRows) UNROLLED(v, kVectors) {
            const Vector<T> gap =
                load(tile + j * kWidth<T> + v * kLanes<T>) - rows[r * (d + 2) + j];
            squares[r][v] = squares[r][v] + gap * gap;
        }
    }
}

// Returns false if a square is so small beside the norms that it has lost too many digits.
template <class T>
KERNEL inline bool half_squares_by_products(const T* rows, const T* tile, std::size_t d,
                                            Vector<T> (&halves)[kRows][kVectors]) {
    UNROLLED(r, kRows) UNROLLED(v, kVectors) {
        halves[r][v] = load(tile + d * kWidth<T> + v * kLanes<T>) + rows[r * (d + 2) + d];
    }
    for (std::size_t j = 0; j < d; ++j) {
        Vector<T> members[kVectors];
        UNROLLED(v, kVectors) members[v] = load(tile + j * kWidth<T> + v * kLanes<T>);
        UNROLLED(r, kRows) {
            const T coordinate = rows[r * (d + 2) + j];
            UNROLLED(v, kVectors) halves[r][v] = halves[r][v] - members[v] * coordinate;
        }
    }
    Vector<T> margin{};
    UNROLLED(r, kRows) {
        const Vector<T> smallest = least(least(halves[r][0], halves[r][1]), halves[r][2]);
        margin = least(margin, smallest - kCancelled<T> * rows[r * (d + 2) + d]);
    }
    return !any_negative(margin);
}

template <class T, bool kDirect, bool kBothEnds>
KERNEL void add_distances(const DistanceBlock<T>& block) {
    const std::size_t d = block.d, tile_size = (d + 2) * kWidth<T>;
    const double factor = (kDirect ? 1 : std::numbers::sqrt2) / kRootTimes<T>;
    T by_member[kBothEnds ? kMostTilesAtOnce * kWidth<T> : 1];
    if (kBothEnds) std::memset(by_member, 0, block.n_tiles * kWidth<T> * sizeof(T));
    for (std::size_t row = 0; row < block.n_rows; row += kRows) {
        const T* rows = block.rows + row * (d + 2);
        T by_row[kRows][kLanes<T>] = {};
        for (std::size_t t = 0; t < block.n_tiles; ++t) {
            const T* tile = block.tiles + t * tile_size;
            Vector<T> found[kRows][kVectors];
            if (kDirect) {
                squares_by_differences(rows, tile, d, found);
            } else if (!half_squares_by_products(rows, tile, d, found)) [[unlikely]] {
                squares_by_differences(rows, tile, d, found);
                UNROLLED(r, kRows) UNROLLED(v, kVectors) found[r][v] = found[r][v] * T(0.5);
            }
            UNROLLED(r, kRows) {
                Vector<T> sum = load(by_row[r]);
                UNROLLED(v, kVectors) {
                    found[r][v] = root(found[r][v]);
                    sum = sum + found[r][v] * load(tile + (d + 1) * kWidth<T> + v * kLanes<T>);
                }
                store(by_row[r], sum);
            }
            if constexpr (kBothEnds) {
                UNROLLED(v, kVectors) {
                    Vector<T> sum{};
                    UNROLLED(r, kRows) sum = sum + found[r][v] * rows[r * (d + 2) + d + 1];
                    T* total = by_member + t * kWidth<T> + v * kLanes<T>;
                    store(total, load(total) + sum);
                }
            }
        }
        UNROLLED(r, kRows) {
            double sum = 0;
            for (const T lane : by_row[r]) sum += lane;
            block.by_row[row + r] += factor * sum;
        }
    }
    for (std::size_t i = 0; kBothEnds && i < block.n_tiles * kWidth<T>; ++i) {
        block.by_member[i] += factor * by_member[i];
    }
}

template <class T>
void add_any_distances(const DistanceBlock<T>& block) {
    if (block.d <= kMostDirectCoordinates) {
        (block.by_member ? add_distances<T, true, true> : add_distances<T, true, false>)(block);
    } else {
        (block.by_member ? add_distances<T, false, true> : add_distances<T, false, false>)(block);
    }
}

template <class T>
constexpr Kernels<T> kKernels{kRows, kWidth<T>, multiply<T>, add_any_distances<T>};
