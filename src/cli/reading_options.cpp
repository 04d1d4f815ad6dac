#include "cli/reading_options.hpp"

#include <array>
#include <filesystem>

#include "base/options/values.hpp"
#include "base/text/paths.hpp"
#include "kernlap/error.hpp"
#include "report/row_order.hpp"
#include "report/summary_document.hpp"

namespace kernlap::cli {
namespace {

/// The values of --by.
constexpr auto groupings = std::to_array<std::pair<std::string_view, analyze::Grouping>>({
    {"size", analyze::Grouping::size},
    {"queue", analyze::Grouping::queue},
    {"process", analyze::Grouping::process},
    {"site", analyze::Grouping::site},
    {"zone", analyze::Grouping::zone},
    {"step", analyze::Grouping::step},
});

std::vector<std::string> grouping_names() {
  std::vector<std::string> names;
  names.reserve(groupings.size());
  for (const auto& [name, grouping] : groupings) {
    names.emplace_back(name);
  }
  return names;
}

}  // namespace

void SelectionOptions::add_to(base::Subcommand& command) {
  command.options.push_back({"--include", &selection.kernels.include, "PATTERN",
                             "Keep only the kernels whose name matches; * and ? are wildcards"});
  command.options.push_back({"--exclude", &selection.kernels.exclude, "PATTERN",
                             "Leave out the kernels whose name matches"});
  command.options.push_back(
      {"--zone", &selection.zones, "PATTERN",
       "Keep only what happens inside a zone or NVTX range whose name or path matches"});
}

void InputOptions::add_to(base::Subcommand& command) {
  command.options.push_back(
      {"files",
       &paths,
       "FILE",
       "Traces of kernlap, PyTorch, Nsight Systems, rocprofv3 or XLA, or folders of them",
       {},
       true});
  names.add_to(command);
  command.options.push_back(
      {"--from", &from, "TIME",
       "Leave out what begins before this time of the run, such as 2s or 500ms"});
  command.options.push_back(
      {"--to", &to, "TIME", "Leave out what begins at this time of the run or later"});
  command.options.push_back({"--pid", &pids, "PID", "Keep only these processes"});
  command.options.push_back(
      {"--rank", &ranks, "RANK", "Keep only these ranks of a distributed job"});
}

model::Selection InputOptions::filter() const {
  model::Selection filter = names.selection;
  filter.from_ns = base::parse_duration_ns("--from", from);
  filter.to_ns = base::parse_duration_ns("--to", to);
  if (filter.to_ns && filter.from_ns >= filter.to_ns) {
    throw Error("--to must be later than --from");
  }
  for (const std::string& pid : base::split_lists(pids)) {
    filter.pids.push_back(base::parse_count("--pid", pid));
  }
  for (const std::string& rank : base::split_lists(ranks)) {
    filter.ranks.push_back(base::parse_count("--rank", rank));
  }
  return filter;
}

void InputOptions::protect_from(const std::string& output) const {
  for (const std::string& path : imports::find_traces(paths)) {
    if (std::error_code error;
        std::filesystem::equivalent(base::path_of(path), base::path_of(output), error)) {
      throw Error(output + ": the output would replace the trace that is being read");
    }
  }
}

void TableOptions::add_to(base::Subcommand& command) {
  command.options.push_back(
      {"--sort", &sort, "KEY", "Order the kernels by this column", report::sort_keys()});
  command.options.push_back(
      {"--top", &top, "N", "Show at most N rows in each table, or all rows for 0"});
  command.options.push_back({"--full-names", &full_names, "", "Do not shorten names in tables"});
  command.options.push_back(
      {"--by", &by, "KEY",
       "Give each kernel a row for each work size, queue, process, call site, zone or step",
       grouping_names()});
}

analyze::Grouping TableOptions::grouping() const {
  for (const auto& [name, grouping] : groupings) {
    if (name == by) {
      return grouping;
    }
  }
  return analyze::Grouping::none;
}

std::optional<std::size_t> TableOptions::row_limit() const {
  return top ? std::optional<std::size_t>(base::parse_count("--top", *top)) : std::nullopt;
}

report::Document TableOptions::document(analyze::TraceSummary& summary, std::size_t width) const {
  report::sort_rows(summary.kernels, sort);
  report::sort_rows(summary.transfers, sort);
  return report::summary_document(
      summary, {.top = row_limit(), .width = width, .full_names = full_names, .sort = sort});
}

}  // namespace kernlap::cli
