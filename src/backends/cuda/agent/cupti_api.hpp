// The part of CUPTI's binary interface that kernlap uses. It is declared here so that the agent
// builds on a machine with no CUDA toolkit. tests/cupti/layout_check.cpp holds every number and
// offset against NVIDIA's own headers, in each tested release.
//
// CUPTI only ever appends fields to a record. So each record is declared up to the last field that
// kernlap reads, and a real one must be at least that long.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kernlap::cupti {

using Context = void*;
using Subscriber = void*;

enum class Result : std::uint32_t {
  success = 0,
  no_more_records = 12,
  other_subscriber = 39,
};

// Callbacks, which come on the program's own threads.

enum class Domain : std::uint32_t { driver_api = 1, resource = 3, state = 6 };

using CallbackId = std::uint32_t;
inline constexpr CallbackId context_created = 1;
inline constexpr CallbackId context_destroy_starting = 2;
inline constexpr CallbackId state_fatal_error = 1;
inline constexpr CallbackId state_error = 2;
inline constexpr CallbackId state_warning = 3;

enum class CallSite : std::uint32_t { enter = 0, exit = 1 };

/// The data of a callback in Domain::driver_api.
struct CallData {
  CallSite site;
  const char* function_name;
  const void* parameters;
  const int* result;  ///< the driver's error code, at the exit
  const char* kernel_name;
  Context context;
  std::uint32_t context_id;
  std::uint64_t* scratch;  ///< one word that is kept from the entry to the exit
  std::uint32_t correlation;
};

/// The data of a callback in Domain::resource.
struct ResourceData {
  Context context;
};

/// The data of a callback in Domain::state.
struct StateData {
  Result result;
  const char* message;
};

// Activity records, which come in buffers. Their times are nanoseconds on CUPTI's clock.

enum class RecordKind : std::uint32_t {
  copy = 1,
  fill = 2,
  concurrent_kernel = 10,
  overhead = 17,
  peer_copy = 22,
  memory = 49,
  compilation = 52,
};

enum class CopyKind : std::uint8_t {
  unknown = 0,
  host_to_device = 1,
  device_to_host = 2,
  host_to_array = 3,
  array_to_host = 4,
  host_to_host = 9,
  peer_to_peer = 10,
};

inline constexpr std::uint32_t pageable_memory = 1;
inline constexpr std::uint32_t pinned_memory = 2;
/// The kinds of memory on a device are numbered from the first to the last.
inline constexpr std::uint32_t first_device_memory = 3;
inline constexpr std::uint32_t last_device_memory = 7;

/// With this flag, a flush also hands over the buffers that hold unfinished records.
inline constexpr std::uint32_t forced_flush = 1;

struct Record {
  RecordKind kind;
};

struct KernelRecord {
  RecordKind kind;
  std::uint16_t unused_cache_settings;
  std::uint16_t registers;
  std::uint64_t unused_partitioning;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t unused_completed;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::array<std::int32_t, 3> grid;
  std::array<std::int32_t, 3> block;
  std::int32_t static_shared_bytes;
  std::int32_t dynamic_shared_bytes;
  std::array<std::uint32_t, 2> unused_local_memory;
  std::uint32_t correlation;
  std::uint64_t unused_grid_id;
  const char* name;
  std::uint64_t reserved;
  std::uint64_t queued;
  std::uint64_t submitted;
  std::uint64_t unused_launch_settings;
  std::uint64_t graph_node;
};

struct CopyRecord {
  RecordKind kind;
  CopyKind copy_kind;
  std::uint8_t source_memory;
  std::uint8_t target_memory;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t correlation;
  std::array<std::uint64_t, 2> reserved;
  std::uint64_t graph_node;
};

struct PeerCopyRecord {
  RecordKind kind;
  CopyKind copy_kind;
  std::uint8_t source_memory;
  std::uint8_t target_memory;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::array<std::uint32_t, 4> unused_peers;
  std::uint32_t correlation;
  std::uint64_t reserved;
  std::uint64_t graph_node;
};

struct FillRecord {
  RecordKind kind;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t correlation;
  std::array<std::uint64_t, 2> reserved;
  std::uint64_t graph_node;
};

struct MemoryRecord {
  static constexpr std::uint32_t allocation = 1;

  RecordKind kind;
  std::uint32_t operation;
  std::uint32_t memory;
  std::uint64_t unused_address;
  std::uint64_t bytes;
  std::uint64_t time;
  std::uint64_t unused_program_counter;
  std::uint32_t unused_process;
  std::uint32_t device;
};

struct CompilationRecord {
  static constexpr std::uint32_t compile = 3;

  RecordKind kind;
  std::uint32_t unused_entry;
  std::uint32_t operation;
  std::uint64_t start;
  std::uint64_t end;
};

struct OverheadRecord {
  static constexpr std::uint32_t module_loading = 4 << 16;
  static constexpr std::uint32_t function_loading = 5 << 16;

  RecordKind kind;
  std::uint32_t cause;
  std::array<std::uint32_t, 4> unused_object;
  std::uint64_t start;
  std::uint64_t end;
};

using Callback = void (*)(void* user, Domain domain, CallbackId id, const void* data);
using BufferRequest = void (*)(std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records);
using BufferReturn = void (*)(Context context, std::uint32_t stream, std::uint8_t* buffer,
                              std::size_t bytes, std::size_t valid_bytes);

/// CUPTI's functions, which are looked up at run time.
struct Functions {
  Result (*enable_records)(RecordKind kind);
  Result (*enable_latency_stamps)(std::uint8_t enable);
  Result (*flush)(std::uint32_t flags);
  Result (*next_record)(std::uint8_t* buffer, std::size_t valid_bytes, Record** record);
  Result (*take_dropped_count)(Context context, std::uint32_t stream, std::size_t* count);
  Result (*register_buffers)(BufferRequest request, BufferReturn give_back);
  Result (*enable_callback)(std::uint32_t enable, Subscriber subscriber, Domain domain,
                            CallbackId id);
  Result (*callback_name)(Domain domain, CallbackId id, const char** name);
  Result (*result_name)(Result result, const char** name);
  Result (*read_clock)(std::uint64_t* ns);
  Result (*subscribe)(Subscriber* subscriber, Callback callback, void* user);
  Result (*unsubscribe)(Subscriber subscriber);
  /// May be null, as only allocations need it.
  Result (*device_of_context)(Context context, std::uint32_t* device);
};

}  // namespace kernlap::cupti
