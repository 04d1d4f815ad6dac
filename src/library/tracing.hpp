// How the library's tools put what they measure into a trace, if one is being recorded.
#pragma once

#include <cstdint>
#include <string_view>

namespace kernlap::library {

/// A tick for trace_interval; 0 while nobody records.
std::int64_t trace_tick() noexcept;
/// Records a range between two ticks on this thread, unless one of them is 0.
void trace_interval(std::string_view name, std::int64_t begin_tick, std::int64_t end_tick) noexcept;

/// Tells the inline part of zones whether anyone records.
void update_recording_flag() noexcept;

}  // namespace kernlap::library
