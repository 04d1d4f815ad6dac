#include "report/formats.hpp"

namespace kernlap::report {
namespace {

std::string render_table(const Content& content, std::FILE* stream) {
  const TextStyle style = style_for(stream);
  return to_text(content.document(style.width), style);
}

std::string render_markdown(const Content& content, std::FILE* /*stream*/) {
  constexpr std::size_t width = 120;
  return to_markdown(content.document(width));
}

/// Renders a shape that is already the text of a file.
template <std::function<std::string()> Content::* Text>
std::string render_as_is(const Content& content, std::FILE* /*stream*/) {
  return (content.*Text)();
}

}  // namespace

const std::vector<Format>& formats() {
  static const std::vector<Format> table{
      {"table", {}, Shape::document, render_table},
      {"json", {".json"}, Shape::json, render_as_is<&Content::json>},
      {"csv", {".csv"}, Shape::csv, render_as_is<&Content::csv>},
      {"markdown", {".md"}, Shape::document, render_markdown},
      {"html", {".html"}, Shape::page, render_as_is<&Content::page>},
  };
  return table;
}

std::vector<Format> formats_without(Shape shape) {
  std::vector<Format> others = formats();
  std::erase_if(others, [&](const Format& format) { return format.shape == shape; });
  return others;
}

}  // namespace kernlap::report
