// Runs a function of the core on a table of either kind.
#pragma once

#include "call.hpp"
#include "convert.hpp"

namespace clustermetrics::bindings {

// Returns convert(compute(table, runtime)), for a whole or a real table.
template <class Compute, class Convert>
py::object measure(const CoreTable& self, int threads, Compute compute, Convert convert) {
    return std::visit(
        [&](const auto& table) -> py::object {
            return convert(call_core(table.cell_count() + table.row_count(), threads,
                                     [&](Runtime& runtime) { return compute(table, runtime); }));
        },
        self.table);
}

inline constexpr auto kAsNumber = [](auto number) { return py::cast(number); };

inline const Table<Whole>& whole_table(const CoreTable& self) {
    const auto* table = std::get_if<Table<Whole>>(&self.table);
    require(table != nullptr, "This needs whole counts.");
    return *table;
}

}  // namespace clustermetrics::bindings
