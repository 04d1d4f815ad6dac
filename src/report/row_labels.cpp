#include "report/row_labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/short_names.hpp"
#include "report/text.hpp"

namespace kernlap::report {
namespace {

using analyze::Row;

/// What tells a program from the others that have a kernel of the same name.
std::string variant_of(const trace::Program& program,
                       const std::vector<const trace::Program*>& rivals) {
  const auto shares = [&](auto same) {
    return std::ranges::any_of(
        rivals, [&](const trace::Program* rival) { return *rival != program && same(*rival); });
  };
  const auto shown = [](const trace::Program& it) {
    return fit_to_width(printable(it.options), 24);
  };
  if (!shares([&](const trace::Program& rival) { return shown(rival) == shown(program); })) {
    return program.options.empty() ? "no options" : shown(program);
  }
  const std::string source = fmt::format("source {:06x}", program.source_hash >> 40);
  return shares(
             [&](const trace::Program& rival) { return rival.source_hash == program.source_hash; })
             ? fmt::format("{}, options {:04x}", source,
                           std::hash<std::string>()(program.options) & 0xffff)
             : source;
}

}  // namespace

std::vector<std::string> row_labels(const std::vector<Row>& rows, std::size_t width) {
  std::vector<std::string> names;
  std::map<std::pair<std::string, std::optional<std::uint32_t>>, std::vector<const trace::Program*>>
      programs;
  for (const Row& row : rows) {
    names.push_back(row.name);
    auto& known = programs[{row.name, row.device_id}];
    if (row.program && std::ranges::none_of(
                           known, [&](const trace::Program* it) { return *it == *row.program; })) {
      known.push_back(&*row.program);
    }
  }
  std::vector<std::string> labels = shorten_names(names, width - (width / 4));
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    const auto& rivals = programs[{row.name, row.device_id}];
    std::string detail = row.program && rivals.size() > 1 ? variant_of(*row.program, rivals) : "";
    detail.append(!detail.empty() && !row.group.empty() ? ", " : "").append(printable(row.group));
    labels[index] += detail.empty() ? "" : " [" + detail + "]";
  }
  return labels;
}

}  // namespace kernlap::report
