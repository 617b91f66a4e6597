// The sums that scores are made of, and the matching.
#include "matching/matching.hpp"
#include "measure.hpp"
#include "record.hpp"
#include "scores/expected_information.hpp"
#include "scores/information.hpp"
#include "scores/overlap.hpp"
#include "scores/pairs.hpp"

namespace clustermetrics::bindings {
namespace {

py::object pair_counts(Record record, const CoreTable& self, int threads) {
    const Table<Whole>& table = whole_table(self);
    const PairCounts pairs = call_core(
        table.cell_count(), threads, [&](Runtime& runtime) { return count_pairs(table, runtime); });
    return record(
        to_python(pairs.same_cell), to_python(pairs.same_row), to_python(pairs.same_column),
        to_python(Int128::product(tally_of(table.total), tally_of(table.total)) - table.total));
}

py::object expected(Record record, const CoreTable& self, int threads) {
    const Table<Whole>& table = whole_table(self);
    const ExpectedEntropies result =
        call_core(table.row_count() * table.column_count(), threads,
                  [&](Runtime& runtime) { return expected_entropies(table, runtime); });
    return record(result.rows_given_columns, result.columns_given_rows);
}

py::object entropies_of(Record record, const CoreTable& self, int threads) {
    return measure(
        self, threads,
        [](const auto& table, Runtime& runtime) { return entropies(table, runtime); },
        [&](const Entropies& h) {
            return record(h.rows, h.columns, h.rows_given_columns, h.columns_given_rows, h.mutual);
        });
}

py::object column_maxima(const CoreTable& self, int threads) {
    return measure(
        self, threads,
        [](const auto& table, Runtime& runtime) { return sum_of_column_maxima(table, runtime); },
        kAsNumber);
}

py::object row_maxima(const CoreTable& self, int threads) {
    return measure(
        self, threads,
        [](const auto& table, Runtime& runtime) { return sum_of_row_maxima(table, runtime); },
        kAsNumber);
}

py::object bcubed(Record record, const CoreTable& self, int threads) {
    return measure(
        self, threads,
        [](const auto& table, Runtime& runtime) { return bcubed_sums(table, runtime); },
        [&](BCubedSums sums) { return record(sums.precision, sums.recall); });
}

Solving parse_solving(std::string_view name) {
    return parse_choice<Solving>(name, {"automatic", "paths", "bidding", "scaling", "two_ended"});
}

py::object match(Record record, const CoreTable& self, int threads) {
    return measure(
        self, threads,
        [](const auto& table, Runtime& runtime) { return match_counts(table, {}, runtime); },
        [&]<class Count>(Matching<Count> matching) {
            return record(matching.total, take_array<std::int32_t>(std::move(matching.columns)),
                          take_array<Count>(std::move(matching.counts)));
        });
}

py::object match_forced(const CoreTable& self, int threads, std::string_view solving,
                        int price_bits) {
    const MatchStrategy strategy{parse_solving(solving), std::clamp(price_bits, 32, 128), true};
    return measure(
        self, threads,
        [&](const auto& table, Runtime& runtime) { return match_counts(table, strategy, runtime); },
        []<class Count>(Matching<Count> matching) {
            using namespace py::literals;
            const SolverWork& work = matching.work;
            return py::dict("total"_a = matching.total,
                            "columns"_a = take_array<std::int32_t>(std::move(matching.columns)),
                            "price_words"_a = take_array<std::uint64_t>(std::move(matching.prices)),
                            "scale_bits"_a = matching.scale_bits, "visits"_a = work.visits,
                            "paths"_a = work.paths, "price_updates"_a = work.price_updates,
                            "scaling_phases"_a = work.scaling_phases,
                            "two_ended"_a = work.two_ended);
        });
}

py::object by_ratios(Record record, const CoreTable& self, int threads, std::string_view name,
                     bool counts_first, std::string_view solving) {
    const MatchStrategy strategy{parse_solving(solving)};
    const auto ratio = parse_choice<Ratio>(name, {"recall", "precision", "f1", "iou", "of_larger"});
    return measure(
        self, threads,
        [&](const auto& table, Runtime& runtime) {
            return match_ratios(table, ratio, counts_first, strategy, runtime);
        },
        [&]<class Count>(Matching<Count> matching) {
            return record(matching.ratio_sum, take_array<std::int32_t>(std::move(matching.columns)),
                          take_array<Count>(std::move(matching.counts)), matching.work.visits);
        });
}

}  // namespace

void bind_scores(py::module_& module) {
    const Record pairs(module, "_core.PairCounts", {"both", "true", "pred", "all"});
    const Record information(module, "_core.Entropies",
                             {"true", "pred", "merge", "split", "mutual"});
    const Record by_chance(module, "_core.ExpectedEntropies", {"merge", "split"});
    const Record overlap(module, "_core.BCubedSums", {"precision", "recall"});
    const Record matched(module, "_core.Match", {"total", "columns", "counts"});
    const Record by_ratio(module, "_core.RatioMatch", {"ratio_sum", "columns", "counts", "visits"});
    module.def("pair_counts", pairs.from(&pair_counts));
    module.def("entropies", information.from(&entropies_of));
    module.def("expected_entropies", by_chance.from(&expected));
    module.def("sum_of_column_maxima", &column_maxima);
    module.def("sum_of_row_maxima", &row_maxima);
    module.def("bcubed_sums", overlap.from(&bcubed));
    module.def("match", matched.from(&match));
    module.def("match_ratios", by_ratio.from(&by_ratios), py::arg("table"), py::arg("threads"),
               py::arg("ratio"), py::arg("counts_first"), py::arg("solving") = "automatic");
    module.def("match_forced", &match_forced);
}

}  // namespace clustermetrics::bindings
