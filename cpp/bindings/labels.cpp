// Labels in arrays that are not plain integers yet: strings, and integers under a mask.
#include <pybind11/stl.h>

#include "call.hpp"
#include "convert.hpp"
#include "encode/masked.hpp"
#include "encode/text.hpp"
#include "record.hpp"

namespace clustermetrics::bindings {
namespace {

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

py::object masked_codes(Record record, const py::array& labels, const py::array& mask,
                        int threads) {
    const ArrayView values = view_of(labels), flags = view_of(mask);
    auto codes = call_core(values.size(), threads,
                           [&](Runtime& runtime) { return encode_masked(values, flags, runtime); });
    if (!codes) return py::none();
    py::array bytes = take_array<std::uint8_t>(std::move(codes->bytes));
    return record(bytes.view(codes->width == 1   ? "i1"
                             : codes->width == 2 ? "i2"
                                                 : "i4"),
                  codes->lowest);
}

}  // namespace

void bind_labels(py::module_& module) {
    const Record masked(module, "_core.MaskedCodes", {"codes", "lowest"});
    const Record strings(module, "_core.Strings", {"codes", "data", "offsets"});
    module.def("encode_masked", masked.from(&masked_codes));
    module.def("encode_strings", strings.from(&encode_strings));
    module.def("encode_string_chunks", strings.from(&encode_string_chunks));
    module.def("strings_of", &strings_of);
}

}  // namespace clustermetrics::bindings
