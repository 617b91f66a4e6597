#include "distances/shape.hpp"

#include "base/hash.hpp"

namespace clustermetrics {
namespace {

// Members whose products are added in T, before the sum goes on in double.
constexpr std::size_t kMembersAtOnce = 256;
// Any axes give a true bound, and better ones a closer bound.
constexpr int kPowerSteps = 2;
// The norm of a matrix is at most the n-th root of the Frobenius norm of its n-th power.
constexpr int kSquarings = 3;

template <class T>
double sum_of_squares(const T* values, std::size_t count) {
    return vectorized(
        [=] { return sum_over(count, [=](std::size_t i) { return square<double>(values[i]); }); });
}

}  // namespace

template <class T>
std::size_t Shape<T>::n_axes() {
    return round_up(24, kernels<T>().width);
}

template <class T>
Shape<T>::Shape(const Coordinates<T>& points, Rows members, const Centroids<T>& centroids,
                std::size_t cluster, Parts parts, Runtime& runtime)
    : d_(points.d), high_(d_), low_(d_), variance_(centroids.variances[cluster]) {
    centroids.split(cluster, high_.data(), low_.data());
    const std::size_t depth = d_ + 1;
    rank_ = parts.factor ? depth : std::min(depth, members.size());
    stride_ = round_up(rank_, kernels_.width);
    factor_.assign(depth * stride_, T{0});
    if (rank_ < depth) {  // the members themselves are the smaller factor
        Buffer<T> rows(rank_ * depth);
        load_members(points, members, rows.data(), depth);
        const auto weight = static_cast<T>(1 / std::sqrt(static_cast<double>(rank_)));
        for (std::size_t i = 0; i < rank_; ++i) {
            for (std::size_t j = 0; j < depth; ++j)
                factor_[j * stride_ + i] = rows[i * depth + j] * weight;
        }
    } else if (!factorize(points, members, runtime)) {
        factor_ = {};
        return;
    }
    slack_ = static_cast<double>(depth + kMembersAtOnce) * std::numeric_limits<T>::epsilon() *
             sum_of_squares(factor_.data(), factor_.size());
    if (parts.axes) find_axes(factor_, runtime);
    if (!parts.factor) factor_ = Buffer<T>();
}

// Writes the row less the centroid, and returns its squared norm.
template <class T>
double Shape<T>::centre(const T* row, T scale, T* out) const {
    const T *high = high_.data(), *low = low_.data();
    for (std::size_t j = 0, d = d_; j < d; ++j) out[j] = (row[j] * scale - high[j]) - low[j];
    return sum_over(d_, [=](std::size_t j) { return square(out[j]); });
}

template <class T>
void Shape<T>::load_members(const Coordinates<T>& points, Rows members, T* out,
                            std::size_t stride) const {
    const auto factor = static_cast<T>(-2 / std::sqrt(variance_));
    vectorized([&] {
        for (std::size_t i = 0; i < members.size(); ++i) {
            points.prefetch_after(members, i);
            T* z = out + i * stride;
            const double norm = centre(points.row(members[i], z), static_cast<T>(points.scale), z);
            z[d_] = static_cast<T>(norm / variance_ - 1);
            for (std::size_t j = 0, d = d_; j < d; ++j) z[j] *= factor;
        }
    });
}

// Cholesky's factor of E[z z'], with as much added to the diagonal as rounding can have taken.
template <class T>
bool Shape<T>::factorize(const Coordinates<T>& points, Rows members, Runtime& runtime) {
    const std::size_t depth = d_ + 1, width = kernels_.width;
    Buffer<double> gram(depth * depth, 0.0);
    Buffer<T> z(kMembersAtOnce * stride_, T{0}), part(width * stride_);
    for (std::size_t begin = 0; begin < members.size(); begin += kMembersAtOnce) {
        runtime.check();
        const Rows some = members.subspan(begin, std::min(kMembersAtOnce, members.size() - begin));
        load_members(points, some, z.data(), stride_);
        for (std::size_t top = 0; top < depth; top += width) {
            const std::size_t rows = std::min(width, depth - top);
            kernels_.multiply({&z[top], 1, stride_, &z[top], stride_, &part[top], stride_,
                               round_up(rows, kernels_.rows), stride_ - top, some.size()});
            vectorized([=, from = part.data(), to = &gram[top * depth], stride = stride_] {
                for (std::size_t i = 0; i < rows; ++i) {
                    for (std::size_t j = top; j < depth; ++j)
                        to[i * depth + j] += from[i * stride + j];
                }
            });
        }
    }
    double trace = 0;
    for (std::size_t i = 0; i < depth; ++i) trace += gram[i * depth + i];
    const double jitter = trace * kMembersAtOnce * std::numeric_limits<T>::epsilon();
    const double weight = 1 / std::sqrt(static_cast<double>(members.size()));
    for (std::size_t i = 0; i < depth; ++i) {
        if (i % 32 == 31) runtime.check();
        double* row = &gram[i * depth];
        row[i] += jitter;
        vectorized([=, done = gram.data()] {
            for (std::size_t k = 0; k < i; ++k) {
                const double *above = done + k * depth, factor = above[i];
                for (std::size_t j = i; j < depth; ++j) row[j] -= factor * above[j];
            }
        });
        if (!(row[i] > 0 && std::isfinite(row[i]))) return false;
        const double inverse = 1 / std::sqrt(row[i]);
        for (std::size_t j = i; j < depth; ++j) {
            row[j] *= inverse;
            factor_[j * stride_ + i] = static_cast<T>(row[j] * weight);
        }
    }
    return true;
}

// Splits off one axis after another: for a unit vector p, |Z v|^2 = (p'Z v)^2 + |(Z - p p'Z) v|^2.
template <class T>
void Shape<T>::find_axes(Buffer<T> rest, Runtime& runtime) {
    const std::size_t depth = d_ + 1, count = n_axes(), stride = stride_;
    axes_.assign(depth * count, T{0});
    Buffer<T> direction(stride), next(stride);
    for (std::size_t axis = 0; axis < count; ++axis) {
        runtime.check();
        for (std::size_t i = 0; i < stride; ++i) {
            next[i] = i >= rank_ ? T{0} : (mix(axis * stride + i + 1) >> 63) != 0 ? T{1} : T{-1};
        }
        for (int step = 0; step <= kPowerSteps; ++step) {
            const double norm = std::sqrt(sum_of_squares(next.data(), stride));
            if (!(norm > 0x1p-60)) break;
            for (std::size_t i = 0; i < stride; ++i) direction[i] = static_cast<T>(next[i] / norm);
            std::fill(next.begin(), next.end(), T{0});
            vectorized([=, p = direction.data(), sum = next.data(), z = rest.data(),
                        found = &axes_[axis]] {
                for (std::size_t j = 0; j < depth; ++j) {
                    T* row = z + j * stride;
                    const T along = sum_over(stride, [=](std::size_t i) { return row[i] * p[i]; });
                    if (step < kPowerSteps) {
                        for (std::size_t i = 0; i < stride; ++i) sum[i] += along * row[i];
                    } else {
                        for (std::size_t i = 0; i < stride; ++i) row[i] -= along * p[i];
                        found[j * count] = along;
                    }
                }
            });
        }
    }

    Buffer<T> power(stride * stride);
    double exponent = 1;
    rest_ = 1;
    for (int step = 0; step <= kSquarings && rest_ > 0; ++step, exponent /= 2) {
        // The product is symmetric, so only its upper half is computed.
        for (std::size_t top = 0; top < stride; top += kernels_.width) {
            runtime.check();
            kernels_.multiply({&rest[top], 1, stride, &rest[top], stride,
                               &power[top * stride + top], stride, kernels_.width, stride - top,
                               step == 0 ? depth : rank_});
        }
        for (std::size_t i = 0; i < stride; ++i) {
            for (std::size_t j = 0; j < i; ++j) power[i * stride + j] = power[j * stride + i];
        }
        const double norm = std::sqrt(sum_of_squares(power.data(), power.size()));
        rest_ *= std::pow(norm, exponent);
        const double inverse = norm > 0 ? 1 / norm : 0;
        for (T& value : power) value = static_cast<T>(value * inverse);
        std::swap(rest, power);
        power.resize(stride * stride);
    }
}

template <class T>
void Shape<T>::filter(const Coordinates<T>& points, Rows rows, const double* limits,
                      std::uint8_t* kept) const {
    constexpr std::size_t kBatch = 48;
    const std::size_t depth = d_ + 1, width = kernels_.width, length = round_up(depth, 16);
    const double shrink = 1 - static_cast<double>(depth + 16) * std::numeric_limits<T>::epsilon();
    // Each stage moves the rows that pass it to the front, until it has a batch for the next.
    Buffer<T> u(2 * kBatch * length, T{0}), products(kBatch * std::max(stride_, n_axes()));
    std::size_t places[2 * kBatch], waiting = 0;
    double means[2 * kBatch];
    const auto passes = [&](std::size_t i, const T* along, std::size_t count, double rest) {
        const double q = means[i];
        const double form = sum_over(count, [=](std::size_t k) { return square(along[k]); });
        const double spread = variance_ / q * (form / q + rest + slack_);  // Var(D^2) / q^2
        return !(q * shrink > square(limits[places[i]]) * (1 + spread));
    };
    const auto try_factor = [&] {
        for (std::size_t begin = 0; begin < waiting && !factor_.empty(); begin += kBatch) {
            const std::size_t count = std::min(kBatch, waiting - begin);
            for (std::size_t top = 0; top < depth; top += width) {  // the factor is triangular
                kernels_.multiply({&u[begin * length + top], length, 1,
                                   &factor_[top * stride_ + top], stride_, &products[top], stride_,
                                   round_up(count, kernels_.rows), width, depth - top});
            }
            for (std::size_t i = 0; i < count; ++i) {
                kept[places[begin + i]] = passes(begin + i, &products[i * stride_], stride_, 0);
            }
        }
        waiting = 0;
    };
    vectorized([&] {
        for (std::size_t next = 0; next < rows.size();) {
            std::size_t end = waiting;
            for (; next < rows.size() && end < waiting + kBatch; ++next) {
                points.prefetch_after(rows, next);
                T* own = &u[end * length];
                const double norm =
                    centre(points.row(rows[next], own), static_cast<T>(points.scale), own);
                own[d_] = static_cast<T>(std::sqrt(variance_));
                means[end] = norm + variance_;
                places[end] = next;
                kept[next] = !(norm * shrink > square(limits[next]));
                end += kept[next];
            }
            const std::size_t begin = waiting, count = n_axes();
            if (!axes_.empty()) {
                kernels_.multiply({&u[begin * length], length, 1, axes_.data(), count,
                                   products.data(), count, round_up(end - begin, kernels_.rows),
                                   count, depth});
            }
            for (std::size_t i = begin; i < end; ++i) {
                if (!axes_.empty() && !passes(i, &products[(i - begin) * count], count, rest_)) {
                    kept[places[i]] = 0;
                    continue;
                }
                if (i != waiting) std::copy_n(&u[i * length], depth, &u[waiting * length]);
                means[waiting] = means[i];
                places[waiting++] = places[i];
            }
            if (waiting >= kBatch || next == rows.size()) try_factor();
        }
    });
}

template class Shape<float>;
template class Shape<double>;

}  // namespace clustermetrics
