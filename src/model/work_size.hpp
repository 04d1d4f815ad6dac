// Writes a kernel's work sizes as text.
#pragma once

#include <string>

#include "model/event.hpp"

namespace kernlap::model {

/// Returns a text such as "1024x768", which is empty if the site has no sizes.
std::string format_global_size(const Site& site);
/// Returns the size of a group, which is empty where the driver chose it.
std::string format_local_size(const Site& site);
/// Returns both sizes, as in "1024x768/16x16".
std::string format_work_size(const Site& site);

}  // namespace kernlap::model
