// Interprets the events of XLA's profiler, which JAX and TensorFlow use. Its two formats differ
// only in how they encode them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "import/foreign/gathered_trace.hpp"

namespace kernlap::imports::xla {

/// The statistics of an event that kernlap uses. Whatever the event lacks is empty.
struct Statistics {
  /// Ignores other names.
  void set(std::string_view name, std::string_view value);

  std::int64_t correlation = 0;
  bool is_of_graph = false;
  std::string_view kernel_details;
  std::string_view copy_details;
  std::string_view fill_details;
  std::string_view compiled_operator;
  std::string_view framework_operator;
};

/// The number of a process or plane named "/device:GPU:N".
std::optional<std::int64_t> device_number(std::string_view name);
/// The number of a device's row named "Stream #N(...)". Its other rows only repeat the same time.
std::optional<std::int64_t> stream_number(std::string_view name);

/// Both lack the stream or the thread.
WorkType work_type_of(std::string_view name, const Statistics& statistics, GatheredTrace& trace);
HostType host_type_of(std::string_view name, const Statistics& statistics, GatheredTrace& trace);

/// Tells the back end by the names of the calls, unless the reader knows better.
void name_backend(GatheredTrace& trace);

}  // namespace kernlap::imports::xla
