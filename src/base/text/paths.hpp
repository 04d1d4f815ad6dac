// Turns text into a path in the same way on every system.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kernlap::base {

/// Paths are UTF-8. On Windows, a path made straight from a string would be read in a code page.
inline std::filesystem::path path_of(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

}  // namespace kernlap::base
