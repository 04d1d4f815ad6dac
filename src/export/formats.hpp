// The table of export formats. The choices, help and errors of `kernlap export` follow from it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "export/exporter.hpp"

namespace kernlap::exports {

struct Format {
  std::string name;
  std::vector<std::string> extensions;  ///< an output file that ends in one gets this format
  std::unique_ptr<Exporter> (*create)(base::Output& output);
  /// About how many events its viewer can open in a browser's 2 GiB, if it has such a viewer.
  std::optional<std::uint64_t> viewer_limit;
};

const std::vector<Format>& formats();
/// Throws Error if there is none of this name.
const Format& format_named(std::string_view name);

}  // namespace kernlap::exports
