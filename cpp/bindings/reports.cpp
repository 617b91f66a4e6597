// Figures for each class, cluster and object, and the sums over classes and clusters as sets.
#include <pybind11/stl.h>

#include "matching/objects.hpp"
#include "measure.hpp"
#include "record.hpp"
#include "scores/groups.hpp"
#include "scores/sets.hpp"

namespace clustermetrics::bindings {
namespace {

Grouping grouping_of(bool by_row) { return by_row ? Grouping::rows : Grouping::columns; }

py::object sets(Record record, const CoreTable& self, int threads) {
    return measure(
        self, threads, [](const auto& table, Runtime& runtime) { return set_sums(table, runtime); },
        [&](SetSums sums) { return record(sums.covered, sums.similar, sums.equal_cells); });
}

py::object paired_sizes(const CoreTable& self, int threads) {
    return measure(
        self, threads,
        [](const auto& table, Runtime& runtime) { return sum_of_paired_sizes(table, runtime); },
        kAsNumber);
}

py::object spread(Record record, const CoreTable& self, int threads, bool by_row) {
    return measure(
        self, threads,
        [&](const auto& table, Runtime& runtime) {
            return spread_of(table, grouping_of(by_row), runtime);
        },
        [&](Spread found) {
            return record(take_array<Whole>(std::move(found.parts)),
                          take_array<double>(std::move(found.entropy)),
                          take_array<double>(std::move(found.lost_pairs)));
        });
}

template <class Item>
std::span<const Item> one_for_each_row(const py::array& array, std::size_t rows) {
    require(py::isinstance<py::array_t<Item, py::array::c_style>>(array) &&
                static_cast<std::size_t>(array.size()) == rows,
            "Expected the arrays of a matching of this table.");
    return {static_cast<const Item*>(array.data()), rows};
}

py::object fit(Record record, const CoreTable& self, int threads, bool by_row,
               const py::array& columns, const py::array& counts) {
    const auto fit_to = [&]<class Count>(const Table<Count>& table) {
        const auto chosen = one_for_each_row<std::int32_t>(columns, table.row_count());
        const auto overlaps = one_for_each_row<Count>(counts, table.row_count());
        Fit<Count> found = call_core(table.row_count(), threads, [&](Runtime& runtime) {
            return fit_of(table, grouping_of(by_row),
                          {reinterpret_cast<const Index*>(chosen.data()), chosen.size()}, overlaps,
                          runtime);
        });
        const auto ratios = [](Buffer<double>& values) {
            return take_array<double>(std::move(values));
        };
        return record(take_array<std::int32_t>(std::move(found.match)),
                      take_array<Count>(std::move(found.overlap)), ratios(found.precision),
                      ratios(found.recall), ratios(found.f1), ratios(found.iou));
    };
    return std::visit(fit_to, self.table);
}

py::object objects(Record record, const CoreTable& self, int threads, std::int32_t background_row,
                   std::int32_t background_column, std::vector<std::uint64_t> thresholds,
                   bool strict) {
    const Table<Whole>& table = whole_table(self);
    for (const std::uint64_t threshold : thresholds)
        require(threshold <= kThresholdUnit, "A threshold is above 1.");
    const ObjectRule rule{static_cast<Index>(background_row), static_cast<Index>(background_column),
                          std::move(thresholds), strict};
    ObjectMatches found = call_core(table.cell_count(), threads, [&](Runtime& runtime) {
        return match_objects(table, rule, runtime);
    });
    return record(
        take_array<std::int32_t>(std::move(found.rows)),
        take_array<std::int32_t>(std::move(found.columns)),
        take_array<double>(std::move(found.iou)), take_array<bool>(std::move(found.is_matched)),
        take_array<Whole>(std::move(found.counts)), take_array<double>(std::move(found.iou_sums)));
}

}  // namespace

void bind_reports(py::module_& module) {
    const Record as_sets(module, "_core.SetSums", {"covered", "similar", "equal_cells"});
    const Record spreads(module, "_core.Spread", {"parts", "entropy", "lost_pairs"});
    const Record fits(module, "_core.Fit",
                      {"match", "overlap", "precision", "recall", "f1", "iou"});
    const Record matches(module, "_core.ObjectMatches",
                         {"rows", "columns", "iou", "is_matched", "counts", "iou_sums"});
    module.attr("THRESHOLD_UNIT") = kThresholdUnit;
    module.def("set_sums", as_sets.from(&sets));
    module.def("sum_of_paired_sizes", &paired_sizes);
    module.def("spread", spreads.from(&spread));
    module.def("fit", fits.from(&fit));
    module.def("match_objects", matches.from(&objects));
}

}  // namespace clustermetrics::bindings
