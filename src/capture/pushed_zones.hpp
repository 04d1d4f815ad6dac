// Pairs the pops of an annotation API with its pushes, on one thread.
#pragma once

#include <array>
#include <cstdint>

#include "record/writer.hpp"

namespace kernlap::capture {

/// An agent keeps one for each thread, and for each stack that its API has. It is too large to be
/// thread_local.
class PushedZones {
 public:
  /// A `name` of 0 only keeps the pairs right, for a push that is not to be recorded.
  void push(record::Id name) {
    if (depth_ < tokens_.size()) [[likely]] {
      tokens_[depth_] =
          name != 0 ? record::begin_zone(name, record::ZoneStyle::pushed) : record::no_zone;
    } else if (name != 0) {
      record::runtime->count_dropped(0, 1);
    }
    ++depth_;
  }

  void pop() {
    if (depth_ == 0) [[unlikely]] {
      if (record::is_recording()) {
        record::end_zone(record::no_zone);  // which ends nothing, and gives a warning
      }
    } else if (--depth_ < tokens_.size() && tokens_[depth_] != record::no_zone) [[likely]] {
      record::end_zone(tokens_[depth_]);
    }
  }

 private:
  std::uint64_t depth_ = 0;
  std::array<std::uint32_t, record::max_zone_depth> tokens_{};
};

}  // namespace kernlap::capture
