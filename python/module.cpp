// kernlap._native. Times are whole nanoseconds, handles are integers, and waits release the GIL.
#include "module.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "kernlap/kernlap.hpp"
#include "kernlap/opencl.hpp"
#include "queue.hpp"

namespace kernlap::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void add_stage_profiles(nb::module_& module) {
  const auto is_ok = [](StageStatus status) { return status == StageStatus::ok; };
  nb::class_<StageProfile>(module, "StageProfile")
      .def(nb::init<std::string, std::string, std::vector<std::string>>(), "kernel"_a, "device"_a,
           "stages"_a = std::vector<std::string>())
      .def("start", [=](const StageProfile& it) { return is_ok(it.start()); })
      .def(
          "done",
          [=](const StageProfile& it, std::string_view stage) { return is_ok(it.done(stage)); },
          "stage"_a)
      .def(
          "done",
          [=](const StageProfile& it, std::string_view stage, std::int64_t ns) {
            return is_ok(it.done(stage, Duration(ns)));
          },
          "stage"_a, "ns"_a)
      .def("finish", [=](const StageProfile& it) { return is_ok(it.finish()); })
      .def_prop_ro("count", &StageProfile::count)
      .def_prop_ro("stages", &StageProfile::stages)
      .def(
          "last_ns",
          [](const StageProfile& it, std::string_view stage) { return it.last(stage).count(); },
          "stage"_a = "")
      .def("last_between_ns", [](const StageProfile& it, std::string_view from,
                                 std::string_view to) { return it.last_between(from, to).count(); })
      .def(
          "cumulative_ns",
          [](const StageProfile& it, std::string_view stage) {
            return it.cumulative(stage).count();
          },
          "stage"_a = "")
      .def(
          "average_ns",
          [](const StageProfile& it, std::string_view stage) { return it.average(stage).count(); },
          "stage"_a = "")
      .def("__str__", &StageProfile::tables)
      .def_static("all_tables", &StageProfile::all_tables);
}

void add_all(nb::module_& module) {
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  module.attr("__version__") = KERNLAP_VERSION;
  add_zones(module);
  add_events(module);
  add_stage_profiles(module);
  nb::class_<Marker>(module, "Marker")
      .def("synchronize", &Marker::synchronize, WithoutGil())
      .def("ready", &Marker::ready)
      .def(
          "__sub__", [](const Marker& end, const Marker& start) { return (end - start).count(); },
          WithoutGil(), nb::is_operator());
  nb::class_<Queue>(module, "Queue")
      .def(nb::init<std::string, std::uintptr_t, std::optional<int>>(), "backend"_a, "handle"_a,
           "device"_a.none())
      .def("mark", &Queue::mark);
  module.def("start_of", [](std::uintptr_t event) {
    return opencl::start_of(reinterpret_cast<opencl::Event>(event));
  });
  module.def("end_of", [](std::uintptr_t event) {
    return opencl::end_of(reinterpret_cast<opencl::Event>(event));
  });
  nb::class_<Timer>(module, "Timer")
      .def("__init__",
           [](Timer* timer, const Queue& queue, const std::string& label) {
             new (timer) Timer([queue] { return queue.mark(); }, label);
           })
      .def("start", &Timer::start)
      .def("stop", &Timer::stop)
      .def("elapsed_ns", [](const Timer& timer) { return timer.elapsed().count(); }, WithoutGil());
  nb::class_<Recorder>(module, "Recorder")
      .def("__init__",
           [](Recorder* recorder, const std::string& path) { new (recorder) Recorder(path); })
      .def("stop", &Recorder::stop, WithoutGil())
      .def("wait", &Recorder::wait, WithoutGil())
      .def(
          "summary",
          [](const Recorder& recorder) {
            const Summary summary = recorder.summary();
            return std::vector{summary.table, summary.json};
          },
          WithoutGil());
  add_benchmarks(module);
}

}  // namespace
}  // namespace kernlap::python

NB_MODULE(_native, module) {
  kernlap::python::add_all(module);
}
