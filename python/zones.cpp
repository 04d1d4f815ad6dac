// Zones, written against Python's own interface: a `with` block of them must cost next to nothing.
#include <nanobind/stl/string_view.h>

#include <array>
#include <vector>

#include "kernlap/zone.hpp"
#include "module.hpp"

namespace kernlap::python {
namespace {

namespace nb = nanobind;

struct ZoneObject {
  PyObject base;
  PyObject* name;
};

/// One zone object may be open several times over, and on several threads.
std::vector<std::uint32_t>& open_tokens() {
  thread_local std::vector<std::uint32_t> tokens;
  return tokens;
}

PyObject* create_zone(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* name = PyTuple_GET_SIZE(arguments) == 1 ? PyTuple_GET_ITEM(arguments, 0) : nullptr;
  if (name == nullptr || PyUnicode_Check(name) == 0) {
    PyErr_SetString(PyExc_TypeError, "zone() takes one argument: its name, as a string");
    return nullptr;
  }
  PyObject* self = type->tp_alloc(type, 0);
  if (self != nullptr) {
    reinterpret_cast<ZoneObject*>(self)->name = Py_NewRef(name);
  }
  return self;
}

void destroy_zone(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_DECREF(reinterpret_cast<ZoneObject*>(self)->name);
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* enter_zone(PyObject* self, PyObject* /*none*/) {
  Py_ssize_t length = 0;
  const char* text = PyUnicode_AsUTF8AndSize(reinterpret_cast<ZoneObject*>(self)->name, &length);
  if (text == nullptr) {
    return nullptr;
  }
  open_tokens().push_back(
      detail::is_recording() ? detail::begin_zone(std::string_view(text, length)) : 0);
  return Py_NewRef(self);
}

PyObject* exit_zone(PyObject* /*self*/, PyObject* const* /*arguments*/, Py_ssize_t /*count*/) {
  if (std::vector<std::uint32_t>& tokens = open_tokens(); !tokens.empty()) {
    if (tokens.back() != 0) {
      detail::end_zone(tokens.back());
    }
    tokens.pop_back();
  }
  return Py_NewRef(Py_None);
}

/// As a decorator.
PyObject* call_zone(PyObject* self, PyObject* arguments, PyObject* /*keywords*/) {
  const nb::object helpers = nb::steal(PyImport_ImportModule("kernlap._timing"));
  return helpers.is_valid()
             ? PyObject_CallMethod(helpers.ptr(), "decorate_zone", "OO", self, arguments)
             : nullptr;
}

}  // namespace

void add_zones(nb::module_& module) {
  static std::array<PyMethodDef, 3> methods{
      {{"__enter__", enter_zone, METH_NOARGS, nullptr},
       {"__exit__", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(exit_zone)),
        METH_FASTCALL, nullptr},
       {}}};
  static std::array<PyType_Slot, 6> slots{
      {{Py_tp_new, reinterpret_cast<void*>(create_zone)},
       {Py_tp_dealloc, reinterpret_cast<void*>(destroy_zone)},
       {Py_tp_call, reinterpret_cast<void*>(call_zone)},
       {Py_tp_methods, methods.data()},
       {Py_tp_doc,
        const_cast<char*>(
            "zone(name): marks a `with` block, or each call of a function that it decorates.")},
       {}}};
  static PyType_Spec spec{"kernlap.zone", sizeof(ZoneObject), 0, Py_TPFLAGS_DEFAULT, slots.data()};
  module.attr("zone") = nb::steal(PyType_FromSpec(&spec));
  module.def("instant", instant);
  module.def("counter", counter);
  module.def("name_thread", name_thread);
  module.def("pause", kernlap::pause);
  module.def("resume", resume);
}

}  // namespace kernlap::python
