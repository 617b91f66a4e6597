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

#if defined(__GNUC__)
template <class T>
KERNEL inline Vector<T> magnitude(Vector<T> x) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    return Vector<T>(Vector<Bits>(x) & std::numeric_limits<Bits>::max());
}
template <class T>
KERNEL inline Vector<T> greatest(Vector<T> x, Vector<T> y) {
    return x > y ? x : y;
}
// The compiler cannot tell that this is the same pointer.
template <class T>
KERNEL inline const T* opaque(const T* pointer) {
    __asm__ volatile("" : "+r"(pointer));
    return pointer;
}
#else
template <class T>
const T* opaque(const T* pointer) {
    return pointer;
}
template <class T>
Vector<T> magnitude(Vector<T> x) {
    UNROLLED(i, kLanes<T>) x[i] = std::abs(x[i]);
    return x;
}
template <class T>
Vector<T> greatest(Vector<T> x, Vector<T> y) {
    UNROLLED(i, kLanes<T>) x[i] = std::max(x[i], y[i]);
    return x;
}
#endif

template <class T>
using Sums = Vector<T>[kRows][kVectors];

// Adds the terms of some coordinates, for kRows points of `left` and kWidth of `right`.
template <Term kTerm, class T>
KERNEL inline void add_terms(const T* left, std::size_t left_row, std::size_t left_step,
                             const T* right, std::size_t right_row, std::size_t count,
                             Sums<T>& sums) {
    for (std::size_t k = 0; k < count; ++k, left += left_step, right += right_row) {
        UNROLLED(r, kRows) {
            const T ours = left[r * left_row];
            UNROLLED(v, kVectors) {
                // A gap needs a register, and AVX2 has none to spare unless a vector is read anew.
                const bool is_reread = kTerm != Term::product && kBytes < 64 && v + 1 == kVectors;
                const Vector<T> theirs = load((is_reread ? opaque(right) : right) + v * kLanes<T>);
                const Vector<T> gap = ours - theirs;
                Vector<T>& sum = sums[r][v];
                if constexpr (kTerm == Term::product) sum = sum + theirs * ours;
                if constexpr (kTerm == Term::square) sum = sum + gap * gap;
                if constexpr (kTerm == Term::magnitude) sum = sum + magnitude<T>(gap);
                if constexpr (kTerm == Term::largest) sum = greatest<T>(sum, magnitude<T>(gap));
            }
        }
    }
}

template <Term kTerm, class T>
KERNEL void combine(const Product<T>& given) {
    const Product<T> p = given;
    for (std::size_t first = 0; first < p.depth; first += kLongestSum) {
        for (std::size_t column = 0; column < p.columns; column += kWidth<T>) {
            for (std::size_t row = 0; row < p.rows; row += kRows) {
                T* const corner = p.out + row * p.out_row + column;
                if (p.adds) {
                    UNROLLED(r, kRows)
                    UNROLLED(v, kVectors) prefetch(corner + r * p.out_row + v * kLanes<T>);
                }
                Sums<T> sums;
                UNROLLED(r, kRows) UNROLLED(v, kVectors) sums[r][v] = Vector<T>{};
                add_terms<kTerm>(p.left + row * p.left_row + first * p.left_step, p.left_row,
                                 p.left_step, p.right + first * p.right_row + column, p.right_row,
                                 std::min(kLongestSum, p.depth - first), sums);
                UNROLLED(r, kRows) UNROLLED(v, kVectors) {
                    T* out = corner + r * p.out_row + v * kLanes<T>;
                    if (first == 0 && !p.adds) {
                        store(out, sums[r][v]);
                    } else if (kTerm == Term::largest) {
                        store(out, greatest<T>(sums[r][v], load(out)));
                    } else {
                        store(out, sums[r][v] + load(out));
                    }
                }
            }
        }
    }
}

template <class T>
void gaps(Norm norm, const Product<T>& product) {
    if (norm == Norm::euclidean) combine<Term::square>(product);
    if (norm == Norm::manhattan) combine<Term::magnitude>(product);
    if (norm == Norm::chebyshev) combine<Term::largest>(product);
}

