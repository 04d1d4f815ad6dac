#include "import/foreign/names.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text/names.hpp"
#include "import/foreign/text.hpp"
#include "model/library_frames.hpp"

namespace kernlap::imports {
namespace {

/// PyTorch cuts the folders of Python's search path from its files' names, so a module of the
/// standard library or of a common package is known only by how its name begins.
bool is_known_module(std::string_view file) {
  constexpr auto modules = std::to_array<std::string_view>({"abc",
                                                            "accelerate",
                                                            "apex",
                                                            "asyncio",
                                                            "collections",
                                                            "concurrent",
                                                            "copy",
                                                            "copyreg",
                                                            "dataclasses",
                                                            "deepspeed",
                                                            "diffusers",
                                                            "einops",
                                                            "enum",
                                                            "flash_attn",
                                                            "flax",
                                                            "functools",
                                                            "importlib",
                                                            "inspect",
                                                            "lightning",
                                                            "logging",
                                                            "multiprocessing",
                                                            "pytorch_lightning",
                                                            "queue",
                                                            "selectors",
                                                            "timm",
                                                            "torchaudio",
                                                            "torchrec",
                                                            "tqdm",
                                                            "transformer_engine",
                                                            "transformers",
                                                            "typing",
                                                            "typing_extensions",
                                                            "warnings",
                                                            "weakref",
                                                            "xformers"});
  return std::ranges::count(modules, part_before(part_before(file, "/"), ".py")) != 0;
}

}  // namespace

CallRole role_of_call(std::string_view name) {
  constexpr auto roles = std::to_array<std::pair<std::string_view, CallRole>>(
      {{"GraphLaunch", CallRole::graph_launch},
       {"StreamSynchronize", CallRole::stream_wait},
       {"EventSynchronize", CallRole::event_wait},
       {"DeviceSynchronize", CallRole::device_wait},
       {"CtxSynchronize", CallRole::device_wait},
       {"ThreadSynchronize", CallRole::device_wait},
       {"StreamWaitEvent", CallRole::stream_waits_for_event},
       {"ModuleLoad", CallRole::build},
       {"LibraryLoad", CallRole::build},
       {"LinkComplete", CallRole::build}});
  for (const auto& [part, role] : roles) {
    if (has_part(name, part)) {
      return role;
    }
  }
  const bool is_copy = has_part(name, "Memcpy") && !has_part(name, "Graph");
  return is_copy && !has_part(name, "Async") ? CallRole::synchronous_copy : CallRole::other;
}

std::string_view plain_call_name(std::string_view name) {
  for (std::size_t place = name.rfind("_v");
       place != std::string_view::npos && parse_integer(name.substr(place + 2));
       place = name.rfind("_v")) {
    name = name.substr(0, place);
  }
  return name;
}

WorkRole role_of_copy(std::string_view name) {
  struct Spellings {
    WorkRole role;
    std::array<std::string_view, 5> parts;
  };
  constexpr std::array spellings{
      Spellings{WorkRole::copy_to_device,
                {"htod", "h2d", "htoa", "host_to_device", "hosttodevice"}},
      Spellings{WorkRole::copy_to_host, {"dtoh", "d2h", "atoh", "device_to_host", "devicetohost"}},
      Spellings{WorkRole::copy_on_device,
                {"dtod", "d2d", "dtoa", "device_to_device", "devicetodevice"}},
      Spellings{WorkRole::copy_on_device, {"atod", "atoa"}},
      Spellings{WorkRole::copy_on_host, {"htoh", "h2h", "host_to_host", "hosttohost"}},
      Spellings{WorkRole::copy_between_devices, {"ptop", "p2p"}}};
  const std::string lower = in_lower_case(name);
  for (const Spellings& spelling : spellings) {
    if (std::ranges::any_of(spelling.parts, [&](std::string_view part) {
          return !part.empty() && has_part(lower, part);
        })) {
      return spelling.role;
    }
  }
  return WorkRole::copy;
}

model::Direction direction_of(WorkRole role) {
  switch (role) {
    case WorkRole::copy_to_device:
      return model::Direction::to_device;
    case WorkRole::copy_to_host:
      return model::Direction::to_host;
    case WorkRole::copy_on_host:
      return model::Direction::on_host;
    case WorkRole::fill:
    case WorkRole::copy_on_device:
    case WorkRole::copy_between_devices:
      return model::Direction::on_device;
    default:
      return model::Direction::none;
  }
}

std::string transfer_name(WorkRole role, std::uint32_t flags) {
  constexpr auto names = std::to_array<std::pair<WorkRole, std::string_view>>(
      {{WorkRole::fill, "memset"},
       {WorkRole::copy_to_device, "copy to device"},
       {WorkRole::copy_to_host, "copy to host"},
       {WorkRole::copy_on_device, "copy on device"},
       {WorkRole::copy_on_host, "copy on host"},
       {WorkRole::copy_between_devices, "copy between devices"}});
  const auto* found = std::ranges::find(names, role, &decltype(names)::value_type::first);
  std::string name(found != names.end() ? found->second : "copy");
  if ((flags & model::Site::pageable) != 0) {
    name += " (pageable)";
  } else if ((flags & model::Site::pinned) != 0) {
    name += " (pinned)";
  }
  return name;
}

std::string kernel_name(std::string_view symbol) {
  if (symbol.empty()) {
    return "(unknown)";
  }
  if (!symbol.starts_with("_Z")) {
    return std::string(symbol);
  }
  // AMD's tools give the symbol of the kernel's descriptor.
  constexpr std::string_view descriptor = ".kd";
  symbol.remove_suffix(symbol.ends_with(descriptor) ? descriptor.size() : 0);
  return base::demangle(std::string(symbol));
}

bool is_collective(std::string_view kernel) {
  return has_part(kernel, "nccl") || has_part(kernel, "rccl");
}

bool is_named_as_operator(std::string_view name) {
  const bool is_one_word = name.find_first_of(" #") == std::string_view::npos;
  return name.starts_with("autograd::") ||
         (is_one_word && (has_part(name, "::") || has_part(name, "Backward")));
}

bool is_of_backward_pass(std::string_view operator_name) {
  return has_part(operator_name, "autograd::") || has_part(operator_name, "Backward");
}

bool is_step(std::string_view name) {
  return name.starts_with("ProfilerStep#");
}

model::Frame python_frame(std::string_view text, model::Builder& builder) {
  std::string_view function = text;
  std::string_view file;
  std::string_view line;
  if (text.starts_with('$') && has_part(part_before(text, " "), ":")) {
    const std::string_view place = part_before(text.substr(1), " ");
    file = place.substr(0, place.rfind(':'));
    line = place.substr(file.size() + 1);
    function = part_after(text, " ");
  } else if (const std::string_view place = part_before(text, "): ");
             place.size() != text.size() && has_part(place, "(")) {
    file = place.substr(0, place.rfind('('));
    line = place.substr(file.size() + 1);
    function = part_after(text, "): ");
  }
  return {.function = builder.name(function),
          .file = file.empty() ? 0 : builder.name(file),
          .line = static_cast<std::uint32_t>(
              std::clamp<std::int64_t>(parse_integer(line).value_or(0), 0, INT32_MAX)),
          .is_library =
              file.empty() || is_known_module(file) || model::is_library_frame(function, file, "")};
}

}  // namespace kernlap::imports
