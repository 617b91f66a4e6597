// What the bindings of the scores without a truth share.
#pragma once

#include "call.hpp"
#include "convert.hpp"
#include "distances/points.hpp"

namespace clustermetrics::bindings {

// The values of a C-contiguous array of `Stored`, whose bits are those of `Item`.
template <class Item, class Stored = Item>
std::span<const Item> values_of(const py::handle& object) {
    require(py::isinstance<py::array_t<Stored, py::array::c_style>>(object),
            "An array has the wrong type or order.");
    const auto array = py::reinterpret_borrow<py::array>(object);
    require(
        reinterpret_cast<std::uintptr_t>(array.data()) % alignof(Item) == 0 || array.size() == 0,
        "An array is not aligned.");
    return {static_cast<const Item*>(array.data()), static_cast<std::size_t>(array.size())};
}

// Python makes these arrays for the call, so no other thread changes them after the check.
inline Rows indices_of(const py::handle& array, std::size_t limit, bool may_be_none = false) {
    const Rows indices = values_of<Index, std::int32_t>(array);
    bool fit = true;
    for (const Index index : indices) fit &= index < limit || (may_be_none && index == kNoIndex);
    require(fit, "An index is out of range.");
    return indices;
}

inline Codes codes_of(const py::handle& array, std::size_t points, std::size_t clusters) {
    const Codes codes = indices_of(array, clusters, true);
    require(codes.size() == points, "Each point needs a code.");
    return codes;
}

inline std::optional<Rows> scored_rows(const py::object& array, Codes codes) {
    if (array.is_none()) return std::nullopt;
    const Rows rows = indices_of(array, codes.size());
    for (const Index row : rows) require(codes[row] != kNoIndex, "A row is left out.");
    return rows;
}

// The time of such a job follows from no one size, so it always lets other threads run.
template <class Job>
auto call_long(int threads, const Job& job) {
    return call_core(kMaxClusters, threads, job);
}

// Returns job(progress, runtime), and calls report(done, expected) meanwhile, unless it is None.
template <class Job>
auto call_reporting(int threads, const py::object& report, const Job& job) {
    Progress progress;
    const auto tell = [&] {
        if (!report.is_none()) report(progress.done.load(), progress.expected.load());
    };
    auto found =
        call_core(kMaxClusters, threads, [&](Runtime& x) { return job(progress, x); }, tell);
    tell();
    return found;
}

inline py::tuple as_arrays(MeanDistances found) {
    return py::make_tuple(take_array<double>(std::move(found.own)),
                          take_array<double>(std::move(found.nearest.means)),
                          take_array<std::int32_t>(std::move(found.nearest.clusters)));
}

}  // namespace clustermetrics::bindings
