#include "import/rocprof/records.hpp"

#include "import/foreign/device_limits.hpp"
#include "import/foreign/text.hpp"

namespace kernlap::imports::rocprof {

void begin_trace(GatheredTrace& trace) {
  trace.backend = "hip";
  trace.advice_without_calls =
      "Record with `rocprofv3 --hip-runtime-trace` too; with CSV, name all files of the run.";
}

model::Device device_of_agent(const std::function<std::string_view(std::string_view)>& property) {
  const auto count = [&](std::string_view name) {
    return as_count(parse_integer(property(name)).value_or(0));
  };
  const std::string_view architecture = property("name");
  const std::string_view product = property("product_name");
  const std::uint32_t wave_size = count("wave_front_size");
  // From the MI200 on, a SIMD of the data-centre GPUs has 512 registers in each lane, which vector
  // and accumulation registers share. The files do not say so, and for other GPUs it stays unknown.
  const bool has_unified_registers = architecture.starts_with("gfx90a") ||
                                     architecture.starts_with("gfx94") ||
                                     architecture.starts_with("gfx95");
  constexpr std::uint32_t unified_registers = 4 * 512 * 64;
  return {.name = std::string(product.empty() ? architecture : product),
          .compute_units = count("cu_count"),
          .max_group_size = count("workgroup_max_size"),
          .unit = {.items = as_count(std::int64_t{count("max_waves_per_cu")} * wave_size),
                   .registers = has_unified_registers ? unified_registers : 0,
                   .shared_bytes = as_count(std::int64_t{count("lds_size_in_kb")} * 1024),
                   .warp_size = wave_size}};
}

std::uint32_t add_launch(GatheredTrace& trace, const Sizes& grid, const Sizes& group,
                         std::int64_t vector_registers, std::int64_t accumulation_registers,
                         std::int64_t shared_bytes) {
  Launch launch = launch_of_items(grid, group);
  launch.registers = as_count(vector_registers) + as_count(accumulation_registers);
  launch.shared_bytes = as_count(shared_bytes);
  return trace.launches.add(launch);
}

HostRole role_of_region(std::string_view domain, std::string_view operation, bool has_length) {
  if (!domain.starts_with("MARKER_CORE")) {
    return HostRole::call;
  }
  if (operation.starts_with("roctxRangeStart") || operation.starts_with("roctxRangeStop") ||
      operation.starts_with("roctxProcessRange")) {
    return HostRole::unnested_range;
  }
  return has_length ? HostRole::annotation : HostRole::mark;
}

bool Allocations::describe(bool is_release, std::int64_t address, std::int64_t device,
                           std::int64_t bytes, HostType& type, GatheredTrace& trace) {
  type.role = HostRole::allocation;
  type.name = trace.texts.add(is_release ? "memory freed" : "memory allocated");
  if (!is_release) {
    type.device = static_cast<std::uint32_t>(device);
    type.bytes = bytes;
    // Memory of the host has a CPU for its agent, and those are not among the devices.
    return bytes > 0 && trace.devices.contains(type.device) &&
           by_address_.insert_or_assign(address, std::pair(type.device, bytes)).second;
  }
  const auto known = by_address_.extract(address);
  if (known) {
    type.device = known.mapped().first;
    type.bytes = -known.mapped().second;
  }
  return !known.empty();
}

}  // namespace kernlap::imports::rocprof
