// Arrays and numbers between Python and the core.
#pragma once

#include <pybind11/numpy.h>

#include <string_view>

#include "base/int128.hpp"
#include "bindings.hpp"
#include "encode/array_view.hpp"

namespace clustermetrics::bindings {

// A view of an array of booleans, integers, float32 or float64, in C order of its indices.
ArrayView view_of(const py::array& array, bool in_strips = false);

// Whether its items lie closer along the last axis but one than along the last.
bool is_crosswise(const py::array& array);

py::object to_python(Int128 value);

// An array that takes over the buffer.
template <class Item, class Stored>
py::array_t<Item> take_array(Buffer<Stored> values) {
    static_assert(sizeof(Stored) % sizeof(Item) == 0);
    auto owned = std::make_unique<Buffer<Stored>>(std::move(values));
    const py::capsule owner(owned.get(),
                            [](void* held) { delete static_cast<Buffer<Stored>*>(held); });
    const Buffer<Stored>& held = *owned.release();
    return py::array_t<Item>(
        static_cast<py::ssize_t>(held.size() * (sizeof(Stored) / sizeof(Item))),
        reinterpret_cast<const Item*>(held.data()), owner);
}

// An array over the memory of `owner`. NumPy refuses to make it writable again, since the owner
// offers no writable buffer.
template <class Item, class Stored>
py::array read_only_array(const Buffer<Stored>& values, py::handle owner) {
    static_assert(sizeof(Stored) == sizeof(Item));
    py::array_t<Item> array(static_cast<py::ssize_t>(values.size()),
                            reinterpret_cast<const Item*>(values.data()), owner);
    py::detail::array_proxy(array.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
    return array;
}

// The enumerator whose name is at the same place in `names`.
template <class Enum>
Enum parse_choice(std::string_view name, std::initializer_list<std::string_view> names) {
    const auto found = std::find(names.begin(), names.end(), name);
    require(found != names.end(), "Unknown strategy.");
    return static_cast<Enum>(found - names.begin());
}

}  // namespace clustermetrics::bindings
