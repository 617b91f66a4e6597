// Lower bounds on the squared distances from many queries to many targets, by matrix products.
//
// |x - t|^2 = |x|^2 + |t|^2 - 2 x.t cancels where both lie far from the origin. So the norms are
// shrunk by the most that rounding can add, and no result is taken from here: a screen only says
// which pairs need no closer look. The origin is a median of the centroids, which no outlier moves.
// Where the targets crowd far from it, so that products cannot tell them apart, the screen takes
// differences, which are slower on some processors.
#pragma once

#include <optional>

#include "distances/kernels.hpp"
#include "distances/points.hpp"

namespace clustermetrics {

template <class T>
class Screen {
public:
    static constexpr std::size_t kQueries = kWidestTile;  // at a time
    // Targets are set in batches of this size, so that their copy stays small.
    static constexpr std::size_t kTargets = 2048;

    class Tile;

    // A bound is `of_result` times what the kernel gives, plus `of_norms` times the squared norms.
    struct Margins {
        bool by_differences;
        T of_result, of_norms, stretch, slack;
    };

    explicit Screen(const Centroids<T>& centroids)
        : d_(centroids.anchors.d), origin_(d_, 0.0), kernels_(kernels<T>()) {
        constexpr std::size_t kMostSampled = 7;
        const std::size_t count = std::min(centroids.count(), kMostSampled);
        Buffer<double> sample(count * d_), column(count);
        for (std::size_t i = 0; i < count; ++i) {
            centroids.load_from(origin(), i * centroids.count() / count, &sample[i * d_]);
        }
        for (std::size_t j = 0; j < d_; ++j) {
            for (std::size_t i = 0; i < count; ++i) column[i] = sample[i * d_ + j];
            std::nth_element(column.data(), &column[count / 2], column.data() + count);
            origin_[j] = column[count / 2];
        }
    }

    const double* origin() const { return origin_.data(); }

    // A distance is at most `stretch` times the root of its bound plus `slack`.
    T stretch() const { return margins_.stretch; }
    T slack(T query_norm) const {
        return margins_.slack * (query_norm + largest_norm_) + 3 * underflow();
    }

    // For `set_targets` and `scan`.
    auto loader(const Coordinates<T>& points, Rows rows) const {
        return [this, &points, rows](std::size_t i, double* out) {
            points.prefetch_after(rows, i);
            points.load(rows[i], out);
            for (std::size_t j = 0, d = d_; j < d; ++j) out[j] -= origin_[j];
        };
    }

    // load(i, out) writes the point of names[i], less the origin.
    template <class Load>
    void set_targets(Rows names, const Load& load) {
        names_ = names;
        norms_.resize(names.size());
        targets_.assign(round_up(norms_.size(), kernels_.rows) * d_, T{0});
        Buffer<double> point(d_);
        vectorized([&] {
            for (std::size_t i = 0; i < norms_.size(); ++i) {
                load(i, point.data());
                norms_[i] = squared_norm(point.data());
                for (std::size_t j = 0; j < d_; ++j) targets_[i * d_ + j] = T(point[j]);
            }
        });
        largest_norm_ = *std::max_element(norms_.begin(), norms_.end());
        margins_ = of_products();
        if (are_crowded(load)) margins_ = of_differences();
    }

    std::size_t n_targets() const { return norms_.size(); }

    // Calls visit(tile) on the queries in [begin, end), kQueries at a time and on several threads.
    template <class Load, class Visit>
    void scan(std::size_t begin, std::size_t end, Runtime& runtime, const Load& load,
              const Visit& visit) const {
        constexpr std::size_t kOverhead = 32;  // of a query or a target, in multiply-adds
        const std::size_t cost = (n_targets() + kOverhead) * (d_ + kOverhead);
        const std::size_t step = round_up(ceil_div(kProductsPerThread, cost), kQueries);
        const unsigned workers = runtime.workers_for((end - begin) * cost, 4 * kProductsPerThread);
        runtime.for_tasks(ceil_div(end - begin, step), workers, [&](std::size_t task, unsigned) {
            Tile tile(*this);
            const std::size_t last = std::min(end, begin + (task + 1) * step);
            for (std::size_t first = begin + task * step; first < last; first += kQueries) {
                vectorized([&] {
                    tile.fill(first, std::min(kQueries, last - first), load);
                    visit(tile);
                });
            }
        });
    }

    class Tile {
    public:
        std::size_t first = 0, count = 0;
        T norms[kQueries];

        explicit Tile(const Screen& screen)
            : screen_(screen),
              queries_(screen.d_ * kQueries),
              staged_(screen.d_ * kStaged),
              scratch_(2 * screen.d_) {}

        double* scratch() { return scratch_.data(); }  // for two points

        template <class Load>
        void fill(std::size_t first_query, std::size_t n_queries, const Load& load) {
            first = first_query;
            count = n_queries;
            if (count < kQueries) std::fill(queries_.begin(), queries_.end(), T{0});
            std::fill_n(norms, kQueries, T{0});
            const std::size_t d = screen_.d_;
            double* point = scratch();
            for (std::size_t lane = 0; lane < count; ++lane) {
                load(first + lane, point);
                norms[lane] = screen_.squared_norm(point);
                const std::size_t place = lane % kStaged;
                for (std::size_t j = 0; j < d; ++j) staged_[place * d + j] = T(point[j]);
                if (place + 1 < kStaged && lane + 1 < count) continue;
                transpose(staged_.data(), place + 1, d, &queries_[lane - place], kQueries);
            }
        }

