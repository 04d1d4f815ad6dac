#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "collect/activity_join.hpp"
#include "collect/command_join.hpp"
#include "collect/definition_table.hpp"
#include "collect/gate.hpp"
#include "collect/range_join.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

/// What the rings of one process share.
struct ProcessState {
  ProcessState(Assembler& shared, const Gate& shared_gate, trace::Process process)
      : assembler(shared),
        gate(shared_gate),
        definitions(shared, std::move(process)),
        commands(shared),
        activities(shared, shared_gate, definitions),
        ranges(shared) {}

  Assembler& assembler;
  const Gate& gate;
  DefinitionTable definitions;
  CommandJoin commands;
  ActivityJoin activities;
  RangeJoin ranges;
  /// Names that one thread gave to another, until that one records.
  std::map<std::int64_t, std::string> thread_names;
  trace::Id driver_thread = 0;  ///< stands in for the thread of what the driver did by itself
};

/// Turns the records of one ring into events. It trusts nothing in them: the program may have
/// overwritten its ring, and may do so while it is read.
class RingDecoder {
 public:
  RingDecoder(ProcessState& process, std::int64_t tid)
      : process_(process), assembler_(process.assembler), tid_(tid) {}

  /// Reads some whole records, and returns their bytes; a wrap record takes all that are left. 0 if
  /// they make no sense.
  std::size_t decode(std::span<const std::byte> records);

  /// The ring's thread has ended.
  void end_thread();

 private:
  struct OpenZone {
    std::int64_t begin = 0;
    trace::Id zone = 0;
    std::uint32_t generation = 0;
    SitePool::Index site = unwanted;  ///< also if it began unseen, or while paused
  };
  /// What a zone's name, or a call's operation, came to inside a zone.
  struct KnownSpan {
    record::Id id = 0;
    trace::Id parent = 0;
    trace::Id zone = 0;
    std::uint32_t generation = 0;
    SitePool::Index site = unwanted;
  };
  struct KnownCommand {
    std::uint64_t header = 0;
    record::Id queue_id = 0;
    trace::Id zone = 0;
    std::array<std::uint64_t, 6> sizes{};
    std::uint32_t generation = 0;
    SitePool::Index site = unwanted;
    CommandJoin::Queue* queue = nullptr;
  };

  bool decode_rare(record::Header header, std::span<const std::byte> record);
  bool read_enqueue(std::span<const std::byte> record);
  bool read_completions(record::Header header, std::span<const std::byte> record);
  bool read_activity(std::span<const std::byte> record);
  void read_issue(const record::Issue& issue);
  void name_thread(std::int64_t tid, const std::string& name);
  void read_drivers_own(trace::Site site, std::int64_t begin_ns, std::int64_t end_ns, double value);
  void read_mark(const record::Mark& mark);
  void read_sample(const record::Sample& sample);
  void read_interval(const record::Interval& interval);
  /// A hot loop writes one zone over and over, with nothing inside. Returns the bytes of such a
  /// run.
  std::size_t read_leaf_zones(std::span<const std::byte> records);
  void begin_zone(const record::Mark& mark);
  void end_zone(const record::Mark& mark);
  void forget_zones(std::size_t depth);

  trace::Id thread();
  [[nodiscard]] trace::Id zone() const { return zones_.empty() ? 0 : zones_.back().zone; }
  trace::Site named_site(trace::Kind kind, record::Id name);
  trace::Site zone_site(trace::Id zone);
  const KnownSpan& known_zone(record::Id name);
  void learn(KnownCommand& known, const record::Enqueue& enqueue, std::size_t size_count);

  ProcessState& process_;
  Assembler& assembler_;
  std::int64_t tid_;
  std::string thread_name_;
  trace::Id thread_ = 0;
  std::vector<OpenZone> zones_;
  std::array<KnownSpan, 256> known_zones_{};
  std::array<KnownSpan, 16> known_calls_{};
  std::array<KnownCommand, 64> known_commands_{};
};

}  // namespace kernlap::collect
