// A comparison as a table, a page and JSON. docs/comparing.md lists the fields.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compare/gate.hpp"
#include "report/document.hpp"

namespace kernlap::report {

/// The outcome in one line. It says "No regression found" only if nothing speaks of one.
std::string comparison_headline(const compare::Comparison& comparison);

/// "a.klap, b.klap, c.klap and 2 more (5 runs)".
std::string list_sources(const std::vector<std::string>& sources);

/// Sentences of which the first says what was compared with what, and others where a change in the
/// wall time lies.
std::vector<std::string> comparison_remarks(const compare::Comparison& comparison);

/// "+12.5%", or a dash.
std::string format_change(std::optional<double> change);

/// A brief document leaves out enough to fit a comment on a pull request.
Document comparison_document(const compare::Comparison& comparison, std::size_t name_width,
                             bool is_brief);

std::string comparison_page(const compare::Comparison& comparison);
std::string comparison_json(const compare::Comparison& comparison, const compare::Gate& gate);

}  // namespace kernlap::report
