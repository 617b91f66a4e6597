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
    const ArrayView row_view = view_of(rows), column_view = view_of(columns);
    const auto weight_view = weights ? std::optional(view_of(*weights)) : std::nullopt;
    return {call_core(row_view.size(), threads, [&](Runtime& runtime) {
        return count_points(row_view, column_view, weight_view ? &*weight_view : nullptr, strategy,
                            runtime);
    })};
}

CoreTable count(const py::array& rows, const py::array& columns,
                const std::optional<py::array>& weights, int threads) {
    return count_with(rows, columns, weights, threads, {});
}

CoreTable count_real(const py::array& rows, const py::array& columns, const py::array& weights,
                     int threads) {
    return count_with(rows, columns, weights, threads, {.real = true});
}

CoreTable count_forced(const py::array& rows, const py::array& columns,
                       const std::optional<py::array>& weights, int threads,
                       std::string_view counting, std::string_view coding) {
    return count_with(rows, columns, weights, threads,
                      {parse_choice<Counting>(counting, {"automatic", "dense", "cached", "sorted"}),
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
    module.attr("MAX_THREADS") = kMaxThreads;
    module.attr("TOTAL_TOO_LARGE") = kTotalTooLarge;
    module.attr("MAX_CLUSTERS") = kMaxClusters;
    module.def("count", &count);
    module.def("count_real", &count_real);
    module.def("count_forced", &count_forced);
    module.def("regroup", &regroup_tables);
    module.def("limit_vectors", &limit_vectors);
}

}  // namespace clustermetrics::bindings
