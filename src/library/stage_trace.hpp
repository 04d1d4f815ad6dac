// Puts the stages of a StageProfile into the trace, as ranges.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernlap/detail/standard.hpp"

namespace kernlap::library {

/// A moment on one thread, at which a stage begins or ends.
struct StageBoundary {
  /// On the calling thread.
  static StageBoundary now() noexcept;

  std::int64_t tick = 0;       ///< 0 if nobody was recording
  const void* ring = nullptr;  ///< identifies the thread's ring, if it has ever begun a zone
  std::uint64_t position = 0;  ///< how much the thread had written into that ring
};

/// Records a stage that the calling thread spent from `begin` to `end`. Returns the boundary at
/// which the next stage begins.
StageBoundary trace_stage(std::string_view name, const StageBoundary& begin,
                          const StageBoundary& end) noexcept;

/// The same for a stage whose time was measured elsewhere. Its range starts at `begin`, and is
/// `time` long.
StageBoundary trace_given_stage(std::string_view name, const StageBoundary& begin,
                                const StageBoundary& end, Duration time) noexcept;

}  // namespace kernlap::library
