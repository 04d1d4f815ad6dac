#include "compare/inputs/nvbench.hpp"

#include <algorithm>
#include <array>

namespace kernlap::compare {
namespace {

using ValuesByTag = std::map<std::string, std::optional<double>>;

/// Before its JSON had a version, in 2021, a summary had a title in place of a tag.
std::string tag_of_title(const std::string& title) {
  static const std::map<std::string, std::string> tags{
      {"Number of Samples (Cold)", "nv/cold/sample_size"},
      {"Average GPU Time (Cold)", "nv/cold/time/gpu/mean"},
      {"GPU Relative Standard Deviation (Cold)", "nv/cold/time/gpu/stdev/relative"},
      {"Average CPU Time (Cold)", "nv/cold/time/cpu/mean"},
      {"CPU Relative Standard Deviation (Cold)", "nv/cold/time/cpu/stdev/relative"},
      {"Average GPU Time (Batch)", "nv/batch/time/gpu/mean"}};
  const auto found = tags.find(title);
  return found != tags.end() ? found->second : title;
}

/// The members of an object with their keys, as in the layout of 2021; or else the elements of a
/// list, each with the text that it has under `name_key`.
std::vector<std::pair<std::string, const JsonValue*>> named_entries(const JsonValue& entries,
                                                                    const char* name_key) {
  std::vector<std::pair<std::string, const JsonValue*>> named;
  if (!entries.is_structured()) {
    return named;
  }
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    named.emplace_back(entries.is_object() ? entry.key() : text_in(*entry, name_key), &*entry);
  }
  return named;
}

ValuesByTag values_of_state(const JsonValue& state) {
  ValuesByTag values;
  for (const auto& [title, summary] : named_entries(member_of(state, "summaries"), "tag")) {
    const JsonValue& data = summary->contains("data") ? member_of(*summary, "data") : *summary;
    for (const auto& [name, datum] : named_entries(data, "name")) {
      if (name == "value") {
        values[tag_of_title(title)] = measurement_of(member_of(*datum, "value"));
      }
    }
  }
  return values;
}

struct MetricTags {
  Metric metric;
  const char* time;
  /// The time and the count that tell its noise. A batch has no spread of its own, so it borrows
  /// that of the same kernel's cold launches.
  const char* spread;
  const char* count;
};
constexpr auto metric_tags = std::to_array<MetricTags>(
    {{Metric::cold, "nv/cold/time/gpu", "nv/cold/time/gpu", "nv/cold/sample_size"},
     {Metric::cold_real, "nv/cold/time/cpu", "nv/cold/time/cpu", "nv/cold/sample_size"},
     {Metric::batch, "nv/batch/time/gpu", "nv/cold/time/gpu", "nv/cold/sample_size"},
     {Metric::real, "nv/cpu_only/time/cpu", "nv/cpu_only/time/cpu", "nv/cpu_only/sample_size"}});

std::optional<Timing> timing_of_tags(ValuesByTag& values, const MetricTags& tags) {
  const std::string time = tags.time;
  const std::optional<double> mean_seconds = values[time + "/mean"];
  if (!mean_seconds) {
    return std::nullopt;
  }
  const std::optional<double> spread = values[std::string(tags.spread) + "/stdev/relative"];
  const std::optional<double> count = values[tags.count];
  Timing timing{.mean = mean_with_spread(*mean_seconds * 1e9, spread, count),
                .leads_with_mean = true};
  if (const std::optional<double> median_seconds = values[time + "/median"]) {
    // A median varies 1.25 times as much as a mean, and the quartiles lie 1.35 deviations apart.
    const std::optional<double> quartiles = values[time + "/iqr/relative"];
    timing.median = mean_with_spread(
        *median_seconds * 1e9, quartiles ? std::optional(*quartiles * 1.25 / 1.35) : spread, count);
  }
  return timing;
}

Subject subject_of_state(const JsonValue& state) {
  if (is_set(state, "is_skipped")) {
    // nvbench catches what a benchmark throws, and reports it as a skip with these words.
    const std::string reason = text_in(state, "skip_reason");
    if (reason.starts_with("Unexpected error")) {
      return {.outcome = Outcome::failed, .cause = "it failed: " + reason};
    }
    return {.outcome = Outcome::skipped, .cause = "it was skipped: " + reason};
  }
  Subject subject;
  ValuesByTag values = values_of_state(state);
  for (const MetricTags& tags : metric_tags) {
    if (const std::optional<Timing> timing = timing_of_tags(values, tags)) {
      subject.timings[tags.metric] = *timing;
    }
  }
  if (subject.timings.empty()) {
    return {.outcome = Outcome::untimed, .cause = "it has no valid time"};
  }
  return subject;
}

/// A state's name begins with its device, as in "Device=4 N=2^20". It stands at `position` in the
/// name of the row.
std::optional<DeviceTag> device_of_state(const JsonValue& file, const std::string& state_name,
                                         std::size_t position) {
  const std::string_view prefix = "Device=";
  if (!state_name.starts_with(prefix)) {
    return std::nullopt;
  }
  DeviceTag tag{position + prefix.size(),
                state_name.substr(prefix.size(), state_name.find(' ') - prefix.size())};
  for (const JsonValue& device : list_in(file, "devices")) {
    if (measurement_of(member_of(device, "id")) == measurement_of(JsonValue(tag.number))) {
      tag.model = text_in(device, "name");
    }
  }
  return tag;
}

}  // namespace

bool is_from_nvbench(const JsonValue& file) {
  return std::ranges::any_of(list_in(file, "benchmarks"), [](const JsonValue& benchmark) {
    return member_of(benchmark, "states").is_structured();
  });
}

RunTimings read_nvbench(const JsonValue& file) {
  RunTimings run;
  std::vector<std::pair<std::string, Subject>> states;
  for (const JsonValue& benchmark : list_in(file, "benchmarks")) {
    const std::string prefix = text_in(benchmark, "name") + ' ';
    for (const auto& [name, state] : named_entries(member_of(benchmark, "states"), "name")) {
      Subject subject = subject_of_state(*state);
      subject.device = device_of_state(file, name, prefix.size());
      if (subject.device && !subject.device->model.empty()) {
        run.devices.insert(subject.device->model);
      }
      states.emplace_back(prefix + name, std::move(subject));
    }
  }
  // The file lists all devices of the machine, which count only if the states name none of them.
  if (run.devices.empty()) {
    for (const JsonValue& device : list_in(file, "devices")) {
      run.devices.insert(text_in(device, "name"));
    }
  }
  run.add_benchmarks(std::move(states));
  return run;
}

}  // namespace kernlap::compare
