// The table of report formats. The choices and extensions of `kernlap report`, `kernlap compare`
// and the benchmark harness follow from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "report/document.hpp"

namespace kernlap::report {

/// The shapes in which a command can give its result. Each format is made from one of them.
enum class Shape : std::uint8_t { document, json, csv, page };

/// A command's result. Only the shape that the chosen format needs is ever made.
struct Content {
  std::function<Document(std::size_t width)> document;
  std::function<std::string()> json;
  std::function<std::string()> csv;
  std::function<std::string()> page;
};

struct Format {
  std::string name;
  std::vector<std::string> extensions;  ///< an output file that ends in one gets this format
  Shape shape;
  /// `stream` is where the text will go, which decides the width and colours of a table.
  std::string (*render)(const Content& content, std::FILE* stream);
};

/// The first is the default, and is meant for a terminal.
const std::vector<Format>& formats();
/// Those of a command that cannot give its result in this shape.
std::vector<Format> formats_without(Shape shape);

}  // namespace kernlap::report
