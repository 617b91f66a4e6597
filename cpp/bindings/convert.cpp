#include "convert.hpp"

#include <array>
#include <bit>

namespace clustermetrics::bindings {

ArrayView view_of(const py::array& array, bool in_strips) {
    using Kind = ArrayView::Kind;
    const py::dtype dtype = array.dtype();
    const char code = dtype.kind();
    const auto size = static_cast<std::size_t>(dtype.itemsize());
    const bool is_float = code == 'f' && (size == 4 || size == 8);
    if (code != 'b' && code != 'i' && code != 'u' && !is_float) {
        throw py::type_error("Expected an array of booleans, integers, float32 or float64.");
    }
    const Kind kind = is_float      ? Kind::floating
                      : code == 'b' ? Kind::boolean
                      : code == 'i' ? Kind::signed_integer
                                    : Kind::unsigned_integer;
    const bool swapped =
        dtype.byteorder() == (std::endian::native == std::endian::little ? '>' : '<');

    std::array<ArrayView::Axis, 64> axes;  // NumPy's own limit
    const auto rank = static_cast<std::size_t>(array.ndim());
    require(rank <= axes.size(), "The array has too many dimensions.");
    for (std::size_t axis = 0; axis < rank; ++axis) {
        axes[axis] = {static_cast<std::size_t>(array.shape()[axis]), array.strides()[axis]};
    }
    return {array.data(), kind, size, swapped, {axes.data(), rank}, in_strips};
}

bool is_crosswise(const py::array& array) {
    const py::ssize_t last = array.ndim() - 1;
    return last > 0 && array.strides(last - 1) != 0 &&
           std::abs(array.strides(last - 1)) < std::abs(array.strides(last));
}

py::object to_python(Int128 value) {
    py::int_ low(value.low);
    if (value.high == 0) return low;
    return (py::int_(static_cast<std::int64_t>(value.high)) << py::int_(64)) + low;
}

}  // namespace clustermetrics::bindings
