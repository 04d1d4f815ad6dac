#include "klap/metadata_codec.hpp"

#include "klap/message.hpp"

namespace kernlap::klap {
namespace {

template <class Entry>
struct Numbered {
  model::Id id = 0;
  Entry entry;
};

}  // namespace

namespace message {

template <class Entry>
struct Fields<Numbered<Entry>> {
  static void list(auto& it, auto field) { in_order(field, it.id, it.entry); }
};
template <>
struct Fields<model::Run> {
  static void list(auto& it, auto field) {
    in_order(field, it.kernlap_version, it.host, it.boot_id, it.command, it.rank, it.start_ns,
             it.start_unix_ns);
  }
};
template <>
struct Fields<model::Process> {
  static void list(auto& it, auto field) { in_order(field, it.run, it.pid, it.name); }
};
template <>
struct Fields<model::Thread> {
  static void list(auto& it, auto field) { in_order(field, it.process, it.tid, it.name); }
};
template <>
struct Fields<model::Device> {
  static void list(auto& it, auto field) {
    in_order(field, it.run, it.backend, it.name, it.platform, it.driver, it.key, it.compute_units,
             it.max_group_size, it.memory_bytes, it.resolution_ns, it.is_cpu);
  }
};
template <>
struct Fields<model::Queue> {
  static void list(auto& it, auto field) {
    in_order(field, it.process, it.device, it.number, it.out_of_order);
  }
};
template <>
struct Fields<model::Program> {
  static void list(auto& it, auto field) { in_order(field, it.source_hash, it.options); }
};
template <>
struct Fields<model::Zone> {
  static void list(auto& it, auto field) { in_order(field, it.parent, it.name); }
};
template <>
struct Fields<model::InFlight> {
  static void list(auto& it, auto field) { in_order(field, it.site, it.count); }
};
template <>
struct Fields<model::ClockFit> {
  static void list(auto& it, auto field) {
    in_order(field, it.device, it.commands, it.offset_ns, it.drift_ppm, it.uncertainty_ns, it.jumps,
             it.moved);
  }
};
template <>
struct Fields<model::Notice> {
  static void list(auto& it, auto field) { in_order(field, it.code, it.message); }
};
template <>
struct Fields<model::Progress> {
  static void list(auto& it, auto field) {
    in_order(field, it.now_ns, it.ended, it.exit_status, it.dropped_kernels, it.dropped_others,
             it.cost_ns, it.in_flight, it.clocks, it.notices, it.partial, it.unrecorded_since_ns);
  }
};

}  // namespace message

namespace {

void for_each_table(auto& catalog, auto visit) {
  message::in_order(visit, catalog.runs, catalog.names, catalog.processes, catalog.threads,
                    catalog.devices, catalog.queues, catalog.programs, catalog.zones);
}

void check_time(std::int64_t time_ns) {
  if (time_ns < -model::time_limit_ns || time_ns > model::time_limit_ns) {
    throw Malformed("a time is out of range");
  }
}

}  // namespace

std::string CatalogEncoder::encode_news(const model::Catalog& catalog) {
  constexpr std::size_t enough_bytes = std::size_t{1} << 20;
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for_each_table(catalog, [&]<class Entry>(std::uint32_t number, const model::Table<Entry>& table) {
    Cursor& cursor = cursors_.at(number - 1);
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
                                const model::Catalog& catalog) {
  zone_depths_.resize(std::max<std::size_t>(zone_depths_.size(), std::size_t{id} + 1));
  if (zone.parent >= id || (id < catalog.zones.end_id() && catalog.zones[id] != zone)) {
    throw Malformed("the zones do not form a tree");
  }
  if (zone_depths_[zone.parent] >= max_zone_depth) {
    throw Malformed(fmt::format("zones nest deeper than the limit of {}", max_zone_depth));
  }
  zone_depths_[id] = static_cast<std::uint16_t>(zone_depths_[zone.parent] + 1);
}

void CatalogDecoder::decode(std::string_view bytes, model::Catalog& catalog) {
  protozero::pbf_reader reader(bytes.data(), bytes.size());
  const auto read_entry = [&]<class Entry>(model::Table<Entry>& table) {
    const std::size_t bytes_before = reader.length();
    Numbered<Entry> read;
    message::get(reader, read);
    if (read.id == 0 || (std::is_same_v<Entry, model::Run> && read.id != 1)) {
      throw Malformed("a catalog entry has an impossible id");
    }
    if (read.id < table.end_id() && table[read.id] == read.entry) {
      return;
    }
    // Ids skip only where a chunk was lost, but then the table grows all the same.
    const std::size_t new_ids = read.id < table.end_id() ? 1 : read.id - table.end_id() + 1;
    catalog_bytes_ += (new_ids * sizeof(Entry)) + (bytes_before - reader.length());
    if (catalog_bytes_ > max_catalog_bytes) {
      throw Malformed(
          fmt::format("the catalog is over the limit of {} MiB", max_catalog_bytes >> 20));
    }
    if constexpr (std::is_same_v<Entry, model::Zone>) {
      check_zone(read.id, read.entry, catalog);
    } else if constexpr (std::is_same_v<Entry, model::Run>) {
      check_time(read.entry.start_ns);
      check_time(read.entry.start_unix_ns);
    }
    table.set(read.id, std::move(read.entry));
  };
  message::as_malformed([&] {
    while (reader.next()) {
      const std::uint32_t found = reader.tag();
      bool known = false;
      for_each_table(catalog, [&](std::uint32_t number, auto& table) {
        if (number == found) {
          read_entry(table);
          known = true;
        }
      });
      if (!known) {
        reader.skip();
      }
    }
  });
}

std::string encode_progress(const model::Progress& progress) {
  return message::encode(progress);
}

model::Progress decode_progress(std::string_view bytes) {
  model::Progress progress;
  message::as_malformed([&] { message::decode({bytes.data(), bytes.size()}, progress); });
  if (progress.now_ns != model::missing) {
    check_time(progress.now_ns);
  }
  check_time(progress.unrecorded_since_ns.value_or(0));
  return progress;
}

}  // namespace kernlap::klap
