// Dense points, for the scores without a truth.
#include "distances/all_pairs.hpp"
#include "distances/density/dbcv.hpp"
#include "distances/manhattan.hpp"
#include "distances/moments.hpp"
#include "distances/pair_sums.hpp"
#include "distances/running_means.hpp"
#include "distances/silhouette.hpp"
#include "points.hpp"

namespace clustermetrics::bindings {
namespace {

// Of an array that the core can read in place.
Storage storage_of(const py::array& array) {
    const py::dtype type = array.dtype();
    const auto size = static_cast<std::size_t>(type.itemsize());
    const char name[] = {type.kind(), static_cast<char>('0' + size), 0};
    const auto storage =
        parse_choice<Storage>(name, {"f8", "f4", "f2", "i4", "u4", "i2", "u2", "i1", "u1"});
    require(size == bytes_of(storage) && type.attr("isnative").cast<bool>() &&
                (array.flags() & py::array::c_style) &&
                (reinterpret_cast<std::uintptr_t>(array.data()) % size == 0 || array.size() == 0),
            "An array has the wrong type or order.");
    return storage;
}

// From the named tuples of _geometry/points.py.
template <class T>
Coordinates<T> points_of(const py::object& points) {
    const py::object values = points.attr("values");
    require(py::isinstance<py::array>(values), "Points need an array.");
    const auto matrix = py::reinterpret_borrow<py::array>(values);
    require(matrix.ndim() == 2 && matrix.shape(1) > 0, "Points need coordinates.");
    return {matrix.data(),
            static_cast<std::size_t>(matrix.shape(0)),
            static_cast<std::size_t>(matrix.shape(1)),
            points.attr("scale").cast<double>(),
            points.attr("unit").cast<bool>(),
            storage_of(matrix)};
}

template <class T>
Centroids<T> centroids_of(const py::object& centroids) {
    const Coordinates<T> anchors = points_of<T>(centroids.attr("anchors"));
    const auto offsets = values_of<double>(centroids.attr("offsets"));
    const Centroids<T> found{anchors,
                             indices_of(centroids.attr("anchor_rows"), anchors.size),
                             indices_of(centroids.attr("offset_rows"), offsets.size() / anchors.d),
                             offsets.data(),
                             values_of<double>(centroids.attr("sizes")),
                             values_of<double>(centroids.attr("variances"))};
    require(found.count() > 0 && found.anchor_rows.size() == found.count() &&
                found.offset_rows.size() == found.count() &&
                found.variances.size() == found.count(),
            "The centroids do not fit together.");
    return found;
}

// Returns body(T{}) for the type in which the points are computed.
template <class Body>
py::object with_type(const py::object& points, const Body& body) {
    return points.attr("in_float").cast<bool>() ? py::object(body(float{})) : body(double{});
}

py::tuple find_magnitudes(const py::array& values, int threads) {
    const auto count = static_cast<std::size_t>(values.size());
    const Magnitudes found = call_core(
        count, threads, [&, storage = storage_of(values), data = values.data()](Runtime& runtime) {
            return magnitudes_of(storage, data, count, runtime);
        });
    return py::make_tuple(found.smallest, found.largest);
}

py::object find_moments(const py::object& given, const py::array& codes, std::size_t clusters,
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

py::object load_points(const py::object& given) {
    return with_type(given, [&]<class T>(T) {
        const Coordinates<T> points = points_of<T>(given);
        Buffer<double> loaded(points.size * points.d);
        for (std::size_t i = 0; i < points.size; ++i) points.load(i, &loaded[i * points.d]);
        return take_array<double>(std::move(loaded));
    });
}

// Returns body(points, codes, centroids).
template <class Body>
py::object with_clusters(const py::object& given, const py::array& codes,
                         const py::object& clusters, const Body& body) {
    return with_type(given, [&]<class T>(T) {
        const Coordinates<T> points = points_of<T>(given);
        const Centroids<T> centroids = centroids_of<T>(clusters);
        require(centroids.count() > 1, "There must be two clusters or more.");
        require(centroids.anchors.d == points.d, "The centroids do not fit the points.");
        return body(points, codes_of(codes, points.size, centroids.count()), centroids);
    });
}

py::object sum_distances_to_centroids(const py::object& given, const py::array& codes,
                                      const py::object& clusters, int threads) {
    return with_clusters(given, codes, clusters,
                         [&](const auto& points, Codes own, const auto& centroids) {
                             return take_array<double>(
                                 call_core(points.size * points.d, threads, [&](Runtime& runtime) {
                                     return distances_to_centroids(points, own, centroids, runtime);
                                 }));
                         });
}

py::object sum_squares_between(const py::object& clusters, int threads) {
    return with_type(clusters.attr("anchors"), [&]<class T>(T) {
        const Centroids<T> centroids = centroids_of<T>(clusters);
        return py::float_(
            call_core(centroids.count() * centroids.anchors.d, threads,
                      [&](Runtime& runtime) { return squares_between(centroids, runtime); }));
    });
}

py::object find_worst_ratios(const py::object& clusters, const py::array& spreads, int threads) {
    return with_type(clusters.attr("anchors"), [&]<class T>(T) {
        const Centroids<T> centroids = centroids_of<T>(clusters);
        const auto own = values_of<double>(spreads);
        require(own.size() == centroids.count(), "Each cluster needs a spread.");
        return take_array<double>(
            call_long(threads, [&](Runtime& x) { return worst_ratios(centroids, own, x); }));
    });
}

py::object find_mean_squares(const py::object& given, const py::array& codes,
                             const py::object& clusters, int threads) {
    return with_clusters(
        given, codes, clusters, [&](const auto& points, Codes own, const auto& centroids) {
            return as_arrays(call_long(
                threads, [&](Runtime& x) { return mean_squares(points, own, centroids, x); }));
        });
}

py::object find_mean_distances(const py::object& given, const py::array& codes,
                               const py::object& clusters, const py::object& rows,
                               const py::object& report, int threads, std::string_view skipping) {
    const auto forced = parse_choice<Skipping>(
        skipping, {"automatic", "centroids", "axes", "factor", "members", "none", "blocks"});
    return with_clusters(
        given, codes, clusters, [&](const auto& points, Codes own, const auto& centroids) {
            const std::optional<Rows> asked = scored_rows(rows, own);
            return as_arrays(
                call_reporting(threads, report, [&](Progress& progress, Runtime& runtime) {
                    return mean_distances(points, own, asked, centroids, forced, progress, runtime);
                }));
        });
}

// Returns job(points, codes, progress, runtime), which needs no centroids.
template <class Job>
py::object means_from(const py::object& given, const py::array& codes, std::size_t clusters,
                      const py::object& report, int threads, const Job& job) {
    return with_type(given, [&]<class T>(T) {
        const Coordinates<T> points = points_of<T>(given);
        const Codes own = codes_of(codes, points.size, clusters);
        require(std::ranges::any_of(own, [](Index code) { return code != kNoIndex; }),
                "Every point is left out.");
        return as_arrays(call_reporting(threads, report, [&](Progress& progress, Runtime& runtime) {
            return job(points, own, progress, runtime);
        }));
    });
}

py::object find_means_of_all_pairs(const py::object& given, const py::array& codes,
                                   std::size_t clusters, std::string_view name,
                                   const py::object& report, int threads) {
    const auto norm = parse_choice<Norm>(name, {"euclidean", "cityblock", "chebyshev"});
    return means_from(given, codes, clusters, report, threads,
                      [&](const auto& points, Codes own, Progress& progress, Runtime& runtime) {
                          return means_of_all_pairs(points, Members(own, clusters, runtime), norm,
                                                    progress, runtime);
                      });
}

py::object find_manhattan_means(const py::object& given, const py::array& codes,
                                std::size_t clusters, const py::object& report, int threads,
                                std::string_view sweeping) {
    const auto forced = parse_choice<Sweeping>(sweeping, {"automatic", "always"});
    return means_from(given, codes, clusters, report, threads,
                      [&](const auto& points, Codes own, Progress& progress, Runtime& runtime) {
                          return manhattan_means(points, own, clusters, forced, progress, runtime);
                      });
}

py::tuple find_density(const py::object& given, const py::array& codes, std::size_t clusters,
                       const py::object& report, int threads) {
    const Coordinates<double> points = points_of<double>(given);
    const Codes own = codes_of(codes, points.size, clusters);
    Density found = call_reporting(threads, report, [&](Progress& progress, Runtime& runtime) {
        return density_of(points, own, clusters, progress, runtime);
    });
    return py::make_tuple(take_array<double>(std::move(found.sparseness)),
                          take_array<double>(std::move(found.separations)));
}

py::object find_visits(const py::object& given, const py::array& codes, const py::object& clusters,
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

py::object sum_visits(const py::object& given, const py::array& codes, const py::object& clusters,
                      const py::object& visitors, const py::array& pairs, int threads) {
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

// For distances that Python measures, a block at a time.
class MeansOfBlocks {
public:
    MeansOfBlocks(const py::array& codes, std::size_t clusters)
        : size_(static_cast<std::size_t>(codes.size())),
          members_(call_core(size_, 1,
                             [&, own = codes_of(codes, size_, clusters)](Runtime& runtime) {
                                 return Members(own, clusters, runtime);
                             })),
          means_(members_, members_) {}
    MeansOfBlocks(const MeansOfBlocks&) = delete;

    py::array order() const {
        return take_array<std::int32_t>(
            Buffer<Index>(members_.all().begin(), members_.all().end()));
    }

    void add(std::size_t first_row, std::size_t first_column, const py::array& distances) {
        require(distances.ndim() == 2, "Distances come as a matrix.");
        const Stretch rows{first_row, static_cast<std::size_t>(distances.shape(0))},
            columns{first_column, static_cast<std::size_t>(distances.shape(1))};
        const std::size_t size = members_.all().size();
        for (const Stretch some : {rows, columns})
            require(some.first <= size && some.count <= size - some.first,
                    "The block is out of range.");
        const double* values = values_of<double>(distances).data();
        means_.add_to_columns(rows, columns, values, columns.count);
        if (rows != columns) means_.add_to_rows(rows, columns, values, columns.count);
    }

    py::tuple means() const { return as_arrays(means_.by_row(size_)); }

private:
    std::size_t size_;
    Members members_;
    RunningMeans means_;
};

}  // namespace

void bind_distances(py::module_& module) {
    using py::arg;
    module.def("magnitudes", &find_magnitudes);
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
    module.def("means_of_all_pairs", &find_means_of_all_pairs);
    module.def("manhattan_means", &find_manhattan_means, arg("points"), arg("codes"),
               arg("clusters"), arg("report"), arg("threads"), arg("sweeping") = "automatic");
    module.def("density", &find_density);
    py::class_<MeansOfBlocks>(module, "MeansOfBlocks", py::is_final())
        .def(py::init<py::array, std::size_t>())
        .def("order", &MeansOfBlocks::order)
        .def("add", &MeansOfBlocks::add)
        .def("means", &MeansOfBlocks::means);
}

}  // namespace clustermetrics::bindings
