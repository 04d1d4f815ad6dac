// Perfetto's own format: a sequence of TracePackets that hold TrackEvents.
#include <array>
#include <bit>
#include <cstring>
#include <protozero/pbf_writer.hpp>
#include <protozero/varint.hpp>
#include <unordered_map>
#include <utility>

#include "export/buffer.hpp"
#include "export/timeline.hpp"

namespace kernlap::exports {
namespace {

using protozero::pbf_writer;

// Field numbers, from Perfetto's .proto files.
namespace packet {
enum : std::uint32_t {
  timestamp = 8,
  sequence_id = 10,
  track_event = 11,
  interned_data = 12,
  sequence_flags = 13,
  track_descriptor = 60
};
}
namespace event {
enum : std::uint32_t {
  category_iids = 3,
  annotations = 4,
  type = 9,
  name_iid = 10,
  track_uuid = 11,
  counter_value = 44,
  flow_ids = 47,
  terminating_flow_ids = 48
};
enum Type : std::uint8_t { begin = 1, end = 2, instant = 3, counter = 4 };
}  // namespace event
namespace descriptor {
enum : std::uint32_t { uuid = 1, name = 2, process = 3, thread = 4, parent_uuid = 5, counter = 8 };
}
enum InternedTable : std::uint32_t { categories = 1, event_names = 2, annotation_names = 3 };
constexpr std::uint32_t state_cleared = 1;
constexpr std::uint32_t needs_state = 2;

/// Writes a few fields into room that is there. An event's are written by hand, as protozero's
/// nested writers are several times slower.
class Fields {
 public:
  explicit Fields(char* place) : end_(place) {}

  [[gnu::always_inline]] Fields& number(std::uint32_t field, std::uint64_t value) {
    return raw(field << 3).raw(value);
  }
  [[gnu::always_inline]] Fields& fixed(std::uint32_t field, std::uint64_t value) {
    raw(field << 3 | 1);
    std::memcpy(end_, &value, sizeof value);
    end_ += sizeof value;
    return *this;
  }
  /// The bytes themselves follow.
  [[gnu::always_inline]] Fields& length(std::uint32_t field, std::size_t bytes) {
    return raw(field << 3 | 2).raw(bytes);
  }
  [[nodiscard]] char* end() const { return end_; }

  /// Of a field of `number` or `length`.
  static constexpr std::size_t bytes_of(std::uint32_t field, std::uint64_t value) {
    return varint_bytes(field << 3) + varint_bytes(value);
  }
  static constexpr std::size_t fixed_bytes_of(std::uint32_t field) {
    return varint_bytes(field << 3) + sizeof(std::uint64_t);
  }

 private:
  static constexpr std::size_t varint_bytes(std::uint64_t value) {
    return static_cast<std::size_t>(std::bit_width(value | 1) + 6) / 7;
  }
  [[gnu::always_inline]] Fields& raw(std::uint64_t value) {
    end_ += protozero::add_varint_to_buffer(end_, value);
    return *this;
  }

  char* end_;
};

/// What an event holds beside its label.
struct EventHead {
  std::int64_t time_ns;
  event::Type type;
  std::size_t track;
  std::uint32_t fixed_field = 0;  ///< that of an arrow or a value; 0 for none
  std::uint64_t fixed_value = 0;
};

class PerfettoTimeline final : public Timeline {
 public:
  explicit PerfettoTimeline(base::Output& output) : out_(output) {
    show_causes();
    write_packet(state_cleared, [](pbf_writer& /*packet*/) {});
    for (const model::Status status :
         {model::Status::unfinished, model::Status::failed, model::Status::suspect}) {
      pbf_writer writer(statuses_[static_cast<std::size_t>(status)]);
      annotate(writer, "status", std::string(model::to_string(status)));
    }
  }

  void finish() override {
    write_findings();
    out_.flush();
  }

 private:
  void write_packet(std::uint32_t flags, auto fill) {
    std::string bytes;
    {
      pbf_writer file(bytes);
      pbf_writer writer(file, 1);
      writer.add_uint32(packet::sequence_id, 1);
      writer.add_uint32(packet::sequence_flags, flags);
      fill(writer);
    }
    out_ << bytes;
  }

  std::uint64_t intern(InternedTable table, const std::string& text) {
    auto& known = interned_[table - 1];
    const auto [place, is_new] = known.try_emplace(text, known.size() + 1);
    const std::uint64_t id = place->second;
    if (is_new) {
      write_packet(needs_state, [&](pbf_writer& writer) {
        pbf_writer data(writer, packet::interned_data);
        pbf_writer entry(data, table);
        entry.add_uint64(1, id);
        entry.add_string(2, text);
      });
    }
    return id;
  }

