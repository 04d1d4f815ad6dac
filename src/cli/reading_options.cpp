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
                             "Only kernels that fit; * and ? are wildcards"});
  command.options.push_back(
      {"--exclude", &selection.kernels.exclude, "PATTERN", "No kernels that fit"});
  command.options.push_back({"--zone", &selection.zones, "PATTERN",
                             "Only what is inside a zone whose name or path fits"});
}

void InputOptions::add_to(base::Subcommand& command) {
  command.options.push_back({"files", &paths, "FILE", "Traces, or folders of them", {}, true});
  names.add_to(command);
  command.options.push_back(
      {"--from", &from, "TIME", "Only what begins this long after the start, or later"});
  command.options.push_back({"--to", &to, "TIME", "Only what begins before this time"});
  command.options.push_back({"--pid", &pids, "PID", "Only these processes"});
  command.options.push_back({"--rank", &ranks, "RANK", "Only these ranks"});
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
  command.options.push_back({"--sort", &sort, "KEY", "The order of kernels", report::sort_keys()});
  command.options.push_back(
      {"--top", &top, "N", "The most rows of a table, 0 for all; by default what fits"});
  command.options.push_back({"--full-names", &full_names, "", "Do not shorten names in tables"});
  command.options.push_back({"--by", &by, "KEY", "Split each kernel's row", grouping_names()});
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
