// The definitions that one process has made, and their copy in its segment.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "record/definitions.hpp"
#include "record/segment.hpp"

namespace kernlap::record {

/// The definitions are kept in private memory too, so that they can be made before anyone records,
/// and outlive a fork. The log is never destroyed. The caller keeps threads apart.
class DefinitionLog {
 public:
  /// Returns 0 if the definition is new and its sort has spent its budget.
  Id define(DefinitionType type, std::string_view content);

  /// Copies what the segment lacks into it. False if it had no room.
  bool publish(Segment& segment);
  /// The next segment starts empty.
  void forget_segment() {
    last_published_ = &before_first_;
    block_ = nullptr;
  }

  /// For a child that was forked while another thread was changing the log. The list of entries is
  /// whole at every moment, so all the rest is built again from it.
  void repair();

 private:
  struct Entry {
    std::string bytes;  ///< as the segment holds them
    std::atomic<Entry*> next = nullptr;
  };
  struct Index {
    std::unordered_map<std::string_view, Id> ids;
    std::string scratch;
    std::array<std::size_t, 3> bytes_by_sort{};  ///< labels and stacks have budgets of their own
    Entry* last = nullptr;
    Index* abandoned = nullptr;  ///< stays reachable, or a leak checker would blame the program
  };

  Id add_to_index(Entry& entry);

  Entry before_first_;
  Index* index_ = new Index{.last = &before_first_};
  const Entry* last_published_ = &before_first_;
  Block* block_ = nullptr;
};

}  // namespace kernlap::record
