#include "analyze/totals_codec.hpp"

#include <map>
#include <tuple>

#include "klap/format_1_backends.hpp"
#include "klap/message.hpp"

namespace kernlap::klap::message {

template <>
struct Fields<analyze::Distribution> {
  static void list(auto& it, auto field) {
    in_order(field, it.count, it.total_ns, it.least_ns, it.most_ns, it.shift_ns, it.squares,
             it.pages, it.bins);
  }
};
template <>
struct Fields<analyze::StageTotals> {
  static void list(auto& it, auto field) { in_order(field, it.count, it.total_ns, it.last_ns); }
};
template <>
struct Fields<analyze::SizeTotals> {
  static void list(auto& it, auto field) { in_order(field, it.site, it.count, it.total_ns); }
};
template <>
struct Fields<analyze::TrendSlice> {
  static void list(auto& it, auto field) {
    in_order(field, it.start_ns, it.count, it.total_ns, it.least_ns);
  }
};
template <>
struct Fields<analyze::EventTotals> {
  static void list(auto& it, auto field) {
    in_order(field, it.site, it.duration, it.unfinished, it.failed, it.refused, it.suspect,
             it.blocking, it.bytes, it.timed_bytes, it.tiny, it.tiny_ns, it.pageable_ns,
             it.registers, it.shared_bytes, it.stages[0], it.stages[1], it.stages[2], it.stages[3],
             it.sizes, it.trend, it.trend_step, it.first_start_ns, it.first_ns, it.first_lead_ns,
             it.lead_ns, it.host_late_ns, it.least_value, it.most_value, it.last_value,
             it.last_value_ns);
  }
};
template <>
struct Fields<analyze::ZoneLoad> {
  static void list(auto& it, auto field) { in_order(field, it.launches, it.device_ns); }
};
template <>
struct Fields<analyze::Usage> {
  static void list(auto& it, auto field) { in_order(field, it.origin_ns, it.step_ns, it.busy_ns); }
};
template <>
struct Fields<analyze::Stretch> {
  static void list(auto& it, auto field) { in_order(field, it.begin_ns, it.end_ns); }
};
template <>
struct Fields<analyze::TimelineTotals> {
  static void list(auto& it, auto field) {
    in_order(field, it.devices, it.kernels_ns, it.commands_ns, it.commands_and_builds_ns,
             it.round_trip_ns, it.host_late_ns, it.first_ns, it.last_ns, it.is_exact,
             it.unrecorded_ns, it.first_unrecorded, it.last_unrecorded);
  }
};

}  // namespace kernlap::klap::message

