// Labels that are Python objects.
#include "call.hpp"
#include "convert.hpp"
#include "encode/text.hpp"
#include "encode/text_order.hpp"
#include "record.hpp"

namespace clustermetrics::bindings {
namespace {

#ifdef Py_GIL_DISABLED
constexpr bool kHasGil = false;
#else
constexpr bool kHasGil = true;
#endif

// The items of a list or of a contiguous object array, as they are now. Empty for anything else,
// and without the GIL, when another thread could free them at any moment.
std::span<PyObject* const> stored_items(const py::object& items, bool is_object_array) {
    if (!kHasGil) return {};
    if (is_object_array) {
        const auto array = py::reinterpret_borrow<py::array>(items);
        if (array.ndim() != 1 || array.strides()[0] != sizeof(PyObject*)) return {};
        return {static_cast<PyObject* const*>(array.data()),
                static_cast<std::size_t>(array.shape()[0])};
    }
    if (!PyList_CheckExact(items.ptr())) return {};
    return {PySequence_Fast_ITEMS(items.ptr()),
            static_cast<std::size_t>(PyList_GET_SIZE(items.ptr()))};
}

// Calls use(position, item) on a list or a 1D array until it returns false. Hashing an item can run
// Python code that changes a list, so each item is fetched with a bounds check and held in use.
template <class Use>
bool for_items(const py::object& items, std::size_t size, const Use& use) {
    constexpr std::size_t kLookAhead = 16;
    const bool is_object_array = !PyList_Check(items.ptr()) && py::isinstance<py::array>(items) &&
                                 py::reinterpret_borrow<py::array>(items).dtype().kind() == 'O';
    for (std::size_t position = 0; position < size; ++position) {
        check_signals_at(position);
        const auto stored = stored_items(items, is_object_array);
        if (position + kLookAhead < stored.size()) prefetch(stored[position + kLookAhead]);
        const auto item = position < stored.size() && stored[position] != nullptr
                              ? py::reinterpret_borrow<py::object>(stored[position])
                              : py::reinterpret_steal<py::object>(PySequence_GetItem(
                                    items.ptr(), static_cast<py::ssize_t>(position)));
        if (!item) throw py::error_already_set();
        if (!use(position, item)) return false;
    }
    return true;
}

py::object integers_of(const py::object& items) {
    Buffer<std::int64_t> values(py::len(items));
    const bool all_fit =
        for_items(items, values.size(), [&](std::size_t i, const py::object& item) {
            if (!PyLong_CheckExact(item.ptr())) return false;
            int overflow = 0;
            values[i] = PyLong_AsLongLongAndOverflow(item.ptr(), &overflow);
            return overflow == 0;
        });
    if (!all_fit) return py::none();
    return take_array<std::int64_t>(std::move(values));
}

py::object encode_objects(Record record, const py::object& items) {
    Buffer<Index> codes(py::len(items));
    py::dict code_of;
    py::list distinct;
    for_items(items, codes.size(), [&](std::size_t i, const py::object& item) {
        if (PyObject* known = PyDict_GetItemWithError(code_of.ptr(), item.ptr())) {
            codes[i] = static_cast<Index>(PyLong_AsSize_t(known));
            return true;
        }
        if (PyErr_Occurred()) throw py::error_already_set();
        require_cluster_limit(distinct.size() + 1);
        codes[i] = static_cast<Index>(distinct.size());
        code_of[item] = codes[i];
        distinct.append(item);
        return true;
    });
    return record(take_array<std::int32_t>(std::move(codes)), distinct);
}

bool is_none_or_nan(py::handle item) {
    return item.is_none() ||
           (PyFloat_CheckExact(item.ptr()) && std::isnan(PyFloat_AsDouble(item.ptr())));
}

// Numbers strings by their UTF-8, a block at a time, which is several times faster than a dict.
class TextObjects {
public:
    TextObjects(std::size_t size, Runtime& runtime)
        : runtime_(runtime), table_(runtime), codes_(size) {}

    // Returns false for anything but a string or a missing label.
    bool add(std::size_t position, const py::object& item) {
        codes_[position] = kNoIndex;
        if (!PyUnicode_CheckExact(item.ptr())) return is_none_or_nan(item);
        py::ssize_t size = 0;
        const char* text = PyUnicode_AsUTF8AndSize(item.ptr(), &size);
        if (text == nullptr) {  // it holds a lone surrogate
            PyErr_Clear();
            return false;
        }
        block_.push_back(
            {reinterpret_cast<const unsigned char*>(text), static_cast<std::size_t>(size), 0});
        waiting_.emplace_back(position, item);
        if (waiting_.size() == kBlock) flush();
        return true;
    }

    // Renumbers the strings in ascending order.
    py::object finish(Record record) {
        flush();
        if (distinct_.empty()) return py::none();
        const Buffer<Index> order = text_order(table_.texts(), runtime_);
        Buffer<Index> places(order.size());
        py::list sorted(order.size());
        runtime_.in_order(order.size(), [&](std::size_t place) {
            places[order[place]] = static_cast<Index>(place);
            PyList_SetItem(sorted.ptr(), static_cast<py::ssize_t>(place),
                           distinct_[order[place]].release().ptr());
        });
        runtime_.in_order(codes_.size(), [&](std::size_t i) {
            if (codes_[i] != kNoIndex) codes_[i] = places[codes_[i]];
        });
        return record(take_array<std::int32_t>(std::move(codes_)), sorted);
    }

private:
    void flush() {
        std::array<Index, kBlock> codes;
        encode_more(block_, codes.data(), table_, runtime_);
        distinct_.resize(table_.texts().size());
        for (std::size_t i = 0; i < waiting_.size(); ++i) {
            codes_[waiting_[i].first] = codes[i];
            if (!distinct_[codes[i]]) distinct_[codes[i]] = std::move(waiting_[i].second);
        }
        waiting_.clear();
        block_.bytes.clear();
        block_.starts.resize(1);
    }

    Runtime& runtime_;
    TextTable table_;
    TextList block_;
    std::vector<std::pair<std::size_t, py::object>> waiting_;
    std::vector<py::object> distinct_;
    Buffer<Index> codes_;
};

py::object encode_text_objects(Record record, const py::object& items) {
    Runtime runtime(1, [] { check_signals_at(0); });
    const std::size_t size = py::len(items);
    TextObjects texts(size, runtime);
    const bool is_text = for_items(items, size, [&](std::size_t position, const py::object& item) {
        return texts.add(position, item);
    });
    return is_text ? texts.finish(record) : py::none();
}

}  // namespace

void bind_objects(py::module_& module) {
    const Record objects(module, "_core.Objects", {"codes", "distinct"});
    module.def("integers_of", &integers_of);
    module.def("encode_objects", objects.from(&encode_objects));
    module.def("encode_text_objects", objects.from(&encode_text_objects));
}

}  // namespace clustermetrics::bindings
