// Gives the timeline and the flame graph the short names that kernels have in the tables.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "base/text/escaping.hpp"
#include "report/short_names.hpp"

namespace kernlap::report::timeline {

/// The short name for each whole one, which is made valid UTF-8.
inline std::map<std::string, std::string> short_kernel_names(const analyze::TraceSummary& summary) {
  std::vector<std::string> names;
  names.reserve(summary.kernels.size());
  for (const analyze::Row& kernel : summary.kernels) {
    names.push_back(kernel.name);
  }
  constexpr std::size_t width = 90;
  const std::vector<std::string> short_names = shorten_names(names, width);
  std::map<std::string, std::string> by_name;
  for (std::size_t index = 0; index < names.size(); ++index) {
    by_name.emplace(base::valid_utf8(names[index]), short_names[index]);
  }
  return by_name;
}

}  // namespace kernlap::report::timeline
