// The instruments that read a running count at each start and stop.
#include <array>
#include <cmath>
#include <memory>

#include "base/clock.hpp"
#include "base/counters.hpp"
#include "kernlap/error.hpp"
#include "kernlap/instrument.hpp"
#include "kernlap/zone.hpp"
#include "library/local_collector.hpp"
#include "library/misuse.hpp"
#include "record/writer.hpp"

namespace kernlap {
namespace {

struct Gauge {
  std::string name;
  std::string unit;  ///< "ns" for a time
  std::function<std::optional<std::int64_t>()> read;
  std::string cause;  ///< for when it reads nothing
  std::optional<std::int64_t> at_start;
  std::optional<std::int64_t> iteration;
  std::optional<std::int64_t> test = 0;
};

class GaugeInstrument final : public Instrument {
 public:
  GaugeInstrument(std::string id, std::vector<Gauge> gauges)
      : id_(std::move(id)), gauges_(std::move(gauges)) {}

  [[nodiscard]] std::string id() const override { return id_; }

  void begin_test() override {
    has_iteration_ = is_running_ = false;
    for (Gauge& gauge : gauges_) {
      gauge.test = 0;
    }
  }

  void start() override {
    is_running_ = true;
    for (Gauge& gauge : gauges_) {
      gauge.at_start = gauge.read();
    }
  }

  void stop() override {
    library::require_start(std::exchange(is_running_, false), id_);
    for (Gauge& gauge : gauges_) {
      const std::optional<std::int64_t> now = gauge.read();
      gauge.iteration = now ? std::optional(*now - gauge.at_start.value_or(0)) : std::nullopt;
    }
    for (Gauge& gauge : gauges_) {
      gauge.test = gauge.test && gauge.iteration ? std::optional(*gauge.test + *gauge.iteration)
                                                 : std::nullopt;
      if (gauge.iteration && detail::is_recording()) {
        counter(gauge.name + " (" + gauge.unit + ')', static_cast<double>(*gauge.iteration));
      }
    }
    has_iteration_ = true;
  }

  std::vector<Measurement> iteration_measurements(Scale scale) override {
    return measurements(&Gauge::iteration, scale);
  }
  std::vector<Measurement> test_measurements(Scale scale) override {
    return measurements(&Gauge::test, scale);
  }

 private:
  [[nodiscard]] std::vector<Measurement> measurements(std::optional<std::int64_t> Gauge::* which,
                                                      Scale scale) const {
    library::require_iteration(has_iteration_, id_);
    std::vector<Measurement> list;
    for (const Gauge& gauge : gauges_) {
      if (!(gauge.*which)) {
        list.push_back({gauge.name, std::nullopt, gauge.unit, gauge.cause});
      } else if (gauge.unit == "ns") {
        list.push_back(Measurement::of_time(gauge.name, Duration(*(gauge.*which)), scale));
      } else {
        list.push_back({gauge.name, static_cast<double>(*(gauge.*which)), gauge.unit});
      }
    }
    return list;
  }

  std::string id_;
  std::vector<Gauge> gauges_;
  bool is_running_ = false;
  bool has_iteration_ = false;
};

/// Keeps a recording going and throws its events away. An agent may start only when something
/// records, and it counts no allocations before that.
class IdleRecording final : public model::Sink {
 public:
  void on_batch(const model::Catalog& /*catalog*/, const model::Batch& /*batch*/) override {}
  void on_progress(const model::Catalog& /*catalog*/,
                   const model::Progress& /*progress*/) override {}

 private:
  library::Subscription subscription_{*this};
};

std::unique_ptr<Instrument> with_gauges(const char* id, std::vector<Gauge> gauges) {
  return std::make_unique<GaugeInstrument>(id, std::move(gauges));
}

}  // namespace

Instrument::~Instrument() = default;

Measurement Measurement::of_time(std::string name, Duration time, Scale scale) {
  constexpr std::array<std::pair<const char*, double>, 4> units{
      {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}};
  const auto [unit, ns] = units.at(static_cast<std::size_t>(scale));
  return {std::move(name), static_cast<double>(time.count()) / ns, unit};
}

std::unique_ptr<Instrument> wall_clock_instrument() {
  return with_gauges("wall_clock", {{"wall time", "ns", base::monotonic_ns}});
}

std::unique_ptr<Instrument> cpu_time_instrument() {
  return with_gauges("cpu_time", {{"CPU time", "ns", base::process_cpu_ns}});
}

std::unique_ptr<Instrument> hardware_counter_instrument() {
  using Quantity = base::HardwareCounter::Quantity;
  std::vector<Gauge> gauges;
  for (const auto& [event, name] : {std::pair(Quantity::cycles, "cycles"),
                                    {Quantity::instructions, "instructions"},
                                    {Quantity::cache_misses, "cache misses"},
                                    {Quantity::branch_misses, "branch misses"}}) {
    const auto source = std::make_shared<base::HardwareCounter>(event);
    gauges.push_back({name, "count", [source] { return source->read(); }, source->cause()});
  }
  return with_gauges("hardware_counters", std::move(gauges));
}

std::unique_ptr<Instrument> detail::device_memory_instrument(detail::CaptureIsSetUp /*unused*/) {
  const auto read = [recording =
                         std::make_shared<IdleRecording>()]() -> std::optional<std::int64_t> {
    if (!record::runtime->flush(record::no_ticks, record::no_ticks)) {
      return std::nullopt;
    }
    return static_cast<std::int64_t>(record::runtime->allocated_bytes->load());
  };
  return with_gauges("device_memory",
                     {{"device memory allocated", "bytes", read, library::nothing_is_captured}});
}

}  // namespace kernlap
