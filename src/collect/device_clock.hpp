// Lays one device's stamps onto the host's timeline, from what must be true: a command is queued
// during its enqueue call, starts after that call began, and has ended when it is seen to have.
// Durations are never changed. docs/guarantees.md explains the method to users.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "collect/clock_line.hpp"
#include "model/event.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

/// A command that has ended without an error.
struct EndedCommand {
  std::int64_t call_begin_ns;
  std::int64_t call_end_ns;
  std::int64_t observed_ns;
  record::Stamps stamps;
  std::uint32_t site;
  std::uint32_t epoch;          ///< for the DeviceClock's own use
  model::Id ordered_queue = 0;  ///< its queue, if that runs one command at a time
  bool has_call = true;   ///< else the times of its call are only bounds, and are not reported
  bool is_plain = false;  ///< for the DeviceClock's own use
  model::CallId id = 0;
};

/// What was learned of a clock while placing some commands.
struct PlacementReport {
  std::uint64_t fitted = 0;
  std::uint64_t timeless = 0;  ///< commands whose stamps come from no running clock
  std::uint64_t misfits = 0;   ///< commands that took longer than the host saw pass
  std::uint64_t jumps = 0;
  std::uint64_t moved = 0;
  std::int64_t uncertainty_ns = 0;
  std::int64_t offset_ns = 0;
  double drift_ppm = 0;
  std::optional<std::int64_t> query_error_ns;  ///< where the driver's paired query was wrong
};

class DeviceClock {
 public:
  /// Appends one command to `out` for each of `commands`, in order: timed, or else suspect.
  PlacementReport place(std::span<EndedCommand> commands, std::vector<model::Command>& out);

  /// The driver's own claim about its clock. It is checked against the fit, never used.
  void note_query(std::uint64_t device_ns, std::int64_t host_ns) { query_ = {device_ns, host_ns}; }

  [[nodiscard]] bool has_seen_commands() const { return has_seen_commands_; }

 private:
  struct Reading {
    std::uint64_t device_ns;
    std::int64_t host_ns;
  };
  /// A time during which the device's clock ran without a jump. Its line is relative to `origin`.
  struct Epoch {
    Reading origin;
    Reading latest;                ///< a recent stamp, and the middle of when it can have been
    std::int64_t latest_slack_ns;  ///< half the length of that interval
    ClockLine line;
    std::uint32_t stretch_commands = 0;
    std::int64_t stretch_began_ns = 0;

    [[nodiscard]] std::int64_t to_host_ns(std::uint64_t device_ns) const;
  };

  void judge(std::span<EndedCommand> commands, PlacementReport& report);
  std::uint32_t find_epoch(Reading reading, std::int64_t slack_ns, PlacementReport& report);
  void add_bounds(EndedCommand& ended, PlacementReport& report);
  void place_one(const EndedCommand& ended, model::Command& command, PlacementReport& report);
  void check_query(PlacementReport& report);

  std::vector<Epoch> epochs_;
  bool has_seen_commands_ = false;
  EndedCommand first_alike_{};  ///< the first of the latest commands whose stamps are all equal
  bool frozen_ = false;
  std::optional<Reading> query_;
  Reading last_end_{};  ///< of the command placed last
};

}  // namespace kernlap::collect
