// What the parts of the HIP agent share.
//
//   attach.cpp          finds the runtimes in the process, and registers a hook with each
//   api_calls.cpp       the host's calls, which function_table.cpp describes
//   device_records.cpp  the kernels and transfers that have ended
//   devices.cpp         the names of the devices
//   dependencies.cpp    which calls wait for which
//   flushing.cpp        fetches the outstanding records when the library asks for them
//   roctx.cpp           ROCTX's ranges and marks
//
// Nothing here has a destructor, because the runtime calls its hook while the process exits.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "backends/hip/agent/function_table.hpp"
#include "backends/hip/agent/hook_slot.hpp"
#include "capture/shield.hpp"
#include "record/calls_and_work.hpp"

namespace kernlap::hip_agent {

using record::CallId;
using record::Ticks;

inline constinit record::Id backend = 0;
inline constexpr const char* records_dropped = "hip_records_dropped";

/// The functions of a runtime that the agent calls.
struct RuntimeApi {
  // These four leave the thread's last error alone.
  const char* (*function_name)(std::uint32_t id);
  const char* (*name_of_host_stub)(const void* stub, void* stream);
  const char* (*name_of_module_function)(const void* function);
  int (*stream_device)(const void* stream);  ///< below 0 for a bad stream, or without a device

  int (*version)(int* version);
  int (*device_count)(int* count);
  int (*device_name)(char* name, int room, int device);
  int (*device_bus_id)(char* text, int room, int device);
  int (*device_memory)(std::size_t* bytes, int device);
  int (*set_device)(int device);
  int (*wait_for_device)();
};

struct KnownDevice {
  std::string name;
  int node = -1;      ///< the kernel driver's number; below 0 if it is not known
  record::Id id = 0;  ///< 0 if the node is not known
};

/// One copy of the HIP runtime. A process may have several, such as the system's and a wheel's.
struct HipLibrary {
  enum class State : std::uint8_t {
    unused,        ///< the program has made no call yet, so the agent may make none
    records_only,  ///< the version is unknown, so the frames of its calls are not touched
    whole,
  };

  HookSlot slot;
  RuntimeApi api{};
  std::atomic<State> state = State::unused;
  /// Whether the agent believes that the hook is its own.
  std::atomic<bool> is_hooked = false;
  /// Bit n is set once the program has put work on device n.
  std::atomic<std::uint64_t> used_devices = 0;

  // These are set before the state leaves `unused`.
  std::size_t phase_functions_offset = 0;
  record::Id version_name = 0;
  const std::vector<KnownDevice>* devices = nullptr;  ///< by HIP's numbers
  FunctionTable functions{};
};
inline constinit std::array<HipLibrary, 4> libraries{};

/// A correlation id counts up in its low bits, and says above them what the call was.
inline constexpr CallId of_a_launch = CallId{1} << 40;
inline constexpr CallId of_a_graph = CallId{1} << 41;

/// What a thread has done, for other threads to read. Only that thread writes it.
struct ThreadTally {
  std::atomic<std::uint64_t> launches = 0;  ///< each has one device record
  /// Transfers and graphs, whose records cannot be counted in advance.
  std::atomic<std::uint64_t> other_commands = 0;
  std::atomic<Ticks> latest_call = record::no_ticks;
};
struct Tally {
  std::uint64_t launches = 0;
  std::uint64_t other_commands = 0;
  Ticks latest_call = record::no_ticks;
};
/// Over all threads, also those that have ended.
Tally sum_up_threads();
inline constinit std::atomic<std::uint64_t> records_of_launches = 0;
inline constinit std::atomic<std::uint64_t> other_records = 0;

// attach.cpp

/// Prepares the library at the program's first call, which is that of the function `id`. Its
/// state stays `unused` if that has to wait for another call.
void start_library(HipLibrary& library, std::uint32_t id);
/// Warns of each hook that another tool has taken since it was last called.
void check_hooks();

// api_calls.cpp

int on_call(HipLibrary& library, std::uint32_t id, std::byte* frame);
/// The runtime is making a command of this abi::DeviceOperation on this thread.
void note_new_command(std::uint32_t operation);
/// From now on, this thread's calls are the agent's own, and are not recorded.
void hide_calls_of_this_thread();
bool is_capturing_a_graph();

// device_records.cpp

void on_device_record(const HipLibrary& library, const abi::DeviceRecord& command);

// devices.cpp

std::vector<KnownDevice> describe_devices(const HipLibrary& library);
record::Id device_at_node(const HipLibrary& library, int node);

// flushing.cpp

void flush_on_request(Ticks from, Ticks to);
/// For the exit, and for a forked child: the runtime must not be called any more.
void stop_flushing();

// roctx.cpp

void attach_to_roctx();
void check_roctx_hooks();

}  // namespace kernlap::hip_agent
