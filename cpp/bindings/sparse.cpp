// Sparse points, for the scores without a truth.
#include "distances/sparse.hpp"

#include "distances/manhattan.hpp"
#include "points.hpp"

namespace clustermetrics::bindings {
namespace {

// Sparse points in their clusters, from a named tuple of _geometry/points.py.
class SparseClusters {
public:
    SparseClusters(const py::object& points, const py::array& codes, std::size_t clusters,
                   int threads)
        : owners_(py::make_tuple(points, codes)), clusters_(clusters), threads_(threads) {
        const py::object values = points.attr("values");
        rows_.start = values_of<Offset, std::int64_t>(points.attr("starts"));
        rows_.columns = values_of<Index, std::int32_t>(points.attr("columns"));
        if (py::isinstance<py::array_t<float>>(values)) {
            rows_.floats = values_of<float>(values);
        } else {
            rows_.doubles = values_of<double>(values);
        }
        rows_.scale = points.attr("scale").cast<double>();
        require(!rows_.start.empty() && std::is_sorted(rows_.start.begin(), rows_.start.end()) &&
                    rows_.start.back() == rows_.columns.size() &&
                    rows_.floats.size() + rows_.doubles.size() == rows_.columns.size(),
                "The sparse matrix is malformed.");
        codes_ = codes_of(codes, rows_.size(), clusters);
        if (points.attr("unit").cast<bool>()) {
            unit_scales_ = call_long(threads, [&](Runtime& x) { return unit_scales_of(rows_, x); });
            rows_.unit_scales = unit_scales_;
        }
    }
    SparseClusters(const SparseClusters&) = delete;

    py::array variances() { return take_array<double>(centroids().variances); }
    double squares_between() { return centroids().between; }

    py::array ratios() {
        return take_array<double>(call_long(
            threads_, [&, &own = centroids()](Runtime& x) { return worst_ratios(own, x); }));
    }

    py::tuple squares() {
        return as_arrays(call_long(threads_, [&, &own = centroids()](Runtime& x) {
            return mean_squares(rows_, codes_, own, x);
        }));
    }

    py::tuple distances(const py::object& rows, const py::object& report) const {
        const std::optional<Rows> asked = scored_rows(rows, codes_);
        return as_arrays(
            call_reporting(threads_, report, [&](Progress& progress, Runtime& runtime) {
                return mean_distances(rows_, codes_, asked, clusters_, progress, runtime);
            }));
    }

    py::tuple manhattan(const py::object& report, std::string_view sweeping) const {
        const auto forced = parse_choice<Sweeping>(sweeping, {"automatic", "always"});
        return as_arrays(
            call_reporting(threads_, report, [&](Progress& progress, Runtime& runtime) {
                return manhattan_means(rows_, codes_, clusters_, forced, progress, runtime);
            }));
    }

private:
    const SparseCentroids& centroids() {
        if (!centroids_) {
            centroids_ = call_long(threads_, [&](Runtime& x) {
                return sparse_centroids(rows_, Members(codes_, clusters_, x), x);
            });
        }
        return *centroids_;
    }

    py::tuple owners_;
    SparseRows rows_;
    Buffer<RowScale> unit_scales_;
    Codes codes_;
    std::size_t clusters_;
    int threads_;
    std::optional<SparseCentroids> centroids_;
};

}  // namespace

void bind_sparse(py::module_& module) {
    py::class_<SparseClusters>(module, "SparseClusters", py::is_final())
        .def(py::init<py::object, py::array, std::size_t, int>())
        .def("variances", &SparseClusters::variances)
        .def("squares_between", &SparseClusters::squares_between)
        .def("worst_ratios", &SparseClusters::ratios)
        .def("mean_squares", &SparseClusters::squares)
        .def("mean_distances", &SparseClusters::distances)
        .def("manhattan_means", &SparseClusters::manhattan, py::arg("report"),
             py::arg("sweeping") = "automatic");
}

}  // namespace clustermetrics::bindings
