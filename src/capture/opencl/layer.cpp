// The entry points through which the loader, or the preload, puts the layer in place.
#include "capture/opencl/layer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string_view>

#include "capture/opencl/objects.hpp"
#include "capture/opencl/poller.hpp"
#include "platform/library.hpp"
#include "platform/process.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

constexpr cl_uint entry_count = sizeof(cl_icd_dispatch) / sizeof(void*);
constinit cl_icd_dispatch hooked{};
constinit std::atomic<bool> claimed = false;
constinit std::atomic<bool> active = false;

/// The ocl-icd loader cuts OPENCL_LAYERS at its colons, in place. The program's children would
/// inherit only the first layer, so the copy that `kernlap run` made is put back.
void restore_layer_list() {
  const std::string whole = platform::variable("KERNLAP_OPENCL_LAYERS");
  if (whole.starts_with(platform::variable("OPENCL_LAYERS") + ':')) {
    platform::set_variable("OPENCL_LAYERS", whole);
  }
}

/// Fills `hooked`. False if the layer is in place already: a call must not pass through it twice.
bool start(const cl_icd_dispatch* target, cl_uint entries) {
  if (claimed.exchange(true) || !record::connect()) {
    return false;
  }
  std::memcpy(&next, target, std::min(entries, entry_count) * sizeof(void*));
  hooked = next;
  quietly([] {
    restore_layer_list();
    // The poller may still call the loader after the program has closed it.
    platform::Library::loaded(platform::module_path(reinterpret_cast<void*>(next.clGetEventInfo)));
    start_objects();
    cl_icd_dispatch table = next;
    install_command_hooks(table);
    install_extension_hooks(table);
    install_memory_hooks(table);
    install_program_hooks(table);
    install_queue_hooks(table);
    install_wait_hooks(table);
#define KERNLAP_USE_HOOK(name, parameters) \
  hooked.name = next.name != nullptr ? table.name : nullptr;
    KERNLAP_OPENCL_HOOKED(KERNLAP_USE_HOOK)
    record::runtime->add_flusher(record::Backend::opencl, harvest_every_queue);
    active = true;
  });
  return true;
}

}  // namespace

cl_int answer(const void* value, size_t bytes, size_t room, void* out, size_t* bytes_out) {
  if (out != nullptr && room < bytes) {
    return CL_INVALID_VALUE;
  }
  if (out != nullptr && bytes != 0) {
    std::memcpy(out, value, bytes);
  }
  if (bytes_out != nullptr) {
    *bytes_out = bytes;
  }
  return CL_SUCCESS;
}

}  // namespace kernlap::opencl_agent

namespace agent = kernlap::opencl_agent;

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_uint name, size_t room, void* out, size_t* bytes_out) {
  constexpr cl_uint api_version_query = 0x4240;
  constexpr cl_uint name_query = 0x4241;
  constexpr cl_uint api_version = 100;
  if (name == api_version_query) {
    return agent::answer(&api_version, sizeof api_version, room, out, bytes_out);
  }
  return name == name_query ? agent::answer("kernlap", sizeof "kernlap", room, out, bytes_out)
                            : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_out,
                   const cl_icd_dispatch** table_out) {
  if (target == nullptr || entries_out == nullptr || table_out == nullptr) {
    return CL_INVALID_VALUE;
  }
  const bool started = agent::start(target, entries);
  *table_out = started ? &agent::hooked : target;
  *entries_out = started ? std::min(entries, agent::entry_count) : entries;
  return CL_SUCCESS;
}

/// A loader that calls this one also calls clDeinitLayer, and forbids atexit.
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch* target,
                                 cl_uint* entries_out, const cl_icd_dispatch** table_out,
                                 const void* /*properties*/) {
  agent::leave_exit_to_loader();
  return clInitLayer(entries, target, entries_out, table_out);
}

cl_int clDeinitLayer() {
  if (agent::active) {
    agent::stop_polling();
  }
  return CL_SUCCESS;
}

const cl_icd_dispatch* kernlap_opencl_wrap(const cl_icd_dispatch* next) {
  return agent::start(next, agent::entry_count) ? &agent::hooked : nullptr;
}

bool kernlap_opencl_is_active() {
  return agent::active;
}

}  // extern "C"
#pragma GCC visibility pop
