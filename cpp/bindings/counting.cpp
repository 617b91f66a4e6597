// The functions that make tables.
#include <pybind11/stl.h>

#include "base/cpu.hpp"
#include "call.hpp"
#include "convert.hpp"
#include "count/count.hpp"
#include "count/regroup.hpp"
#include "count/weights.hpp"

namespace clustermetrics::bindings {
namespace {

CoreTable count_with(const py::array& rows, const py::array& columns,
                     const std::optional<py::array>& weights, int threads, CountStrategy strategy) {
    const auto has_shape = [&](const py::array& other) {
        return std::equal(rows.shape(), rows.shape() + rows.ndim(), other.shape(),
                          other.shape() + other.ndim());
    };
    const bool strips =
        is_crosswise(columns) && has_shape(columns) && (!weights || has_shape(*weights));
    const ArrayView row_view = view_of(rows, strips), column_view = view_of(columns, strips);
    const auto weight_view = weights ? std::optional(view_of(*weights, strips)) : std::nullopt;
    return {call_core(row_view.size(), threads, [&](Runtime& runtime) {
        return count_points(row_view, column_view, weight_view ? &*weight_view : nullptr, strategy,
                            runtime);
    })};
}

CoreTable count(const py::array& rows, const py::array& columns,
                const std::optional<py::array>& weights, int threads) {
    return count_with(rows, columns, weights, threads, {});
}

// The check is here because in Python it would be a tenth of a small call.
std::optional<CoreTable> count_if_plain(py::handle rows, py::handle columns, int threads) {
    const auto is_plain = [](py::handle labels) {
        if (Py_TYPE(labels.ptr()) != py::detail::npy_api::get().PyArray_Type_) return false;
        const auto array = py::reinterpret_borrow<py::array>(labels);
        const char kind = array.dtype().kind();
        return array.ndim() == 1 && (kind == 'i' || kind == 'u' || kind == 'b');
    };
    if (!is_plain(rows) || !is_plain(columns)) return std::nullopt;
    const ArrayView row_view = view_of(py::reinterpret_borrow<py::array>(rows));
    const ArrayView column_view = view_of(py::reinterpret_borrow<py::array>(columns));
    if (row_view.size() != column_view.size()) return std::nullopt;
    return CoreTable{call_core(row_view.size(), threads, [&](Runtime& runtime) {
        return count_points(row_view, column_view, nullptr, {}, runtime);
    })};
}

CoreTable count_real(const py::array& rows, const py::array& columns, const py::array& weights,
                     int threads) {
    return count_with(rows, columns, weights, threads, {.real = true});
}

CoreTable count_forced(const py::array& rows, const py::array& columns,
                       const std::optional<py::array>& weights, int threads,
                       std::string_view counting, std::string_view coding) {
    return count_with(
        rows, columns, weights, threads,
        {parse_choice<Counting>(counting, {"automatic", "dense", "cached", "sorted", "placed"}),
         parse_choice<Coding>(coding, {"automatic", "dictionary"})});
}

// Copied, so that no other thread can change a target after it has been checked.
Buffer<std::int32_t> copy_targets(const py::array& array) {
    if (!array.dtype().is(py::dtype::of<std::int32_t>())) {
        throw py::type_error("Targets must be int32.");
    }
    const ArrayView view = view_of(array);
    Buffer<std::int32_t> targets(view.size());
    const std::int32_t* values = view.read(0, view.size(), targets.data());
    if (values != targets.data()) std::copy_n(values, view.size(), targets.data());
    return targets;
}

CoreTable regroup_tables(const std::vector<std::tuple<py::object, py::array, py::array>>& inputs,
                         int threads) {
    std::vector<RegroupedPart> parts;
    std::size_t cells = 0;
    for (const auto& [table, rows, columns] : inputs) {
        if (!py::isinstance<CoreTable>(table)) throw py::type_error("Expected a table.");
        parts.push_back(
            {&table.cast<const CoreTable&>().table, copy_targets(rows), copy_targets(columns)});
        cells +=
            std::visit([](const auto& part) { return part.cell_count(); }, *parts.back().table);
    }
    return {call_core(cells, threads, [&](Runtime& runtime) { return regroup(parts, runtime); })};
}

void limit_vectors(std::string_view name) {
    vector_level = std::min(supported_vector_level(),
                            parse_choice<VectorLevel>(name, {"baseline", "avx2", "avx512"}));
}

}  // namespace

void bind_counting(py::module_& module) {
    py::register_local_exception<BadWeight>(module, "BadWeightError", PyExc_ValueError);
    module.attr("DROPPED") = kDropped;
    module.attr("SINGLETONS") = kSingletons;
    module.attr("MAX_TOTAL") = kMaxTotal;
    module.attr("MAX_REAL_TOTAL") = kMaxRealTotal;
    module.attr("TOTAL_TOO_LARGE") = kTotalTooLarge;
    module.attr("MAX_CLUSTERS") = kMaxClusters;
    module.def("count", &count);
    module.def("count_if_plain", &count_if_plain);
    module.def("count_real", &count_real);
    module.def("count_forced", &count_forced);
    module.def("regroup", &regroup_tables);
    module.def("limit_vectors", &limit_vectors);
}

}  // namespace clustermetrics::bindings
