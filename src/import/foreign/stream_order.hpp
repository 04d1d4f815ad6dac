// Works out what waited for what, by following the latest call on each stream. An event stands for
// the call that was the latest on its stream when the event was recorded. The dependencies are
// those that kernlap's own agent for CUDA would have written.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "import/foreign/gathered_trace.hpp"
#include "import/foreign/names.hpp"
#include "model/builder.hpp"

namespace kernlap::imports {

/// Calls must be given in the order of their beginnings.
class StreamOrder {
 public:
  struct Call {
    Scope scope = 0;
    Correlation id = 0;
    model::Id process = 0;
  };

  StreamOrder(const GatheredTrace& trace, model::Builder& builder, model::BackendId backend);

  /// The call has put work on this stream.
  void note_command(const Call& call, std::uint32_t stream);
  /// For a call without work. Returns whether it is a wait of the host with a known cause.
  bool note_call(const Call& call, CallRole role);

 private:
  struct Latest {
    Correlation call = 0;
    bool is_a_wait = false;  ///< It does no work, so the next command must name it.
  };
  struct RecordedEvent {
    std::uint32_t stream = 0;
    Correlation stands_for = 0;
  };

  bool depend(const Call& call, model::DependencyKind kind, Correlation awaited);
  bool note_device_wait(const Call& call);

  const GatheredTrace& trace_;
  model::Builder& builder_;
  model::BackendId backend_;
  std::vector<Latest> latest_;                         ///< by stream
  std::unordered_map<CallKey, RecordedEvent> events_;  ///< by the call that records each
  std::map<Scope, std::set<std::uint32_t>> streams_used_since_device_wait_;
};

}  // namespace kernlap::imports
