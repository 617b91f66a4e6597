// Points with coordinates, for the scores without a truth.
#include "call.hpp"
#include "convert.hpp"
#include "distances/moments.hpp"
#include "distances/pair_sums.hpp"
#include "distances/silhouette.hpp"
#include "distances/sparse.hpp"

namespace clustermetrics::bindings {
namespace {

// The values of a C-contiguous array of `Stored`, whose bits are those of `Item`.
template <class Item, class Stored = Item>
std::span<const Item> values_of(const py::handle& object) {
    require(py::isinstance<py::array_t<Stored, py::array::c_style>>(object),
            "An array has the wrong type or order.");
    const auto array = py::reinterpret_borrow<py::array>(object);
    require(
        reinterpret_cast<std::uintptr_t>(array.data()) % alignof(Item) == 0 || array.size() == 0,
        "An array is not aligned.");
    return {static_cast<const Item*>(array.data()), static_cast<std::size_t>(array.size())};
}

// Python makes these arrays for the call, so no other thread changes them after the check.
Rows indices_of(const py::handle& array, std::size_t limit, bool may_be_none = false) {
    const Rows indices = values_of<Index, std::int32_t>(array);
    bool fit = true;
    for (const Index index : indices) fit &= index < limit || (may_be_none && index == kNoIndex);
    require(fit, "An index is out of range.");
    return indices;
}

Codes codes_of(const py::handle& array, std::size_t points, std::size_t clusters) {
    const Codes codes = indices_of(array, clusters, true);
    require(codes.size() == points, "Each point needs a code.");
    return codes;
}

std::optional<Rows> scored_rows(const py::object& array, Codes codes) {
    if (array.is_none()) return std::nullopt;
    const Rows rows = indices_of(array, codes.size());
    for (const Index row : rows) require(codes[row] != kNoIndex, "A row is left out.");
    return rows;
}

// From (matrix, scale, unit).
template <class T>
Coordinates<T> points_of(const py::tuple& points) {
    const auto matrix = points[0].cast<py::array>();
    require(matrix.ndim() == 2 && matrix.shape(1) > 0, "Points need coordinates.");
    return {values_of<T>(matrix).data(), static_cast<std::size_t>(matrix.shape(0)),
            static_cast<std::size_t>(matrix.shape(1)), points[1].cast<double>(),
            points[2].cast<bool>()};
}

// From (anchors, anchor_rows, offset_rows, offsets, sizes, variances).
template <class T>
Centroids<T> centroids_of(const py::tuple& given, std::size_t d) {
    const Coordinates<T> anchors = points_of<T>(given[0]);
    const auto offsets = values_of<double>(given[3]);
    const Centroids<T> found{anchors,
                             indices_of(given[1], anchors.size),
                             indices_of(given[2], offsets.size() / anchors.d),
                             offsets.data(),
                             values_of<double>(given[4]),
                             values_of<double>(given[5])};
    require((d == 0 || anchors.d == d) && found.count() > 0 &&
                found.anchor_rows.size() == found.count() &&
                found.offset_rows.size() == found.count() &&
                found.variances.size() == found.count(),
            "The centroids do not fit together.");
    return found;
}

// Returns body(T{}) for the type of the points' coordinates.
template <class Body>
py::object with_type(const py::tuple& points, const Body& body) {
    return py::isinstance<py::array_t<float>>(points[0]) ? py::object(body(float{}))
                                                         : body(double{});
}

// The time of such a job follows from no one size, so it always lets other threads run.
template <class Job>
auto call_long(int threads, const Job& job, const std::function<void()>& on_poll = {}) {
    return call_core(kMaxClusters, threads, job, on_poll);
}

std::function<void()> reporter(const py::object& report, const Progress& progress) {
    if (report.is_none()) return {};
    return [&] { report(progress.done.load(), progress.expected.load()); };
}

py::tuple as_arrays(MeanDistances found) {
    return py::make_tuple(take_array<double>(std::move(found.own)),
                          take_array<double>(std::move(found.nearest)));
}

double find_largest(const py::array& values, int threads) {
    const auto find = [&](auto span) {
        return call_core(span.size(), threads,
                         [&](Runtime& x) { return largest_magnitude(span, x); });
    };
    return py::isinstance<py::array_t<float>>(values) ? find(values_of<float>(values))
                                                      : find(values_of<double>(values));
}

py::object find_moments(const py::tuple& given, const py::array& codes, std::size_t clusters,
                        int threads) {
    return with_type(given, [&]<class T>(T) {
        const Coordinates<T> points = points_of<T>(given);
        const Codes own = codes_of(codes, points.size, clusters);
        Moments found = call_core(points.size * points.d, threads, [&](Runtime& runtime) {
            return moments_of(points, own, clusters, runtime);
        });
        return py::make_tuple(take_array<std::int32_t>(std::move(found.anchor_rows)),
                              take_array<std::int32_t>(std::move(found.offset_rows)),
                              take_array<double>(std::move(found.offsets)),
                              take_array<double>(std::move(found.sizes)),
                              take_array<double>(std::move(found.variances)));
    });
}

py::object load_points(const py::tuple& given) {
    return with_type(given, [&]<class T>(T) {
        const Coordinates<T> points = points_of<T>(given);
        Buffer<double> loaded(points.size * points.d);
        for (std::size_t i = 0; i < points.size; ++i) points.load(i, &loaded[i * points.d]);
        return take_array<double>(std::move(loaded));
    });
}

// Returns body(points, codes, centroids).
template <class Body>
py::object with_clusters(const py::tuple& given, const py::array& codes, const py::tuple& clusters,
                         const Body& body) {
    return with_type(given, [&]<class T>(T) {
        const Coordinates<T> points = points_of<T>(given);
        const Centroids<T> centroids = centroids_of<T>(clusters, points.d);
        require(centroids.count() > 1, "There must be two clusters or more.");
        return body(points, codes_of(codes, points.size, centroids.count()), centroids);
    });
}

py::object sum_distances_to_centroids(const py::tuple& given, const py::array& codes,
                                      const py::tuple& clusters, int threads) {
    return with_clusters(given, codes, clusters,
                         [&](const auto& points, Codes own, const auto& centroids) {
                             return take_array<double>(
                                 call_core(points.size * points.d, threads, [&](Runtime& runtime) {
                                     return distances_to_centroids(points, own, centroids, runtime);
                                 }));
                         });
}

py::object sum_squares_between(const py::tuple& clusters, int threads) {
    return with_type(clusters[0], [&]<class T>(T) {
        const Centroids<T> centroids = centroids_of<T>(clusters, 0);
        return py::float_(
            call_core(centroids.count() * centroids.anchors.d, threads,
                      [&](Runtime& runtime) { return squares_between(centroids, runtime); }));
    });
}

py::object find_worst_ratios(const py::tuple& clusters, const py::array& spreads, int threads) {
    return with_type(clusters[0], [&]<class T>(T) {
        const Centroids<T> centroids = centroids_of<T>(clusters, 0);
        const auto own = values_of<double>(spreads);
        require(own.size() == centroids.count(), "Each cluster needs a spread.");
        return take_array<double>(
            call_long(threads, [&](Runtime& x) { return worst_ratios(centroids, own, x); }));
    });
}

py::object find_mean_squares(const py::tuple& given, const py::array& codes,
                             const py::tuple& clusters, int threads) {
    return with_clusters(
        given, codes, clusters, [&](const auto& points, Codes own, const auto& centroids) {
            return as_arrays(call_long(
                threads, [&](Runtime& x) { return mean_squares(points, own, centroids, x); }));
        });
}

py::object find_mean_distances(const py::tuple& given, const py::array& codes,
                               const py::tuple& clusters, const py::object& rows,
                               const py::object& report, int threads, std::string_view skipping) {
    const auto forced = parse_choice<Skipping>(
        skipping, {"automatic", "centroids", "axes", "factor", "members", "none"});
    return with_clusters(
        given, codes, clusters, [&](const auto& points, Codes own, const auto& centroids) {
            const std::optional<Rows> asked = scored_rows(rows, own);
            Progress progress;
            const auto tell = reporter(report, progress);
            const auto job = [&](Runtime& runtime) {
                return mean_distances(points, own, asked, centroids, forced, progress, runtime);
            };
            MeanDistances found = call_long(threads, job, tell);
            if (tell) tell();
            return as_arrays(std::move(found));
        });
}

py::object find_visits(const py::tuple& given, const py::array& codes, const py::tuple& clusters,
                       const py::array& limits, int threads) {
    return with_clusters(
        given, codes, clusters, [&](const auto& points, Codes own, const auto& centroids) {
            const auto within = values_of<double>(limits);
            require(within.size() == points.size, "Each point needs a limit.");
            return take_array<std::int32_t>(call_long(threads, [&](Runtime& runtime) {
                Buffer<Visit> visits;
                visit_within(points, own, counted_up(points.size), centroids, within, 0, visits,
                             runtime, [] {});
                return visits;
            }));
        });
}

py::object sum_visits(const py::tuple& given, const py::array& codes, const py::tuple& clusters,
                      const py::tuple& visitors, const py::array& pairs, int threads) {
    return with_clusters(
        given, codes, clusters,
        [&]<class T>(const Coordinates<T>& points, Codes own, const Centroids<T>& centroids) {
            const Coordinates<T> queries = points_of<T>(visitors);
            const Rows flat = indices_of(pairs, kMaxClusters);
            Buffer<Visit> visits(flat.size() / 2);
            for (std::size_t i = 0; i < visits.size(); ++i) {
                visits[i] = {flat[2 * i], flat[2 * i + 1]};
                require(visits[i].cluster < centroids.count() && visits[i].query < queries.size &&
                            queries.d == points.d,
                        "A visit is out of range.");
            }
            return take_array<double>(call_long(threads, [&](Runtime& runtime) {
                const Members members(own, centroids.count(), runtime);
                Progress progress;
                PairSums<T> sums(points, members, nullptr, centroids, 0, progress, runtime);
                return sums.of_visits(visits, queries, counted_up(queries.size));
            }));
        });
}

void add_by_cluster(const py::array& distances, const py::array& codes, py::array sums) {
    require(distances.ndim() == 2 && sums.ndim() == 2 && distances.shape(0) == sums.shape(0),
            "Each row of distances needs a row of sums.");
    const auto from = values_of<double>(distances);
    const auto clusters = static_cast<std::size_t>(sums.shape(1));
    const Codes own = codes_of(codes, static_cast<std::size_t>(distances.shape(1)), clusters);
    values_of<double>(sums);
    auto* to = static_cast<double*>(sums.mutable_data());
    for (const double* row = from.data(); row != from.data() + from.size();
         row += own.size(), to += clusters) {
        for (std::size_t i = 0; i < own.size(); ++i) {
            if (own[i] != kNoIndex) to[own[i]] += row[i];
        }
    }
}

// Sparse points in their clusters.
class SparseClusters {
public:
    SparseClusters(const py::array& start, const py::array& columns, const py::array& values,
                   std::size_t d, const py::array& codes, std::size_t clusters, int threads)
        : owners_(py::make_tuple(start, columns, values, codes)),
          points_{d,
                  values_of<Offset, std::int64_t>(start),
                  indices_of(columns, d),
                  values_of<double>(values),
                  {}},
          threads_(threads) {
        require(!points_.start.empty() &&
                    std::is_sorted(points_.start.begin(), points_.start.end()) &&
                    points_.start.back() == points_.columns.size() &&
                    points_.values.size() == points_.columns.size(),
                "The sparse matrix is malformed.");
        codes_ = codes_of(codes, points_.size(), clusters);
        centroids = call_long(threads, [&](Runtime& runtime) {
            return sparse_centroids(points_, Members(codes_, clusters, runtime), runtime);
        });
    }

