// Follows which ranges and Python frames are open on one thread, as time goes on.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "import/foreign/gathered_trace.hpp"
#include "model/builder.hpp"

namespace kernlap::imports {

/// Turns the texts of frames into stacks of the catalog.
class StackNamer {
 public:
  StackNamer(const TextTable& texts, model::Builder& builder) : texts_(texts), builder_(builder) {}

  model::Id call(model::Id caller, Text frame);
  /// For a HostType::stack.
  model::Id whole_stack(Text frames);

 private:
  const TextTable& texts_;
  model::Builder& builder_;
  std::unordered_map<Text, model::Frame> frames_;
  std::unordered_map<Text, model::Id> whole_stacks_;
};

/// Events must be given in the order of their beginnings, and the longer of two first.
class OpenRanges {
 public:
  /// Closes whatever does not enclose this event. `tick_ns` is the step of the file's clock.
  void advance_to(const GatheredEvent& event, std::int64_t tick_ns);
  void open_range(std::int64_t end_ns, model::Id zone, Text stack);
  void open_frame(std::int64_t end_ns, Text frame);

  /// The innermost open zone, or 0.
  [[nodiscard]] model::Id zone() const { return ranges_.empty() ? 0 : ranges_.back().zone; }
  /// The same for a later moment, to which this thread has not advanced.
  [[nodiscard]] model::Id zone_at(std::int64_t time_ns) const;
  /// Most frames launch nothing, so a stack enters the catalog only when it is asked for.
  model::Id stack(StackNamer& namer);

 private:
  struct OpenRange {
    std::int64_t end_ns;
    model::Id zone;
    Text stack;  ///< its own, or else the nearest that an enclosing range has
  };
  struct OpenFrame {
    std::int64_t end_ns;
    Text text;
  };

  std::vector<OpenRange> ranges_;
  std::vector<OpenFrame> frames_;
  std::vector<model::Id> stacks_;  ///< of the outermost frames, as far as they were asked for
};

}  // namespace kernlap::imports
