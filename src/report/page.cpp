#include "report/page.hpp"

namespace kernlap::report {

// Generated from web/ by CMake.
extern const std::string_view page_style;
extern const std::string_view page_script;

std::string page(std::string_view view, std::string_view json) {
  std::string html = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,"><title>kernlap</title><style>)";
  html.append(page_style)
      .append(
          R"(</style></head><body><main></main><noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="data" data-view=")")
      .append(view)
      .append("\">");
  for (const char character : json) {
    html += character == '<' ? std::string_view("\\u003c")
                             : std::string_view(&character, 1);  // no name can end the element
  }
  return html.append("</script>\n<script>").append(page_script).append("</script></body></html>\n");
}

}  // namespace kernlap::report
