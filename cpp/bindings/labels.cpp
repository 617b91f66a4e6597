// Labels that are not integers yet: Python objects and strings.
#include <pybind11/stl.h>

#include "call.hpp"
#include "convert.hpp"
#include "encode/text.hpp"
#include "record.hpp"

namespace clustermetrics::bindings {
namespace {

void check_signals_at(std::size_t position) {
    if (position % Runtime::kTaskSize == 0 && PyErr_CheckSignals() != 0) {
        throw py::error_already_set();
    }
}

// Calls use(position, item) until it returns false. Hashing an item can run Python code that
// changes the list, so each item is fetched with a bounds check and held while in use.
template <class Use>
bool for_items(const py::list& items, std::size_t size, const Use& use) {
    for (std::size_t position = 0; position < size; ++position) {
        check_signals_at(position);
        PyObject* item = PyList_GetItem(items.ptr(), static_cast<py::ssize_t>(position));
        if (item == nullptr) throw py::error_already_set();
        if (!use(position, py::reinterpret_borrow<py::object>(item))) return false;
    }
    return true;
}

py::object integers_of(const py::list& items) {
    Buffer<std::int64_t> values(items.size());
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

py::object encode_objects(Record record, const py::list& items) {
    Buffer<Index> codes(items.size());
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

template <class Chunk>
py::object encode_chunks(Record record, const std::vector<Chunk>& chunks, int threads) {
    std::size_t size = 0;
    for (const Chunk& chunk : chunks) size += chunk.size;
    Buffer<Index> codes(size);
    TextList distinct = call_core(size, threads, [&](Runtime& runtime) {
        return encode_texts(std::span(chunks), codes.data(), runtime);
    });
    return record(take_array<std::int32_t>(std::move(codes)),
                  take_array<std::uint8_t>(std::move(distinct.bytes)),
                  take_array<std::int64_t>(std::move(distinct.starts)));
}

const unsigned char* bytes_of(const py::array& array) {
    return static_cast<const unsigned char*>(array.data());
}

py::object encode_strings(Record record, const py::array& array, int threads) {
    const char kind = array.dtype().kind();
    if (array.ndim() != 1 || (kind != 'S' && kind != 'U') || array.itemsize() == 0) {
        throw py::type_error("Expected a 1D array of fixed-width strings.");
    }
    const FixedTexts texts{bytes_of(array), static_cast<std::size_t>(array.size()),
                           static_cast<std::size_t>(array.itemsize()), array.strides(0)};
    return encode_chunks(record, std::vector{texts}, threads);
}

using OffsetsAndBytes = std::vector<std::pair<py::array, py::array>>;

template <class Offset>
py::object encode_with_offsets(Record record, const OffsetsAndBytes& arrays, int threads) {
    std::vector<OffsetTexts<Offset>> chunks;
    for (const auto& [offsets, data] : arrays) {
        require(py::isinstance<py::array_t<Offset, py::array::c_style>>(offsets) &&
                    py::isinstance<py::array_t<std::uint8_t, py::array::c_style>>(data) &&
                    offsets.size() > 0,
                "Expected contiguous offsets of one integer type, and contiguous bytes.");
        chunks.push_back({bytes_of(data), static_cast<std::size_t>(offsets.size() - 1),
                          static_cast<std::size_t>(data.size()), bytes_of(offsets)});
    }
    return encode_chunks(record, chunks, threads);
}

py::object encode_string_chunks(Record record, const OffsetsAndBytes& arrays, int threads) {
    return !arrays.empty() && arrays[0].first.itemsize() == 8
               ? encode_with_offsets<std::int64_t>(record, arrays, threads)
               : encode_with_offsets<std::int32_t>(record, arrays, threads);
}

// The chosen strings of an encoder's result, as str or as bytes.
py::list strings_of(const py::array_t<std::uint8_t, py::array::c_style>& data,
                    const py::array_t<std::int64_t, py::array::c_style>& offsets,
                    const py::array& codes, bool as_text) {
    require(offsets.size() > 0 && py::isinstance<py::array_t<Whole, py::array::c_style>>(codes),
            "Expected offsets, and contiguous codes of type int64.");
    const OffsetTexts<std::int64_t> texts{bytes_of(data),
                                          static_cast<std::size_t>(offsets.size() - 1),
                                          static_cast<std::size_t>(data.size()), bytes_of(offsets)};
    py::list strings;
    for (std::size_t i = 0; i < static_cast<std::size_t>(codes.size()); ++i) {
        check_signals_at(i);
        Key code;
        std::memcpy(&code, bytes_of(codes) + i * sizeof code, sizeof code);
        require(code < texts.size, "A code has no string.");
        const Text text = texts[code];
        const auto item = py::reinterpret_steal<py::object>(
            (as_text ? PyUnicode_FromStringAndSize : PyBytes_FromStringAndSize)(
                reinterpret_cast<const char*>(text.data), static_cast<py::ssize_t>(text.size)));
        if (!item) throw py::error_already_set();
        strings.append(item);
    }
    return strings;
}

}  // namespace

void bind_labels(py::module_& module) {
    const Record objects(module, "_core.Objects", {"codes", "distinct"});
    const Record strings(module, "_core.Strings", {"codes", "data", "offsets"});
    module.def("integers_of", &integers_of);
    module.def("encode_objects", objects.from(&encode_objects));
    module.def("encode_strings", strings.from(&encode_strings));
    module.def("encode_string_chunks", strings.from(&encode_string_chunks));
    module.def("strings_of", &strings_of);
}

}  // namespace clustermetrics::bindings
