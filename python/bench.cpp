// The benchmark harness and the instruments, for kernlap/_bench.py and kernlap/_instruments.py.
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bench/runner.hpp"
#include "module.hpp"
#include "queue.hpp"
#include "report/bench_formats.hpp"

namespace kernlap::python {
namespace {

using ReleasesGil = nanobind::call_guard<nanobind::gil_scoped_release>;

/// Gathers the results of one call of kernlap.bench.
class BenchRun {
 public:
  BenchRun(const Queue& queue, double precision, double time_limit_s, bool is_cold)
      : queue_(queue), rules_{precision, static_cast<std::int64_t>(time_limit_s * 1e9), is_cold} {}

  void measure(const std::function<void()>& call, const std::string& family,
               const compare::Pairs& axes, std::optional<double> items, std::optional<double> bytes,
               std::optional<double> flops) {
    const std::unique_ptr<bench::Device> device = queue_.open_device();
    const compare::BenchResult blank{.name = bench::trial_name(family, axes),
                                     .family = family,
                                     .axes = axes,
                                     .backend = queue_.backend,
                                     .device = device->name,
                                     .driver = device->driver,
                                     .device_is_cpu = device->is_cpu,
                                     .items = items,
                                     .bytes = bytes,
                                     .flops = flops};
    for (compare::BenchResult& result : bench::sample(*device, rules_, blank, call)) {
      report_.results.push_back(std::move(result));
    }
  }

  /// The table and the JSON.
  [[nodiscard]] std::vector<std::string> texts() const {
    return {report::to_text(report::bench_document(report_)), report::bench_json(report_)};
  }

 private:
  Queue queue_;
  bench::SamplingRules rules_;
  compare::BenchReport report_;
};

std::unique_ptr<Instrument> make_instrument(const std::string& name) {
  if (name == "wall_clock") {
    return wall_clock_instrument();
  }
  if (name == "cpu_time") {
    return cpu_time_instrument();
  }
  if (name == "hardware_counters") {
    return hardware_counter_instrument();
  }
  if (name == "device_memory") {
    return device_memory_instrument();
  }
  if (name == "kernels") {
    return std::make_unique<KernelInstrument>();
  }
  throw Error("there is no instrument '" + name +
              "'; there are wall_clock, cpu_time, hardware_counters, device_memory and kernels");
}

/// An instrument whose results are tuples, in the order of the fields of their Python classes.
class NamedInstrument {
 public:
  using MeasurementRow = std::tuple<std::string, std::optional<double>, std::string, std::string>;
  using Size = std::vector<std::uint64_t>;
  using Stamp = std::optional<std::int64_t>;
  using LaunchRow =
      std::tuple<std::string, std::string, std::string, Size, Size, std::string, Stamp, Stamp>;

  explicit NamedInstrument(const std::string& name) : instrument_(make_instrument(name)) {
    instrument_->begin_test();
  }

  void start() const { instrument_->start(); }
  void stop() const { instrument_->stop(); }

  [[nodiscard]] std::vector<MeasurementRow> measurements(bool of_all_iterations) const {
    std::vector<MeasurementRow> rows;
    for (const Measurement& it : of_all_iterations
                                     ? instrument_->test_measurements(Scale::ns)
                                     : instrument_->iteration_measurements(Scale::ns)) {
      rows.emplace_back(it.name, it.value, it.unit, it.cause);
    }
    return rows;
  }

  /// Only for the instrument "kernels".
  [[nodiscard]] std::vector<LaunchRow> launches() const {
    const auto stamp = [](std::optional<Duration> time) {
      return time ? Stamp(time->count()) : std::nullopt;
    };
    std::vector<LaunchRow> rows;
    for (const KernelLaunch& it : dynamic_cast<KernelInstrument&>(*instrument_).launches()) {
      rows.emplace_back(it.name, it.zones, it.device, it.global_size, it.local_size, it.status,
                        stamp(it.start), stamp(it.end));
    }
    return rows;
  }

 private:
  std::unique_ptr<Instrument> instrument_;
};

}  // namespace

void add_benchmarks(nanobind::module_& module) {
  using nanobind::arg;
  nanobind::class_<BenchRun>(module, "BenchRun")
      .def(nanobind::init<const Queue&, double, double, bool>())
      .def("measure", &BenchRun::measure, arg("call"), arg("family"), arg("axes"),
           arg("items").none(), arg("bytes").none(), arg("flops").none(), ReleasesGil())
      .def("texts", &BenchRun::texts);
  nanobind::class_<NamedInstrument>(module, "Instrument")
      .def(nanobind::init<const std::string&>())
      .def("start", &NamedInstrument::start)
      .def("stop", &NamedInstrument::stop)
      .def("measurements", &NamedInstrument::measurements, ReleasesGil())
      .def("launches", &NamedInstrument::launches, ReleasesGil());
}

}  // namespace kernlap::python
