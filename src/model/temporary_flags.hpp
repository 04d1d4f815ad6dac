#pragma once

#include <cstdint>

namespace kernlap::model {

/// A range whose enclosing zone is on another thread, and so loses none of its own time to it.
inline constexpr std::uint32_t beside_parent = 8192;

}  // namespace kernlap::model
