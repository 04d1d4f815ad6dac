// The entry points through which the loader, or the preload, puts the layer in place.
#include "backends/opencl/agent/layer.hpp"
#include "backends/opencl/names.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <mutex>
#include <string_view>

#include "backends/opencl/agent/objects.hpp"
#include "backends/opencl/agent/poller.hpp"
#include "base/library.hpp"
#include "base/process.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

constexpr cl_uint entry_count = sizeof(cl_icd_dispatch) / sizeof(void*);
constinit std::atomic<bool> active = false;

/// A process may hold several loaders, as Python's wheels bring their own.
struct Loader {
  std::string path;
  cl_icd_dispatch table;
  bool is_icd_loader;
};

/// The ocl-icd loader cuts OPENCL_LAYERS at its colons, in place. The program's children would
/// inherit only the first layer, so the copy that `kernlap run` made is put back.
void restore_layer_list() {
  const std::string whole = base::variable("KERNLAP_OPENCL_LAYERS");
  if (whole.starts_with(base::variable("OPENCL_LAYERS") + ':')) {
    base::set_variable("OPENCL_LAYERS", whole);
  }
}

/// Makes `library` the one through which the layer reaches the drivers, and returns the hooks.
cl_icd_dispatch start(const cl_icd_dispatch& library) {
  next = library;
  backend = record::define_backend(opencl::backend_name, opencl::queue_word);
  start_objects();
  cl_icd_dispatch hooks{};
  install_callback_hooks(hooks);
  install_command_hooks(hooks);
  install_dependency_hooks(hooks);
  install_extension_hooks(hooks);
  install_memory_hooks(hooks);
  install_program_hooks(hooks);
  install_queue_hooks(hooks);
  install_wait_hooks(hooks);
  install_api_call_hooks(hooks);
  record::runtime->add_flusher(opencl::backend_name, harvest_every_queue);
  active = true;
  return hooks;
}

/// The table through which the library at `path` is to be called. It has no hooks where the calls
/// pass through the layer already, or cannot.
const cl_icd_dispatch* attach(const cl_icd_dispatch* target, cl_uint entries,
                              const std::string& path, bool is_icd_loader) {
  static constinit std::mutex mutex;
  static auto& loaders = *new std::deque<Loader>;
  // The poller may still call the library after the program has closed it.
  base::Library::loaded(path);
  const std::lock_guard lock(mutex);
  restore_layer_list();
  if (std::ranges::count(loaders, path, &Loader::path) != 0) {
    return target;
  }
  if (!loaders.empty() && !(is_icd_loader && loaders.front().is_icd_loader)) {
    record::warn("unseen_work",
                 "The program uses two OpenCL libraries that are not both loaders. "
                 "What it does through " +
                     path + " is not recorded.");
    return target;
  }
  cl_icd_dispatch& table = loaders.emplace_back(path, cl_icd_dispatch{}, is_icd_loader).table;
  std::memcpy(&table, target, std::min(entries, entry_count) * sizeof(void*));
  static const cl_icd_dispatch hooks = start(table);
#define KERNLAP_USE_HOOK(name) \
  table.name = table.name != nullptr && next.name != nullptr ? hooks.name : table.name;
  KERNLAP_OPENCL_HOOKED(KERNLAP_USE_HOOK)
#undef KERNLAP_USE_HOOK
  return &table;
}

/// `inside_library` is any address in the library that the table is for.
const cl_icd_dispatch* attach_quietly(const cl_icd_dispatch* target, cl_uint entries,
                                      const void* inside_library, bool is_icd_loader) {
  const cl_icd_dispatch* table = target;
  capture::unnoticed([&] {
    if (record::connect()) {
      table = attach(target, entries, base::module_path(inside_library), is_icd_loader);
    }
  });
  return table;
}

cl_int init_layer(const void* caller, cl_uint entries, const cl_icd_dispatch* target,
                  cl_uint* entries_out, const cl_icd_dispatch** table_out) {
  if (target == nullptr || entries_out == nullptr || table_out == nullptr) {
    return CL_INVALID_VALUE;
  }
  *table_out = attach_quietly(target, entries, caller, true);
  *entries_out = *table_out != target ? std::min(entries, entry_count) : entries;
  return CL_SUCCESS;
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
  return agent::init_layer(__builtin_return_address(0), entries, target, entries_out, table_out);
}

/// A loader that calls this one also calls clDeinitLayer, and forbids atexit.
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch* target,
                                 cl_uint* entries_out, const cl_icd_dispatch** table_out,
                                 const void* /*properties*/) {
  agent::leave_exit_to_loader();
  return agent::init_layer(__builtin_return_address(0), entries, target, entries_out, table_out);
}

cl_int clDeinitLayer() {
  if (agent::active) {
    agent::stop_polling();
  }
  return CL_SUCCESS;
}

const cl_icd_dispatch* kernlap_opencl_wrap(const cl_icd_dispatch* library, bool is_icd_loader) {
  return agent::attach_quietly(library, agent::entry_count,
                               reinterpret_cast<void*>(library->clGetPlatformIDs), is_icd_loader);
}

bool kernlap_opencl_is_active() {
  return agent::active;
}

}  // extern "C"
#pragma GCC visibility pop
