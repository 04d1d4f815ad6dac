// Describes a back end to the rest of kernlap, which knows no vendor and loops over these.
//
// Each back end defines one constant, `kernlap::NAME::descriptor`. `kernlap run`, `kernlap doctor`,
// the library, the benchmark harness and the Python module read it. A back end leaves out the
// fields that it has no use for. docs/adding-a-backend.md walks through an example.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/attach.hpp"
#include "kernlap/marker.hpp"
#include "model/progress.hpp"

namespace kernlap::bench {
enum class Backend;
}

namespace kernlap::backends {

class AgentFiles;
class Device;
class Diagnosis;
class Injector;
struct SourceLanguage;

/// A flag of `kernlap run` that sets a variable to 1, for the back end's agent to read.
struct RunFlag {
  const char* name;
  const char* help;
  const char* variable;
  bool starts_paused = false;  ///< for a flag that lets the program say when to record
};

/// What the process had loaded when the library set the variables that load an agent.
struct SetUpMoment {
  std::string agent_path;
  std::vector<std::string> module_paths;
};

/// How kernlap::capture_kernels() gets the agent into a process that `kernlap run` did not start.
struct LibraryCapture {
  /// Whether the API had already started at that moment, and so never read the variables. It is
  /// called later, on any thread, and must not start the API.
  bool (*had_started)(const SetUpMoment& moment);
  /// The code of the warning that a recording then gets.
  const char* early_start_code;
};

/// Gives the benchmark harness its devices. Both functions throw Error if the API cannot be used.
struct HarnessDevices {
  bench::Backend backend;  ///< what a benchmark passes to Benchmark::on
  int (*count)();
  std::unique_ptr<Device> (*open)(int index);
};

/// A queue that the user made, as the Python module passes it on. kernlap does not own it.
struct UserQueue {
  std::uintptr_t handle = 0;
  /// The device of a default queue, whose handle is the same on every device. Without it, such a
  /// queue is that of the calling thread's device.
  std::optional<int> device;
};

/// Times the work on a queue of the user's. Both functions throw Error for a queue that is unfit.
struct UserQueues {
  Marker (*mark)(const UserQueue& queue);
  std::unique_ptr<Device> (*open_device)(const UserQueue& queue);
};

/// A descriptor is a constant without a destructor, because the library reads it before the
/// program's global objects are made, and after they are destroyed.
struct Descriptor {
  /// The name of its folder and of its agent. The outputs give it too.
  const char* name;
  /// The name as its vendor writes it, for headings and messages.
  const char* title;
  /// What its users call a queue; null if it has none.
  const char* queue_word = nullptr;

  /// Chooses the variables that make a program load the agent. It runs before the program starts,
  /// and must not load the vendor's library.
  void (*load_agent)(Injector& injector) = nullptr;
  /// Without this, only `kernlap run` loads the agent.
  std::optional<LibraryCapture> library_capture;
  /// For an API that reads no variable: the agent is loaded once one of these holds.
  std::span<const AttachTrigger> attach_triggers;
  /// Whether the library also follows them, each time that one of its tools starts to record.
  bool library_attaches = false;
  std::span<const RunFlag> run_flags;

  /// Parts of the file names of the libraries which show that a program uses the API.
  std::span<const char* const> telltale_libraries;
  /// Says what the run could not record, and why. It is called after the run, with those of
  /// `telltale_libraries` that any process had, unless there were none.
  std::vector<model::Notice> (*warnings_after_run)(const std::vector<std::string>& seen_libraries,
                                                   const AgentFiles& agents) = nullptr;

  /// Its part of `kernlap doctor`. It runs in a process of its own, so it may set variables and
  /// load any library. An Error that it throws is its last finding.
  void (*check)(Diagnosis& diagnosis) = nullptr;

  std::optional<HarnessDevices> harness_devices;
  std::optional<UserQueues> user_queues;
  /// Lets `kernlap bench` build and run its source files. It needs `harness_devices`.
  const SourceLanguage* source_language = nullptr;
};

/// The back ends in the order of src/backends/CMakeLists.txt. There are none on a system without
/// agents.
std::span<const Descriptor* const> descriptors();

}  // namespace kernlap::backends
