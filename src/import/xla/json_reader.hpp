// Reads the events of XLA's trace.json. Only the names of its processes and threads tell work from
// the host's events, and those names may come last, so the events wait until the end.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "import/foreign/gathered_trace.hpp"
#include "import/json/chrome_event.hpp"

namespace kernlap::imports::xla {

class JsonReader {
 public:
  explicit JsonReader(GatheredTrace& trace) : trace_(trace) {}

  /// For an event without a category. The names of rows must also go to the trace's tables.
  void read_event(const json::ChromeEvent& event);
  [[nodiscard]] bool has_recognised_the_file() const;
  void finish();

 private:
  /// What the event would be on a stream, and on the host.
  struct Readings {
    WorkType as_work;
    HostType as_host_event;
  };

  GatheredTrace& trace_;
  Interner<Readings> readings_;
  std::deque<GatheredEvent> events_;
  std::uint64_t events_without_times_ = 0;
};

}  // namespace kernlap::imports::xla
