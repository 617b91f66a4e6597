// The norms of the differences between two blocks of points, which may hold any clusters.
//
// A pair's norm has the same bits in whichever blocks it is measured.
#pragma once

#include "distances/kernels.hpp"
#include "distances/points.hpp"

namespace clustermetrics {

// One thread's room.
template <class T>
class BlockGaps {
public:
    // Stands for a square that dot products cannot give to enough digits.
    static constexpr double kCancelled = -1;

    // With an `origin`, in the units of the points' scale, Euclidean norms come from dot products
    // about it. That is half the arithmetic, but unlike differences it can cancel.
    BlockGaps(const Coordinates<T>& points, Norm norm, Runtime& runtime, const T* origin = nullptr)
        : points_(points), norm_(norm), origin_(origin), runtime_(runtime) {}

    std::size_t stride() const { return stride_; }
    std::size_t cancelled() const { return cancelled_; }  // of the last squares

    // A row for each of ours. Euclidean norms are squared.
    double* between(Rows ours, Rows theirs) { return measure(ours, theirs, false); }
    double* among(Rows rows) { return measure(rows, rows, true); }

private:
    // Coordinates that are packed at once. Their sum goes on in double. So many squared differences
    // of bytes add up exactly in float.
    static constexpr std::size_t kDepth = 1024 / sizeof(T);

    double* measure(Rows ours, Rows theirs, bool is_symmetric) {
        const std::size_t width = kernels_.width, rows = round_up(ours.size(), kernels_.rows);
        stride_ = round_up(theirs.size(), width);
        double* totals = scratch_space(totals_, rows * stride_);
        alignas(64) T tile[kWidestTile * kDepth];  // so that no load spans two lines
        our_squares_.assign(ours.size(), 0.0);
        their_squares_.assign(theirs.size(), 0.0);
        for (std::size_t first = 0; first < points_.d; first += kDepth) {
            if (first != 0) runtime_.check();
            const std::size_t depth = std::min(kDepth, points_.d - first);
            T* left = scratch_space(left_, rows * depth);
            pack(ours, first, depth, left, our_squares_.data());
            std::fill(left + ours.size() * depth, left + rows * depth, T{0});
            for (std::size_t column = 0; column < theirs.size(); column += width) {
                const Rows some = theirs.subspan(column, std::min(width, theirs.size() - column));
                T* staged =
                    is_symmetric ? left + column * depth : scratch_space(staged_, width * depth);
                if (!is_symmetric) pack(some, first, depth, staged, &their_squares_[column]);
                if (some.size() < width) std::fill_n(tile, width * depth, T{0});
                transpose(staged, some.size(), depth, tile, width);
                const std::size_t needed = is_symmetric ? std::min(rows, column + width) : rows;
                add_tile(tile, needed, depth, first == 0, totals + column);
            }
        }
        for (std::size_t i = 0; is_symmetric && i < ours.size(); ++i) {
            for (std::size_t j = 0; j < i / width * width; ++j)
                totals[i * stride_ + j] = totals[j * stride_ + i];
        }
        if (origin_) square_from_products(is_symmetric);
        return totals;
    }

    // About an origin, it also adds to each point's squared distance from there.
    void pack(Rows rows, std::size_t first, std::size_t depth, T* out, double* squares) {
        T* room = scratch_space(room_, depth);
        vectorized([=, this, scale = static_cast<T>(points_.scale), origin = origin_] {
            for (std::size_t i = 0; i < rows.size(); ++i) {
                points_.prefetch_after(rows, i, first, depth);
                const T* from = points_.part(rows[i], first, depth, room);
                T* to = out + i * depth;
                if (origin) {
                    for (std::size_t j = 0; j < depth; ++j)
                        to[j] = from[j] * scale - origin[first + j];
                    squares[i] += sum_over(depth, [=](std::size_t j) { return square(to[j]); });
                } else {
                    for (std::size_t j = 0; j < depth; ++j) to[j] = from[j] * scale;
                }
            }
        });
    }

    // Its terms with the first `rows` of ours.
    void add_tile(const T* tile, std::size_t rows, std::size_t depth, bool is_first,
                  double* totals) {
        const std::size_t width = kernels_.width;
        const auto combine = [&](T* out, std::size_t stride, bool adds) {
            const Product<T> product{left_.data(), depth, 1,     tile,  width, out,
                                     stride,       rows,  width, depth, adds};
            if (origin_) {
                kernels_.multiply(product);
            } else {
                kernels_.gaps(norm_, product);
            }
        };
        if constexpr (std::is_same_v<T, double>) {
            combine(totals, stride_, !is_first);
        } else {
            T* part = scratch_space(part_, rows * width);
            combine(part, width, false);
            add_part(part, rows, is_first, totals);
        }
    }

    void add_part(const T* part, std::size_t rows, bool is_first, double* totals) const {
        vectorized(
            [=, width = kernels_.width, stride = stride_, is_sum = norm_ != Norm::chebyshev] {
                for (std::size_t i = 0; i < rows; ++i) {
                    const T* from = part + i * width;
                    double* to = totals + i * stride;
                    if (is_first) {
                        for (std::size_t j = 0; j < width; ++j) to[j] = from[j];
                    } else if (is_sum) {
                        for (std::size_t j = 0; j < width; ++j) to[j] += from[j];
                    } else {
                        for (std::size_t j = 0; j < width; ++j)
                            to[j] = std::max<double>(to[j], from[j]);
                    }
                }
            });
    }

    // Each rounding moves a square by at most epsilon times both ends' squares. Above this share of
    // those, a distance is thus within 2**-28 of itself, and a silhouette within 1e-8.
    void square_from_products(bool is_symmetric) {
        const double share = double(roundings_in_product(points_.d) + 3) *
                             std::numeric_limits<T>::epsilon() * 0x1p27;
        const std::span<const double> ours = our_squares_,
                                      theirs = is_symmetric ? ours : their_squares_;
        cancelled_ = vectorized([=, totals = totals_.data(), stride = stride_] {
            std::size_t count = 0;
            for (std::size_t i = 0; i < ours.size(); ++i) {
                double* row = totals + i * stride;
                for (std::size_t j = 0; j < theirs.size(); ++j) {
                    const double ends = ours[i] + theirs[j], found = ends - 2 * row[j];
                    row[j] = found < share * ends ? kCancelled : found;
                }
                std::fill(row + theirs.size(), row + stride, 0.0);
                if (is_symmetric) row[i] = 0;
                for (std::size_t j = 0; j < theirs.size(); ++j) count += row[j] == kCancelled;
            }
            return count;
        });
    }

    Kernels<T> kernels_ = kernels<T>();
    Coordinates<T> points_;
    Norm norm_;
    const T* origin_;
    Runtime& runtime_;
    std::size_t stride_ = 0, cancelled_ = 0;
    Buffer<T> room_, left_, staged_, part_;
    Buffer<double> totals_, our_squares_, their_squares_;
};

}  // namespace clustermetrics
