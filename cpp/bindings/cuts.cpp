// The sums at every cut of a tree, or of a list of scored pairs, and those of a sampled truth.
#include "cuts/sample_sweep.hpp"
#include "cuts/sweep.hpp"
#include "measure.hpp"
#include "record.hpp"
#include "scores/entities.hpp"

namespace clustermetrics::bindings {
namespace {

py::array take(Buffer<double>& column) { return take_array<double>(std::move(column)); }

// `find_merges(points, runtime)` reads `items` numbers.
template <class FindMerges>
py::object cut_sums(Record record, const py::array& classes, const py::object& weights, bool whole,
                    bool with_entropies, int threads, std::size_t items,
                    const FindMerges& find_merges) {
    const ArrayView class_view = view_of(classes);
    const bool weighted = !weights.is_none();
    const py::array weight_array = weighted ? weights.cast<py::array>() : classes;
    const ArrayView weight_view = view_of(weight_array);
    CutSums sums = call_core(class_view.size() + items, threads, [&](Runtime& runtime) {
        return sweep({class_view, weighted ? &weight_view : nullptr, whole},
                     find_merges(class_view.size(), runtime), with_entropies, runtime);
    });
    return record(take(sums.levels), take_array<Whole>(std::move(sums.clusters)), take(sums.both),
                  take(sums.only_true), take(sums.only_pred), take(sums.neither),
                  take(sums.above_chance), sums.true_entropy, take(sums.pred_entropy),
                  take(sums.merge_entropy), take(sums.split_entropy), take(sums.mutual),
                  take(sums.purity), take(sums.inverse_purity), take(sums.bcubed_precision),
                  take(sums.bcubed_recall));
}

py::object sweep_linkage(Record record, const py::array& linkage, const py::array& classes,
                         const py::object& weights, bool whole, bool with_entropies, int threads) {
    const ArrayView view = view_of(linkage);
    return cut_sums(record, classes, weights, whole, with_entropies, threads, view.size(),
                    [&](std::size_t points, Runtime& runtime) {
                        return merges_of_linkage(view, points, runtime);
                    });
}

py::object sweep_pairs(Record record, const py::array& ends, const py::array& scores,
                       const py::array& classes, const py::object& weights, bool whole,
                       bool with_entropies, int threads) {
    const ArrayView end_view = view_of(ends), score_view = view_of(scores);
    return cut_sums(record, classes, weights, whole, with_entropies, threads, end_view.size(),
                    [&](std::size_t points, Runtime& runtime) {
                        return merges_of_pairs(end_view, score_view, points, runtime);
                    });
}

py::object sweep_sampled_pairs(Record record, const py::array& ends, const py::array& scores,
                               const py::array& entities, const py::array& weights, int threads) {
    const ArrayView end_view = view_of(ends), score_view = view_of(scores);
    const ArrayView entity_view = view_of(entities), weight_view = view_of(weights);
    const std::size_t records = entity_view.size();
    SampleSums sums = call_core(records + end_view.size(), threads, [&](Runtime& runtime) {
        return sweep_sample(entity_view, weight_view,
                            merges_of_pairs(end_view, score_view, records, runtime), runtime);
    });
    return record(take(sums.levels), take_array<Whole>(std::move(sums.clusters)),
                  take(sums.both_pairs), take(sums.pred_pairs), sums.true_pairs,
                  take(sums.bcubed_precision), take(sums.bcubed_recall),
                  take(sums.cluster_precision), take(sums.cluster_recall));
}

py::object sums_of_entities(Record record, const CoreTable& self, int threads,
                            const py::array_t<Whole, py::array::c_style>& full_sizes) {
    const Table<Whole>& table = whole_table(self);
    const std::span sizes(full_sizes.data(), static_cast<std::size_t>(full_sizes.size()));
    EntitySums sums =
        call_core(table.cell_count() + table.row_count(), threads,
                  [&](Runtime& runtime) { return entity_sums(table, sizes, runtime); });
    return record(take(sums.both_pairs), take(sums.pred_pairs), take(sums.precision),
                  take(sums.clusters), take(sums.exact));
}

}  // namespace

void bind_cuts(py::module_& module) {
    const Record sums(module, "_core.CutSums",
                      {"levels", "clusters", "both", "only_true", "only_pred", "neither",
                       "above_chance", "true", "pred", "merge", "split", "mutual", "purity",
                       "inverse_purity", "bcubed_precision", "bcubed_recall"});
    const Record sample(
        module, "_core.SampleSums",
        {"levels", "clusters", "both_pairs", "pred_pairs", "true_pairs", "bcubed_precision",
         "bcubed_recall", "cluster_precision", "cluster_recall"});
    const Record entities(module, "_core.EntitySums",
                          {"both_pairs", "pred_pairs", "precision", "clusters", "exact"});
    module.def("sweep_linkage", sums.from(&sweep_linkage));
    module.def("sweep_pairs", sums.from(&sweep_pairs));
    module.def("sweep_sampled_pairs", sample.from(&sweep_sampled_pairs));
    module.def("entity_sums", entities.from(&sums_of_entities));
    module.attr("MAX_SCORED_PAIRS") = kMaxScoredPairs;
}

}  // namespace clustermetrics::bindings
