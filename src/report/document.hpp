// Headings, tables and paragraphs, written once and shown on a terminal or as Markdown. Text goes
// in as it is, and is made safe here.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <variant>
#include <vector>

namespace kernlap::report {

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
  std::string label;  ///< such as "warning:"; the text hangs beside it
  bool is_alert = false;
};

struct Table {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
  std::size_t text_columns = 1;    ///< the first ones, which are aligned to the left
  bool keeps_names_whole = false;  ///< a first cell that is wider than the terminal is not cut
  std::string note;                ///< a faint line below the rows
};

using Document = std::vector<std::variant<Heading, Paragraph, Table>>;

struct TextStyle {
  std::size_t width = 80;
  bool colour = false;
};
TextStyle style_for(std::FILE* stream);

/// Where a table's first cell leaves no room for the others, they go on the next line. Columns that
/// do not fit side by side go on in a further table below.
std::string to_text(const Document& document, const TextStyle& style = {});
std::string to_markdown(const Document& document);

}  // namespace kernlap::report