        // Calls body(name, bounds) for each target in order, with a bound for each of the kQueries
        // lanes.
        template <class Body>
        void for_targets(const Body& body) const {
            constexpr std::size_t kRows = kWidestTile;
            const std::size_t d = screen_.d_, total = screen_.n_targets();
            alignas(64) T products[kRows][kQueries];
            alignas(64) T own_norms[kQueries];
            const Margins margins = screen_.margins_;
            for (std::size_t lane = 0; lane < kQueries; ++lane) {
                own_norms[lane] = margins.of_norms * norms[lane] - screen_.underflow();
            }
            for (std::size_t begin = 0; begin < total; begin += kRows) {
                const std::size_t rows = std::min(kRows, total - begin);
                screen_.combine({&screen_.targets_[begin * d], d, 1, queries_.data(), kQueries,
                                 products[0], kQueries, round_up(rows, screen_.kernels_.rows),
                                 kQueries, d});
                for (std::size_t row = 0; row < rows; ++row) {
                    const T norm = margins.of_norms * screen_.norms_[begin + row];
                    alignas(64) T bounds[kQueries];
                    for (std::size_t lane = 0; lane < kQueries; ++lane) {
                        bounds[lane] =
                            margins.of_result * products[row][lane] + (own_norms[lane] + norm);
                    }
                    body(screen_.names_[begin + row], bounds);
                }
            }
        }

        // Calls hit(lane) for each of the tile's queries for which passes(lane).
        template <class Passes, class Hit>
        void for_lanes_that(const Passes& passes, const Hit& hit) const {
            unsigned any = 0;
            for (std::size_t lane = 0; lane < kQueries; ++lane) any |= passes(lane) ? 1u : 0u;
            for (std::size_t lane = 0; any != 0 && lane < count; ++lane) {
                if (passes(lane)) hit(lane);
            }
        }

    private:
        const Screen& screen_;
        Buffer<T> queries_, staged_;
        Buffer<double> scratch_;
    };

private:
    static constexpr T kEpsilon = std::numeric_limits<T>::epsilon();

    T squared_norm(const double* point) const {
        return static_cast<T>(sum_over(d_, [=](std::size_t j) { return square(point[j]); }));
    }

    T rounding() const { return static_cast<T>(roundings_in_product(d_) + 16) * kEpsilon; }
    T underflow() const { return 2 * static_cast<T>(d_) * std::numeric_limits<T>::min(); }

    Margins of_products() const {
        return {false, -2, 1 - rounding(), 1 + 2 * rounding(), 4 * rounding()};
    }

    // Rounding the coordinates moves a distance D by some e, and (D - e)^2 >= (1 - s) D^2 - e^2 / s
    // for any share s.
    Margins of_differences() const {
        const T share = std::sqrt(kEpsilon), lost = share + rounding();
        const T of_norms = 2 * kEpsilon * kEpsilon / share;
        return {true, 1 - lost, -of_norms, 1 + 2 * lost, 3 * of_norms};
    }

    void combine(const Product<T>& product) const {
        if (margins_.by_differences) return kernels_.gaps(Norm::euclidean, product);
        kernels_.multiply(product);
    }

    // Whether, for a few of the targets, many others lie within the rounding of products.
    template <class Load>
    bool are_crowded(const Load& load) const {
        constexpr std::size_t kCostOfCloserLook = 64;  // in screened pairs
        if (n_targets() < kQueries) return false;
        Tile probes(*this);
        std::size_t close = 0;
        vectorized([&] {
            probes.fill(0, kQueries,
                        [&](std::size_t i, double* out) { load(i * n_targets() / kQueries, out); });
            probes.for_targets([&, share = 32 * rounding()](Index, const T* bounds) {
                for (std::size_t lane = 0; lane < kQueries; ++lane)
                    close += bounds[lane] < share * probes.norms[lane];
            });
        });
        return close > kQueries * (1 + n_targets() / kCostOfCloserLook);
    }

    std::size_t d_;
    Rows names_;
    Buffer<double> origin_;
    Kernels<T> kernels_;
    Buffer<T> targets_, norms_;
    T largest_norm_ = 0;
    Margins margins_{};
};

// Calls body(screen) with each batch of the centroids of the clusters from `least_size`.
template <class T, class Body>
void for_centroids(const Centroids<T>& centroids, std::size_t least_size, const Body& body) {
    std::optional<Screen<T>> screen;
    for (Index next = 0; next < centroids.count();) {
        Buffer<Index> batch;
        for (; next < centroids.count() && batch.size() < Screen<T>::kTargets; ++next) {
            if (centroids.sizes[next] >= static_cast<double>(least_size)) batch.push_back(next);
        }
        if (batch.empty()) return;
        if (!screen) screen.emplace(centroids);
        screen->set_targets(batch, [&](std::size_t i, double* out) {
            centroids.load_from(screen->origin(), batch[i], out);
        });
        body(*screen);
    }
}

// No smaller than the value, so that a limit in the points' type lets no bound through too few.
template <class T>
T rounded_up(double value) {
    return static_cast<T>(value * (1 + 4 * static_cast<double>(std::numeric_limits<T>::epsilon())));
}

}  // namespace clustermetrics
