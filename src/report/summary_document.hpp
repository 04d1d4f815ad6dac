// The summary as people read it, on a terminal or as Markdown.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "report/document.hpp"

namespace kernlap::report {

struct LayoutOptions {
  /// The most rows of a table, and 0 for all. Without it, the tables are cut to fit a tall screen.
  std::optional<std::size_t> top;
  std::size_t width = 80;
  bool full_names = false;
  std::string sort;  ///< the figure that the kernels are sorted by
  /// A page fits names and columns to its window by itself, and has room for the longer tables.
  bool is_for_page = false;
};

Document summary_document(const analyze::TraceSummary& summary, const LayoutOptions& options = {});

std::string device_title(const analyze::TraceSummary& summary, std::optional<std::uint32_t> id);
void add_warnings(Document& document, const std::vector<model::Notice>& warnings);

}  // namespace kernlap::report
