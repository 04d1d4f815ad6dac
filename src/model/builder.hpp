// Makes a whole trace out of plain names and nanoseconds, and feeds it to a Sink. Importers and
// tests use it, so that they need know nothing of batches, sites' indices or rings.
//
//   Builder builder({.host = "node1", .start_ns = 0}, sink);
//   const Id process = builder.process(4711, "train");
//   const Id device = builder.device({.backend = builder.backend({"toy", "queue"}), .name =
//   "GPU"}); const Site gemm = builder.command_site(Kind::kernel, "gemm", builder.queue(process,
//   device, 1)); builder.add_command(gemm, 1000, 4000); builder.finish();
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/catalog.hpp"
#include "model/progress.hpp"
#include "model/sink.hpp"

namespace kernlap::model {

/// The sink gets only what keeps the promises of event.hpp and limits.hpp, whatever times it is
/// given. One thread at a time may use a Builder.
class Builder {
 public:
  /// All times, `run.start_ns` too, are on one clock of the caller's choice.
  Builder(Run run, Sink& sink);

  // Each of these returns the id of a catalog entry, and adds the entry when it is first asked for.
  // They throw Error once the catalog would pass its limit.

  Id name(std::string_view text);
  /// Back ends are told apart by their names.
  BackendId backend(const Backend& backend);
  Id process(std::int64_t pid, std::string_view name = {});
  Id thread(Id process, std::int64_t tid, std::string_view name = {});
  /// Devices are told apart by their back end, name and key.
  Id device(Device device);
  Id queue(Id process, Id device, std::uint64_t number, bool out_of_order = false);
  Id program(const Program& program);
  /// `parent` is 0 at the top level. Past the limit of nesting, it returns `parent`.
  Id zone(Id parent, std::string_view name);
  /// The stack in which `caller`, which is 0 for the outermost frame, has called `frame`.
  Id stack(Id caller, const Frame& frame);
  Id attributes(const std::vector<Attribute>& attributes);

  // These fill in what a site needs at least. The caller may set its other fields.

  /// For a kernel or a transfer. The device and the back end are those of the queue.
  Site command_site(Kind kind, std::string_view name, Id queue, Id thread = 0);
  /// For something on the host, inside `parent_zone`. A range gets a zone of its own there.
  Site span_site(Kind kind, std::string_view name, Id thread, Id parent_zone = 0);

  /// Adds work that ran on a device, and of whose host call nothing is known.
  void add_command(const Site& site, std::int64_t start_ns, std::int64_t end_ns);
  /// `command.site` is ignored. A timed command whose times cannot be true is added as suspect.
  void add_command(const Site& site, Command command);
  void add_span(const Site& site, std::int64_t begin_ns, std::int64_t end_ns);
  /// `span.site` is ignored. A span whose times cannot be true is counted as dropped.
  void add_span(const Site& site, Span span);
  void add_dependency(const Dependency& dependency);

  /// Sends the events so far as a batch. That also happens by itself whenever a batch is full.
  void flush();
  /// Sends the rest, and then `progress` as the last one, with `ended` set. Unless it has a time,
  /// the run ends with its latest event.
  void finish(Progress progress = {});

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }

 private:
  struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const {
      return std::hash<std::string_view>()(text);
    }
  };

  template <class Index, class Entry>
  Id find_or_add(Index& index, const typename Index::key_type& key, Table<Entry>& table,
                 Entry entry, std::size_t text_bytes = 0);
  std::uint32_t index_of(const Site& site);
  void flush_if_full();

  Sink& sink_;
  Catalog catalog_;
  std::size_t catalog_bytes_ = 0;
  std::unordered_map<std::string, Id, TextHash, std::equal_to<>> names_;
  std::map<std::string, Id> backends_;
  std::map<std::int64_t, Id> processes_;
  std::map<std::pair<Id, std::int64_t>, Id> threads_;
  std::map<std::tuple<BackendId, std::string, std::string>, Id> devices_;
  std::map<std::tuple<Id, Id, std::uint64_t>, Id> queues_;
  std::map<std::pair<std::uint64_t, std::string>, Id> programs_;
  std::map<std::pair<Id, Id>, Id> zones_;
  std::vector<std::size_t> zone_depths_{0};
  std::map<std::tuple<Id, Id, std::uint32_t, Id, std::uint64_t>, Id> frames_;
  std::map<std::pair<Id, Id>, Id> stacks_;
  std::map<std::vector<std::string>, Id> attribute_sets_;

  Batch batch_;
  std::unordered_map<Site, std::uint32_t, SiteHash> site_indices_;
  std::int64_t latest_ns_;
  std::uint64_t dropped_spans_ = 0;
};

}  // namespace kernlap::model
