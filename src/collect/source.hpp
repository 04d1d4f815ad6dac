// Where a collector finds rings: in a session's files, or in its own process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/progress.hpp"
#include "record/control.hpp"
#include "record/layout.hpp"

namespace kernlap::collect {

/// The segment of one process image.
class SegmentSource {
 public:
  virtual ~SegmentSource() = default;

  /// The next block, which is said to be `bytes` long; the Identity if that is 0. Empty if it
  /// cannot be had. It stays valid as long as this source.
  virtual std::span<std::byte> next_block(std::size_t bytes) = 0;
  /// If the system refused to map the block that was last asked for: why. It may be asked for
  /// again. Empty if the block was not there at all.
  [[nodiscard]] virtual std::string mapping_error() const { return {}; }
  /// Once false, nothing more is written.
  [[nodiscard]] virtual bool is_alive() const = 0;
};

class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual record::Control& control() const = 0;
  [[nodiscard]] virtual record::ReaderSlot reader() const = 0;
  /// The segments that have appeared since the last call.
  virtual std::vector<std::unique_ptr<SegmentSource>> new_segments() = 0;
  /// Warnings about processes whose segments this source could not offer. `is_final` says that
  /// new_segments() will not be called again.
  virtual std::vector<model::Notice> take_warnings(bool /*is_final*/) { return {}; }
};

}  // namespace kernlap::collect
