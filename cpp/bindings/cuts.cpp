// The sums at every cut of a tree, or of a list of scored pairs.
#include "call.hpp"
#include "convert.hpp"
#include "cuts/sweep.hpp"
#include "record.hpp"

namespace clustermetrics::bindings {
namespace {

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
    const auto take = [](Buffer<double>& column) { return take_array<double>(std::move(column)); };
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

}  // namespace

void bind_cuts(py::module_& module) {
    const Record sums(module, "_core.CutSums",
                      {"levels", "clusters", "both", "only_true", "only_pred", "neither",
                       "above_chance", "true", "pred", "merge", "split", "mutual", "purity",
                       "inverse_purity", "bcubed_precision", "bcubed_recall"});
    module.def("sweep_linkage", sums.from(&sweep_linkage));
    module.def("sweep_pairs", sums.from(&sweep_pairs));
    module.attr("MAX_SCORED_PAIRS") = kMaxScoredPairs;
}

}  // namespace clustermetrics::bindings
