// Puts the stages of a StageProfile into the trace, as ranges. Their ticks come from trace_tick().
#pragma once

#include <string_view>

#include "kernlap/detail/standard.hpp"
#include "record/ticks.hpp"

namespace kernlap::library {

/// Records a stage that the calling thread spent from `begin` to `end`. The collector decides
/// whether its time is taken off the zone around it.
void trace_stage(std::string_view name, record::Ticks begin, record::Ticks end) noexcept;

/// The same for a stage whose time was measured elsewhere. Its range starts at `begin`, and is
/// `time` long.
void trace_given_stage(std::string_view name, record::Ticks begin, record::Ticks end,
                       Duration time) noexcept;

}  // namespace kernlap::library
