// A lower bound on the mean distance from a point to a cluster, from the cluster's moments.
//
// Let u be the point less the centroid, y a member less the centroid, s^2 = E|y|^2, and D = |u -
// y|. Then q = E[D^2] = |u|^2 + s^2, and by Hoelder's inequality E[D]^2 >= q / (1 + Var(D^2) /
// q^2). D^2 - q is the dot product of (u, s) with s z, where z = (-2 y / s, |y|^2 / s^2 - 1). So
// the variance is a sum of squares, s^2 |Z (u, s)|^2, for any Z with Z'Z = E[z z']. Nothing in it
// cancels. A few leading axes of Z, with a bound on the norm of the rest, give a cheap
// over-estimate.
#pragma once

#include "distances/kernels.hpp"
#include "distances/points.hpp"

namespace clustermetrics {

template <class T>
class Shape {
public:
    // What to keep. Either may be of no use for the cluster's size.
    struct Parts {
        bool axes, factor;
    };

    Shape(const Coordinates<T>& points, Rows members, const Centroids<T>& centroids,
          std::size_t cluster, Parts parts, Runtime& runtime);

    static std::size_t n_axes();

    // Sets `kept` to 0 for each row whose mean distance is sure not to be below its limit.
    void filter(const Coordinates<T>& points, Rows rows, const double* limits,
                std::uint8_t* kept) const;

private:
    double centre(const T* row, T scale, T* out) const;
    void load_members(const Coordinates<T>& points, Rows members, T* out, std::size_t stride) const;
    bool factorize(const Coordinates<T>& points, Rows members, Runtime& runtime);
    void find_axes(Buffer<T> rest, Runtime& runtime);

    Kernels<T> kernels_ = kernels<T>();
    std::size_t d_, rank_ = 0, stride_ = 0;
    Buffer<T> high_, low_;  // the centroid
    double variance_, slack_ = 0, rest_ = 0;
    Buffer<T> factor_, axes_;  // transposed: a row for each of the d + 1 coordinates
};

}  // namespace clustermetrics