    py::tuple squares(bool unit) const {
        return as_arrays(call_long(threads_, [&](Runtime& x) {
            return mean_squares(points_, codes_, centroids, unit, x);
        }));
    }

    py::tuple distances(const py::object& rows, const py::object& report) const {
        const std::optional<Rows> asked = scored_rows(rows, codes_);
        Progress progress;
        const auto job = [&](Runtime& runtime) {
            return mean_distances(points_, codes_, asked, centroids.sizes.size(), progress,
                                  runtime);
        };
        return as_arrays(call_long(threads_, job, reporter(report, progress)));
    }

    py::array ratios() const {
        return take_array<double>(
            call_long(threads_, [&](Runtime& x) { return worst_ratios(centroids, x); }));
    }

    SparseCentroids centroids;

private:
    py::tuple owners_;
    SparseRows points_;
    Codes codes_;
    int threads_;
};

}  // namespace

void bind_distances(py::module_& module) {
    using py::arg;
    module.def("largest_magnitude", &find_largest);
    module.def("loaded", &load_points);
    module.def("moments", &find_moments);
    module.def("distances_to_centroids", &sum_distances_to_centroids);
    module.def("squares_between", &sum_squares_between);
    module.def("worst_ratios", &find_worst_ratios);
    module.def("mean_squares", &find_mean_squares);
    module.def("mean_distances", &find_mean_distances, arg("points"), arg("codes"),
               arg("centroids"), arg("rows"), arg("report"), arg("threads"),
               arg("skipping") = "automatic");
    module.def("visits_within", &find_visits);
    module.def("sum_visits", &sum_visits);
    module.def("add_by_cluster", &add_by_cluster);
    py::class_<SparseClusters>(module, "SparseClusters", py::is_final())
        .def(py::init<py::array, py::array, py::array, std::size_t, py::array, std::size_t, int>())
        .def("mean_squares", &SparseClusters::squares)
        .def("mean_distances", &SparseClusters::distances)
        .def("worst_ratios", &SparseClusters::ratios)
        .def("variances",
             [](const SparseClusters& x) { return take_array<double>(x.centroids.variances); })
        .def("squares_between", [](const SparseClusters& x) { return x.centroids.between; });
}

}  // namespace clustermetrics::bindings
