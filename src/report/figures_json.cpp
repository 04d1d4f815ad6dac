#include "report/figures_json.hpp"

namespace kernlap::report {
namespace {

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : text_json(text);
}

/// A frame that has no function's name is told by its offset in its module.
Json frame_json(const analyze::Place& place) {
  return {{"function", text_or_null(place.function)},
          {"file", text_or_null(place.file)},
          {"line", place.line != 0 ? Json(place.line) : Json()},
          {"module", text_or_null(place.module)},
          {"module_offset", place.function.empty() ? Json(place.module_offset) : Json()}};
}

Json call_site_json(const analyze::CallSite& site) {
  Json json{{"kind", model::to_string(site.kind)}, {"kernel", text_json(site.name)}};
  json.update(frame_json(site.place));
  json["count"] = site.count;
  json["total_ns"] = or_null(site.total_ns);
  json["estimated"] = site.is_estimated;
  json["stack"] = list_of(site.stack, [](const analyze::Place& place) {
    Json frame = frame_json(place);
    frame["library"] = place.is_library;
    return frame;
  });
  return json;
}

Json host_function_json(const analyze::HostFunction& function) {
  Json json = frame_json(function.place);
  json["running_ns"] = function.running_ns;
  json["blocked_ns"] = function.blocked_ns;
  return json;
}

Json participant_json(const analyze::TraceSummary& summary,
                      const analyze::Participant& participant) {
  Json json{{"run", participant.run},
            {"rank", or_null(summary.runs[participant.run].run.rank)},
            {"device_id", participant.device_id},
            {"collectives", participant.collectives}};
  add_device_times(json, participant.times);
  return json;
}

Json straggler_json(const analyze::TraceSummary& summary) {
  if (!summary.straggler) {
    return {};
  }
  const analyze::Straggler& straggler = *summary.straggler;
  const analyze::Participant& participant = summary.participants[straggler.participant];
  return {{"run", participant.run},
          {"rank", or_null(summary.runs[participant.run].run.rank)},
          {"device_id", participant.device_id},
          {"collectives", straggler.collectives},
          {"last_arrivals", straggler.last_arrivals},
          {"wait_ns", straggler.wait_ns},
          {"own_wait_ns", straggler.own_wait_ns}};
}

Json operator_json(const analyze::OperatorRow& row) {
  Json json{{"name", text_json(row.name)}};
  add_times(json, row.totals);
  json["self_ns"] = row.self_ns;
  json["device_ns"] = row.device_ns;
  json["self_device_ns"] = row.self_device_ns;
  json["launches"] = row.launches;
  add_throughput(json, row.throughput);
  return json;
}

Json steps_json(const std::optional<analyze::Steps>& steps) {
  if (!steps) {
    return {};
  }
  Json json{{"name", text_json(steps->name)}};
  add_times(json, steps->totals);
  json["device_ns"] = steps->device_ns;
  json["launches"] = steps->launches;
  if (!steps->each.empty()) {
    json["each"] = list_of(steps->each, [](const analyze::StepTotals& step) {
      return Json{{"name", text_json(step.name)},
                  {"total_ns", or_null(step.host_ns)},
                  {"device_ns", step.device_ns},
                  {"launches", step.launches}};
    });
  }
  return json;
}

Json graph_json(const analyze::GraphRow& row) {
  Json json{{"call", text_or_null(row.call)}, {"device_id", or_null(row.device_id)}};
  add_times(json, {.duration = row.totals.replays});
  json["kernels"] = row.totals.kernels;
  json["transfers"] = row.totals.transfers;
  json["device_ns"] = row.totals.device_ns;
  json["call_ns"] = row.call.empty() ? Json() : Json(row.totals.call_ns);
  return json;
}

Json memory_json(const analyze::MemoryRow& row) {
  const analyze::MemoryTotals& memory = row.totals;
  return {{"device_id", or_null(row.device_id)}, {"peak_bytes", memory.peak_bytes},
          {"peak_at_ns", memory.peak_ns},        {"final_bytes", memory.held_bytes},
          {"allocations", memory.allocations},   {"allocated_bytes", memory.allocated_bytes},
          {"releases", memory.releases},         {"step_ns", memory.step_ns},
          {"most_bytes", memory.most_bytes}};
}

}  // namespace

void add_kernel_figures(Json& json, const analyze::EventTotals& totals) {
  const analyze::OccupancyTotals& occupancy = totals.occupancy;
  const std::optional<analyze::Limiter> limiter = occupancy.limiter();
  json["occupancy"] = or_null(occupancy.mean());
  json["occupancy_limiter"] = limiter ? Json(analyze::to_string(*limiter)) : Json();
  json["small_grid_launches"] = occupancy.known_grids != 0 ? Json(occupancy.small_grids) : Json();
  json["collective"] = (totals.site.flags & model::Site::collective) != 0;
  json["replayed"] = totals.replayed;
  json["overlapping"] = totals.overlapping;
}

void add_device_times(Json& json, const std::optional<analyze::DeviceTimes>& times) {
  using analyze::DeviceTimes;
  for (const auto& [key, part] :
       {std::pair("active_ns", &DeviceTimes::active_ns),
        {"compute_ns", &DeviceTimes::compute_ns},
        {"communication_ns", &DeviceTimes::communication_ns},
        {"exposed_communication_ns", &DeviceTimes::exposed_communication_ns}}) {
    json[key] = times ? Json((*times).*part) : Json();
  }
}

void add_throughput(Json& json, const analyze::Throughput& throughput) {
  json["flops_per_second"] = or_null(throughput.flops_per_second());
  json["bytes_per_second"] = or_null(throughput.bytes_per_second());
}

void add_figures(Json& json, const analyze::TraceSummary& summary) {
  json["operators"] = list_of(summary.operators, operator_json);
  json["steps"] = steps_json(summary.steps);
  json["call_sites"] = list_of(summary.call_sites, call_site_json);
  json["host_functions"] = list_of(summary.host_functions, host_function_json);
  json["graphs"] = list_of(summary.graphs, graph_json);
  json["memory"] = list_of(summary.memory, memory_json);
  json["participants"] = list_of(summary.participants, [&](const analyze::Participant& it) {
    return participant_json(summary, it);
  });
  json["straggler"] = straggler_json(summary);
}

}  // namespace kernlap::report
