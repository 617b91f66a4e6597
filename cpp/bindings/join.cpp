// Ids and pairs of ids.
#include "call.hpp"
#include "convert.hpp"
#include "join/components.hpp"
#include "join/positions.hpp"

namespace clustermetrics::bindings {
namespace {

py::object find_repeat(const py::array& ids, int threads) {
    const ArrayView view = view_of(ids);
    const Index position = call_core(view.size(), threads,
                                     [&](Runtime& runtime) { return first_repeat(view, runtime); });
    return position == kNoIndex ? py::object(py::none()) : py::int_(position);
}

py::array find_positions(const py::array& wanted, const py::array& ids, int threads) {
    const ArrayView wanted_view = view_of(wanted), id_view = view_of(ids);
    return take_array<std::int32_t>(
        call_core(wanted_view.size() + id_view.size(), threads,
                  [&](Runtime& runtime) { return locate(wanted_view, id_view, runtime); }));
}

py::array find_components(const py::array& ends, std::size_t points, int threads) {
    const ArrayView view = view_of(ends);
    return take_array<std::int32_t>(call_core(view.size() + points, threads, [&](Runtime& runtime) {
        return connected_components(view, points, runtime);
    }));
}

}  // namespace

void bind_join(py::module_& module) {
    module.def("first_repeat", &find_repeat);
    module.def("locate", &find_positions);
    module.def("connected_components", &find_components);
}

}  // namespace clustermetrics::bindings
