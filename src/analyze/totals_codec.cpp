#include "analyze/totals_codec.hpp"

#include "trace/message.hpp"

namespace kernlap::trace::message {

template <>
struct Fields<analyze::Distribution> {
  static void list(auto& it, auto field) {
    in_order(field, it.count, it.total_ns, it.least_ns, it.most_ns, it.shift_ns, it.squares,
             it.pages, it.bins);
  }
};
template <>
struct Fields<analyze::StageTally> {
  static void list(auto& it, auto field) { in_order(field, it.count, it.total_ns, it.last_ns); }
};
template <>
struct Fields<analyze::SizeTally> {
  static void list(auto& it, auto field) { in_order(field, it.site, it.count, it.total_ns); }
};
template <>
struct Fields<analyze::TrendSlice> {
  static void list(auto& it, auto field) {
    in_order(field, it.start_ns, it.count, it.total_ns, it.least_ns);
  }
};
template <>
struct Fields<analyze::Tally> {
  static void list(auto& it, auto field) {
    in_order(field, it.site, it.duration, it.unfinished, it.failed, it.refused, it.suspect,
             it.blocking, it.bytes, it.timed_bytes, it.tiny, it.tiny_ns, it.pageable_ns,
             it.registers, it.shared_bytes, it.stages[0], it.stages[1], it.stages[2], it.stages[3],
             it.sizes, it.trend, it.trend_step, it.first_start_ns, it.first_ns, it.first_lead_ns,
             it.lead_ns, it.idle_ns, it.least_value, it.most_value, it.last_value);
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
struct Fields<analyze::Activity> {
  static void list(auto& it, auto field) {
    in_order(field, it.devices, it.kernels_ns, it.commands_ns, it.commands_and_builds_ns,
             it.round_trip_ns, it.host_late_ns, it.first_ns, it.last_ns, it.is_exact);
  }
};

}  // namespace kernlap::trace::message

namespace kernlap::analyze {
namespace {

enum Field : std::uint32_t { tally_field = 1, zone_field, activity_field };

bool is_time(std::int64_t ns) {
  return ns >= -trace::time_limit_ns && ns <= trace::time_limit_ns;
}

bool is_sound(const Tally& tally, const trace::Catalog& catalog) {
  const trace::Site& site = tally.site;
  const auto has_sizes = [](const SizeTally& size) {
    return size.site.dimensions <= 3 && size.total_ns >= 0 && size.count > 0;
  };
  const auto is_slice = [](const TrendSlice& slice) {
    return is_time(slice.start_ns) && slice.total_ns >= 0 && slice.count > 0;
  };
  return site.kind <= trace::Kind::counter && site.backend <= trace::Backend::hip &&
         site.direction <= trace::Direction::on_host && site.dimensions <= 3 &&
         site.zone < catalog.zones.end_id() && tally.duration.is_consistent() &&
         std::ranges::all_of(tally.sizes, has_sizes) &&
         std::ranges::all_of(tally.trend, is_slice) &&
         std::ranges::all_of(
             tally.stages, [](const StageTally& stage) { return stage.total_ns >= 0; }) &&
         std::min({tally.tiny_ns, tally.pageable_ns, tally.first_ns, tally.first_lead_ns,
                   tally.lead_ns, tally.idle_ns}) >= 0;
}

bool is_sound(const Activity& activity) {
  const auto is_usage = [](const Usage& usage) {
    return is_time(usage.origin_ns) && usage.step_ns >= 0 &&
           std::ranges::all_of(usage.busy_ns, [](std::int64_t ns) { return ns >= 0; });
  };
  return is_time(activity.first_ns) && is_time(activity.last_ns) &&
         std::min({activity.kernels_ns, activity.round_trip_ns, activity.host_late_ns}) >= 0 &&
         activity.kernels_ns <= activity.commands_ns &&
         activity.commands_ns <= activity.commands_and_builds_ns &&
         std::ranges::all_of(activity.devices, is_usage);
}

}  // namespace

std::vector<std::string> encode_totals(const Totals& totals) {
  std::vector<std::string> parts(1);
  const auto put = [&](Field field, const auto& value) {
    if (parts.back().size() > std::size_t{1} << 20) {
      parts.emplace_back();
    }
    protozero::pbf_writer writer(parts.back());
    trace::message::put(writer, field, value);
  };
  put(activity_field, totals.activity);
  for (const ZoneLoad& zone : totals.zones) {
    put(zone_field, zone);
  }
  for (const Tally& tally : totals.tallies) {
    put(tally_field, tally);
  }
  return parts;
}

Totals decode_totals(const std::vector<std::string>& parts, const trace::Catalog& catalog) {
  Totals totals;
  bool sound = true;
  for (const std::string& part : parts) {
    trace::message::as_malformed([&] {
      for (protozero::pbf_reader reader(part); sound && reader.next();) {
        if (reader.tag() == tally_field) {
          trace::message::get(reader, totals.tallies.emplace_back());
          constexpr std::size_t max_tallies = std::size_t{1} << 18;
          sound = totals.tallies.size() <= max_tallies && is_sound(totals.tallies.back(), catalog);
        } else if (reader.tag() == zone_field) {
          trace::message::get(reader, totals.zones.emplace_back());
          sound =
              totals.zones.size() <= catalog.zones.end_id() && totals.zones.back().device_ns >= 0;
        } else if (reader.tag() == activity_field) {
          trace::message::get(reader, totals.activity);
          sound = is_sound(totals.activity);
        } else {
          reader.skip();
        }
      }
    });
  }
  if (!sound) {
    throw trace::Malformed("the totals contradict themselves");
  }
  return totals;
}

}  // namespace kernlap::analyze
