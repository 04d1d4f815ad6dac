// Reads the records of one thread's ring. ring_decoder_zones.cpp has the part for zones and ranges,
// and ring_decoder_calls.cpp the part for an API's calls and their work.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>

#include "collect/definition_table.hpp"
#include "collect/range_join.hpp"
#include "collect/recording_window.hpp"
#include "collect/work_join.hpp"
#include "collect/zone_stack.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

/// What the rings of one process share.
struct ProcessState {
  ProcessState(Assembler& shared, const RecordingWindow& shared_window, model::Process process)
      : assembler(shared),
        window(shared_window),
        definitions(shared, std::move(process)),
        work(shared, shared_window, definitions),
        ranges(shared) {}

  Assembler& assembler;
  const RecordingWindow& window;
  DefinitionTable definitions;
  WorkJoin work;
  RangeJoin ranges;
  /// The latest thread in the catalog with each of the system's ids.
  std::unordered_map<std::int64_t, model::Id> threads;
  /// Names that one thread gave to another, until that one records.
  std::map<std::int64_t, std::string> thread_names;
  /// The threads that have entered the catalog, until the collector takes them.
  std::vector<model::Id> new_threads;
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
  /// Caches the zone that started ranges make of the thread's own, and the ticks for which it
  /// holds.
  struct Label {
    std::uint64_t version = 0;
    Ticks first_tick = record::no_ticks;
    Ticks last_tick = record::no_ticks;
    model::Id thread_zone = 0;
    model::Id zone = 0;
  };
  struct CachedName {
    record::Id in_process = 0;
    model::Id in_catalog = 0;
  };
  /// Caches what a host call becomes, by all that its record and its zone say but its id and times.
  struct CachedCall {
    std::uint64_t header = 0;
    std::uint64_t backend_and_queue = 0;
    std::uint64_t stack_and_device = 0;
    model::Id zone = 0;
    std::uint32_t generation = 0;  ///< of the SitePool
    record::Sizes sizes{};

    SitePool::Index site = unwanted;
    SitePool::Index hidden_site = unwanted;  ///< for a call made while nothing is recorded
    CallTable* table = nullptr;
    KeptCall kept;  ///< what the join keeps of it, if it is recorded
  };

  // These return false for a record that makes no sense.
  bool read_record(record::Header header, std::span<const std::byte> record);
  bool read_call(std::span<const std::byte> record);
  bool read_work(std::span<const std::byte> record);

  void read_thread_record(const record::ThreadRecord& record);
  void read_tick_record(const record::TickRecord& record);
  void read_value_record(const record::ValueRecord& record);
  void read_range_record(const record::RangeRecord& record);
  void read_driver_record(const record::DriverRecord& record);
  void read_dependency(const record::DependencyRecord& record);

  void name_thread(std::int64_t tid, const std::string& name);
  const CachedCall& cached_call(std::span<const std::byte> record, model::Id zone);
  void fill_cached_call(CachedCall& cached, std::size_t size_count);
  void add_call_without_work(const CachedCall& cached, const CallTimes& times);
  /// A hot loop writes one zone over and over, with nothing inside. Returns the bytes of such a
  /// run.
  std::size_t read_leaf_zones(std::span<const std::byte> records);
  void begin_zone(const record::ValueRecord& begin);
  void note_range(const record::ValueRecord& edge);

  model::Id thread();
  /// The zone of what this thread did at a tick: its own zones, and then the started ranges.
  model::Id zone_at(Ticks tick) {
    return process_.ranges.timeline.version() == 0 ? zones_.innermost() : zone_with_ranges(tick);
  }
  model::Id zone_with_ranges(Ticks tick);
  const ZoneStack::Child& zone_named(record::Id name);
  model::Site zone_site(model::Id zone);
  void add_moment(model::Site site, record::Id name, Ticks tick, double value);

  ProcessState& process_;
  Assembler& assembler_;
  std::int64_t tid_;
  std::string thread_name_;
  model::Id thread_ = 0;
  ZoneStack zones_;
  Label label_;
  CachedName last_name_;
  /// When a zone or a nested stage last began or ended on this thread. A stage that began before
  /// then may overlap it. On a thread that has had no zone, no stage is nested in anything.
  Ticks last_nesting_change_ = record::latest_ticks;
  std::array<CachedCall, 128> cached_calls_{};
};

}  // namespace kernlap::collect
