// A kernel's work size as text.
#pragma once

#include <string>

#include "model/event.hpp"

namespace kernlap::model {

/// "1024x768"; empty where there are none.
std::string format_global_size(const Site& site);
/// Likewise; empty where the driver chose.
std::string format_local_size(const Site& site);
/// "1024x768/16x16".
std::string format_work_size(const Site& site);

}  // namespace kernlap::model
