// The read-only face of a table.
#include "convert.hpp"

namespace clustermetrics::bindings {
namespace {

template <class Read>
void def_value(py::class_<CoreTable>& type, const char* name, Read read) {
    type.def_property_readonly(name, [read](const CoreTable& self) {
        return std::visit([&](const auto& table) { return py::cast(read(table)); }, self.table);
    });
}

// Unsigned arrays are shown as signed ones, which NumPy indexes with.
template <class Member>
void def_array(py::class_<CoreTable>& type, const char* name, Member member) {
    type.def_property_readonly(name, [member](const CoreTable& self) {
        const py::object owner = py::cast(&self, py::return_value_policy::reference);
        return std::visit(
            [&](const auto& table) {
                const auto& values = *member(table);
                using Stored = typename std::remove_cvref_t<decltype(values)>::value_type;
                if constexpr (std::is_unsigned_v<Stored>) {
                    return read_only_array<std::make_signed_t<Stored>>(values, owner);
                } else {
                    return read_only_array<Stored>(values, owner);
                }
            },
            self.table);
    });
}

}  // namespace

void bind_table(py::module_& module) {
    // Without a way to instantiate the class, Python cannot reach an unconstructed table.
    py::class_<CoreTable> type(module, "Table", py::is_final(),
                               py::custom_type_setup([](PyHeapTypeObject* heap_type) {
                                   heap_type->ht_type.tp_flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
                               }));
    def_value(type, "n_rows", [](const auto& table) { return table.row_count(); });
    def_value(type, "n_columns", [](const auto& table) { return table.column_count(); });
    def_value(type, "n_cells", [](const auto& table) { return table.cell_count(); });
    def_value(type, "total", [](const auto& table) { return table.total; });
    def_value(type, "singleton_total", [](const auto& table) { return table.singleton_total; });
    def_array(type, "row_labels", [](const auto& table) { return &table.row_labels; });
    def_array(type, "column_labels", [](const auto& table) { return &table.column_labels; });
    def_array(type, "row_start", [](const auto& table) { return &table.row_start; });
    def_array(type, "columns", [](const auto& table) { return &table.columns; });
    def_array(type, "counts", [](const auto& table) { return &table.counts; });
    def_array(type, "singletons", [](const auto& table) { return &table.singletons; });
    def_array(type, "row_sums", [](const auto& table) { return &table.row_sums; });
    def_array(type, "column_sums", [](const auto& table) { return &table.column_sums; });
}

}  // namespace clustermetrics::bindings
