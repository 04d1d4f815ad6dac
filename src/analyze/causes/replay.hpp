// Plays an excerpt of a run again with something taken out, to tell how much sooner it would end.
//
// Unless the edit shortens it, every command and every stretch of host work keeps its recorded
// length. What moves is when each can begin:
//
// - The host goes from call to call at its recorded pace, and leaves a wait once the awaited
//   commands have ended.
// - A command starts once it has been launched, its recorded dependencies have ended, and so have
//   the commands that had ended on its device before it started. The last keeps the device from
//   doing more at once than it really did, and covers dependencies that a trace does not list.
//
// With nothing taken out, a replay gives the recorded times. The host is one timeline, so a run
// whose threads launch side by side cannot be replayed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analyze/causes/excerpt.hpp"
#include "analyze/totals/event_totals.hpp"

namespace kernlap::analyze {

/// What a replay takes out.
struct Edit {
  std::vector<Stretch> host_cuts;            ///< host time that passes at once; in any order
  std::vector<bool> dropped_commands;        ///< by index in Replay::commands(); empty for none
  std::vector<std::int64_t> shortenings_ns;  ///< of each command, likewise
  bool drops_waits = false;                  ///< all but the last
  bool drops_hand_overs = false;  ///< the device goes from one command to the next at once
  bool frees_queues = false;      ///< no queue waits for another, but they share their device
};

class Replay {
 public:
  /// A wait, or the call of a blocking command.
  struct Wait {
    Stretch stretch;
    std::uint32_t site = 0;
    std::optional<std::uint32_t> node;  ///< of what it is known to have waited for
    bool is_blocking_call = false;
    std::uint32_t command = 0;  ///< of a blocking call
  };

  Replay(const model::Catalog& catalog, const Excerpt& excerpt);

  /// How much sooner the excerpt would end.
  [[nodiscard]] std::int64_t gain_ns(const Edit& edit) const;
  /// Whether its host is one timeline, and the calls of most commands are known.
  [[nodiscard]] bool is_honest() const { return is_honest_; }

  [[nodiscard]] const model::Site& site(std::uint32_t index) const { return sites_[index]; }
  /// In the order of their calls. A command without one has a call of no length at its start.
  [[nodiscard]] const std::vector<model::Command>& commands() const { return commands_; }
  /// Those of the threads that launch, in the order of their beginnings. Waits are not among them.
  [[nodiscard]] const std::vector<model::Span>& spans() const { return spans_; }
  [[nodiscard]] const std::vector<Wait>& waits() const { return waits_; }
  /// The stretches between the first call and the last in which the host was in no call of the API.
  [[nodiscard]] const std::vector<Stretch>& host_work() const { return host_work_; }
  /// From the first start of a command to the last end, and how much of that some device was busy.
  [[nodiscard]] Stretch active() const { return active_; }
  [[nodiscard]] std::int64_t busy_ns() const { return busy_ns_; }
  /// From a call to the start of its command on an idle device.
  [[nodiscard]] std::int64_t usual_latency_ns() const { return usual_latency_ns_; }
  /// By index: whether a recorded dependency on another queue is what the command waited for last.
  [[nodiscard]] const std::vector<bool>& is_chained() const { return is_chained_; }

 private:
  class Sweep;

  /// Steps at one time are taken in this order.
  enum class StepKind : std::uint8_t { end, wait_end, wait_begin, call, start, end_at_start };
  struct Step {
    std::int64_t time_ns;
    std::uint32_t index;  ///< of the command or the wait
    StepKind kind;
  };

  /// Where a command runs, as small numbers that index the state of a sweep.
  struct Seat {
    std::uint32_t queue = 0;
    std::uint32_t device = 0;
    std::optional<std::uint32_t> node;
    bool is_first_of_name = false;
  };

  using NodeKey = std::tuple<model::Id, model::BackendId, model::CallId>;

  void take_events(const Excerpt& excerpt);
  void link_dependencies(const std::vector<model::Dependency>& dependencies);
  [[nodiscard]] std::optional<std::uint32_t> node_of(const model::Site& site,
                                                     model::CallId id) const;
  void seat_commands();
  void order_steps();
  void find_host_work();
  void learn_usual_delays();

  const model::Catalog& catalog_;
  const std::vector<model::Site>& sites_;
  std::vector<model::Command> commands_;
  std::vector<Seat> seats_;
  std::vector<model::Span> spans_;
  std::vector<Wait> waits_;
  std::vector<Step> steps_;
  std::vector<Stretch> host_work_;
  std::vector<bool> is_chained_;
  std::map<model::Id, std::uint32_t> queue_numbers_;
  std::map<model::Id, std::uint32_t> device_numbers_;

  // A node is a call that a dependency names: one with commands, a marker, a barrier or a wait.
  std::map<NodeKey, std::uint32_t> nodes_;
  std::vector<std::vector<std::uint32_t>> awaited_by_node_;

  Stretch active_;
  std::int64_t busy_ns_ = 0;
  std::int64_t host_end_ns_ = model::missing;
  std::int64_t usual_call_ns_ = 0;  ///< of a call that does not block
  std::int64_t usual_latency_ns_ = 0;
  std::int64_t usual_hand_over_ns_ = 0;  ///< from one command's end to the start of a waiting one
  bool is_honest_ = true;
};

/// The share of a device's compute units that a launch of this size can keep busy. It may be more
/// than 1, and is 1 where the device or the size is unknown.
double share_of_device(const model::Site& size, const model::Device& device);

}  // namespace kernlap::analyze
