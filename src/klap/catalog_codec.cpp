#include "klap/catalog_codec.hpp"

#include <limits>

#include "klap/message.hpp"
#include "model/times.hpp"

namespace kernlap::klap {
namespace {

template <class Entry>
struct Numbered {
  model::Id id = 0;
  Entry entry;
};

void for_each_table(auto& catalog, auto field) {
  field(1, catalog.runs);
  field(2, catalog.names);
  field(3, catalog.processes);
  field(4, catalog.threads);
  field(5, catalog.devices);
  field(6, catalog.queues);
  field(7, catalog.programs);
  field(8, catalog.zones);
  field(9, catalog.backends);
  field(10, catalog.frames);
  field(11, catalog.stacks);
  field(12, catalog.attribute_sets);
}

template <class Entry>
constexpr model::Id highest_id = std::numeric_limits<model::Id>::max();
template <>
constexpr model::Id highest_id<model::Run> = 1;
template <>
constexpr model::Id highest_id<model::Backend> = std::numeric_limits<model::BackendId>::max();

}  // namespace

namespace message {

template <class Entry>
struct Fields<Numbered<Entry>> {
  static constexpr std::string_view name = "a catalog entry";
  static void list(auto& numbered, auto field) {
    field(1, numbered.id);
    field(2, numbered.entry);
  }
};

template <>
struct Fields<model::Run> {
  static constexpr std::string_view name = "Run";
  static void list(auto& run, auto field) {
    field(1, run.kernlap_version);
    field(2, run.host);
    field(3, run.boot_id);
    field(4, run.command);
    field(5, run.rank);
    field(6, run.start_ns);
    field(7, run.start_unix_ns);
  }
};

template <>
struct Fields<model::Process> {
  static constexpr std::string_view name = "Process";
  static void list(auto& process, auto field) {
    field(1, process.run);
    field(2, process.pid);
    field(3, process.name);
  }
};

template <>
struct Fields<model::Thread> {
  static constexpr std::string_view name = "Thread";
  static void list(auto& thread, auto field) {
    field(1, thread.process);
    field(2, thread.tid);
    field(3, thread.name);
  }
};

template <>
struct Fields<model::Device> {
  static constexpr std::string_view name = "Device";
  static void list(auto& device, auto field) {
    field(1, device.run);
    field(2, device.backend);
    field(3, device.name);
    field(4, device.platform);
    field(5, device.driver);
    field(6, device.key);
    field(7, device.compute_units);
    field(8, device.max_group_size);
    field(9, device.memory_bytes);
    field(10, device.resolution_ns);
    field(11, device.is_cpu);
    field(12, device.unit.items);
    field(13, device.unit.groups);
    field(14, device.unit.registers);
    field(15, device.unit.shared_bytes);
    field(16, device.unit.reserved_shared_bytes);
    field(17, device.unit.warp_size);
  }
};

template <>
struct Fields<model::Queue> {
  static constexpr std::string_view name = "Queue";
  static void list(auto& queue, auto field) {
    field(1, queue.process);
    field(2, queue.device);
    field(3, queue.number);
    field(4, queue.out_of_order);
  }
};

template <>
struct Fields<model::Program> {
  static constexpr std::string_view name = "Program";
  static void list(auto& program, auto field) {
    field(1, program.source_hash);
    field(2, program.options);
  }
};

template <>
struct Fields<model::Zone> {
  static constexpr std::string_view name = "Zone";
  static void list(auto& zone, auto field) {
    field(1, zone.parent);
    field(2, zone.name);
  }
};

template <>
struct Fields<model::Backend> {
  static constexpr std::string_view name = "Backend";
  static void list(auto& backend, auto field) {
    field(1, backend.name);
    field(2, backend.queue_word);
    field(3, backend.reports_kernel_resources);
  }
};

template <>
struct Fields<model::Frame> {
  static constexpr std::string_view name = "Frame";
  static void list(auto& frame, auto field) {
    field(1, frame.function);
    field(2, frame.file);
    field(3, frame.line);
    field(4, frame.module);
    field(5, frame.module_offset);
    field(6, frame.is_library);
  }
};

template <>
struct Fields<model::Stack> {
  static constexpr std::string_view name = "Stack";
  static void list(auto& stack, auto field) {
    field(1, stack.caller);
    field(2, stack.frame);
  }
};

template <>
struct Fields<model::Attribute> {
  static constexpr std::string_view name = "Attribute";
  static void list(auto& attribute, auto field) {
    field(1, attribute.key);
    field(2, attribute.value);
  }
};

template <>
struct Fields<model::AttributeSet> {
  static constexpr std::string_view name = "AttributeSet";
  static void list(auto& set, auto field) { field(1, set.attributes); }
};

}  // namespace message

std::string CatalogEncoder::encode_changes(const model::Catalog& catalog) {
  constexpr std::size_t enough_bytes = std::size_t{1} << 20;
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for_each_table(catalog, [&]<class Entry>(std::uint32_t number, const model::Table<Entry>& table) {
    Cursor& cursor = cursors_[number];
    const auto put = [&](model::Id id) {
      message::put(writer, number, Numbered<Entry>{id, table[id]});
    };
    while (cursor.next_id < table.end_id() && bytes.size() < enough_bytes) {
      put(cursor.next_id++);
    }
    while (cursor.next_edit < table.edits().size() && bytes.size() < enough_bytes) {
      put(table.edits()[cursor.next_edit++]);
    }
  });
  return bytes;
}

void CatalogDecoder::check_zone(model::Id id, const model::Zone& zone,
                                const model::Table<model::Zone>& zones) {
  zone_depths_.resize(std::max<std::size_t>(zone_depths_.size(), std::size_t{id} + 1));
  if (zone.parent >= id || (id < zones.end_id() && zones[id] != zone)) {
    throw Malformed("the zones do not form a tree");
  }
  if (zone_depths_[zone.parent] >= max_zone_depth) {
    throw Malformed(fmt::format("zones nest deeper than the limit of {}", max_zone_depth));
  }
  zone_depths_[id] = static_cast<std::uint16_t>(zone_depths_[zone.parent] + 1);
}

template <class Entry>
void CatalogDecoder::add(model::Id id, Entry entry, std::size_t encoded_bytes,
                         model::Table<Entry>& table) {
  if (id == 0 || id > highest_id<Entry>) {
    throw Malformed("a catalog entry has an impossible id");
  }
  if (id < table.end_id() && table[id] == entry) {
    return;
  }
  // Ids skip only where a chunk was lost, but then the table grows all the same.
  const std::size_t new_ids = id < table.end_id() ? 1 : std::size_t{id} - table.end_id() + 1;
  catalog_bytes_ += (new_ids * sizeof(Entry)) + encoded_bytes;
  if constexpr (std::is_same_v<Entry, model::AttributeSet>) {
    catalog_bytes_ += entry.attributes.size() * sizeof(model::Attribute);
  }
  if (catalog_bytes_ > max_catalog_bytes) {
    throw Malformed(
        fmt::format("the catalog is over the limit of {} MiB", max_catalog_bytes >> 20));
  }
  if constexpr (std::is_same_v<Entry, model::Zone>) {
    check_zone(id, entry, table);
  } else if constexpr (std::is_same_v<Entry, model::Stack>) {
    if (entry.caller >= id) {
      throw Malformed("a call stack goes in a circle");
    }
  } else if constexpr (std::is_same_v<Entry, model::Run>) {
    if (!model::is_time(entry.start_ns) || !model::is_time(entry.start_unix_ns)) {
      throw Malformed("a time is out of range");
    }
  }
  table.set(id, std::move(entry));
}

void CatalogDecoder::decode(std::string_view bytes, model::Catalog& catalog, Omissions& omissions) {
  message::for_each_field(bytes, [&](protozero::pbf_reader& reader) {
    const std::uint32_t found = reader.tag();
    bool is_known = false;
    for_each_table(catalog, [&]<class Entry>(std::uint32_t number, model::Table<Entry>& table) {
      if (number == found) {
        const std::string_view encoded = message::get_bytes(reader);
        Numbered<Entry> numbered;
        message::decode(encoded, numbered, omissions);
        this->add(numbered.id, std::move(numbered.entry), encoded.size(), table);
        is_known = true;
      }
    });
    if (!is_known) {
      message::skip_unknown(reader, "Catalog", omissions);
    }
  });
}

}  // namespace kernlap::klap
