#include "backends/hip/agent/function_table.hpp"

#include <algorithm>
#include <string_view>

#include "backends/hip/agent/agent.hpp"

namespace kernlap::hip_agent {
namespace {

struct NamedFunction {
  std::string_view name;
  Function function;
};

constexpr NamedFunction stub_launch(std::string_view name, LaunchForm form, std::int16_t stream) {
  return {name, {.role = Role::launch, .form = form, .stream_offset = stream}};
}

constexpr NamedFunction module_launch(std::string_view name, LaunchForm form, std::int16_t stream) {
  NamedFunction launch = stub_launch(name, form, stream);
  launch.function.takes_module_function = true;
  return launch;
}

constexpr NamedFunction with_role(std::string_view name, Role role,
                                  std::int16_t stream = Function::unknown_stream) {
  return {name, {.role = role, .stream_offset = stream}};
}

/// The numbers are the offsets of the streams. These are the same in every known version.
constexpr std::array functions_by_name{
    stub_launch("hipLaunchKernel", LaunchForm::in_blocks, 56),
    stub_launch("hipExtLaunchKernel", LaunchForm::in_blocks, 56),
    stub_launch("hipLaunchCooperativeKernel", LaunchForm::in_blocks, 56),
    stub_launch("hipLaunchByPtr", LaunchForm::unsized, Function::unknown_stream),
    stub_launch("hipLaunchKernelExC", LaunchForm::by_config, 40),
    module_launch("hipModuleLaunchKernel", LaunchForm::in_blocks, 40),
    module_launch("hipModuleLaunchCooperativeKernel", LaunchForm::in_blocks, 40),
    module_launch("hipExtModuleLaunchKernel", LaunchForm::in_items, 40),
    module_launch("hipHccModuleLaunchKernel", LaunchForm::in_items, 40),
    module_launch("hipDrvLaunchKernelEx", LaunchForm::by_config, 40),
    with_role("hipGraphLaunch", Role::graph, 8),

    with_role("hipMemcpyAsync", Role::transfer, 32),
    with_role("hipMemcpyWithStream", Role::transfer, 32),
    with_role("hipMemcpyHtoDAsync", Role::transfer, 24),
    with_role("hipMemcpyDtoHAsync", Role::transfer, 24),
    with_role("hipMemcpyDtoDAsync", Role::transfer, 24),
    with_role("hipMemcpyPeerAsync", Role::transfer, 40),
    with_role("hipMemcpyToSymbolAsync", Role::transfer, 40),
    with_role("hipMemcpyFromSymbolAsync", Role::transfer, 40),
    with_role("hipMemcpy2DAsync", Role::transfer, 56),
    with_role("hipMemcpy3DAsync", Role::transfer, 168),
    with_role("hipMemsetAsync", Role::transfer, 24),
    with_role("hipMemsetD8Async", Role::transfer, 24),
    with_role("hipMemsetD16Async", Role::transfer, 24),
    with_role("hipMemsetD32Async", Role::transfer, 24),
    with_role("hipMemset2DAsync", Role::transfer, 40),
    with_role("hipMemset3DAsync", Role::transfer, 64),

    with_role("hipDeviceSynchronize", Role::device_wait),
    with_role("hipCtxSynchronize", Role::device_wait),
    with_role("hipStreamSynchronize", Role::stream_wait, 0),
    with_role("hipEventSynchronize", Role::event_wait),
    with_role("hipStreamWaitEvent", Role::stream_waits_for_event, 0),
    with_role("hipEventRecord", Role::event_record, 8),
    with_role("hipEventRecordWithFlags", Role::event_record, 8),

    // Each of these has the address of its result first, and its size at 16.
    with_role("hipMalloc", Role::allocation),
    with_role("hipMallocManaged", Role::allocation),
    with_role("hipMallocAsync", Role::allocation),
    with_role("hipMallocFromPoolAsync", Role::allocation),
    with_role("hipExtMallocWithFlags", Role::allocation),
    with_role("hipFree", Role::release),
    with_role("hipFreeAsync", Role::release),

    with_role("hipStreamBeginCapture", Role::begin_capture, 0),
    with_role("hipStreamBeginCaptureToGraph", Role::begin_capture, 0),
    with_role("hipStreamEndCapture", Role::end_capture, 0),
    with_role("hipStreamDestroy", Role::stream_end, 0),
    with_role("hipModuleUnload", Role::module_end),
    with_role("hipLibraryUnload", Role::module_end),
    with_role("hipSetDevice", Role::device_choice),
    with_role("hipSetValidDevices", Role::device_choice),
};

/// By parts of names, so that variants which are newer than this code take part too.
Function describe_by_parts(std::string_view name) {
  const auto has = [name](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  const auto starts_with = [name](std::string_view part) { return name.starts_with(part); };
  if (std::ranges::any_of(std::array{"hipMemcpy", "hipDrvMemcpy", "hipMemset"}, starts_with)) {
    return {.role = Role::transfer,
            .stream_offset = has("Async") ? Function::unknown_stream : Function::default_stream};
  }
  if (has("Launch") && name.ends_with("MultiDevice")) {
    return {.role = Role::graph};
  }
  if (starts_with("hipModuleLoad") || starts_with("hipLibraryLoad") || has("LinkComplete")) {
    return {.role = Role::build};
  }
  if (starts_with("hipCtx")) {
    return {.role = Role::device_choice};
  }
  // Questions take next to no time, and a framework asks several for each launch.
  constexpr std::array of_questions{"Get",       "Peek",          "Query",
                                    "Occupancy", "IsCapturing",   "ElapsedTime",
                                    "Exchange",  "ConfigureCall", "SetupArgument"};
  const bool is_ignored = !starts_with("hip") || std::ranges::any_of(of_questions, has);
  return {.role = is_ignored ? Role::ignored : Role::other};
}

model::Kind kind_of(Role role) {
  switch (role) {
    case Role::launch:
    case Role::graph:
      return model::Kind::kernel;
    case Role::transfer:
      return model::Kind::transfer;
    case Role::device_wait:
    case Role::stream_wait:
    case Role::event_wait:
      return model::Kind::wait;
    case Role::build:
      return model::Kind::build;
    default:
      return model::Kind::call;
  }
}

Function describe_function(std::string_view name) {
  const auto* listed = std::ranges::find(functions_by_name, name, &NamedFunction::name);
  Function function =
      listed != functions_by_name.end() ? listed->function : describe_by_parts(name);
  if (function.role == Role::ignored) {
    return function;
  }
  const bool is_a_copy = function.role == Role::transfer && !name.starts_with("hipMemset");
  if (is_a_copy && name.find("Async") == std::string_view::npos) {
    function.flags = record::CallRecord::blocking;
  }
  function.name = record::define_name(name);
  function.operation = record::define(record::Operation{.kind = kind_of(function.role),
                                                        .backend = backend,
                                                        .name = function.name,
                                                        .call = function.name});
  function.as_plain_call = record::define_api_call(backend, name);
  return function;
}

}  // namespace

void fill_function_table(FunctionTable& table, const char* (*name_of)(std::uint32_t id)) {
  for (std::uint32_t id = 0; id < table.size(); ++id) {
    const char* name = name_of(id);
    table[id] = describe_function(name != nullptr ? name : "");
  }
}

}  // namespace kernlap::hip_agent
