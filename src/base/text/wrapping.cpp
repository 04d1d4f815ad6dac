#include "base/text/wrapping.hpp"

#include <algorithm>

#include "base/text/escaping.hpp"

namespace kernlap::base {

std::string wrapped(std::string_view text, std::size_t indent, std::size_t column,
                    std::size_t width) {
  std::string out;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (column != 0 && column + 1 + base::display_width(word) > width) {
      out.append("\n").append(column = indent, ' ');
    } else if (column != 0) {
      out += ' ';
      ++column;
    }
    out += word;
    column += base::display_width(word);
  }
  return out;
}

}  // namespace kernlap::base
