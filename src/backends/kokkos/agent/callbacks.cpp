// The functions that Kokkos looks up in a tool. Each also calls the user's own tool, outside the
// zone, and leaves Kokkos's ids of kernels and sections to that tool.
#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "backends/kokkos/agent/users_tool.hpp"
#include "capture/per_thread.hpp"
#include "capture/pushed_zones.hpp"
#include "capture/shield.hpp"
#include "record/writer.hpp"

namespace kernlap::kokkos_agent {
namespace {

struct MemorySpace {
  std::array<char, 64> name;
};

struct ToolSettings {
  bool requires_global_fencing;
};

/// What Kokkos offers a tool.
struct ToolActions {
  void (*fence)(std::uint32_t device);
  std::array<void (*)(), 31> later_actions;
};

using BeginKernel = void(const char* label, std::uint32_t device, std::uint64_t* id);
using EndKernel = void(std::uint64_t id);

/// Each is null unless the user's tool has it.
struct UsersCallbacks {
  BeginKernel* begin_for;
  BeginKernel* begin_reduce;
  BeginKernel* begin_scan;
  EndKernel* end_for;
  EndKernel* end_reduce;
  EndKernel* end_scan;
  void (*push_region)(const char* label);
  void (*pop_region)();
  void (*begin_copy)(MemorySpace, const char*, const void*, MemorySpace, const char*, const void*,
                     std::uint64_t);
  void (*end_copy)();
  void (*create_section)(const char* label, std::uint32_t* id);
  void (*start_section)(std::uint32_t id);
  void (*stop_section)(std::uint32_t id);
  void (*destroy_section)(std::uint32_t id);
  void (*mark_event)(const char* label);
};
constinit UsersCallbacks users{};
constinit bool is_connected = false;
constinit bool users_tool_wants_fences = false;
constinit decltype(ToolActions::fence) fence = nullptr;

/// Kernels and copies always nest. Regions have a stack of their own, as the program may pop too
/// many or too few.
struct ThreadZones {
  capture::PushedZones regions;
  capture::PushedZones kernels_and_copies;
  std::array<record::Id, 64> kernel_labels{};  ///< that the collector has been told of
};
using ZoneStack = capture::PushedZones ThreadZones::*;

void pass_on(auto* callback, auto... arguments) {
  if (callback != nullptr) [[unlikely]] {
    callback(arguments...);
  }
}

/// For the callbacks before which Kokkos would fence. It would then do so for all of the agent's,
/// so the agent declines, and fences only where the user's tool has a callback.
void fence_and_pass_on(auto* callback, auto... arguments) {
  if (callback != nullptr) [[unlikely]] {
    if (users_tool_wants_fences && fence != nullptr) {
      fence(0);
    }
    callback(arguments...);
  }
}

std::string_view text_of(const char* label) {
  return label != nullptr && *label != '\0' ? label : "(unnamed)";
}

bool is_recording() {
  return is_connected && record::is_recording();
}

/// 0 while nothing records.
record::Id name_of(const char* label) {
  return is_recording() ? record::define_label(text_of(label)) : 0;
}

void push_onto(ZoneStack stack, record::Id name) {
  if (auto* zones = capture::per_thread<ThreadZones>()) {
    (zones->*stack).push(name);
  }
}

void pop_from(ZoneStack stack) {
  if (auto* zones = capture::per_thread<ThreadZones>(); zones != nullptr && is_connected) {
    (zones->*stack).pop();
  }
}

void begin_kernel(const char* label) {
  const record::Id name = name_of(label);
  if (auto* zones = capture::per_thread<ThreadZones>(); zones != nullptr && name != 0) {
    record::Id& told = zones->kernel_labels[name % zones->kernel_labels.size()];
    if (std::exchange(told, name) != name) {
      record::define(record::KernelLabel{name, record::define_name("Kokkos")});
    }
  }
  push_onto(&ThreadZones::kernels_and_copies, name);
}

/// Sections may overlap, and may be stopped on another thread, so they are ranges.
struct Sections {
  struct Section {
    record::Id name = 0;
    std::uint64_t open_range = 0;
  };
  std::mutex mutex;
  std::map<std::uint32_t, Section> by_id;
  std::uint32_t next_id = 0;
};

Sections& all_sections() {
  static Sections& sections = *new Sections;
  return sections;
}

void with_sections(auto use) {
  capture::without_throwing([&] {
    Sections& sections = all_sections();
    const std::lock_guard lock(sections.mutex);
    use(sections);
  });
}

void find_users_callbacks(const base::Library& tool) {
  tool.find("kokkosp_begin_parallel_for", users.begin_for);
  tool.find("kokkosp_begin_parallel_reduce", users.begin_reduce);
  tool.find("kokkosp_begin_parallel_scan", users.begin_scan);
  tool.find("kokkosp_end_parallel_for", users.end_for);
  tool.find("kokkosp_end_parallel_reduce", users.end_reduce);
  tool.find("kokkosp_end_parallel_scan", users.end_scan);
  tool.find("kokkosp_push_profile_region", users.push_region);
  tool.find("kokkosp_pop_profile_region", users.pop_region);
  tool.find("kokkosp_begin_deep_copy", users.begin_copy);
  tool.find("kokkosp_end_deep_copy", users.end_copy);
  tool.find("kokkosp_create_profile_section", users.create_section);
  tool.find("kokkosp_start_profile_section", users.start_section);
  tool.find("kokkosp_stop_profile_section", users.stop_section);
  tool.find("kokkosp_destroy_profile_section", users.destroy_section);
  tool.find("kokkosp_profile_event", users.mark_event);
}

}  // namespace

extern "C" {

/// `position` is the tool's own in the list, by which one that passes calls on finds the next.
KERNLAP_EXPORT void kokkosp_init_library(int position, std::uint64_t version,
                                         std::uint32_t device_count, void* devices) {
  is_connected = record::connect();
  find_users_callbacks(users_tool());
  decltype(&kokkosp_init_library) init = nullptr;
  users_tool().find("kokkosp_init_library", init);
  pass_on(init, position + 1, version, device_count, devices);
}

/// Kokkos fences around every kernel unless the tool declines.
KERNLAP_EXPORT void kokkosp_request_tool_settings(std::uint32_t count, ToolSettings* settings) {
  decltype(&kokkosp_request_tool_settings) request = nullptr;
  users_tool().find("kokkosp_request_tool_settings", request);
  pass_on(request, count, settings);
  users_tool_wants_fences = std::exchange(settings->requires_global_fencing, false);
}

KERNLAP_EXPORT void kokkosp_provide_tool_programming_interface(std::uint32_t count,
                                                               ToolActions actions) {
  fence = actions.fence;
  decltype(&kokkosp_provide_tool_programming_interface) provide = nullptr;
  users_tool().find("kokkosp_provide_tool_programming_interface", provide);
  pass_on(provide, count, actions);
}

KERNLAP_EXPORT void kokkosp_begin_parallel_for(const char* label, std::uint32_t device,
                                               std::uint64_t* id) {
  fence_and_pass_on(users.begin_for, label, device, id);
  begin_kernel(label);
}

KERNLAP_EXPORT void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device,
                                                  std::uint64_t* id) {
  fence_and_pass_on(users.begin_reduce, label, device, id);
  begin_kernel(label);
}

KERNLAP_EXPORT void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device,
                                                std::uint64_t* id) {
  fence_and_pass_on(users.begin_scan, label, device, id);
  begin_kernel(label);
}

