// How the library's tools put what they measure into a trace, if one is being recorded.
#pragma once

#include <string_view>

#include "record/ticks.hpp"

namespace kernlap::library {

/// A tick for trace_interval; no_ticks while nobody records.
record::Ticks trace_tick() noexcept;
/// Records a range between two ticks on this thread, unless one of them is no_ticks.
void trace_interval(std::string_view name, record::Ticks begin, record::Ticks end) noexcept;

/// Tells the inline part of zones whether anyone records.
void update_recording_flag() noexcept;

}  // namespace kernlap::library
