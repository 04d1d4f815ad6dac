// Breaks text into lines.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kernlap::base {

/// Continues a line that has `column` columns so far, and breaks printable text at spaces. Further
/// lines begin with `indent` spaces. A word that is too long, such as a path, stays whole so that
/// it can be copied.
std::string wrapped(std::string_view text, std::size_t indent, std::size_t column,
                    std::size_t width);

}  // namespace kernlap::base
