// Matches names against the patterns that users give to --include and --exclude.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernlap::base {

/// Whether the whole of `text` fits `pattern`, in which * stands for any bytes, ? for one, and a
/// backslash makes the next character plain.
bool matches(std::string_view pattern, std::string_view text);

/// A choice of kernels by name.
struct NameFilter {
  std::vector<std::string> include;  ///< if empty, all
  std::vector<std::string> exclude;

  /// A C++ name is tried in full, and as the bare name of its function.
  [[nodiscard]] bool admits(const std::string& name) const;
};

}  // namespace kernlap::base
