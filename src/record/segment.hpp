// Makes and grows the memory into which one process records.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "record/layout.hpp"

namespace kernlap::record {

/// The blocks of this process image. They stay mapped until it ends, and no descriptor stays open,
/// because programs close descriptors that they don't know. The caller keeps threads apart.
class Segment {
 public:
  /// Starts the segment: as a file in the session's folder, or in private memory if that is empty.
  bool create(const std::string& session);
  [[nodiscard]] bool exists() const { return !blocks_.empty(); }

  /// Adds a zeroed block of at least `bytes`. Null if there is no room.
  Block* add(BlockType type, std::size_t bytes);
  /// Puts later blocks into private memory, as the session has ended.
  void leave_session() { path_.clear(); }

  [[nodiscard]] const std::vector<Block*>& blocks() const { return blocks_; }

 private:
  std::string path_;
  std::uint64_t file_bytes_ = 0;
  std::vector<Block*> blocks_;
};

}  // namespace kernlap::record
