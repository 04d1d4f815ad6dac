#include "compare/inputs/nvbench.hpp"

#include <algorithm>

namespace kernlap::compare {
namespace {

Timing timing_of_state(const JsonValue& state) {
  std::map<std::string, std::optional<double>> values_by_tag;
  for (const JsonValue& summary : list_in(state, "summaries")) {
    for (const JsonValue& datum : list_in(summary, "data")) {
      if (text_in(datum, "name") == "value") {
        values_by_tag[text_in(summary, "tag")] = measurement_of(member_of(datum, "value"));
      }
    }
  }
  // A state may have been measured in several ways. The first of these that it has is taken.
  for (const std::string tag : {"nv/cold/time/gpu", "nv/batch/time/gpu", "nv/cpu_only/time/cpu"}) {
    if (const std::optional<double> seconds = values_by_tag[tag + "/mean"]) {
      return {.ns = *seconds * 1e9,
              .noise = values_by_tag[tag + "/stdev/relative"],
              .is_mean = true,
              .mean_ns = *seconds * 1e9};
    }
  }
  if (is_set(state, "is_skipped")) {
    return {.problem = "it was skipped: " + text_in(state, "skip_reason")};
  }
  return {.problem = "it has no valid time"};
}

}  // namespace

bool is_from_nvbench(const JsonValue& file) {
  return std::ranges::any_of(list_in(file, "benchmarks"), [](const JsonValue& benchmark) {
    return member_of(benchmark, "states").is_array();
  });
}

RunTimings read_nvbench(const JsonValue& file) {
  RunTimings run;
  for (const JsonValue& device : list_in(file, "devices")) {
    run.devices.insert(text_in(device, "name"));
  }
  for (const JsonValue& benchmark : list_in(file, "benchmarks")) {
    for (const JsonValue& state : list_in(benchmark, "states")) {
      run.by_name[text_in(benchmark, "name") + ' ' + text_in(state, "name")] =
          timing_of_state(state);
    }
  }
  return run;
}

}  // namespace kernlap::compare
