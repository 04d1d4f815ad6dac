#include "compare/metric.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

struct MetricWords {
  Metric metric;
  std::string_view name;
  std::string_view description;
};
constexpr auto metric_words =
    std::to_array<MetricWords>({{Metric::gpu, "gpu", "GPU time"},
                                {Metric::manual, "manual", "manual time"},
                                {Metric::cold, "cold", "cold GPU time"},
                                {Metric::batch, "batch", "batch GPU time"},
                                {Metric::real, "real", "real time"},
                                {Metric::cold_real, "cold_real", "cold host time"},
                                {Metric::cpu, "cpu", "CPU time"}});

const MetricWords& words_for(Metric metric) {
  return *std::ranges::find(metric_words, metric, &MetricWords::metric);
}

struct MetricChoice {
  std::string name;
  std::vector<Metric> metrics;
};

/// The tools use these words for somewhat different things, so each stands for a few.
std::vector<MetricChoice> all_metric_choices() {
  return {{"gpu", {Metric::gpu, Metric::manual, Metric::cold, Metric::batch}},
          {"cpu", {Metric::cpu, Metric::real, Metric::cold_real}},
          {"real", {Metric::real, Metric::cold_real, Metric::manual}},
          {"cold", {Metric::cold, Metric::cold_real}},
          {"batch", {Metric::batch}}};
}

}  // namespace

std::string_view to_string(Metric metric) {
  return words_for(metric).name;
}

std::string_view describe(Metric metric) {
  return words_for(metric).description;
}

std::vector<std::string> metric_choices() {
  std::vector<std::string> names;
  std::ranges::transform(all_metric_choices(), std::back_inserter(names), &MetricChoice::name);
  return names;
}

std::vector<Metric> metrics_named(std::string_view choice) {
  const auto in_lower_case = [](unsigned char letter) { return std::tolower(letter); };
  for (const MetricChoice& known : all_metric_choices()) {
    if (std::ranges::equal(known.name, choice, {}, in_lower_case, in_lower_case)) {
      return known.metrics;
    }
  }
  throw Error(fmt::format("--metric: there is no '{}'; choose from {}", choice,
                          fmt::join(metric_choices(), ", ")));
}

}  // namespace kernlap::compare
