#include "collect/definition_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text/names.hpp"
#include "model/kinds.hpp"

namespace kernlap::collect {
namespace {

/// The program may have overwritten its definitions, so an enumerator may have any value.
model::Kind checked(model::Kind kind) {
  switch (kind) {
    case model::Kind::transfer:
    case model::Kind::build:
    case model::Kind::wait:
    case model::Kind::call:
      return kind;
    default:
      return model::Kind::kernel;
  }
}

model::Direction checked(model::Direction direction) {
  return model::is_known(direction) ? direction : model::Direction::none;
}

template <class Content>
Content parse(std::string_view bytes) {
  Content content;
  if (bytes.size() == sizeof content) {
    std::memcpy(&content, bytes.data(), sizeof content);
  }
  return content;
}

std::vector<record::StackFrame> parse_stack(std::string_view bytes) {
  std::vector<record::StackFrame> frames;
  constexpr std::size_t frame_bytes = sizeof(record::StackFrame);
  for (; bytes.size() >= frame_bytes && frames.size() < 2 * record::max_frames_of_a_language;
       bytes.remove_prefix(frame_bytes)) {
    frames.push_back(parse<record::StackFrame>(bytes.substr(0, frame_bytes)));
  }
  return frames;
}

void set_sizes(model::Site& site, std::span<const std::uint64_t> sizes) {
  // An operation whose definition was lost reads as a kernel, but a kernel's sizes come in pairs.
  if (site.kind != model::Kind::kernel || sizes.size() == 1) {
    site.kind = model::Kind::transfer;
    site.bytes = sizes.empty() ? 0 : sizes[0];
    return;
  }
  site.dimensions = static_cast<std::uint8_t>(sizes.size() / 2);
  for (std::size_t dimension = 0; dimension < site.dimensions; ++dimension) {
    site.global[dimension] = sizes[2 * dimension];
    site.local[dimension] = static_cast<std::uint32_t>(sizes[(2 * dimension) + 1]);
  }
}

}  // namespace

bool DefinitionTable::read(std::span<const std::byte> log) {
  while (!log.empty()) {
    record::DefinitionHeader header{};
    if (log.size() < sizeof header) {
      return false;
    }
    std::memcpy(&header, log.data(), sizeof header);
    const std::size_t bytes =
        sizeof header + ((std::size_t{header.bytes} + record::word_bytes - 1) / record::word_bytes *
                         record::word_bytes);
    // The process keeps to three budgets, so only a damaged log can hold more.
    constexpr std::size_t max_entries =
        (2 * record::max_definition_bytes + record::max_stack_definition_bytes) /
        record::definition_overhead_bytes;
    if (header.bytes > record::max_name_bytes || bytes > log.size() ||
        entries_.size() > max_entries) {
      return false;
    }
    add(header.type, {reinterpret_cast<const char*>(log.data()) + sizeof header, header.bytes});
    log = log.subspan(bytes);
  }
  return true;
}

void DefinitionTable::add(record::DefinitionType type, std::string_view content) {
  Entry entry;
  switch (type) {
    case record::DefinitionType::name:
    case record::DefinitionType::label:
      entry.content = std::string(content);
      break;
    case record::DefinitionType::backend:
      entry.content = parse<record::Backend>(content);
      break;
    case record::DefinitionType::device:
      entry.content = parse<record::Device>(content);
      break;
    case record::DefinitionType::queue:
      entry.content = parse<record::Queue>(content);
      break;
    case record::DefinitionType::program:
      entry.content = parse<record::Program>(content);
      break;
    case record::DefinitionType::operation:
      entry.content = parse<record::Operation>(content);
      break;
    case record::DefinitionType::module:
      entry.content = parse<record::Module>(content);
      break;
    case record::DefinitionType::python_function:
      entry.content = parse<record::PythonFunction>(content);
      break;
    case record::DefinitionType::stack:
      entry.content = parse_stack(content);
      break;
    case record::DefinitionType::place_name:
      entry.content = parse<record::PlaceName>(content);
      break;
    case record::DefinitionType::kernel_label: {
      const auto label = parse<record::KernelLabel>(content);
      kernel_labels_[name(label.name)] = label.symbol_part;
      break;
    }
    case record::DefinitionType::clock_pair: {
      const auto pair = parse<record::ClockPair>(content);
      clock_pairs_[pair.device] = pair;
      break;
    }
    case record::DefinitionType::notice:
      add_notice(parse<record::Notice>(content));
      break;
  }
  entries_.push_back(std::move(entry));
}

void DefinitionTable::add_notice(const record::Notice& notice) {
  const std::int64_t start_ns = assembler_.run_start_ns();
  const std::int64_t at_ns =
      std::clamp(notice.at_ns, start_ns, std::max(start_ns, base::monotonic_ns()));
  std::string message = text(notice.message);
  constexpr std::string_view placeholder = record::Notice::time_placeholder;
  if (const std::size_t place = message.find(placeholder); place != std::string::npos) {
    message.replace(place, placeholder.size(),
                    fmt::format("{:.3f} s", static_cast<double>(at_ns - start_ns) / 1e9));
  }
  assembler_.warn(text(notice.code).substr(0, 64), message);
  if (notice.loss == record::Loss::all_later_work) {
    recording_lost_ns_ = std::min(at_ns, recording_lost_ns_.value_or(at_ns));
  }
  has_dropped_work_ = has_dropped_work_ || notice.loss != record::Loss::none;
}

template <class Content>
Content DefinitionTable::get(record::Id id) const {
  const Content* content =
      id < entries_.size() ? std::get_if<Content>(&entries_[id].content) : nullptr;
  return content != nullptr ? *content : Content{};
}

const std::string& DefinitionTable::text(record::Id id) const {
  static const std::string none;
  const auto* text =
      id < entries_.size() ? std::get_if<std::string>(&entries_[id].content) : nullptr;
  return text != nullptr ? *text : none;
}

model::Id DefinitionTable::process() {
  if (process_ == 0) {
    process_ = assembler_.catalog.catalog.processes.add(unlisted_process_);
  }
  return process_;
}

model::Id DefinitionTable::name(record::Id id) {
  if (id >= entries_.size()) {
    return 0;
  }
  Entry& entry = entries_[id];
  const auto* place = std::get_if<record::PlaceName>(&entry.content);
  if (place == nullptr && !std::holds_alternative<std::string>(entry.content)) {
    return 0;
  }
  if (entry.id == 0) {
    entry.id = place != nullptr ? assembler_.catalog.name(text_of_place(*place))
                                : assembler_.catalog.name(text(id));
  }
  return entry.id;
}

std::string DefinitionTable::text_of_place(const record::PlaceName& name) {
  const model::Id stack = with_frame(0, name.place);
  const model::Catalog& catalog = assembler_.catalog.catalog;
  const model::Frame& frame = catalog.frames[catalog.stacks[stack].frame];
  const std::string& module = catalog.names[frame.module];
  const std::string function =
      frame.function != 0 ? catalog.names[frame.function] : module.substr(module.rfind('/') + 1);
  // Without a line, the address keeps the places of one function apart.
  return frame.line != 0
             ? fmt::format("{} {}:{}", text(name.prefix), function, frame.line)
             : fmt::format("{} {}@{:#x}", text(name.prefix), function, name.place.position);
}

void DefinitionTable::apply_kernel_label(model::Site& site) const {
  if (site.kind != model::Kind::kernel || kernel_labels_.empty()) {
    return;
  }
  const model::Catalog& catalog = assembler_.catalog.catalog;
  for (model::Id zone = site.zone; zone != 0; zone = catalog.zones[zone].parent) {
    const auto label = kernel_labels_.find(catalog.zones[zone].name);
    if (label != kernel_labels_.end() &&
        catalog.names[site.name].find(text(label->second)) != std::string::npos) {
      site.name = label->first;
      return;
    }
  }
}

model::BackendId DefinitionTable::backend(record::Id id) {
  if (id >= entries_.size() || !std::holds_alternative<record::Backend>(entries_[id].content)) {
    return 0;
  }
  if (entries_[id].id == 0) {
    const auto defined = get<record::Backend>(id);
    entries_[id].id = assembler_.catalog.backend(
        {text(defined.name), text(defined.queue_word), defined.reports_kernel_resources != 0});
  }
  return static_cast<model::BackendId>(entries_[id].id);
}

model::Site DefinitionTable::site_of(record::Id operation) {
  const auto defined = get<record::Operation>(operation);
  model::Site site{.kind = checked(defined.kind),
                   .backend = backend(defined.backend),
                   .direction = checked(defined.direction),
                   .call = name(defined.call),
                   .registers = defined.registers,
                   .shared_bytes = defined.shared_bytes};
  site.flags = ((defined.flags & record::Operation::pageable) != 0 ? model::Site::pageable : 0) |
               ((defined.flags & record::Operation::pinned) != 0 ? model::Site::pinned : 0) |
               ((defined.flags & record::Operation::replay) != 0 ? model::Site::replay : 0);
  if ((defined.flags & record::Operation::mapping) != 0) {
    site.flags |= model::Site::mapping;
  }
  if (get<record::PlaceName>(defined.name).prefix != 0) {
    site.name = name(defined.name);
  } else if (defined.name != 0) {
    model::Id& known = entries_[operation].id;
    if (known == 0) {
      const std::string& symbol = text(defined.name);
      known = assembler_.catalog.name(site.kind == model::Kind::kernel ? base::demangle(symbol)
                                                                       : symbol);
    }
    site.name = known;
  }
  if (defined.program < entries_.size() &&
      std::holds_alternative<record::Program>(entries_[defined.program].content)) {
    model::Id& known = entries_[defined.program].id;
    if (known == 0) {
      const auto program = get<record::Program>(defined.program);
      known = assembler_.catalog.program({program.source_hash, text(program.options)});
    }
    site.program = known;
  }
  return site;
}

model::Id DefinitionTable::with_frame(model::Id caller, const record::StackFrame& frame) {
  StackTable& stacks = assembler_.stacks;
  if (const auto module = get<record::Module>(frame.code); module.path != 0) {
    return stacks.with_native_frame(caller, {text(module.path), module.bytes, module.modified_ns},
                                    frame.position, frame.position);
  }
  if (const auto function = get<record::PythonFunction>(frame.code); function.name != 0) {
    return stacks.with_python_frame(caller,
                                    {text(function.name), text(function.file), frame.position});
  }
  return stacks.with_unknown_frame(caller);
}

model::Id DefinitionTable::stack(record::Id id) {
  // A collector inside the program cannot name frames, and so keeps no stacks.
  if (id >= entries_.size() || assembler_.stacks.symbolizer == nullptr) {
    return 0;
  }
  auto* frames = std::get_if<StackFrames>(&entries_[id].content);
  if (frames == nullptr) {
    return 0;
  }
  for (; !frames->empty(); frames->pop_back()) {
    entries_[id].id = with_frame(entries_[id].id, frames->back());
  }
  return entries_[id].id;
}

model::Id DefinitionTable::device_in_catalog(record::Id id) {
  return get<record::Device>(id).backend != 0 ? device(id)->device : 0;
}

const std::shared_ptr<ClockedDevice>& DefinitionTable::device(record::Id id) {
  std::shared_ptr<ClockedDevice>& device = devices_[id];
  if (device) {
    return device;
  }
  device = std::make_shared<ClockedDevice>();
  if (const auto defined = get<record::Device>(id); defined.backend != 0) {
    device->device = assembler_.catalog.device({.run = 1,
                                                .backend = backend(defined.backend),
                                                .name = text(defined.name),
                                                .platform = text(defined.platform),
                                                .driver = text(defined.driver),
                                                .key = text(defined.key),
                                                .compute_units = defined.compute_units,
                                                .max_group_size = defined.max_group_size,
                                                .memory_bytes = defined.memory_bytes,
                                                .resolution_ns = defined.resolution_ns,
                                                .is_cpu = defined.is_cpu != 0,
                                                .unit = defined.unit});
  }
  if (const auto pair = clock_pairs_.find(id); pair != clock_pairs_.end()) {
    device->clock.note_query(pair->second.device_ns, assembler_.ticks.to_ns(pair->second.after));
  }
  return device;
}

const DefinitionTable::QueueEntry& DefinitionTable::queue(record::Id id) {
  const bool is_queue =
      id < entries_.size() && std::holds_alternative<record::Queue>(entries_[id].content);
  QueueEntry& entry = queues_[is_queue ? id : 0];
  if (!entry.device) {
    const auto defined = get<record::Queue>(id);
    entry.device = device(defined.device);
    if (is_queue) {
      entry.queue = assembler_.catalog.catalog.queues.add(
          {process(), entry.device->device, defined.number, defined.out_of_order != 0});
    }
  }
  return entry;
}

model::Site DefinitionTable::command_site(record::Id operation, record::Id queue_id,
                                          std::span<const std::uint64_t> sizes) {
  const QueueEntry& entry = queue(queue_id);
  model::Site site = site_of(operation);
  site.queue = entry.queue;
  site.device = entry.device->device;
  set_sizes(site, sizes);
  return site;
}

}  // namespace kernlap::collect
