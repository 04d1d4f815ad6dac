#include "model/builder.hpp"

#include <algorithm>
#include <limits>

#include "kernlap/error.hpp"
#include "model/kinds.hpp"
#include "model/limits.hpp"
#include "model/times.hpp"

namespace kernlap::model {
namespace {

/// Large enough to compress well, and small enough to stay in the processor's cache.
constexpr std::size_t events_in_a_batch = 16384;
static_assert(events_in_a_batch <= max_batch_events);

/// Takes from a command the times that cannot be true.
void make_sound(Command& command) {
  if (command.status == Status::timed && !is_interval(command.start_ns, command.end_ns)) {
    command.status = Status::suspect;
  }
  if (command.status != Status::timed) {
    command.start_ns = missing;
    command.end_ns = missing;
  }
  if (!is_interval(command.call_begin_ns, command.call_end_ns)) {
    command.call_begin_ns = missing;
    command.call_end_ns = missing;
  }
  for (std::int64_t* stamp_ns : {&command.queued_ns, &command.submit_ns}) {
    if (!is_time(*stamp_ns)) {
      *stamp_ns = missing;
    }
  }
}

}  // namespace

Builder::Builder(Run run, Sink& sink) : sink_(sink), latest_ns_(run.start_ns) {
  if (!is_time(run.start_ns) || !is_time(run.start_unix_ns)) {
    throw Error("the start of the run is out of range");
  }
  catalog_.runs.add(std::move(run));
}

template <class Index, class Entry>
Id Builder::find_or_add(Index& index, const typename Index::key_type& key, Table<Entry>& table,
                        Entry entry, std::size_t text_bytes) {
  if (const auto found = index.find(key); found != index.end()) {
    return found->second;
  }
  // Half of the limit leaves room for what a file's reader counts beside the entries themselves.
  constexpr std::size_t budget_bytes = max_catalog_bytes / 2;
  catalog_bytes_ += sizeof(Entry) + text_bytes + sizeof(typename Index::value_type);
  if (catalog_bytes_ > budget_bytes) {
    throw Error("the trace's names and other entries are over the limit of " +
                std::to_string(budget_bytes >> 20) + " MiB");
  }
  const Id id = table.add(std::move(entry));
  index.emplace(key, id);
  return id;
}

Id Builder::name(std::string_view text) {
  text = text.substr(0, max_name_bytes);
  if (const auto found = names_.find(text); found != names_.end()) {
    return found->second;
  }
  const std::string owned(text);
  return find_or_add(names_, owned, catalog_.names, owned, owned.size());
}

BackendId Builder::backend(const Backend& backend) {
  if (!backends_.contains(backend.name) &&
      backends_.size() == std::numeric_limits<BackendId>::max()) {
    throw Error("the trace has too many back ends");
  }
  return static_cast<BackendId>(find_or_add(backends_, backend.name, catalog_.backends, backend));
}

Id Builder::process(std::int64_t pid, std::string_view name) {
  return find_or_add(processes_, pid, catalog_.processes, Process{1, pid, std::string(name)},
                     name.size());
}

Id Builder::thread(Id process, std::int64_t tid, std::string_view name) {
  return find_or_add(threads_, {process, tid}, catalog_.threads,
                     Thread{process, tid, std::string(name)}, name.size());
}

Id Builder::device(Device device) {
  device.run = 1;
  return find_or_add(devices_, {device.backend, device.name, device.key}, catalog_.devices, device,
                     device.name.size() + device.key.size());
}

Id Builder::queue(Id process, Id device, std::uint64_t number, bool out_of_order) {
  return find_or_add(queues_, {process, device, number}, catalog_.queues,
                     Queue{process, device, number, out_of_order});
}

Id Builder::program(const Program& program) {
  return find_or_add(programs_, {program.source_hash, program.options}, catalog_.programs, program,
                     program.options.size());
}

Id Builder::zone(Id parent, std::string_view name) {
  const std::size_t depth = zone_depths_.at(parent) + 1;
  if (depth > max_zone_depth) {
    return parent;
  }
  const Id name_id = this->name(name);
  const Id id = find_or_add(zones_, {parent, name_id}, catalog_.zones, Zone{parent, name_id});
  zone_depths_.resize(catalog_.zones.end_id(), depth);
  return id;
}

Id Builder::stack(Id caller, const Frame& frame) {
  const Id frame_id = find_or_add(
      frames_, {frame.function, frame.file, frame.line, frame.module, frame.module_offset},
      catalog_.frames, frame);
  return find_or_add(stacks_, {caller, frame_id}, catalog_.stacks, Stack{caller, frame_id});
}

Id Builder::attributes(const std::vector<Attribute>& attributes) {
  if (attributes.empty()) {
    return 0;
  }
  std::vector<std::string> texts;
  std::size_t text_bytes = 0;
  for (const Attribute& attribute : attributes) {
    texts.push_back(attribute.key);
    texts.push_back(attribute.value);
    text_bytes += sizeof attribute + attribute.key.size() + attribute.value.size();
  }
  return find_or_add(attribute_sets_, texts, catalog_.attribute_sets, AttributeSet{attributes},
                     text_bytes);
}

Site Builder::command_site(Kind kind, std::string_view name, Id queue, Id thread) {
  const Id device = catalog_.queues[queue].device;
  return {.kind = kind,
          .backend = catalog_.devices[device].backend,
          .name = this->name(name),
          .thread = thread,
          .queue = queue,
          .device = device};
}

Site Builder::span_site(Kind kind, std::string_view name, Id thread, Id parent_zone) {
  return {.kind = kind,
          .name = this->name(name),
          .thread = thread,
          .zone = kind == Kind::range ? zone(parent_zone, name) : parent_zone};
}

void Builder::add_command(const Site& site, std::int64_t start_ns, std::int64_t end_ns) {
  add_command(site, {.status = Status::timed, .start_ns = start_ns, .end_ns = end_ns});
}

void Builder::add_command(const Site& site, Command command) {
  if (!is_device_command(site.kind)) {
    throw Error("a command must be a kernel or a transfer");
  }
  make_sound(command);
  command.site = index_of(site);
  latest_ns_ = std::max({latest_ns_, command.call_end_ns, command.end_ns});
  batch_.commands.push_back(command);
  flush_if_full();
}

void Builder::add_span(const Site& site, std::int64_t begin_ns, std::int64_t end_ns) {
  add_span(site, {.begin_ns = begin_ns, .end_ns = end_ns});
}

void Builder::add_span(const Site& site, Span span) {
  if (is_device_command(site.kind)) {
    throw Error("a kernel or a transfer must be added as a command");
  }
  if (!is_sound(span)) {
    ++dropped_spans_;
    return;
  }
  span.site = index_of(site);
  latest_ns_ = std::max({latest_ns_, span.begin_ns, span.end_ns});
  batch_.spans.push_back(span);
  flush_if_full();
}

void Builder::add_dependency(const Dependency& dependency) {
  batch_.dependencies.push_back(dependency);
  flush_if_full();
}

std::uint32_t Builder::index_of(const Site& site) {
  const auto [place, is_new] =
      site_indices_.try_emplace(site, static_cast<std::uint32_t>(batch_.sites.size()));
  if (is_new) {
    batch_.sites.push_back(site);
  }
  return place->second;
}

void Builder::flush_if_full() {
  if (std::max(batch_.size(), batch_.dependencies.size()) == events_in_a_batch) {
    flush();
  }
}

void Builder::flush() {
  if (batch_.size() != 0 || !batch_.dependencies.empty()) {
    sink_.on_batch(catalog_, batch_);
  }
  batch_.clear();
  site_indices_.clear();
}

void Builder::finish(Progress progress) {
  flush();
  progress.ended = true;
  progress.dropped_others += dropped_spans_;
  if (!is_time(progress.now_ns)) {
    progress.now_ns = latest_ns_;
  }
  sink_.on_progress(catalog_, progress);
}

}  // namespace kernlap::model