// For `count` coordinates of rows with `d`. A long sum is that of its halves.
template <Term kTerm, class T>
KERNEL void sum_by_halves(const T* rows, const T* tile, std::size_t d, std::size_t count,
                          Sums<T>& out) {
    if (count <= kLongestSum) {
        Sums<T> sums;
        UNROLLED(r, kRows) UNROLLED(v, kVectors) sums[r][v] = Vector<T>{};
        add_terms<kTerm>(rows, d + 2, 1, tile, kWidth<T>, count, sums);
        UNROLLED(r, kRows) UNROLLED(v, kVectors) out[r][v] = sums[r][v];
        return;
    }
    const std::size_t parts = (count + kLongestSum - 1) / kLongestSum;
    const std::size_t half = (count * (parts / 2) + parts - 1) / parts;
    Sums<T> rest;
    sum_by_halves<kTerm>(rows, tile, d, half, out);
    sum_by_halves<kTerm>(rows + half, tile + half * kWidth<T>, d, count - half, rest);
    UNROLLED(r, kRows) UNROLLED(v, kVectors) out[r][v] = out[r][v] + rest[r][v];
}

template <Term kTerm, Length kLength, class T>
KERNEL inline void sum_terms(const T* rows, const T* tile, std::size_t d, Sums<T>& sums) {
    if constexpr (kLength == Length::many) {
        sum_by_halves<kTerm>(rows, tile, d, d, sums);
    } else {
        UNROLLED(r, kRows) UNROLLED(v, kVectors) sums[r][v] = Vector<T>{};
        add_terms<kTerm>(rows, d + 2, 1, tile, kWidth<T>, d, sums);
    }
}

// Returns false if a square is so small beside the norms that it has lost too many digits.
template <Length kLength, class T>
KERNEL inline bool half_squares_by_products(const T* rows, const T* tile, std::size_t d,
                                            T cancelled, Sums<T>& halves) {
    sum_terms<Term::product, kLength>(rows, tile, d, halves);
    Vector<T> margin{};
    UNROLLED(r, kRows) {
        const T norm = rows[r * (d + 2) + d];
        UNROLLED(v, kVectors) {
            halves[r][v] = load(tile + d * kWidth<T> + v * kLanes<T>) + norm - halves[r][v];
        }
        const Vector<T> smallest = least(least(halves[r][0], halves[r][1]), halves[r][2]);
        margin = least(margin, smallest - cancelled * norm);
    }
    return !any_negative(margin);
}

template <class T, Length kLength, bool kBothEnds>
KERNEL void add_distances(const DistanceBlock<T>& block) {
    constexpr bool kDirect = kLength == Length::few;
    const std::size_t d = block.d, tile_size = (d + 2) * kWidth<T>;
    const double factor = (kDirect ? 1 : std::numbers::sqrt2) / kRootTimes<T>;
    const T cancelled = cancelled_share<T>(d);
    T by_member[kBothEnds ? kMostTilesAtOnce * kWidth<T> : 1];
    if (kBothEnds) std::memset(by_member, 0, block.n_tiles * kWidth<T> * sizeof(T));
    for (std::size_t row = 0; row < block.n_rows; row += kRows) {
        const T* rows = block.rows + row * (d + 2);
        T by_row[kRows][kLanes<T>] = {};
        for (std::size_t t = 0; t < block.n_tiles; ++t) {
            const T* tile = block.tiles + t * tile_size;
            Sums<T> found;
            if (kDirect) {
                sum_terms<Term::square, kLength>(rows, tile, d, found);
            } else if (!half_squares_by_products<kLength>(rows, tile, d, cancelled, found))
                [[unlikely]] {
                sum_terms<Term::square, kLength>(rows, tile, d, found);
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

template <class T, Length kLength>
void add_at_length(const DistanceBlock<T>& block) {
    (block.by_member ? add_distances<T, kLength, true> : add_distances<T, kLength, false>)(block);
}

template <class T>
void add_any_distances(const DistanceBlock<T>& block) {
    if (block.d <= kMostDirectCoordinates) return add_at_length<T, Length::few>(block);
    if (block.d <= kLongestSum) return add_at_length<T, Length::medium>(block);
    add_at_length<T, Length::many>(block);
}

template <class T>
constexpr Kernels<T> kKernels{kRows, kWidth<T>, combine<Term::product, T>, add_any_distances<T>,
                              gaps<T>};
