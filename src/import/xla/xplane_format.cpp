// XLA's .xplane.pb: a protobuf of planes, one for the host and one for each device. A plane has
// lines of events, and two tables that name its events and their statistics. The numbers of the
// fields are those of xplane.proto.
#include <deque>
#include <protozero/pbf_reader.hpp>
#include <unordered_map>

#include "import/foreign/device_limits.hpp"
#include "import/foreign/foreign_format.hpp"
#include "import/foreign/text.hpp"
#include "import/foreign_formats.hpp"
#include "import/xla/events.hpp"
#include "model/times.hpp"

namespace kernlap::imports::xla {
namespace {

enum SpaceField : std::uint32_t { space_plane = 1 };
enum PlaneField : std::uint32_t {
  plane_name = 2,
  plane_line = 3,
  plane_event_metadata = 4,
  plane_statistic_metadata = 5,
  plane_statistic = 6,
};
enum MapEntryField : std::uint32_t { entry_key = 1, entry_value = 2 };
enum MetadataField : std::uint32_t { metadata_name = 2, metadata_statistic = 5 };
enum LineField : std::uint32_t { line_id = 1, line_name = 2, line_start_ns = 3, line_event = 4 };
enum EventField : std::uint32_t {
  event_metadata = 1,
  event_offset_ps = 2,
  event_duration_ps = 3,
  event_statistic = 4,
};
enum StatisticField : std::uint32_t {
  statistic_metadata = 1,
  statistic_unsigned = 3,
  statistic_signed = 4,
  statistic_text = 5,
  statistic_reference = 7,  ///< to the metadata whose name is the value
};

/// A message, whose fields are looked up by their numbers. It throws protozero::exception.
class Message {
 public:
  explicit Message(std::string_view bytes = "") : bytes_(bytes) {}

  template <class Visit>
  void for_each(std::uint32_t field, Visit visit) const {
    protozero::pbf_reader reader(bytes_.data(), bytes_.size());
    while (reader.next(field, protozero::pbf_wire_type::length_delimited)) {
      const protozero::data_view view = reader.get_view();
      visit(Message({view.data(), view.size()}));
    }
  }

  [[nodiscard]] Message message(std::uint32_t field) const {
    Message last;
    for_each(field, [&](Message found) { last = found; });
    return last;
  }
  [[nodiscard]] std::string_view text(std::uint32_t field) const { return message(field).bytes_; }

  [[nodiscard]] std::optional<std::int64_t> integer(std::uint32_t field) const {
    protozero::pbf_reader reader(bytes_.data(), bytes_.size());
    if (reader.next(field, protozero::pbf_wire_type::varint)) {
      return reader.get_int64();
    }
    return std::nullopt;
  }

 private:
  std::string_view bytes_;
};

class PlaneReader {
 public:
  PlaneReader(Message plane, GatheredTrace& trace) : plane_(plane), trace_(trace) {
    plane.for_each(plane_event_metadata, [&](Message entry) {
      events_[entry.integer(entry_key).value_or(0)] = entry.message(entry_value);
    });
    plane.for_each(plane_statistic_metadata, [&](Message entry) {
      statistic_names_[entry.integer(entry_key).value_or(0)] =
          entry.message(entry_value).text(metadata_name);
    });
  }

  void read() {
    const std::string_view name = plane_.text(plane_name);
    if (const std::optional<std::int64_t> device = device_number(name)) {
      describe_device(trace_.devices[static_cast<std::uint32_t>(*device)]);
      plane_.for_each(plane_line, [&](Message line) { read_stream(line, *device); });
    } else if (name.starts_with("/host:")) {
      plane_.for_each(plane_line, [&](Message line) { read_thread(line); });
    } else if (const auto start_ns = parse_integer(own_statistic("profile_start_time"));
               start_ns && model::is_time(*start_ns)) {
      trace_.epoch_offset_ns = start_ns;
    }
  }

 private:
  std::string_view name_of(Message statistic) {
    return statistic_names_[statistic.integer(statistic_metadata).value_or(0)];
  }

  /// Numbers become text, as they are in the JSON. The result is valid until the next event.
  std::string_view value_of(Message statistic) {
    if (const std::optional<std::int64_t> reference = statistic.integer(statistic_reference)) {
      return statistic_names_[*reference];
    }
    for (const std::uint32_t field : {statistic_unsigned, statistic_signed}) {
      if (const std::optional<std::int64_t> number = statistic.integer(field)) {
        return numbers_as_text_.emplace_back(std::to_string(*number));
      }
    }
    return statistic.text(statistic_text);
  }

  std::string_view own_statistic(std::string_view name) {
    std::string_view value;
    plane_.for_each(plane_statistic, [&](Message statistic) {
      value = name_of(statistic) == name ? value_of(statistic) : value;
    });
    return value;
  }

