// Mends the faults that profilers are known to write into their JSON.
#pragma once

#include <string>
#include <string_view>

namespace kernlap::imports::json {

/// Escapes control characters and the backslashes of Windows paths, and puts null for a missing
/// value or a bare word such as `inf` or `N/A`. A stray quote stays, because nothing tells where
/// its string ends.
std::string repaired(std::string_view text);

}  // namespace kernlap::imports::json
