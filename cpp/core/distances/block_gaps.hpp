// The norms of the differences between two blocks of points. Differences cannot cancel, so they
// need no origin, and the blocks may hold any clusters.
#pragma once

#include "distances/kernels.hpp"
#include "distances/points.hpp"

namespace clustermetrics {

// One thread's room. The differences are taken in U, which may be narrower than T.
template <class T, class U = T>
class BlockGaps {
public:
    // A narrower U needs the points less an `origin`, which is in the units of their scale.
    BlockGaps(const Coordinates<T>& points, Norm norm, Runtime& runtime, const T* origin = nullptr)
        : points_(points), norm_(norm), origin_(origin), runtime_(runtime) {}

    std::size_t stride() const { return stride_; }

    // A row for each of ours. Euclidean norms are squared.
    double* between(Rows ours, Rows theirs) { return measure(ours, theirs, false); }
    double* among(Rows rows) { return measure(rows, rows, true); }

private:
    // Coordinates that are packed at once. Their sum goes on in double. So many squared differences
    // of bytes add up exactly in float.
    static constexpr std::size_t kDepth = 256;

    double* measure(Rows ours, Rows theirs, bool is_symmetric) {
        const std::size_t width = kernels_.width, rows = round_up(ours.size(), kernels_.rows);
        stride_ = round_up(theirs.size(), width);
        double* totals = scratch_space(totals_, rows * stride_);
        U* part = scratch_space(part_, rows * width);
        for (std::size_t first = 0; first < points_.d; first += kDepth) {
            if (first != 0) runtime_.check();
            const std::size_t depth = std::min(kDepth, points_.d - first);
            U *left = scratch_space(left_, rows * depth),
              *tile = scratch_space(tile_, width * depth);
            pack(ours, rows, first, depth, left);
            for (std::size_t column = 0; column < theirs.size(); column += width) {
                const Rows some = theirs.subspan(column, std::min(width, theirs.size() - column));
                U* staged =
                    is_symmetric ? left + column * depth : scratch_space(staged_, width * depth);
                if (!is_symmetric) pack(some, some.size(), first, depth, staged);
                if (some.size() < width) std::fill_n(tile, width * depth, U{0});
                transpose(staged, some.size(), depth, tile, width);
                const std::size_t needed = is_symmetric ? std::min(rows, column + width) : rows;
                if constexpr (sizeof(U) == sizeof(double)) {
                    if (first == 0) {  // which saves a pass where coordinates are few
                        kernels_.gaps(norm_, {left, depth, 1, tile, width, totals + column, stride_,
                                              needed, width, depth});
                        continue;
                    }
                }
                kernels_.gaps(norm_,
                              {left, depth, 1, tile, width, part, width, needed, width, depth});
                add_part(part, needed, first == 0, totals + column);
            }
        }
        for (std::size_t i = 0; is_symmetric && i < ours.size(); ++i) {
            for (std::size_t j = 0; j < i / width * width; ++j)
                totals[i * stride_ + j] = totals[j * stride_ + i];
        }
        return totals;
    }

    void pack(Rows rows, std::size_t padded, std::size_t first, std::size_t depth, U* out) {
        T* room = scratch_space(room_, depth);
        vectorized([=, this, scale = static_cast<T>(points_.scale), origin = origin_] {
            for (std::size_t i = 0; i < rows.size(); ++i) {
                if (first == 0) points_.prefetch_after(rows, i);
                const T* from = points_.part(rows[i], first, depth, room);
                U* to = out + i * depth;
                for (std::size_t j = 0; j < depth; ++j) {
                    to[j] = U(sizeof(U) < sizeof(T) ? from[j] * scale - origin[first + j]
                                                    : from[j] * scale);
                }
            }
        });
        std::fill(out + rows.size() * depth, out + padded * depth, U{0});
    }

    void add_part(const U* part, std::size_t rows, bool is_first, double* totals) const {
        vectorized(
            [=, width = kernels_.width, stride = stride_, is_sum = norm_ != Norm::chebyshev] {
                for (std::size_t i = 0; i < rows; ++i) {
                    const U* from = part + i * width;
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

    Kernels<U> kernels_ = kernels<U>();
    Coordinates<T> points_;
    Norm norm_;
    const T* origin_;
    Runtime& runtime_;
    std::size_t stride_ = 0;
    Buffer<T> room_;
    Buffer<U> left_, staged_, tile_, part_;
    Buffer<double> totals_;
};

}  // namespace clustermetrics
