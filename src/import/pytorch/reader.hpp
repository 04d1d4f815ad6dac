// Reads the events and the other members of a JSON trace that PyTorch's profiler has written, in
// any of its layouts since 2020.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "import/foreign/gathered_trace.hpp"
#include "import/json/chrome_event.hpp"
#include "import/pytorch/operator_costs.hpp"

namespace kernlap::imports::pytorch {

class Reader {
 public:
  explicit Reader(GatheredTrace& trace) : trace_(trace), costs_(trace) {}

  void read_device_properties(json::Value devices);
  void read_distributed_info(json::Value info);
  /// Passes over an event that is not PyTorch's.
  void read_event(const json::ChromeEvent& event);
  void count_as_lost(const json::ChromeEvent& event);
  /// Whether anything so far has shown that the file is PyTorch's.
  [[nodiscard]] bool has_recognised_the_file() const { return has_recognised_the_file_; }
  void finish();

 private:
  std::uint32_t thread_of(const json::ChromeEvent& event);
  std::uint32_t stream_of(const json::ChromeEvent& event, json::Value number);
  std::uint32_t launch_of(json::Value arguments);
  void read_metadata(const json::ChromeEvent& event);
  void read_memory_event(const json::ChromeEvent& event);
  void read_work(const json::ChromeEvent& event, WorkRole role, json::ChromeEvent::Times times);
  void read_host_event(const json::ChromeEvent& event, HostRole role,
                       json::ChromeEvent::Times times);
  void read_synchronisation(const json::ChromeEvent& event);
  void add_memory_held_before();

  /// The earliest event of a device's memory, and what was in use before it.
  struct FirstAllocation {
    std::int64_t time_ns = 0;
    HostType type;
  };

  GatheredTrace& trace_;
  OperatorCosts costs_;
  std::map<std::int64_t, model::Device> properties_;  ///< by the number that the program uses
  /// That number, by the device's row. They differ in a file that was merged from several.
  std::map<std::uint32_t, std::int64_t> device_numbers_;
  std::map<std::uint32_t, FirstAllocation> first_allocations_;
  std::string backend_;
  bool has_fractions_of_microseconds_ = false;
  bool has_recognised_the_file_ = false;
};

}  // namespace kernlap::imports::pytorch
