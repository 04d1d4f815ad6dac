// Chrome's JSON format, as PyTorch and XLA write it. Only the events tell which of them it was.
#include <algorithm>
#include <array>

#include "import/foreign/foreign_format.hpp"
#include "import/foreign_formats.hpp"
#include "import/json/chrome_event.hpp"
#include "import/json/walker.hpp"
#include "import/pytorch/reader.hpp"
#include "import/xla/json_reader.hpp"
#include "model/times.hpp"

namespace kernlap::imports {
namespace {

bool starts_as_chrome_json(std::string_view head) {
  head = trimmed(without_byte_order_mark(head));
  if (head.starts_with('[')) {
    return has_part(head, "\"ph\"");
  }
  // The events may begin far behind the head, after a long list of devices or process groups.
  constexpr auto keys = std::to_array<std::string_view>(
      {"\"traceEvents\"", "\"deviceProperties\"", "\"distributedInfo\"", "\"displayTimeUnit\"",
       "\"baseTimeNanoseconds\"", "\"schemaVersion\""});
  return head.starts_with('{') &&
         std::ranges::any_of(keys, [&](std::string_view key) { return has_part(head, key); });
}

void gather_chrome_json(InputFile& file, const OnBytesRead& on_bytes_read, GatheredTrace& trace) {
  json::Walker walker(file, on_bytes_read);
  pytorch::Reader pytorch(trace);
  xla::JsonReader xla(trace);
  bool has_list_of_events = false;
  bool has_timed_events = false;
  const auto read_events = [&] {
    has_list_of_events = walker.peek() == '[';
    walker.for_records(
        [&](json::Value record) {
          const json::ChromeEvent event(record);
          has_timed_events = has_timed_events || event.phase == "X" || event.phase == "B";
          if (event.phase == "X" && event.category.empty()) {
            xla.read_event(event);
          } else {
            pytorch.read_event(event);
          }
        },
        [&](json::Value beginning) { pytorch.count_as_lost(json::ChromeEvent(beginning)); });
  };
  const auto read_member = [&](std::string_view key) {
    if (key == "traceEvents") {
      read_events();
    } else if (key == "deviceProperties") {
      pytorch.read_device_properties(walker.read_value());
    } else if (key == "distributedInfo") {
      pytorch.read_distributed_info(walker.read_value());
    } else if (const std::int64_t base = walker.read_value().integer_or(0); model::is_time(base)) {
      trace.epoch_offset_ns = base;
    }
  };
  if (walker.peek() == '[') {
    read_events();
  } else {
    walker.for_members(
        {"traceEvents", "deviceProperties", "distributedInfo", "baseTimeNanoseconds"}, read_member);
  }
  walker.require_end();
  trace.losses.is_cut = walker.is_cut();
  trace.losses.repaired_events = walker.repaired_records();
  if (!has_list_of_events && !walker.is_cut()) {
    throw Error("the JSON has no list of \"traceEvents\"");
  }
  if (xla.has_recognised_the_file() && trace.work.empty()) {
    xla.finish();
  } else if (pytorch.has_recognised_the_file() || !has_timed_events) {
    pytorch.finish();
  } else {
    throw Error("it is a trace in Chrome's format, but neither PyTorch nor XLA has written it");
  }
}

}  // namespace

Format chrome_json_format() {
  return foreign_format<gather_chrome_json>({.name = "JSON trace of PyTorch or XLA",
                                             .endings = {".json", ".json.gz"},
                                             .recognises = starts_as_chrome_json});
}

}  // namespace kernlap::imports
