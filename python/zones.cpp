// Zones, written against Python's own interface: a `with` block of them must cost next to nothing.
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "kernlap/zone.hpp"
#include "module.hpp"

namespace kernlap::python {
namespace {

namespace nb = nanobind;

/// A `with` block that entered a zone object while another still had it open.
struct FurtherEntry {
  std::uint32_t token;
  nb::object frame;  ///< that called __enter__
  PyThreadState* thread;
  PyObject* context;  ///< differs between asyncio's tasks; only ever compared
};

/// One zone object may be open several times over: in a recursion, or in several threads, tasks or
/// generators, which leave it in any order. Only the entries after the first are told apart by
/// their frame, because asking for the frame costs more than the zone.
struct ZoneObject {
  PyObject base;
  PyObject* name;
  bool has_first_entry;
  std::uint32_t first_token;
  std::vector<FurtherEntry>* further_entries;  ///< null until there was one
};

PyObject* calling_frame() {
  return reinterpret_cast<PyObject*>(PyEval_GetFrame());
}

/// The further entry that the calling code leaves, or the end of the list if it is none of them.
std::vector<FurtherEntry>::iterator entry_to_leave(const ZoneObject& zone) {
  std::vector<FurtherEntry>& entries = *zone.further_entries;
  PyObject* const frame = calling_frame();
  PyThreadState* const thread = PyThreadState_Get();
  auto found = std::find_if(entries.rbegin(), entries.rend(),
                            [&](const FurtherEntry& entry) { return entry.frame.ptr() == frame; });
  if (found == entries.rend()) {
    // A wrapper such as ExitStack enters from one function, which returns, and leaves from another.
    found = std::find_if(entries.rbegin(), entries.rend(), [&](const FurtherEntry& entry) {
      const bool has_returned = !entry.frame.is_valid() || Py_REFCNT(entry.frame.ptr()) == 1;
      return has_returned && entry.thread == thread &&
             (entry.context == nullptr || entry.context == thread->context);
    });
  }
  if (found == entries.rend() && !zone.has_first_entry) {
    found = entries.rbegin();
  }
  return found == entries.rend() ? entries.end() : std::next(found).base();
}

/// Forgets the entry that the calling code leaves. Returns its token, or 0 if there is none.
std::uint32_t take_token(ZoneObject& zone) {
  if (zone.further_entries != nullptr && !zone.further_entries->empty()) {
    if (const auto place = entry_to_leave(zone); place != zone.further_entries->end()) {
      // Letting go of the frame may run any code, so that waits until the list is whole again.
      const FurtherEntry entry = std::move(*place);
      zone.further_entries->erase(place);
      return entry.token;
    }
  }
  return std::exchange(zone.has_first_entry, false) ? zone.first_token : 0;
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
  delete reinterpret_cast<ZoneObject*>(self)->further_entries;
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* enter_zone(PyObject* self, PyObject* /*none*/) {
  ZoneObject& zone = *reinterpret_cast<ZoneObject*>(self);
  Py_ssize_t length = 0;
  const char* text = PyUnicode_AsUTF8AndSize(zone.name, &length);
  if (text == nullptr) {
    return nullptr;
  }
  const std::uint32_t token =
      detail::is_recording() ? detail::begin_scoped_zone(std::string_view(text, length)) : 0;
  const bool has_further_entries =
      zone.further_entries != nullptr && !zone.further_entries->empty();
  if (!zone.has_first_entry && !has_further_entries) {
    zone.has_first_entry = true;
    zone.first_token = token;
    return Py_NewRef(self);
  }
  PyThreadState* const thread = PyThreadState_Get();
  FurtherEntry entry{token, nb::borrow(calling_frame()), thread, thread->context};
  if (zone.further_entries == nullptr) {
    zone.further_entries = new std::vector<FurtherEntry>;
  }
  zone.further_entries->push_back(std::move(entry));
  return Py_NewRef(self);
}

PyObject* exit_zone(PyObject* self, PyObject* const* /*arguments*/, Py_ssize_t /*count*/) {
  if (const std::uint32_t token = take_token(*reinterpret_cast<ZoneObject*>(self)); token != 0) {
    detail::end_zone(token);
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
