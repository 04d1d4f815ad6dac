// Translates the ids in one process's records into entries of the catalog.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "collect/assembler.hpp"
#include "record/definitions.hpp"

namespace kernlap::collect {

/// One process's definitions, and what they are in the catalog. An entry is added to the catalog
/// when an event first needs it. An id of the wrong type, or of nothing, reads as unknown.
class DefinitionTable {
 public:
  DefinitionTable(Assembler& assembler, model::Process process)
      : assembler_(assembler), unlisted_process_(std::move(process)) {}

  /// Reads whole definitions from the log. False if the bytes make no sense.
  bool read(std::span<const std::byte> log);

  /// Whether a back end has said that it lost records of work.
  [[nodiscard]] bool has_dropped_work() const { return has_dropped_work_; }
  /// When a back end said that it stopped recording, if one did.
  [[nodiscard]] std::optional<std::int64_t> recording_lost_ns() const { return recording_lost_ns_; }

  model::Id process();
  model::Id name(record::Id id);
  model::BackendId backend(record::Id id);
  [[nodiscard]] const std::string& text(record::Id id) const;
  /// The fields of a site that an Operation decides.
  model::Site site_of(record::Id operation);
  /// Gives a kernel the name of its zone, where a record::KernelLabel says so.
  void apply_kernel_label(model::Site& site) const;

  /// Its frames are named when it is first asked for.
  model::Id stack(record::Id id);
  /// The device's id in the catalog.
  model::Id device_in_catalog(record::Id id);

  struct QueueEntry {
    model::Id queue = 0;
    std::shared_ptr<ClockedDevice> device;
  };
  /// The entry stays valid as long as this table.
  const QueueEntry& queue(record::Id id);
  /// The fields of a command's site that its operation, its queue and its sizes decide.
  model::Site command_site(record::Id operation, record::Id queue_id,
                           std::span<const std::uint64_t> sizes);

 private:
  using StackFrames = std::vector<record::StackFrame>;
  struct Entry {
    std::variant<std::monostate, std::string, record::Backend, record::Device, record::Queue,
                 record::Program, record::Operation, record::Module, record::PythonFunction,
                 record::PlaceName, StackFrames>
        content;
    model::Id id = 0;  ///< in the catalog
  };

  template <class Content>
  Content get(record::Id id) const;
  void add(record::DefinitionType type, std::string_view content);
  model::Id with_frame(model::Id caller, const record::StackFrame& frame);
  std::string text_of_place(const record::PlaceName& name);
  void add_notice(const record::Notice& notice);
  const std::shared_ptr<ClockedDevice>& device(record::Id id);

  Assembler& assembler_;
  model::Process unlisted_process_;
  model::Id process_ = 0;
  bool has_dropped_work_ = false;
  std::optional<std::int64_t> recording_lost_ns_;
  std::vector<Entry> entries_ = std::vector<Entry>(1);
  std::unordered_map<record::Id, QueueEntry> queues_;
  std::unordered_map<record::Id, std::shared_ptr<ClockedDevice>> devices_;
  std::unordered_map<record::Id, record::ClockPair> clock_pairs_;
  /// By the label's name in the catalog: the part that a kernel's own name must have.
  std::unordered_map<model::Id, record::Id> kernel_labels_;
};

}  // namespace kernlap::collect
