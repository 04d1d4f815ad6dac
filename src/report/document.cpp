#include "report/document.hpp"

#include <algorithm>
#include <numeric>

#include "base/terminal.hpp"
#include "base/text/escaping.hpp"

namespace kernlap::report {
namespace {

std::string painted(const std::string& text, const char* code, const TextStyle& style) {
  return style.colour && !text.empty()
             ? std::string("\x1b[").append(code).append("m").append(text).append("\x1b[0m")
             : text;
}

/// Breaks at spaces. A word that is too long, such as a path, stays whole so that it can be copied.
std::string wrapped(std::string_view text, std::size_t indent, std::size_t column,
                    std::size_t width) {
  std::string out;
  for (bool is_first = true; !text.empty(); is_first = false) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (!is_first && column + 1 + base::display_width(word) > width) {
      out.append("\n").append(column = indent, ' ');
    } else if (!is_first) {
      out += ' ';
      ++column;
    }
    out += word;
    column += base::display_width(word);
  }
  return out;
}

std::string text_of(const Heading& heading, const TextStyle& style) {
  return painted(wrapped(base::printable(heading.text), 2, 0, style.width), "1", style) + '\n';
}

std::string text_of(const Paragraph& paragraph, const TextStyle& style) {
  const std::size_t column = paragraph.label.empty() ? 0 : base::display_width(paragraph.label) + 1;
  return painted(paragraph.label, paragraph.is_alert ? "1;33" : "1", style) +
         (column != 0 ? " " : "") +
         wrapped(base::printable(paragraph.text), std::min<std::size_t>(column, 3), column,
                 style.width) +
         '\n';
}

using Cells = std::vector<std::vector<std::string>>;

Cells cells_of(const Table& table) {
  Cells cells{table.header};
  cells.insert(cells.end(), table.rows.begin(), table.rows.end());
  for (std::vector<std::string>& row : cells) {
    row.resize(table.header.size());
    std::ranges::transform(row, row.begin(), base::printable);
  }
  return cells;
}

std::string text_of(const Table& table, const TextStyle& style) {
  const Cells cells = cells_of(table);
  std::vector<std::size_t> widths(table.header.size());
  for (const std::vector<std::string>& row : cells) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], base::display_width(row[column]));
    }
  }
  const std::size_t others = std::accumulate(widths.begin() + 1, widths.end(), std::size_t{0});
  const std::size_t gap = widths[0] + others + (2 * (widths.size() - 1)) <= style.width ? 2 : 1;
  widths[0] = std::min(widths[0],
                       style.width - std::min(style.width, others + (gap * (widths.size() - 1))));
  std::string out;
  for (const std::vector<std::string>& row : cells) {
    std::string line = table.keeps_names_whole ? row[0] : base::fit_to_width(row[0], style.width);
    const std::size_t used = base::display_width(line);
    line +=
        used > widths[0] ? '\n' + std::string(widths[0], ' ') : std::string(widths[0] - used, ' ');
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t padding = widths[column] - base::display_width(row[column]);
      const bool is_text = column < table.text_columns;
      line.append(gap + (is_text ? 0 : padding), ' ')
          .append(row[column])
          .append(is_text ? padding : 0, ' ');
    }
    line.erase(line.find_last_not_of(" \n") + 1);
    out += (out.empty() ? painted(line, "2", style) : line) + '\n';
  }
  if (!table.note.empty()) {
    out += painted('(' + table.note + ')', "2", style) + '\n';
  }
  return out;
}

std::string markdown_of(const Heading& heading) {
  return "### " + base::markdown_text(base::printable(heading.text)) + '\n';
}

std::string markdown_of(const Paragraph& paragraph) {
  return (paragraph.label.empty() ? "" : "**" + paragraph.label + "** ") +
         base::markdown_text(base::printable(paragraph.text)) + '\n';
}

std::string markdown_of(const Table& table) {
  std::string out;
  for (const std::vector<std::string>& row : cells_of(table)) {
    const bool is_header = out.empty();
    for (const std::string& cell : row) {
      const std::size_t indent = std::min(cell.find_first_not_of(' '), cell.size());
      out += "| ";
      for (std::size_t space = 0; space < indent; ++space) {
        out += "&nbsp;";
      }
      out.append(base::markdown_text(cell.substr(indent))).append(" ");
    }
    out += "|\n";
    for (std::size_t column = 0; is_header && column < row.size(); ++column) {
      out.append(column < table.text_columns ? "|:--" : "|--:")
          .append(column + 1 == row.size() ? "|\n" : "");
    }
  }
  if (!table.note.empty()) {
    out.append("\n(").append(base::markdown_text(table.note)).append(")\n");
  }
  return out;
}

}  // namespace

TextStyle style_for(std::FILE* stream) {
  return {std::clamp<std::size_t>(base::terminal_size(stream).columns, 72, 160),
          base::takes_colour(stream)};
}

std::string to_text(const Document& document, const TextStyle& style) {
  std::string out;
  for (std::size_t index = 0; index < document.size(); ++index) {
    const auto& block = document[index];
    const bool stands_apart = index > 0 && !std::holds_alternative<Heading>(document[index - 1]) &&
                              !(std::holds_alternative<Paragraph>(block) &&
                                std::holds_alternative<Paragraph>(document[index - 1]));
    out.append(stands_apart ? "\n" : "")
        .append(std::visit([&](const auto& it) { return text_of(it, style); }, block));
  }
  return out;
}

std::string to_markdown(const Document& document) {
  std::string out;
  for (const auto& block : document) {
    out.append(out.empty() ? "" : "\n")
        .append(std::visit([](const auto& it) { return markdown_of(it); }, block));
  }
  return out;
}

}  // namespace kernlap::report
