// The parts of the standard library that the interface uses, and its type for times.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernlap/api.h"

namespace kernlap {

/// Every time in the interface.
using Duration = std::chrono::nanoseconds;

}  // namespace kernlap
