// kernlap._native. Times are whole nanoseconds, handles are integers, and waits release the GIL.
#include "module.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bench/sampler.hpp"
#include "kernlap/cuda.hpp"
#include "kernlap/hip.hpp"
#include "kernlap/opencl.hpp"
#include "report/bench_formats.hpp"

namespace kernlap::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

Marker mark_on(std::string_view backend, std::uintptr_t handle) {
  if (backend == "opencl") {
    return opencl::mark(reinterpret_cast<opencl::Queue>(handle));
  }
  if (backend == "cuda") {
    return cuda::mark(reinterpret_cast<cuda::Stream>(handle));
  }
  return backend == "hip" ? hip::mark(reinterpret_cast<hip::Stream>(handle)) : cpu::mark();
}

/// A stream of the user's, whose device is current.
class StreamOfUser final : public bench::Device {
 public:
  StreamOfUser(std::string backend_name, std::uintptr_t handle)
      : backend_name_(std::move(backend_name)), handle_(handle) {
    backend = backend_name_ == "cuda" ? bench::Backend::cuda : bench::Backend::hip;
    name = backend_name_ + " stream";
    resolution_ns = backend == bench::Backend::cuda ? 32 : 1000;
  }
  [[nodiscard]] Marker mark() const override { return mark_on(backend_name_, handle_); }
  void flush_cache() override { throw Error("cold runs need an OpenCL queue, or none"); }

 private:
  std::string backend_name_;
  std::uintptr_t handle_;
};

std::vector<std::string> measure_callable(const std::function<void()>& call,
                                          const std::string& name, const std::string& backend,
                                          std::uintptr_t handle, double precision,
                                          double time_limit_s, bool cold) {
  std::unique_ptr<bench::Device> device;
  if (backend == "opencl") {
    device = bench::device_of_queue(reinterpret_cast<opencl::Queue>(handle));
  } else {
    device = backend == "cpu" ? bench::open_device(bench::Backend::cpu, 0)
                              : std::make_unique<StreamOfUser>(backend, handle);
  }
  const analyze::BenchResult blank{.name = name,
                                   .family = name,
                                   .backend = backend,
                                   .device = device->name,
                                   .driver = device->driver,
                                   .device_is_cpu = device->is_cpu};
  const analyze::BenchReport report{
      {},
      bench::sample(*device, {precision, static_cast<std::int64_t>(time_limit_s * 1e9), cold},
                    blank, call)};
  return {report::to_text(report::bench_document(report)), report::bench_json(report)};
}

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
  module.def("mark", mark_on);
  nb::class_<Timer>(module, "Timer")
      .def("__init__",
           [](Timer* timer, const std::string& backend, std::uintptr_t handle,
              const std::string& label) {
             new (timer) Timer([backend, handle] { return mark_on(backend, handle); }, label);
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
  module.def("measure", measure_callable, WithoutGil());
}

}  // namespace
}  // namespace kernlap::python

NB_MODULE(_native, module) {
  kernlap::python::add_all(module);
}
