// The parts of the extension module.
#pragma once

#include <pybind11/pybind11.h>

#include "table.hpp"

namespace clustermetrics::bindings {

namespace py = pybind11;

// The Python class. Only the core makes one, so its invariants always hold.
struct CoreTable {
    AnyTable table;
};

void bind_threads(py::module_& module);
void bind_table(py::module_& module);
void bind_counting(py::module_& module);
void bind_scores(py::module_& module);
void bind_reports(py::module_& module);
void bind_jackknife(py::module_& module);
void bind_labels(py::module_& module);
void bind_objects(py::module_& module);
void bind_join(py::module_& module);
void bind_cuts(py::module_& module);
void bind_distances(py::module_& module);
void bind_sparse(py::module_& module);

}  // namespace clustermetrics::bindings
