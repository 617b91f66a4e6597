// Results that reach Python as named tuples.
#pragma once

#include <vector>

#include "bindings.hpp"

namespace clustermetrics::bindings {

// A type of result. The module owns it, so a copy of this handle stays valid.
class Record {
public:
    // `name` has the form "module.Type". Python keeps the pointers, so pass literals.
    Record(py::module_& module, const char* name, std::initializer_list<const char*> fields) {
        std::vector<PyStructSequence_Field> described;
        for (const char* field : fields) described.push_back({field, nullptr});
        described.push_back({nullptr, nullptr});
        PyStructSequence_Desc description{name, nullptr, described.data(),
                                          static_cast<int>(fields.size())};
        type_ = PyStructSequence_NewType(&description);
        if (type_ == nullptr) throw py::error_already_set();
        const auto type = py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(type_));
        module.attr(type.attr("__name__")) = type;
    }

    // Takes one value for each field, in order.
    template <class... Values>
    py::object operator()(Values&&... values) const {
        const py::tuple items = py::make_tuple(std::forward<Values>(values)...);
        const auto record = py::reinterpret_steal<py::object>(PyStructSequence_New(type_));
        if (!record) throw py::error_already_set();
        py::ssize_t position = 0;
        for (const py::handle item : items) {
            PyStructSequence_SetItem(record.ptr(), position++, item.inc_ref().ptr());
        }
        return record;
    }

    // Turns function(record, arguments...) into function(arguments...), for `module.def`.
    template <class... Arguments>
    auto from(py::object (*function)(Record, Arguments...)) const {
        return [record = *this, function](Arguments... arguments) {
            return function(record, std::forward<Arguments>(arguments)...);
        };
    }

private:
    PyTypeObject* type_;
};

}  // namespace clustermetrics::bindings