namespace kernlap::analyze {
namespace {

enum Field : std::uint32_t { tally_field = 1, zone_field, activity_field };

bool is_time(std::int64_t ns) {
  return ns >= -model::time_limit_ns && ns <= model::time_limit_ns;
}

bool is_sound(const EventTotals& tally, const model::Catalog& catalog) {
  const model::Site& site = tally.site;
  const auto has_sizes = [](const SizeTotals& size) {
    return size.site.dimensions <= 3 && size.total_ns >= 0 && size.count > 0;
  };
  const auto is_slice = [](const TrendSlice& slice) {
    return is_time(slice.start_ns) && slice.total_ns >= 0 && slice.count > 0;
  };
  return is_time(tally.first_start_ns) &&
         (tally.last_value_ns == model::missing || is_time(tally.last_value_ns)) &&
         site.kind <= model::Kind::unrecorded && site.backend < catalog.backends.end_id() &&
         site.direction <= model::Direction::on_host && site.dimensions <= 3 &&
         site.zone < catalog.zones.end_id() && tally.duration.is_consistent() &&
         std::ranges::all_of(tally.sizes, has_sizes) &&
         std::ranges::all_of(tally.trend, is_slice) &&
         std::ranges::all_of(
             tally.stages, [](const StageTotals& stage) { return stage.total_ns >= 0; }) &&
         std::min({tally.tiny_ns, tally.pageable_ns, tally.first_ns, tally.first_lead_ns,
                   tally.lead_ns, tally.host_late_ns}) >= 0;
}

bool is_sound(const TimelineTotals& activity) {
  const auto is_usage = [](const Usage& usage) {
    return is_time(usage.origin_ns) && usage.step_ns >= 0 &&
           std::ranges::all_of(usage.busy_ns, [](std::int64_t ns) { return ns >= 0; });
  };
  const auto is_stretch = [](const std::optional<Stretch>& stretch) {
    return !stretch || (is_time(stretch->begin_ns) && is_time(stretch->end_ns));
  };
  return is_stretch(activity.first_unrecorded) && is_stretch(activity.last_unrecorded) &&
         activity.unrecorded_ns >= 0 && is_time(activity.unrecorded_ns) &&
         is_time(activity.first_ns) && is_time(activity.last_ns) &&
         std::min({activity.kernels_ns, activity.round_trip_ns, activity.host_late_ns}) >= 0 &&
         activity.kernels_ns <= activity.commands_ns &&
         activity.commands_ns <= activity.commands_and_builds_ns &&
         std::ranges::all_of(activity.devices, is_usage);
}

}  // namespace

std::vector<std::string> encode_totals(const RunTotals& totals, TotalsBudget budget) {
  std::vector<std::string> parts(1);
  std::size_t bytes = 0;
  const auto put = [&](Field field, const auto& value) {
    if (parts.back().size() > std::size_t{1} << 20) {
      parts.emplace_back();
    }
    const std::size_t size_before = parts.back().size();
    protozero::pbf_writer writer(parts.back());
    klap::message::put(writer, field, value);
    bytes += parts.back().size() - size_before;
  };
  put(activity_field, totals.timeline);
  for (const ZoneLoad& zone : totals.zones) {
    put(zone_field, zone);
  }
  std::vector<const EventTotals*> longest_first;
  longest_first.reserve(totals.by_key.size());
  for (const EventTotals& tally : totals.by_key) {
    longest_first.push_back(&tally);
  }
  std::ranges::stable_sort(longest_first, std::greater(),
                           [](const EventTotals* tally) { return tally->duration.total_ns; });
  std::map<std::tuple<model::Kind, model::Direction, model::Id>, EventTotals> overflow;
  std::size_t rows = 0;
  for (const EventTotals* tally : longest_first) {
    if (tally->is_hidden() || (rows < budget.rows && bytes < budget.bytes)) {
      put(tally_field, *tally);
      ++rows;
      continue;
    }
    const model::Site& site = tally->site;
    EventTotals& rest = overflow[{site.kind, site.direction, site.device}];
    rest.site = {.kind = site.kind,
                 .backend = site.backend,
                 .direction = site.direction,
                 .flags = EventTotals::overflow,
                 .device = site.device};
    rest.merge(*tally);
  }
  for (const auto& [key, rest] : overflow) {
    put(tally_field, rest);
  }
  return parts;
}

RunTotals decode_totals(const std::vector<std::string>& parts, const model::Catalog& catalog) {
  RunTotals totals;
  bool sound = true;
  for (const std::string& part : parts) {
    klap::message::as_malformed([&] {
      for (protozero::pbf_reader reader(part); sound && reader.next();) {
        if (reader.tag() == tally_field) {
          klap::message::get(reader, totals.by_key.emplace_back());
          klap::mark_format_1_mapping(catalog, totals.by_key.back().site);
          constexpr std::size_t max_tallies = std::size_t{1} << 18;
          sound = totals.by_key.size() <= max_tallies && is_sound(totals.by_key.back(), catalog);
        } else if (reader.tag() == zone_field) {
          klap::message::get(reader, totals.zones.emplace_back());
          sound =
              totals.zones.size() <= catalog.zones.end_id() && totals.zones.back().device_ns >= 0;
        } else if (reader.tag() == activity_field) {
          klap::message::get(reader, totals.timeline);
          sound = is_sound(totals.timeline);
        } else {
          reader.skip();
        }
      }
    });
  }
  if (!sound) {
    throw klap::Malformed("the totals contradict themselves");
  }
  return totals;
}

}  // namespace kernlap::analyze