  void describe_device(model::Device& device) {
    const auto number = [&](std::string_view name) {
      return parse_integer(own_statistic(name)).value_or(0);
    };
    device.name = own_statistic("gpu_device_name");
    device.compute_units = as_count(number("core_count"));
    device.memory_bytes = as_bytes(number("memory_size"));
    if (own_statistic("device_vendor") == "AMD") {
      trace_.backend = "hip";
    } else {
      device.unit = nvidia_unit_limits(number("compute_cap_major"), number("compute_cap_minor"));
    }
  }

  /// Calls `take(name, statistics, begin_ns, end_ns)`.
  template <class Take>
  void for_each_event(Message line, Take take) {
    const std::int64_t line_ns = line.integer(line_start_ns).value_or(0);
    if (!model::is_time(line_ns)) {
      throw Error("a line of events begins at a time that is out of range");
    }
    line.for_each(line_event, [&](Message event) {
      numbers_as_text_.clear();
      Statistics statistics;
      const auto note = [&](Message statistic) {
        statistics.set(name_of(statistic), value_of(statistic));
      };
      const Message metadata = events_[event.integer(event_metadata).value_or(0)];
      metadata.for_each(metadata_statistic, note);
      event.for_each(event_statistic, note);
      const std::int64_t begin_ns = line_ns + (event.integer(event_offset_ps).value_or(0) / 1000);
      take(metadata.text(metadata_name), statistics, begin_ns,
           begin_ns + (event.integer(event_duration_ps).value_or(0) / 1000));
    });
  }

  void read_stream(Message line, std::int64_t device) {
    const std::optional<std::int64_t> number = stream_number(line.text(line_name));
    if (!number) {
      return;
    }
    const std::uint32_t stream = trace_.stream(0, device, *number);
    for_each_event(line, [&](std::string_view name, const Statistics& statistics,
                             std::int64_t begin_ns, std::int64_t end_ns) {
      WorkType type = work_type_of(name, statistics, trace_);
      type.stream = stream;
      trace_.add_work(type, begin_ns, end_ns, statistics.correlation);
    });
  }

  void read_thread(Message line) {
    // The file has no pid, and an id may be a hash of 64 bits, of which the JSON keeps 32 too.
    const std::uint32_t thread =
        trace_.thread(1, static_cast<std::uint32_t>(line.integer(line_id).value_or(0)));
    trace_.thread_names[thread] = line.text(line_name);
    for_each_event(line, [&](std::string_view name, const Statistics& statistics,
                             std::int64_t begin_ns, std::int64_t end_ns) {
      // Events without a length are the bookkeeping of thread pools and allocators.
      if (end_ns != begin_ns || statistics.correlation != 0) {
        HostType type = host_type_of(name, statistics, trace_);
        type.thread = thread;
        trace_.add_host_event(type, begin_ns, end_ns, statistics.correlation);
      }
    });
  }

  Message plane_;
  GatheredTrace& trace_;
  std::unordered_map<std::int64_t, Message> events_;
  std::unordered_map<std::int64_t, std::string_view> statistic_names_;
  std::deque<std::string> numbers_as_text_;
};

/// The file has no signature, but begins with a plane: a tag, a length, an id, and then its name.
bool starts_as_xplane(std::string_view head) {
  constexpr std::size_t name_is_within = 40;
  const std::string_view start = head.substr(0, name_is_within);
  return head.starts_with('\x0a') && has_part(start, "\x12") &&
         (has_part(start, "/host:") || has_part(start, "/device:") ||
          has_part(start, "Task Environment"));
}

void gather_xplane(InputFile& file, const OnBytesRead& /*on_bytes_read*/, GatheredTrace& trace) {
  const std::string bytes = file.read_rest();
  try {
    Message(bytes).for_each(space_plane, [&](Message plane) {
      try {
        PlaneReader(plane, trace).read();
      } catch (const protozero::exception&) {
        trace.losses.is_cut = true;  // The other planes may still be whole.
      }
    });
  } catch (const protozero::exception&) {
    trace.losses.is_cut = true;
  }
  // Early versions count from 1970 themselves.
  constexpr std::int64_t year_2001_ns = 1'000'000'000'000'000'000;
  if (trace.described_run().start_ns - trace.epoch_offset_ns.value_or(0) > year_2001_ns) {
    trace.epoch_offset_ns = 0;
  }
  name_backend(trace);
}

}  // namespace
}  // namespace kernlap::imports::xla

namespace kernlap::imports {

Format xplane_format() {
  return foreign_format<xla::gather_xplane>(
      {.name = "XLA protobuf", .endings = {".pb", ".pb.gz"}, .recognises = xla::starts_as_xplane});
}

}  // namespace kernlap::imports
