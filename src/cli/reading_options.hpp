// The options that several commands share.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "base/options/subcommand.hpp"
#include "import/trace_set.hpp"
#include "report/document.hpp"

namespace kernlap::cli {

/// By name and zone, while recording or reading.
struct SelectionOptions {
  model::Selection selection;

  void add_to(base::Subcommand& command);
};

/// The traces to read, and which part of them.
struct InputOptions {
  std::vector<std::string> paths;
  SelectionOptions names;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::vector<std::string> pids;
  std::vector<std::string> ranks;

  void add_to(base::Subcommand& command);
  [[nodiscard]] model::Selection filter() const;
  /// Throws if writing `output` would replace one of the traces.
  void protect_from(const std::string& output) const;
};

struct TableOptions {
  std::string sort = "total";
  std::optional<std::string> top;
  std::string by;
  bool full_names = false;

  void add_to(base::Subcommand& command);
  [[nodiscard]] analyze::Grouping grouping() const;
  [[nodiscard]] std::optional<std::size_t> row_limit() const;
  /// Sorts the summary's rows, and lays it out.
  report::Document document(analyze::TraceSummary& summary, std::size_t width) const;
};

}  // namespace kernlap::cli