KERNLAP_EXPORT void kokkosp_end_parallel_for(std::uint64_t id) {
  pop_from(&ThreadZones::kernels_and_copies);
  fence_and_pass_on(users.end_for, id);
}

KERNLAP_EXPORT void kokkosp_end_parallel_reduce(std::uint64_t id) {
  pop_from(&ThreadZones::kernels_and_copies);
  fence_and_pass_on(users.end_reduce, id);
}

KERNLAP_EXPORT void kokkosp_end_parallel_scan(std::uint64_t id) {
  pop_from(&ThreadZones::kernels_and_copies);
  fence_and_pass_on(users.end_scan, id);
}

KERNLAP_EXPORT void kokkosp_push_profile_region(const char* label) {
  fence_and_pass_on(users.push_region, label);
  push_onto(&ThreadZones::regions, name_of(label));
}

KERNLAP_EXPORT void kokkosp_pop_profile_region() {
  pop_from(&ThreadZones::regions);
  fence_and_pass_on(users.pop_region);
}

KERNLAP_EXPORT void kokkosp_begin_deep_copy(MemorySpace target_space, const char* target_label,
                                            const void* target, MemorySpace source_space,
                                            const char* source_label, const void* source,
                                            std::uint64_t bytes) {
  pass_on(users.begin_copy, target_space, target_label, target, source_space, source_label, source,
          bytes);
  push_onto(&ThreadZones::kernels_and_copies, capture::without_throwing([&] {
    std::string label = "deep_copy(";
    label.append(text_of(target_label)).append(", ").append(text_of(source_label)).append(")");
    return name_of(label.c_str());
  }));
}

KERNLAP_EXPORT void kokkosp_end_deep_copy() {
  pop_from(&ThreadZones::kernels_and_copies);
  pass_on(users.end_copy);
}

KERNLAP_EXPORT void kokkosp_profile_event(const char* label) {
  pass_on(users.mark_event, label);
  if (const record::Id name = name_of(label)) {
    record::write_instant(name);
  }
}

KERNLAP_EXPORT void kokkosp_create_profile_section(const char* label, std::uint32_t* id) {
  with_sections([&](Sections& sections) { *id = sections.next_id++; });
  pass_on(users.create_section, label, id);
  with_sections([&](Sections& sections) { sections.by_id[*id] = {name_of(label)}; });
}

KERNLAP_EXPORT void kokkosp_start_profile_section(std::uint32_t id) {
  pass_on(users.start_section, id);
  with_sections([&](Sections& sections) {
    const auto found = sections.by_id.find(id);
    if (found != sections.by_id.end() && is_recording()) {
      found->second.open_range = record::begin_range(found->second.name);
    }
  });
}

KERNLAP_EXPORT void kokkosp_stop_profile_section(std::uint32_t id) {
  with_sections([&](Sections& sections) {
    const auto found = sections.by_id.find(id);
    if (found != sections.by_id.end() && is_recording()) {
      record::end_range(found->second.open_range);
    }
  });
  pass_on(users.stop_section, id);
}

KERNLAP_EXPORT void kokkosp_destroy_profile_section(std::uint32_t id) {
  with_sections([&](Sections& sections) { sections.by_id.erase(id); });
  pass_on(users.destroy_section, id);
}

}  // extern "C"
}  // namespace kernlap::kokkos_agent
