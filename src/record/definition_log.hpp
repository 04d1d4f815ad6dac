#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "record/definitions.hpp"
#include "record/segment.hpp"

namespace kernlap::record {

/// This process's definitions. They are kept in private memory too, so that they can be made before
/// anyone records, and outlive a fork. The caller keeps threads apart.
class DefinitionLog {
 public:
  /// 0 once the log is full.
  Id define(DefinitionType type, std::string_view content);

  /// Copies what the segment lacks into it. False if it had no room.
  bool publish(Segment& segment);
  /// The next segment starts empty.
  void forget_segment() {
    published_ = 0;
    block_ = nullptr;
  }

 private:
  std::deque<std::string> entries_;  ///< as the segment holds them
  std::unordered_map<std::string_view, Id> ids_;
  std::string scratch_;
  std::size_t bytes_ = 0;
  std::size_t published_ = 0;
  Block* block_ = nullptr;
};

}  // namespace kernlap::record
