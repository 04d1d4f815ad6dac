// An event as a row of a table, the same in CSV, SQLite and Python.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>

#include "model/device_numbers.hpp"
#include "model/kinds.hpp"

namespace kernlap::exports {

/// What is missing is the monostate.
using Cell = std::variant<std::monostate, std::int64_t, std::string>;

/// On which slices of a timeline a column is shown as an argument.
enum class OnSlices : std::uint8_t { none, commands, all };

struct Column {
  const char* name;
  bool is_text;
  OnSlices on_slices = OnSlices::none;
};
/// The columns that all events of a site share.
inline constexpr auto site_columns = std::to_array<Column>({
    {"kind", true},
    {"name", true},
    {"backend", true},
    {"host", true},
    {"rank", false},
    {"pid", false},
    {"tid", false},
    {"device_id", false},
    {"queue_id", false},
    {"range", true, OnSlices::commands},
    {"call", true},
    {"bytes", false, OnSlices::all},
    {"direction", true, OnSlices::all},
    {"global_size", true, OnSlices::all},
    {"local_size", true, OnSlices::all},
    {"registers", false, OnSlices::all},
    {"shared_bytes", false, OnSlices::all},
    {"function", true, OnSlices::all},
    {"file", true, OnSlices::all},
    {"line", false, OnSlices::all},
    {"module", true},
    {"shapes", true, OnSlices::all},
});
/// This many stand before the times, and the others last, so that no released column has moved.
inline constexpr std::size_t leading_site_columns = 17;
using SiteCells = std::array<Cell, site_columns.size()>;

inline constexpr std::array time_columns{"call_begin_ns", "call_end_ns", "queued_ns",  "submit_ns",
                                         "start_ns",      "end_ns",      "duration_ns"};
/// model::missing where there is none.
using TimeCells = std::array<std::int64_t, time_columns.size()>;

inline TimeCells time_cells(const model::Command& command) {
  const bool is_timed = command.status == model::Status::timed;
  return {command.call_begin_ns,
          command.call_end_ns,
          command.queued_ns,
          command.submit_ns,
          command.start_ns,
          command.end_ns,
          is_timed ? command.end_ns - command.start_ns : model::missing};
}

/// What happens on the host starts and ends with its call.
inline TimeCells time_cells(const model::Span& span) {
  const bool is_timed = span.status == model::Status::timed;
  return {span.begin_ns,
          span.end_ns,
          model::missing,
          model::missing,
          is_timed ? span.begin_ns : model::missing,
          is_timed ? span.end_ns : model::missing,
          is_timed ? span.end_ns - span.begin_ns : model::missing};
}

/// Whether a site's events are rows. Samples of the host are not events of the program, and an
/// export that also sums the run up is given the work that a filter hides.
inline bool is_exported(const model::Site& site) {
  return site.kind != model::Kind::host_sample && !model::marks_an_omission(site);
}

/// The site without the queue of a wait. In an export, a queue holds only the work that ran on it.
inline model::Site as_exported(model::Site site) {
  if (site.kind == model::Kind::wait) {
    site.queue = 0;
  }
  return site;
}

/// Whether the `value` of this site's events counts: a counter's, the payload of a mark, or the
/// bytes of an allocation.
inline bool has_value(const model::Site& site) {
  return site.kind == model::Kind::counter || (site.flags & model::Site::has_value) != 0;
}

/// Numbers devices as the summary does, and queues so that no two of any run share a number.
class SiteDescriber {
 public:
  SiteCells describe(const model::Catalog& catalog, const model::Site& recorded);
  void end_run(const model::Catalog& catalog);

  std::optional<std::uint32_t> device_id(const model::Catalog& catalog, model::Id device) {
    return devices_.of(catalog, device);
  }
  [[nodiscard]] std::int64_t queue_id(model::Id queue) const { return earlier_queues_ + queue - 1; }

 private:
  model::DeviceNumbers devices_;
  std::int64_t earlier_queues_ = 0;
};

/// Calls `visit(site, status, times, value)` for each event that is exported.
void for_each_event(const model::Batch& batch, auto visit) {
  for (const model::Command& command : batch.commands) {
    if (is_exported(batch.sites[command.site])) {
      visit(command.site, command.status, time_cells(command), 0.0);
    }
  }
  for (const model::Span& span : batch.spans) {
    if (is_exported(batch.sites[span.site])) {
      visit(span.site, span.status, time_cells(span), span.value);
    }
  }
}

}  // namespace kernlap::exports
