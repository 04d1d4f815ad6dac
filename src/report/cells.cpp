#include "report/cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace kernlap::report {

Cell time_cell_unless_zero(std::int64_t ns) {
  return time_cell(ns != 0 ? std::optional(ns) : std::nullopt);
}

Cell count_cell(std::uint64_t count, bool is_estimated) {
  return {fmt::format("{}{}", is_estimated ? "~" : "", base::format_count(count)),
          static_cast<double>(count)};
}

Cell count_cell(const analyze::EventTotals& totals) {
  return count_cell(totals.count(), (totals.site.flags & analyze::EventTotals::estimated) != 0);
}

Cell share_cell(double part, double whole) {
  return {base::format_share(part, whole), whole > 0 ? std::optional(part / whole) : std::nullopt};
}

Cell bytes_cell(std::uint64_t bytes) {
  return {base::format_bytes(bytes), static_cast<double>(bytes)};
}

Cell rate_cell(std::optional<double> per_second, std::string_view unit) {
  return {base::format_rate(per_second, unit), per_second};
}

Cell spread_cell(const analyze::Distribution& time) {
  const std::optional<double> spread = time.relative_stddev();
  return {spread ? fmt::format("±{:.0f}%", 100 * *spread) : std::string(base::no_figure), spread};
}

Cell overlap_cell(const analyze::DeviceTimes& times) {
  if (times.communication_ns == 0) {
    return std::string(base::no_figure);
  }
  const auto hidden_ns =
      static_cast<double>(times.communication_ns - times.exposed_communication_ns);
  const double share = hidden_ns / static_cast<double>(times.communication_ns);
  return {fmt::format("{:.2f}%", 100 * share), share};
}

Cell name_cell(std::string label, std::string_view whole_name) {
  Cell cell(std::move(label));
  if (cell.text != whole_name) {
    cell.whole_name = whole_name;
  }
  return cell;
}

std::size_t indent_of(std::size_t depth) {
  constexpr std::size_t deepest_indented = 16;
  return 2 * std::min(depth, deepest_indented);
}

Cell indented(Cell cell, std::size_t depth) {
  cell.text.insert(0, indent_of(depth), ' ');
  cell.depth = depth;
  return cell;
}

}  // namespace kernlap::report
