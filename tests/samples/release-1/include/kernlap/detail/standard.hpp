// The parts of the standard library that the interface uses. <chrono>, <functional> and <memory>
// would triple the time that it takes to compile, so libstdc++'s smaller headers stand in for them.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#if defined(__GLIBCXX__) && _GLIBCXX_RELEASE == 12
#include <bits/chrono.h>
#include <bits/std_function.h>
#include <bits/unique_ptr.h>
#else
#include <chrono>
#include <functional>
#include <memory>
#endif

#include "kernlap/api.h"

namespace kernlap {

/// Every time in the interface.
using Duration = std::chrono::nanoseconds;

}  // namespace kernlap
