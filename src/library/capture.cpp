#include "library/capture.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "backends/descriptor.hpp"
#include "backends/injector.hpp"
#include "backends/loaded_modules.hpp"
#include "base/library.hpp"
#include "base/process.hpp"
#include "kernlap/recorder.hpp"
#include "record/writer.hpp"

namespace kernlap {
namespace {

/// A back end whose variables this library has set. One whose variables came from outside has no
/// entry, as those cannot have come too late. The modules are only examined later, because
/// capture_kernels() may run while the dynamic loader is still initialising them.
struct InjectedBackend {
  const backends::Descriptor* backend;
  backends::LibraryCapture capture;
  backends::SetUpMoment moment;
  const InjectedBackend* next;
};

/// The list only grows and is never freed, so any thread reads it without a lock, even at exit.
constinit std::atomic<const InjectedBackend*> injected_backends = nullptr;
constinit std::atomic<bool> capture_is_set_up = false;

const InjectedBackend* find_injected(const backends::Descriptor* backend) {
  const InjectedBackend* entry = injected_backends;
  while (entry != nullptr && entry->backend != backend) {
    entry = entry->next;
  }
  return entry;
}

backends::AgentFiles agents_beside_this_library() {
  static const char inside_this_library = 0;
  std::error_code error;
  return backends::AgentFiles(
      {std::filesystem::canonical(base::module_path(&inside_this_library), error).parent_path()});
}

void inject_agent(const backends::Descriptor& backend, const backends::LibraryCapture& capture) {
  auto injector = backends::Injector::for_this_process(agents_beside_this_library());
  const std::string agent_path = injector.agents().path_of(backend.name);
  if (agent_path.empty()) {
    return;
  }
  backend.load_agent(injector);
  for (const auto& [name, value] : injector.variables()) {
    base::set_variable(name.c_str(), value);
  }
  if (!injector.variables().empty() && find_injected(&backend) == nullptr) {
    injected_backends = new InjectedBackend{
        &backend, capture, {agent_path, backends::loaded_modules()}, injected_backends};
  }
}

std::string early_start_message(const std::string& api) {
  return api + " kernels are not recorded: " + api +
         " had already started when kernlap was loaded. In Python, change the order of imports: "
         "put `import kernlap` first, before any import or call that uses " +
         api + ". In C++, call kernlap::capture_kernels() before the first " + api +
         " call. Or use `kernlap run`.";
}

}  // namespace

void capture_kernels() noexcept {
  capture_is_set_up = true;
  for (const backends::Descriptor* backend : backends::descriptors()) {
    if (backend->library_capture) {
      inject_agent(*backend, *backend->library_capture);
    }
  }
}

void library::set_up_capture_once() noexcept {
  if (!capture_is_set_up) {
    capture_kernels();
  }
}

void library::attach_agents([[maybe_unused]] bool is_recording_already) {
#if defined(__linux__)
  // Under `kernlap run`, the preload does this, with the agents of that installation.
  static const bool preload_attaches = !base::variable(backends::attach_variable).empty();
  static constinit std::atomic<std::uint64_t> loads_when_done = 0;
  const std::uint64_t loads = backends::count_images().loads;
  if (preload_attaches || loads_when_done == loads) {
    return;
  }
  for (const backends::Descriptor* backend : backends::descriptors()) {
    const auto holds = [](const auto& trigger) { return backends::trigger_holds(trigger, 0); };
    if (!backend->library_attaches || std::ranges::none_of(backend->attach_triggers, holds)) {
      continue;
    }
    const bool was_captured = record::runtime->is_captured(backend->name);
    const std::string path = agents_beside_this_library().path_of(backend->name);
    if (!path.empty() && !backends::attach_agent(path.c_str())) {
      record::warn("agent_failed", "An agent of kernlap's could not be loaded: " +
                                       base::Library::load(path).error());
    }
    if (is_recording_already && !was_captured && record::runtime->is_captured(backend->name)) {
      record::warn("loaded_while_recording",
                   std::string(backend->title) +
                       " was loaded after the recording had begun, so its first kernels are not "
                       "recorded. Load it earlier, or use `kernlap run`.");
    }
  }
  loads_when_done = loads;
#endif
}

std::vector<library::EarlyStart> library::early_starts() {
  std::vector<EarlyStart> starts;
  for (const backends::Descriptor* backend : backends::descriptors()) {
    const InjectedBackend* injected = find_injected(backend);
    if (injected != nullptr && !record::runtime->is_captured(backend->name) &&
        injected->capture.had_started(injected->moment)) {
      starts.push_back({injected->capture.early_start_code, early_start_message(backend->title)});
    }
  }
  return starts;
}

}  // namespace kernlap
