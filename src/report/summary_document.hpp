// The summary as people read it, on a terminal or as Markdown.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "report/document.hpp"

namespace kernlap::report {

/// `top` is the most rows of a table, and 0 for all. Names are cut to `name_width` columns.
Document summary_document(const analyze::TraceSummary& summary, std::size_t top,
                          std::size_t name_width);

std::string device_title(const analyze::TraceSummary& summary, std::optional<std::uint32_t> id);
void add_warnings(Document& document, const std::vector<model::Notice>& warnings);

}  // namespace kernlap::report
