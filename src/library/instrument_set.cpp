#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text/escaping.hpp"
#include "kernlap/error.hpp"
#include "kernlap/instrument.hpp"
#include "report/document.hpp"

namespace kernlap {

InstrumentSet::InstrumentSet(Scale scale) : scale_(scale) {}

void InstrumentSet::add(std::unique_ptr<Instrument> instrument) {
  if (!instrument) {
    throw Error("the instrument to add is null");
  }
  instruments_.push_back(std::move(instrument));
}

void InstrumentSet::begin_test() {
  results_.clear();
  iteration_ = 0;
  for (const auto& instrument : instruments_) {
    instrument->begin_test();
  }
}

void InstrumentSet::start() {
  for (const auto& instrument : instruments_) {
    instrument->start();
  }
}

void InstrumentSet::stop() {
  std::for_each(instruments_.rbegin(), instruments_.rend(),
                [](const auto& instrument) { instrument->stop(); });
  for (const auto& instrument : instruments_) {
    for (Measurement& measurement : instrument->iteration_measurements(scale_)) {
      results_.push_back({iteration_, instrument->id(), std::move(measurement)});
    }
  }
  ++iteration_;
}

void InstrumentSet::end_test() {
  for (const auto& instrument : instruments_) {
    instrument->end_test();
    for (Measurement& measurement : instrument->test_measurements(scale_)) {
      results_.push_back({std::nullopt, instrument->id(), std::move(measurement)});
    }
  }
}

std::string InstrumentSet::table() const {
  report::Table table{.header = {"measurement", "instrument", "iteration", "value", "unit"},
                      .text_columns = 2};
  report::Document causes;
  for (const auto& [iteration, instrument, measurement] : results_) {
    const double value = measurement.value.value_or(0);
    const int decimals = value == std::floor(value)
                             ? 0
                             : std::clamp(3 - static_cast<int>(std::log10(std::abs(value))), 3, 9);
    table.rows.push_back(
        {measurement.name, instrument, iteration ? std::to_string(*iteration) : "all",
         measurement.value ? fmt::format("{:.{}f}", value, decimals) : "unavailable",
         measurement.unit});
    const std::string cause = instrument + ": " + measurement.cause;
    const auto says_it = [&](const auto& block) {
      return std::get<report::Paragraph>(block).text == cause;
    };
    if (!measurement.value && std::ranges::none_of(causes, says_it)) {
      causes.emplace_back(report::Paragraph{cause, "unavailable:"});
    }
  }
  causes.insert(causes.begin(), std::move(table));
  return report::to_text(causes, {.width = 120});
}

std::string InstrumentSet::json() const {
  std::string text = "[";
  for (const auto& [iteration, instrument, measurement] : results_) {
    const bool has_value = measurement.value && std::isfinite(*measurement.value);
    text += fmt::format(
        R"({}{{"instrument": {}, "iteration": {}, "name": {}, "value": {}, "unit": {}, "cause": {}}})",
        text.size() > 1 ? ",\n " : "", base::json_string(instrument),
        iteration ? std::to_string(*iteration) : "null", base::json_string(measurement.name),
        has_value ? fmt::format("{}", *measurement.value) : "null",
        base::json_string(measurement.unit),
        has_value ? "null" : base::json_string(measurement.cause));
  }
  return text + "]\n";
}

}  // namespace kernlap
