// Users' text may hold any bytes. Each function here makes it safe for one place. Bytes that are
// no UTF-8 become \xNN, so that two such names still differ.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kernlap::base {

std::string valid_utf8(std::string_view text);
/// On one line, and without anything that a terminal would act on.
std::string printable(std::string_view text);
/// With its quotes. It can stand inside an HTML script element too.
std::string json_string(std::string_view text);
/// Quoted where needed. A leading apostrophe keeps a spreadsheet from reading it as a formula.
std::string csv_field(std::string_view text);
/// Of printable text.
std::string markdown_text(std::string_view text);

/// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);
/// Cuts the middle out of printable text that is wider than `width`.
std::string fit_to_width(std::string_view text, std::size_t width);

}  // namespace kernlap::base
