// The jackknife. Python passes the sums that it already has.
#include "scores/jackknife.hpp"

#include "call.hpp"
#include "convert.hpp"

namespace clustermetrics::bindings {
namespace {

Score parse_score(std::string_view name) {
    return parse_choice<Score>(name, {"acc",
                                      "purity",
                                      "inverse_purity",
                                      "bcubed_precision",
                                      "bcubed_recall",
                                      "bcubed_f1",
                                      "ari",
                                      "ri",
                                      "fmi",
                                      "afmi",
                                      "pair_precision",
                                      "pair_recall",
                                      "pair_f1",
                                      "pair_jaccard",
                                      "mi",
                                      "nmi_arithmetic",
                                      "nmi_geometric",
                                      "nmi_min",
                                      "nmi_max",
                                      "homogeneity",
                                      "completeness",
                                      "vi",
                                      "vi_split",
                                      "vi_merge"});
}

// Returns job(table, sums, scores, runtime).
template <class Job>
auto with_sums(const CoreTable& self, int threads, const py::dict& values, const py::dict& known,
               const Job& job) {
    const auto* table = std::get_if<Table<Whole>>(&self.table);
    require(table != nullptr && table->total > 1, "This needs whole counts, and two points.");
    std::vector<ScoreValue> scores;
    for (const auto& [name, value] : values) {
        scores.push_back({parse_score(py::cast<std::string>(name)), py::cast<double>(value)});
    }
    const auto number = [&](const char* name) {
        return known.contains(name) ? known[name].cast<double>() : 0.0;
    };
    WholeSums sums;
    sums.pairs = {number("both"), number("only_true"), number("only_pred"), number("neither")};
    sums.entropies = {number("true"), number("pred"), number("merge"), number("split"),
                      number("mutual")};
    sums.bcubed = {number("precision"), number("recall")};

    py::array_t<std::int32_t, py::array::c_style> columns;
    py::array_t<Whole, py::array::c_style> counts;
    if (known.contains("columns")) {
        columns = known["columns"].cast<decltype(columns)>();
        counts = known["counts"].cast<decltype(counts)>();
        const std::size_t rows = table->row_count();
        require(static_cast<std::size_t>(columns.size()) == rows && counts.size() == columns.size(),
                "The matching is not of this table.");
        sums.matched_columns = {reinterpret_cast<const Index*>(columns.data()), rows};
        sums.matched_counts = {counts.data(), rows};
    }
    return call_core(table->cell_count() + table->row_count(), threads,
                     [&](Runtime& runtime) { return job(*table, sums, scores, runtime); });
}

py::object spreads(const CoreTable& self, int threads, const py::dict& values,
                   const py::dict& known) {
    py::list result;
    for (const Uncertainty& spread : with_sums(self, threads, values, known, jackknife)) {
        result.append(py::make_tuple(spread.standard_error, spread.bias, spread.support));
    }
    return result;
}

py::object changes(const CoreTable& self, int threads, const py::dict& values,
                   const py::dict& known) {
    return take_array<double>(with_sums(self, threads, values, known, jackknife_changes));
}

}  // namespace

void bind_jackknife(py::module_& module) {
    module.def("jackknife", &spreads);
    module.def("jackknife_changes", &changes);
}

}  // namespace clustermetrics::bindings