  void annotate(pbf_writer& writer, const char* name, const Cell& cell) {
    pbf_writer annotation(writer, event::annotations);
    annotation.add_uint64(1, intern(annotation_names, name));
    if (const auto* number = std::get_if<std::int64_t>(&cell)) {
      annotation.add_int64(4, *number);
    } else {
      annotation.add_string(6, std::get<std::string>(cell));
    }
  }

  void write_track(std::size_t index, const Track& track) override {
    write_packet(needs_state, [&](pbf_writer& writer) {
      pbf_writer entry(writer, packet::track_descriptor);
      entry.add_uint64(descriptor::uuid, index + 1);
      if (track.type == Track::Type::process) {
        pbf_writer process(entry, descriptor::process);
        process.add_int64(1, track.pid);
        process.add_string(6, track.name);
      } else if (track.type == Track::Type::thread) {
        pbf_writer thread(entry, descriptor::thread);
        thread.add_int64(1, track.pid);
        thread.add_int64(2, track.tid);
        thread.add_string(5, track.name);
      } else {
        entry.add_string(descriptor::name, track.name);
        entry.add_uint64(descriptor::parent_uuid, track.process + 1);
        if (track.type == Track::Type::counter) {
          entry.add_string(descriptor::counter, "");
        }
      }
    });
  }

  std::string encode_label(const SliceLabel& label) override {
    std::string bytes;
    pbf_writer writer(bytes);
    writer.add_uint64(event::name_iid, intern(event_names, label.name));
    writer.add_uint64(event::category_iids, intern(categories, label.category));
    for (const auto& [name, cell] : label.arguments) {
      annotate(writer, name, cell);
    }
    return bytes;
  }

  [[gnu::always_inline]] void write_event(const EventHead& head, std::string_view label = {},
                                          std::string_view annotations = {}) {
    const auto time_ns = static_cast<std::uint64_t>(std::max<std::int64_t>(head.time_ns, 0));
    const std::size_t event_bytes =
        Fields::bytes_of(event::type, head.type) +
        Fields::bytes_of(event::track_uuid, head.track + 1) +
        (head.fixed_field != 0 ? Fields::fixed_bytes_of(head.fixed_field) : 0) + label.size() +
        annotations.size();
    const std::size_t packet_bytes =
        Fields::bytes_of(packet::timestamp, time_ns) + Fields::bytes_of(packet::sequence_id, 1) +
        Fields::bytes_of(packet::track_event, event_bytes) + event_bytes;
    constexpr std::size_t longest_head_bytes = 64;
    Fields fields(out_.room_for(longest_head_bytes));
    fields.length(1, packet_bytes)
        .number(packet::timestamp, time_ns)
        .number(packet::sequence_id, 1)
        .length(packet::track_event, event_bytes)
        .number(event::type, head.type)
        .number(event::track_uuid, head.track + 1);
    if (head.fixed_field != 0) {
      fields.fixed(head.fixed_field, head.fixed_value);
    }
    out_.keep_until(fields.end());
    out_ << label << annotations;
  }

  void write_slice(event::Type type, const Slice& slice) {
    EventHead head{slice.begin_ns, type, slice.track};
    if (slice.flow != 0) {
      head.fixed_field = slice.flow > 0 ? event::flow_ids : event::terminating_flow_ids;
      head.fixed_value = static_cast<std::uint64_t>(std::abs(slice.flow));
    }
    write_event(head, label_of(slice), statuses_[static_cast<std::size_t>(slice.status)]);
  }

  void begin_slice(const Slice& slice) override { write_slice(event::begin, slice); }

  void write_instant(const Slice& slice, std::optional<double> value) override {
    if (!value) {
      write_slice(event::instant, slice);
      return;
    }
    std::string bytes;
    {
      pbf_writer writer(bytes);
      pbf_writer annotation(writer, event::annotations);
      annotation.add_uint64(1, intern(annotation_names, "value"));
      annotation.add_double(5, *value);
    }
    write_event({slice.begin_ns, event::instant, slice.track}, label_of(slice), bytes);
  }

  void end_slice(const Slice& slice) override {
    write_event({slice.end_ns, event::end, slice.track});
  }

  void write_counter(std::size_t track, std::int64_t time_ns, double value) override {
    write_event({time_ns, event::counter, track, event::counter_value,
                 std::bit_cast<std::uint64_t>(value)});
  }

  Buffer out_;
  std::array<std::unordered_map<std::string, std::uint64_t>, 3> interned_;
  std::array<std::string, 4> statuses_;
};

}  // namespace

std::unique_ptr<Exporter> perfetto_exporter(base::Output& output) {
  return std::make_unique<PerfettoTimeline>(output);
}

}  // namespace kernlap::exports
