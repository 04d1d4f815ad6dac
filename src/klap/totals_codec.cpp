#include "klap/totals_codec.hpp"

#include <algorithm>

#include "klap/message.hpp"
#include "model/times.hpp"

namespace kernlap::klap {
namespace message {

template <>
struct Fields<model::StoredDurations> {
  static constexpr std::string_view name = "Durations";
  static void list(auto& durations, auto field) {
    field(1, durations.count);
    field(2, durations.total_ns);
    field(3, durations.least_ns);
    field(4, durations.most_ns);
    field(5, durations.shift_ns);
    field(6, durations.squares);
    field(7, durations.pages);
    field(8, durations.bins);
  }
};

template <>
struct Fields<model::StoredStage> {
  static constexpr std::string_view name = "Stage";
  static void list(auto& stage, auto field) {
    field(1, stage.count);
    field(2, stage.total_ns);
    field(3, stage.last_ns);
  }
};

template <>
struct Fields<model::StoredSize> {
  static constexpr std::string_view name = "Size";
  static void list(auto& size, auto field) {
    field(1, size.site);
    field(2, size.count);
    field(3, size.total_ns);
  }
};

template <>
struct Fields<model::StoredTrendSlice> {
  static constexpr std::string_view name = "TrendSlice";
  static void list(auto& slice, auto field) {
    field(1, slice.start_ns);
    field(2, slice.count);
    field(3, slice.total_ns);
    field(4, slice.least_ns);
  }
};

template <>
struct Fields<model::StoredRow> {
  static constexpr std::string_view name = "Row";
  static void list(auto& row, auto field) {
    field(1, row.site);
    field(2, row.duration);
    field(3, row.unfinished);
    field(4, row.failed);
    field(5, row.refused);
    field(6, row.suspect);
    field(7, row.blocking);
    field(8, row.bytes);
    field(9, row.timed_bytes);
    field(10, row.tiny);
    field(11, row.tiny_ns);
    field(12, row.pageable_ns);
    field(13, row.registers);
    field(14, row.shared_bytes);
    field(15, row.stages[0]);
    field(16, row.stages[1]);
    field(17, row.stages[2]);
    field(18, row.stages[3]);
    field(19, row.sizes);
    field(20, row.trend);
    field(21, row.trend_step);
    field(22, row.first_start_ns);
    field(23, row.first_ns);
    field(24, row.first_lead_ns);
    field(25, row.lead_ns);
    field(26, row.host_late_ns);
    field(27, row.least_value);
    field(28, row.most_value);
    field(29, row.last_value);
    field(30, row.last_value_ns);
    field(31, row.replayed);
    field(32, row.overlapping);
  }
};

template <>
struct Fields<model::StoredZoneLoad> {
  static constexpr std::string_view name = "ZoneLoad";
  static void list(auto& load, auto field) {
    field(1, load.launches);
    field(2, load.device_ns);
  }
};

template <>
struct Fields<model::StoredDeviceTimes> {
  static constexpr std::string_view name = "DeviceTimes";
  static void list(auto& times, auto field) {
    field(1, times.active_ns);
    field(2, times.compute_ns);
    field(3, times.communication_ns);
    field(4, times.exposed_communication_ns);
  }
};

template <>
struct Fields<model::StoredMemory> {
  static constexpr std::string_view name = "Memory";
  static void list(auto& memory, auto field) {
    field(1, memory.device);
    field(2, memory.allocations);
    field(3, memory.releases);
    field(4, memory.allocated_bytes);
    field(5, memory.held_bytes);
    field(6, memory.peak_bytes);
    field(7, memory.peak_ns);
    field(8, memory.step_ns);
    field(9, memory.most_bytes);
  }
};

template <>
struct Fields<model::StoredUsage> {
  static constexpr std::string_view name = "Usage";
  static void list(auto& usage, auto field) {
    field(1, usage.origin_ns);
    field(2, usage.step_ns);
    field(3, usage.busy_ns);
    field(4, usage.times);
  }
};

template <>
struct Fields<model::StoredStretch> {
  static constexpr std::string_view name = "Stretch";
  static void list(auto& stretch, auto field) {
    field(1, stretch.begin_ns);
    field(2, stretch.end_ns);
  }
};

template <>
struct Fields<model::StoredTimeline> {
  static constexpr std::string_view name = "Timeline";
  static void list(auto& timeline, auto field) {
    field(1, timeline.devices);
    field(2, timeline.kernels_ns);
    field(3, timeline.commands_ns);
    field(4, timeline.commands_and_builds_ns);
    field(5, timeline.round_trip_ns);
    field(6, timeline.host_late_ns);
    field(7, timeline.first_ns);
    field(8, timeline.last_ns);
    field(9, timeline.is_exact);
    field(10, timeline.unrecorded_ns);
    field(11, timeline.first_unrecorded);
    field(12, timeline.last_unrecorded);
    field(13, timeline.memory);
  }
};

}  // namespace message

namespace {

using model::is_time;

// The lists of the message Totals may be longer than those of other messages, and are spread over
// several chunks, so it has no entry in Fields.
constexpr std::uint32_t totals_rows_field = 1;
constexpr std::uint32_t totals_zones_field = 2;
constexpr std::uint32_t totals_timeline_field = 3;

bool is_sound_row(const model::StoredRow& row) {
  const auto is_size = [](const model::StoredSize& size) {
    return size.site.dimensions <= size.site.global.size() && size.total_ns >= 0 && size.count > 0;
  };
  const auto is_slice = [](const model::StoredTrendSlice& slice) {
    return is_time(slice.start_ns) && slice.total_ns >= 0 && slice.count > 0;
  };
  const auto is_stage = [](const model::StoredStage& stage) { return stage.total_ns >= 0; };
  return is_time(row.first_start_ns) && model::is_time_or_missing(row.last_value_ns) &&
         std::ranges::all_of(row.sizes, is_size) && std::ranges::all_of(row.trend, is_slice) &&
         std::ranges::all_of(row.stages, is_stage) &&
         std::min({row.tiny_ns, row.pageable_ns, row.first_ns, row.first_lead_ns, row.lead_ns,
                   row.host_late_ns}) >= 0;
}

bool are_sound_times(const std::optional<model::StoredDeviceTimes>& times) {
  return !times ||
         (std::min({times->active_ns, times->compute_ns, times->exposed_communication_ns}) >= 0 &&
          times->exposed_communication_ns <= times->communication_ns);
}

bool is_sound_memory(const model::StoredMemory& memory) {
  return std::min({memory.allocated_bytes, memory.held_bytes, memory.peak_bytes, memory.peak_ns,
                   memory.step_ns}) >= 0;
}

bool is_sound_timeline(const model::StoredTimeline& timeline) {
  const auto is_usage = [](const model::StoredUsage& usage) {
    return is_time(usage.origin_ns) && usage.step_ns >= 0 && are_sound_times(usage.times) &&
           std::ranges::all_of(usage.busy_ns, [](std::int64_t ns) { return ns >= 0; });
  };
  const auto is_stretch = [](const std::optional<model::StoredStretch>& stretch) {
    return !stretch || (is_time(stretch->begin_ns) && is_time(stretch->end_ns));
  };
  return is_stretch(timeline.first_unrecorded) && is_stretch(timeline.last_unrecorded) &&
         timeline.unrecorded_ns >= 0 && is_time(timeline.unrecorded_ns) &&
         is_time(timeline.first_ns) && is_time(timeline.last_ns) &&
         std::min({timeline.kernels_ns, timeline.round_trip_ns, timeline.host_late_ns}) >= 0 &&
         timeline.kernels_ns <= timeline.commands_ns &&
         timeline.commands_ns <= timeline.commands_and_builds_ns &&
         std::ranges::all_of(timeline.devices, is_usage) &&
         std::ranges::all_of(timeline.memory, is_sound_memory);
}

}  // namespace

std::vector<std::string> encode_totals(const model::StoredTotals& totals) {
  constexpr std::size_t part_bytes = std::size_t{1} << 20;
  std::vector<std::string> parts(1);
  const auto put = [&](std::uint32_t number, const auto& value) {
    if (parts.back().size() > part_bytes) {
      parts.emplace_back();
    }
    protozero::pbf_writer writer(parts.back());
    message::put(writer, number, value);
  };
  put(totals_timeline_field, totals.timeline);
  for (const model::StoredZoneLoad& zone : totals.zones) {
    put(totals_zones_field, zone);
  }
  for (const model::StoredRow& row : totals.rows) {
    put(totals_rows_field, row);
  }
  return parts;
}

std::size_t encoded_size(const model::StoredRow& row) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  message::put(writer, totals_rows_field, row);
  return bytes.size();
}

void decode_totals(std::string_view part, std::size_t max_zones, model::StoredTotals& totals,
                   Omissions& omissions) {
  message::for_each_field(part, [&](protozero::pbf_reader& reader) {
    bool is_sound = true;
    switch (reader.tag()) {
      case totals_rows_field:
        message::get(reader, totals.rows.emplace_back(), omissions);
        is_sound = totals.rows.size() <= max_totals_rows && is_sound_row(totals.rows.back());
        break;
      case totals_zones_field:
        message::get(reader, totals.zones.emplace_back(), omissions);
        is_sound = totals.zones.size() <= max_zones && totals.zones.back().device_ns >= 0;
        break;
      case totals_timeline_field:
        message::get(reader, totals.timeline, omissions);
        is_sound = is_sound_timeline(totals.timeline);
        break;
      default:
        message::skip_unknown(reader, "Totals", omissions);
    }
    if (!is_sound) {
      throw Malformed("the totals contradict themselves");
    }
  });
}

}  // namespace kernlap::klap
