#include "import/xla/events.hpp"

#include <algorithm>

#include "import/foreign/device_limits.hpp"
#include "import/foreign/names.hpp"
#include "import/foreign/text.hpp"

namespace kernlap::imports::xla {
namespace {

/// One value of a text such as "regs:30 shm:0 grid:1,1,1".
std::string_view detail(std::string_view details, std::string_view key) {
  for (; !details.empty(); details = part_after(details, " ")) {
    if (part_before(details, ":") == key) {
      return part_before(part_after(details, ":"), " ");
    }
  }
  return {};
}

std::int64_t number_detail(std::string_view details, std::string_view key) {
  return parse_integer(detail(details, key)).value_or(0);
}

Sizes sizes_detail(std::string_view details, std::string_view key) {
  std::string_view list = detail(details, key);
  Sizes sizes{};
  for (std::int64_t& size : sizes) {
    size = parse_integer(part_before(list, ",")).value_or(0);
    list = part_after(list, ",");
  }
  return sizes;
}

Launch launch_in(std::string_view details) {
  Launch launch = launch_of_groups(sizes_detail(details, "grid"), sizes_detail(details, "block"));
  // With ROCm, the registers and the static shared memory are whatever the memory held.
  constexpr std::int64_t most_registers = 1024;
  if (const std::int64_t registers = number_detail(details, "regs"); registers <= most_registers) {
    launch.registers = as_count(registers);
    for (const std::string_view key : {"shm", "static_shared", "dynamic_shared"}) {
      launch.shared_bytes += as_count(number_detail(details, key));
    }
  }
  return launch;
}

bool is_function_of_api(std::string_view name) {
  const auto has_prefix = [&](std::string_view prefix) {
    return name.starts_with(prefix) && name.size() > prefix.size() && name[prefix.size()] >= 'A' &&
           name[prefix.size()] <= 'Z';
  };
  return has_prefix("cu") || has_prefix("cuda") || has_prefix("hip");
}

}  // namespace

void Statistics::set(std::string_view name, std::string_view value) {
  if (name == "correlation_id") {
    correlation = parse_integer(value).value_or(0);
  } else if (name == "cuda_graph_id") {
    is_of_graph = !value.empty() && value != "0";
  } else if (name == "kernel_details") {
    kernel_details = value;
  } else if (name == "memcpy_details") {
    copy_details = value;
  } else if (name == "memset_details") {
    fill_details = value;
  } else if (name == "hlo_op") {
    compiled_operator = value;
  } else if (name == "tf_op" || name == "annotation") {
    framework_operator = part_before(value, "#");
  }
}

std::optional<std::int64_t> device_number(std::string_view name) {
  // The JSON may have the host's name in front, and a description behind.
  return first_integer_in(part_after(name, "/device:GPU:"));
}

std::optional<std::int64_t> stream_number(std::string_view name) {
  return name.starts_with("Stream #") ? first_integer_in(name) : std::nullopt;
}

WorkType work_type_of(std::string_view name, const Statistics& statistics, GatheredTrace& trace) {
  const std::string_view operator_name = statistics.compiled_operator.empty()
                                             ? statistics.framework_operator
                                             : statistics.compiled_operator;
  WorkType type{.flags = statistics.is_of_graph ? model::Site::replay : 0,
                .operator_name = trace.texts.add(operator_name)};
  if (!statistics.fill_details.empty() || name.starts_with("Memset")) {
    type.role = WorkRole::fill;
    type.bytes = as_bytes(std::max(number_detail(statistics.fill_details, "size"),
                                   number_detail(statistics.fill_details, "num_bytes")));
  } else if (!statistics.copy_details.empty() || name.starts_with("Memcpy")) {
    type.role = role_of_copy(name);
    type.bytes = as_bytes(number_detail(statistics.copy_details, "size"));
    if (has_part(statistics.copy_details, ":pageable")) {
      type.flags |= model::Site::pageable;
    } else if (has_part(statistics.copy_details, ":pinned")) {
      type.flags |= model::Site::pinned;
    }
  } else {
    type.name = trace.texts.add(name);
    type.launch = trace.launches.add(launch_in(statistics.kernel_details));
  }
  return type;
}

HostType host_type_of(std::string_view name, const Statistics& statistics, GatheredTrace& trace) {
  if (statistics.correlation == 0) {
    // The tracer of Python puts a dollar sign before its functions.
    return {.role = name.starts_with('$') ? HostRole::frame : HostRole::annotation,
            .name = trace.texts.add(name)};
  }
  // Most calls bear the name of their work, and not their own.
  if (!is_function_of_api(name)) {
    const bool is_transfer = !statistics.copy_details.empty() || !statistics.fill_details.empty();
    name = is_transfer ? "transfer call" : "kernel launch";
  }
  return {.role = HostRole::call, .name = trace.texts.add(plain_call_name(name))};
}

void name_backend(GatheredTrace& trace) {
  for (std::uint32_t index = 0; index < trace.host_types.size(); ++index) {
    const HostType& type = trace.host_types[index];
    if (type.role == HostRole::call && trace.texts[type.name].starts_with("hip")) {
      trace.backend = "hip";
    }
  }
  if (trace.backend.empty()) {
    trace.backend = "cuda";
  }
}

}  // namespace kernlap::imports::xla
