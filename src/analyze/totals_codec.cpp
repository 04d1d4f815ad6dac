#include "analyze/totals_codec.hpp"

#include <map>
#include <tuple>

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
struct Fields<analyze::Activity> {
  static void list(auto& it, auto field) {
    in_order(field, it.devices, it.kernels_ns, it.commands_ns, it.commands_and_builds_ns,
             it.round_trip_ns, it.host_late_ns, it.first_ns, it.last_ns, it.is_exact,
             it.unrecorded_ns, it.first_unrecorded, it.last_unrecorded);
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
  return is_time(tally.first_start_ns) &&
         (tally.last_value_ns == trace::missing || is_time(tally.last_value_ns)) &&
         site.kind <= trace::Kind::unrecorded && site.backend <= trace::Backend::hip &&
         site.direction <= trace::Direction::on_host && site.dimensions <= 3 &&
         site.zone < catalog.zones.end_id() && tally.duration.is_consistent() &&
         std::ranges::all_of(tally.sizes, has_sizes) &&
         std::ranges::all_of(tally.trend, is_slice) &&
         std::ranges::all_of(
             tally.stages, [](const StageTally& stage) { return stage.total_ns >= 0; }) &&
         std::min({tally.tiny_ns, tally.pageable_ns, tally.first_ns, tally.first_lead_ns,
                   tally.lead_ns, tally.host_late_ns}) >= 0;
}

bool is_sound(const Activity& activity) {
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

std::vector<std::string> encode_totals(const Totals& totals, TotalsBudget budget) {
  std::vector<std::string> parts(1);
  std::size_t bytes = 0;
  const auto put = [&](Field field, const auto& value) {
    if (parts.back().size() > std::size_t{1} << 20) {
      parts.emplace_back();
    }
    const std::size_t size_before = parts.back().size();
    protozero::pbf_writer writer(parts.back());
    trace::message::put(writer, field, value);
    bytes += parts.back().size() - size_before;
  };
  put(activity_field, totals.activity);
  for (const ZoneLoad& zone : totals.zones) {
    put(zone_field, zone);
  }
  std::vector<const Tally*> longest_first;
  longest_first.reserve(totals.tallies.size());
  for (const Tally& tally : totals.tallies) {
    longest_first.push_back(&tally);
  }
  std::ranges::stable_sort(longest_first, std::greater(),
                           [](const Tally* tally) { return tally->duration.total_ns; });
  std::map<std::tuple<trace::Kind, trace::Direction, trace::Id>, Tally> overflow;
  std::size_t rows = 0;
  for (const Tally* tally : longest_first) {
    if (tally->is_hidden() || (rows < budget.rows && bytes < budget.bytes)) {
      put(tally_field, *tally);
      ++rows;
      continue;
    }
    const trace::Site& site = tally->site;
    Tally& rest = overflow[{site.kind, site.direction, site.device}];
    rest.site = {.kind = site.kind,
                 .backend = site.backend,
                 .direction = site.direction,
                 .flags = Tally::overflow,
                 .device = site.device};
    rest.merge(*tally);
  }
  for (const auto& [key, rest] : overflow) {
    put(tally_field, rest);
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
