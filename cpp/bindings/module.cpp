#include "bindings.hpp"

// Tables are immutable and each call has its own runtime, so nothing here relies on the GIL.
PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
    using namespace clustermetrics::bindings;
    module.doc() = "The private C++ core of clustermetrics. See _core.pyi.";
    bind_threads(module);
    bind_table(module);
    bind_counting(module);
    bind_scores(module);
    bind_reports(module);
    bind_jackknife(module);
    bind_labels(module);
    bind_objects(module);
    bind_join(module);
    bind_cuts(module);
    bind_distances(module);
    bind_sparse(module);
}
