// The catalog tells what the ids in events stand for. Every string is the user's or the driver's
// own bytes: it may hold anything, valid UTF-8 or not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/event.hpp"

namespace kernlap::model {

/// Holds entries by their ids. Id 0, and any id that is not there, reads as an empty entry.
template <class Entry>
class Table {
 public:
  const Entry& operator[](Id id) const { return entries_[id < entries_.size() ? id : 0]; }

  /// One more than the highest id.
  [[nodiscard]] Id end_id() const { return static_cast<Id>(entries_.size()); }

  Id add(Entry entry) {
    entries_.push_back(std::move(entry));
    return end_id() - 1;
  }

  /// Puts an entry at an id above 0, growing the table if need be.
  void set(Id id, Entry entry) {
    if (id >= entries_.size()) {
      entries_.resize(std::size_t{id} + 1);
    } else if (!(entries_[id] == entry)) {
      edits_.push_back(id);
    }
    entries_[id] = std::move(entry);
  }

  /// Catches up with the table that this one is a copy of.
  void follow(const Table& original) {
    entries_.insert(entries_.end(),
                    original.entries_.begin() + static_cast<std::ptrdiff_t>(entries_.size()),
                    original.entries_.end());
    while (edits_.size() < original.edits_.size()) {
      const Id id = edits_.emplace_back(original.edits_[edits_.size()]);
      entries_[id] = original.entries_[id];
    }
  }

  /// The ids that `set` has changed, oldest first, so that a copy can follow.
  [[nodiscard]] const std::vector<Id>& edits() const { return edits_; }

 private:
  std::vector<Entry> entries_ = std::vector<Entry>(1);
  std::vector<Id> edits_;
};

/// One `kernlap run`.
struct Run {
  std::string kernlap_version;
  std::string host;
  std::string boot_id;  ///< runs with the same one share their monotonic clock
  std::vector<std::string> command;
  std::optional<std::int64_t> rank;
  std::int64_t start_ns = 0;       ///< when the program was started
  std::int64_t start_unix_ns = 0;  ///< the same moment on the wall clock

  bool operator==(const Run&) const = default;
};

/// One process image: an exec starts another, with the same pid.
struct Process {
  Id run = 0;
  std::int64_t pid = 0;
  std::string name;

  bool operator==(const Process&) const = default;
};

struct Thread {
  Id process = 0;
  std::int64_t tid = 0;
  std::string name;

  bool operator==(const Thread&) const = default;
};

/// An API through which work reaches a device. A trace describes its own, so that a reader needs to
/// know none of them.
struct Backend {
  std::string name;                       ///< in lower case, as the outputs give it
  std::string queue_word;                 ///< what its users call a queue
  bool reports_kernel_resources = false;  ///< whether Site::registers and shared_bytes are known

  bool operator==(const Backend&) const = default;
};

/// What one compute unit of a device can hold at a time. Whatever is unknown is 0.
struct UnitLimits {
  std::uint32_t items = 0;  ///< work-items, or threads
  std::uint32_t groups = 0;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
  std::uint32_t reserved_shared_bytes = 0;  ///< what the driver takes of those for each group
  std::uint32_t warp_size = 0;              ///< work-items that run in step

  bool operator==(const UnitLimits&) const = default;
};

/// A device of a run's host. Processes that use the same device share the entry.
struct Device {
  Id run = 0;
  BackendId backend = 0;
  std::string name;
  std::string platform;
  std::string driver;
  std::string key;  ///< tells devices of one host apart, also those of one name
  std::uint64_t compute_units = 0;
  std::uint64_t max_group_size = 0;
  std::uint64_t memory_bytes = 0;
  std::int64_t resolution_ns = 0;
  bool is_cpu = false;
  UnitLimits unit;

  bool operator==(const Device&) const = default;
};

struct Queue {
  Id process = 0;
  Id device = 0;
  std::uint64_t number = 0;  ///< in its process: the order of creation, or the driver's stream id
  bool out_of_order = false;

  bool operator==(const Queue&) const = default;
};

/// Device code. Equal source built with equal options is one entry.
struct Program {
  std::uint64_t source_hash = 0;
  std::string options;

  bool operator==(const Program&) const = default;
};

/// A node in the tree of zones. A parent's id is always lower than its children's.
struct Zone {
  Id parent = 0;
  Id name = 0;

  bool operator==(const Zone&) const = default;
};

/// A place in the host's code. Its texts are ids of names, and whatever is unknown is 0.
struct Frame {
  Id function = 0;
  Id file = 0;
  std::uint32_t line = 0;
  Id module = 0;
  std::uint64_t module_offset = 0;
  /// The frame lies in the system, a driver, a framework or a wrapper, so it is no call site.
  bool is_library = false;

  bool operator==(const Frame&) const = default;
};

/// A call stack, as its innermost frame and the stack of its caller, whose id is always lower.
struct Stack {
  Id caller = 0;
  Id frame = 0;

  bool operator==(const Stack&) const = default;
};

struct Attribute {
  std::string key;
  std::string value;

  bool operator==(const Attribute&) const = default;
};

struct AttributeSet {
  std::vector<Attribute> attributes;

  bool operator==(const AttributeSet&) const = default;
};

struct Catalog {
  Table<Run> runs;  ///< a file holds one, with id 1
  Table<std::string> names;
  Table<Process> processes;
  Table<Thread> threads;
  Table<Device> devices;
  Table<Queue> queues;
  Table<Program> programs;
  Table<Zone> zones;
  Table<Backend> backends;
  Table<Frame> frames;
  Table<Stack> stacks;
  Table<AttributeSet> attribute_sets;
};

}  // namespace kernlap::model
