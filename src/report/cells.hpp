// The usual cells of a table, each with its text and with the figure behind that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyze/summary.hpp"
#include "base/text/units.hpp"
#include "report/document.hpp"

namespace kernlap::report {

/// Takes nanoseconds as any sort of number, which may be optional.
template <class Time>
Cell time_cell(const Time& ns) {
  return {base::format_time(ns), std::optional<double>(ns)};
}
/// A dash for 0.
Cell time_cell_unless_zero(std::int64_t ns);

/// With a "~" before it where it is an estimate.
Cell count_cell(std::uint64_t count, bool is_estimated = false);
Cell count_cell(const analyze::EventTotals& totals);

Cell share_cell(double part, double whole);
Cell bytes_cell(std::uint64_t bytes);
Cell rate_cell(std::optional<double> per_second, std::string_view unit);

/// "±12%".
Cell spread_cell(const analyze::Distribution& time);

/// The share of a device's communication during which it also computed.
Cell overlap_cell(const analyze::DeviceTimes& times);

Cell name_cell(std::string label, std::string_view whole_name);

/// Puts the cell's row under the row above it, and indents its text by indent_of(depth) spaces.
Cell indented(Cell cell, std::size_t depth);
std::size_t indent_of(std::size_t depth);

}  // namespace kernlap::report
