#include "import/xla/json_reader.hpp"

#include <algorithm>

#include "import/xla/events.hpp"

namespace kernlap::imports::xla {

void JsonReader::read_event(const json::ChromeEvent& event) {
  const std::optional<json::ChromeEvent::Times> times = event.times();
  if (!times || events_.size() > GatheredTrace::max_events) {
    ++events_without_times_;
    return;
  }
  Statistics statistics;
  for (const json::Value argument : event.arguments) {
    statistics.set(argument.key(), argument.text());
  }
  Readings readings{work_type_of(event.name, statistics, trace_),
                    host_type_of(event.name, statistics, trace_)};
  readings.as_host_event.thread = trace_.thread(event.pid.integer_or(0), event.tid.integer_or(0));
  events_.push_back({times->begin_ns, times->end_ns, readings_.add(readings),
                     static_cast<Correlation>(statistics.correlation)});
}

bool JsonReader::has_recognised_the_file() const {
  return std::ranges::any_of(trace_.process_names, [](const auto& process) {
    return has_part(process.second, "/device:") || has_part(process.second, "/host:");
  });
}

void JsonReader::finish() {
  // XLA stops at a million events, of which a few are the names of rows.
  constexpr std::size_t nearly_a_million = 999'000;
  constexpr std::size_t a_million = 1'000'001;
  if (events_.size() >= nearly_a_million && events_.size() <= a_million) {
    trace_.losses.is_cut = true;
    trace_.notices.push_back({"trace_truncated",
                              "XLA writes at most a million events into this format, and has left "
                              "out the rest. Read the .xplane.pb file beside it."});
  }
  trace_.losses.other_events += events_without_times_;
  for (; !events_.empty(); events_.pop_front()) {
    const GatheredEvent& event = events_.front();
    Readings readings = readings_[event.type];
    const std::uint32_t row = readings.as_host_event.thread;
    const std::string& process = trace_.process_names[trace_.threads[row].pid];
    const std::optional<std::int64_t> device = device_number(process);
    const std::optional<std::int64_t> stream = stream_number(trace_.thread_names[row]);
    if (device && stream) {
      readings.as_work.stream = trace_.stream(0, *device, *stream);
      trace_.add_work(readings.as_work, event.begin_ns, event.end_ns, event.correlation);
    } else if (has_part(process, "/host:")) {
      trace_.add_host_event(readings.as_host_event, event.begin_ns, event.end_ns,
                            event.correlation);
    }
  }
  name_backend(trace_);
}

}  // namespace kernlap::imports::xla
