#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>

#include "collect/activity_join.hpp"
#include "collect/command_join.hpp"
#include "collect/definition_table.hpp"
#include "collect/range_join.hpp"
#include "collect/recording_window.hpp"
#include "collect/zone_stack.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

/// What the rings of one process share.
struct ProcessState {
  ProcessState(Assembler& shared, const RecordingWindow& shared_gate, model::Process process)
      : assembler(shared),
        gate(shared_gate),
        definitions(shared, std::move(process)),
        commands(shared, shared_gate),
        activities(shared, shared_gate, definitions),
        ranges(shared) {}

  Assembler& assembler;
  const RecordingWindow& gate;
  DefinitionTable definitions;
  CommandJoin commands;
  ActivityJoin activities;
  RangeJoin ranges;
  /// The latest thread in the catalog with each of the system's ids.
  std::unordered_map<std::int64_t, model::Id> threads;
  /// Names that one thread gave to another, until that one records.
  std::map<std::int64_t, std::string> thread_names;
  model::Id driver_thread = 0;  ///< stands in for the thread of what the driver did by itself
};

/// Turns the records of one ring into events. It trusts nothing in them: the program may have
/// overwritten its ring, and may do so while it is read.
class RingDecoder {
 public:
  RingDecoder(ProcessState& process, std::int64_t tid)
      : process_(process),
        assembler_(process.assembler),
        tid_(tid),
        zones_(process.assembler, process.ranges.zones) {}

  /// Reads some whole records, and returns their bytes; a wrap record takes all that are left. 0 if
  /// they make no sense.
  std::size_t decode(std::span<const std::byte> records);

  /// Learns of the started ranges among records that decode() will get later, and returns their
  /// bytes as it does. Such a range labels the work of every thread, so all rings of a process
  /// must be looked at before any is decoded.
  std::size_t look_ahead(std::span<const std::byte> records);

  /// The ring's thread has ended.
  void end_thread();

 private:
  /// Caches the site of a host call, by its operation and its zone.
  struct KnownCall {
    record::Id operation = 0;
    model::Id zone = 0;
    std::uint32_t generation = 0;
    SitePool::Index site = unwanted;
  };
  /// Caches the zone that started ranges make of the thread's own, and the ticks for which it
  /// holds.
  struct Label {
    std::uint64_t version = 0;
    std::int64_t first_tick = 0;
    std::int64_t last_tick = 0;
    model::Id thread_zone = 0;
    model::Id zone = 0;
  };
  struct KnownName {
    record::Id in_process = 0;
    model::Id in_catalog = 0;
  };
  /// Caches the site and the queue of a command, by all that its record and its zone say.
  struct KnownCommand {
    std::uint64_t header = 0;
    record::Id queue_id = 0;
    model::Id zone = 0;
    std::array<std::uint64_t, 6> sizes{};
    std::uint32_t generation = 0;
    SitePool::Index site = unwanted;
    SitePool::Index hidden_site = unwanted;  ///< for a call made while nothing is recorded
    CommandJoin::Queue* queue = nullptr;
  };

  bool read_record(record::Header header, std::span<const std::byte> record);
  bool read_enqueue(std::span<const std::byte> record);
  bool read_completions(record::Header header, std::span<const std::byte> record);
  bool read_activity(std::span<const std::byte> record);
  void read_issue(const record::Issue& issue);
  void name_thread(std::int64_t tid, const std::string& name);
  void read_drivers_own(model::Site site, std::int64_t begin_ns, std::int64_t end_ns, double value);
  void read_mark(const record::Mark& mark);
  void read_sample(const record::Sample& sample);
  void read_interval(const record::Interval& interval);
  /// A hot loop writes one zone over and over, with nothing inside. Returns the bytes of such a
  /// run.
  std::size_t read_leaf_zones(std::span<const std::byte> records);
  void begin_zone(const record::Sample& begin);
  void note_range(const record::Sample& sample);

  model::Id thread();
  /// The zone of what this thread did at a tick: its own zones, and then the started ranges.
  model::Id zone_at(std::int64_t tick) {
    return process_.ranges.timeline.version() == 0 ? zones_.innermost() : zone_with_ranges(tick);
  }
  model::Id zone_with_ranges(std::int64_t tick);
  const ZoneStack::Child& zone_named(record::Id name);
  model::Site zone_site(model::Id zone);
  void add_moment(model::Site site, record::Id name, std::int64_t tick, double value);
  void learn(KnownCommand& known, const record::Enqueue& enqueue, std::size_t size_count,
             model::Id zone);

  ProcessState& process_;
  Assembler& assembler_;
  std::int64_t tid_;
  std::string thread_name_;
  model::Id thread_ = 0;
  ZoneStack zones_;
  Label label_;
  KnownName last_name_;
  std::array<KnownCall, 16> known_calls_{};
  std::array<KnownCommand, 64> known_commands_{};
};

}  // namespace kernlap::collect
