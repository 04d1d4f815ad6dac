#include "import/nsight/tables.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <unordered_map>

#include "base/text/units.hpp"
#include "import/foreign/device_limits.hpp"
#include "import/foreign/names.hpp"
#include "import/foreign/text.hpp"
#include "import/json/record.hpp"
#include "import/pytorch/operator_costs.hpp"
#include "model/times.hpp"

namespace kernlap::imports::nsight {
namespace {

// A global id holds, from its top, a machine of 16 bits, a pid of 24 and a thread of 24.
constexpr std::int64_t id_mask = 0xffffff;
constexpr std::int64_t pid_in(std::int64_t global_id) {
  return (global_id >> 24) & id_mask;
}

/// Correlation ids repeat between processes.
constexpr Scope scope_in(std::int64_t global_id) {
  return static_cast<Scope>(global_id >> 24);
}

/// The values of the table ENUM_CUDA_MEM_KIND.
enum MemoryKind : std::uint8_t { pageable_memory = 0, pinned_memory = 1 };

/// For a value of the table ENUM_CUDA_MEMCPY_OPER.
WorkRole role_of_copy_kind(std::int64_t kind) {
  constexpr std::array roles{
      WorkRole::copy,           WorkRole::copy_to_device,       WorkRole::copy_to_host,
      WorkRole::copy_to_device, WorkRole::copy_to_host,         WorkRole::copy_on_device,
      WorkRole::copy_on_device, WorkRole::copy_on_device,       WorkRole::copy_on_device,
      WorkRole::copy_on_host,   WorkRole::copy_between_devices, WorkRole::copy_to_device,
      WorkRole::copy_to_host,   WorkRole::copy_between_devices};
  return kind >= 0 && kind < std::ssize(roles) ? roles[kind] : WorkRole::copy;
}

/// The values of the column NVTX_EVENTS.eventType.
enum NvtxEvent : std::uint8_t {
  nvtx_mark = 34,
  nvtx_thread_name = 39,
  nvtx_pushed_range = 59,
  nvtx_started_range = 60,
};

class TableReader {
 public:
  TableReader(Database& database, GatheredTrace& trace)
      : database_(database), trace_(trace), costs_(trace) {}

  void read() {
    trace_.backend = "cuda";
    database_.for_rows("StringIds", {"id", "value"},
                       [&](const Row& row) { strings_[row["id"]] = row.text("value"); });
    read_session();
    read_devices();
    read_kernels();
    read_transfers();
    read_whole_graphs();
    read_allocations();
    read_calls();
    read_synchronisations();
    read_nvtx();
  }

 private:
  std::string_view string_at(const Row& row, std::string_view column) {
    const auto found = row.integer(column) ? strings_.find(row[column]) : strings_.end();
    return found != strings_.end() ? std::string_view(found->second) : std::string_view();
  }

  std::uint32_t thread_of(const Row& row) {
    return trace_.thread(pid_in(row["globalTid"]), row["globalTid"] & id_mask);
  }

  /// Each process may number the devices in its own way.
  std::int64_t device_of(const Row& row) {
    const auto found = gpus_.find({pid_in(row["globalPid"]), row["deviceId"]});
    return found != gpus_.end() ? found->second : row["deviceId"];
  }

  std::uint32_t stream_of(const Row& row) {
    const Scope scope = scope_in(row["globalPid"]);
    trace_.pids.try_emplace(scope, pid_in(row["globalPid"]));
    return trace_.stream(scope, device_of(row), row["streamId"]);
  }

  static CallKey key_of(const Row& row) {
    return call_key(scope_in(row["globalPid"]), static_cast<Correlation>(row["correlationId"]));
  }

  /// `describe(row)` returns a WorkType without its stream.
  template <class Describe>
  void read_work(std::string_view table, std::vector<std::string_view> columns, Describe describe) {
    columns.insert(columns.end(), {"start", "end", "deviceId", "streamId", "correlationId",
                                   "globalPid", "graphNodeId"});
    database_.for_rows(table, columns, [&](const Row& row) {
      WorkType type = describe(row);
      type.stream = stream_of(row);
      type.flags |= row["graphNodeId"] != 0 ? model::Site::replay : 0;
      trace_.add_work(type, row.integer("start").value_or(model::missing), row["end"],
                      row["correlationId"]);
    });
  }

  void read_session();
  void read_devices();
  void read_kernels();
  void read_transfers();
  void read_whole_graphs();
  void read_allocations();
  void read_calls();
  void read_synchronisations();
  void read_nvtx();
  HostType range_named(std::string_view text);

  struct Allocation {
    std::uint32_t device = 0;
    std::int64_t bytes = 0;
  };

  Database& database_;
  GatheredTrace& trace_;
  pytorch::OperatorCosts costs_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> gpus_;  ///< by pid and CUDA's id
  std::unordered_map<CallKey, Allocation> allocations_;
};

void TableReader::read_session() {
  database_.for_rows("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](const Row& row) {
    if (row["utcEpochNs"] > 0 && model::is_time(row["utcEpochNs"])) {
      trace_.epoch_offset_ns = row["utcEpochNs"];
    }
  });
  database_.for_rows("PROCESSES", {"pid", "name"},
                     [&](const Row& row) { trace_.process_names[row["pid"]] = row.text("name"); });
  database_.for_rows("ThreadNames", {"nameId", "globalTid"}, [&](const Row& row) {
    trace_.thread_names[thread_of(row)] = string_at(row, "nameId");
  });
  std::set<std::int64_t> ranks;
  database_.for_rows("MPI_RANKS", {"rank"}, [&](const Row& row) { ranks.insert(row["rank"]); });
  if (ranks.size() == 1) {
    trace_.run.rank = *ranks.begin();
  }
}

void TableReader::read_devices() {
  database_.for_rows(
      "TARGET_INFO_GPU",
      {"id", "name", "uuid", "smCount", "totalMemory", "maxThreadsPerBlock", "computeMajor",
       "computeMinor", "threadsPerWarp", "maxWarpsPerSm", "maxBlocksPerSm", "maxRegistersPerSm",
       "maxShmemPerSm"},
      [&](const Row& row) {
        const std::string_view uuid = row.text("uuid");
        const bool has_uuid = uuid.find_first_not_of("0-") != std::string_view::npos;
        model::Device device{.name = std::string(row.text("name")),
                             .key = has_uuid ? std::string(uuid) : "",
                             .compute_units = as_count(row["smCount"]),
                             .max_group_size = as_count(row["maxThreadsPerBlock"]),
                             .memory_bytes = as_bytes(row["totalMemory"]),
                             .unit = nvidia_unit_limits(row["computeMajor"], row["computeMinor"])};
        prefer_stated(device.unit.warp_size, row["threadsPerWarp"]);
        prefer_stated(device.unit.items,
                      std::int64_t{as_count(row["maxWarpsPerSm"])} * device.unit.warp_size);
        prefer_stated(device.unit.groups, row["maxBlocksPerSm"]);
        prefer_stated(device.unit.registers, row["maxRegistersPerSm"]);
        prefer_stated(device.unit.shared_bytes, row["maxShmemPerSm"]);
        trace_.devices[static_cast<std::uint32_t>(row["id"])] = std::move(device);
      });
  database_.for_rows("TARGET_INFO_CUDA_DEVICE", {"gpuId", "cudaId", "pid"}, [&](const Row& row) {
    if (row.integer("gpuId")) {
      gpus_[{row["pid"], row["cudaId"]}] = row["gpuId"];
    }
  });
}

void TableReader::read_kernels() {
  read_work("CUPTI_ACTIVITY_KIND_KERNEL",
            {"demangledName", "shortName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
             "registersPerThread", "staticSharedMemory", "dynamicSharedMemory"},
            [&](const Row& row) {
              Launch launch = launch_of_groups({row["gridX"], row["gridY"], row["gridZ"]},
                                               {row["blockX"], row["blockY"], row["blockZ"]});
              launch.registers = as_count(row["registersPerThread"]);
              launch.shared_bytes = std::uint64_t{as_count(row["staticSharedMemory"])} +
                                    as_count(row["dynamicSharedMemory"]);
              const std::string_view name = string_at(row, "demangledName");
              return WorkType{
                  .name = trace_.texts.add(name.empty() ? string_at(row, "shortName") : name),
                  .launch = trace_.launches.add(launch)};
            });
}

void TableReader::read_transfers() {
  read_work("CUPTI_ACTIVITY_KIND_MEMCPY", {"bytes", "copyKind", "srcKind", "dstKind"},
            [](const Row& row) {
              const auto touches = [&](std::int64_t memory) {
                return row.integer("srcKind") == memory || row.integer("dstKind") == memory;
              };
              WorkType type{.role = role_of_copy_kind(row["copyKind"]),
                            .bytes = as_bytes(row["bytes"])};
              if (touches(pageable_memory)) {
                type.flags = model::Site::pageable;
              } else if (touches(pinned_memory)) {
                type.flags = model::Site::pinned;
              }
              return type;
            });
  read_work("CUPTI_ACTIVITY_KIND_MEMSET", {"bytes"}, [](const Row& row) {
    return WorkType{.role = WorkRole::fill, .bytes = as_bytes(row["bytes"])};
  });
}

/// Unless it is asked for the nodes, Nsight Systems times a graph only as a whole.
void TableReader::read_whole_graphs() {
  std::uint64_t replays = 0;
  read_work("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", {"graphId"}, [&](const Row& row) {
    ++replays;
    return WorkType{.name = trace_.texts.add(fmt::format("CUDA graph {}", row["graphId"])),
                    .flags = model::Site::replay};
  });
  if (replays != 0) {
    trace_.notices.push_back(
        {"whole_graphs",
         fmt::format("{} timed only as a whole, and each counts as one kernel. Record with `nsys "
                     "profile --cuda-graph-trace=node` to see the kernels inside.",
                     base::counted(replays, "replay of a graph was", "replays of graphs were"))});
  }
}

/// The table is there after `nsys profile --cuda-memory-usage=true`.
void TableReader::read_allocations() {
  database_.for_rows(
      "CUDA_GPU_MEMORY_USAGE_EVENTS",
      {"globalPid", "deviceId", "correlationId", "bytes", "memKind", "memoryOperationType"},
      [&](const Row& row) {
        if (row["memKind"] > pinned_memory && row["correlationId"] != 0) {
          const std::int64_t bytes = row["bytes"] & ((std::int64_t{1} << 48) - 1);
          Allocation& allocation = allocations_[key_of(row)];
          allocation.device = static_cast<std::uint32_t>(device_of(row));
          allocation.bytes += row["memoryOperationType"] == 0 ? bytes : -bytes;
        }
      });
}

void TableReader::read_calls() {
  database_.for_rows(
      "CUPTI_ACTIVITY_KIND_RUNTIME", {"start", "end", "globalTid", "correlationId", "nameId"},
      [&](const Row& row) {
        HostType type{.role = HostRole::call,
                      .name = trace_.texts.add(plain_call_name(string_at(row, "nameId"))),
                      .thread = thread_of(row),
                      .scope = scope_in(row["globalTid"])};
        const auto correlation = static_cast<Correlation>(row["correlationId"]);
        if (const auto allocation = allocations_.extract(call_key(type.scope, correlation))) {
          type.device = allocation.mapped().device;
          type.bytes = allocation.mapped().bytes;
        }
        trace_.add_host_event(type, row["start"], row["end"], correlation);
      });
}

void TableReader::read_synchronisations() {
  // An event may be recorded many times. A wait means the latest record before it, and a process's
  // correlation ids rise with time.
  std::map<std::int64_t, std::map<CallKey, std::uint32_t>> records_by_event;
  const std::vector<std::string_view> columns{"globalPid", "deviceId", "streamId", "correlationId",
                                              "eventId"};
  database_.for_rows("CUPTI_ACTIVITY_KIND_CUDA_EVENT", columns, [&](const Row& row) {
    records_by_event[row["eventId"]][key_of(row)] = stream_of(row);
  });
  database_.for_rows("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", columns, [&](const Row& row) {
    const CallKey key = key_of(row);
    Synchronisation wait{.stream = stream_of(row)};
    const std::map<CallKey, std::uint32_t>& records = records_by_event[row["eventId"]];
    if (auto record = records.lower_bound(key);
        record != records.begin() && (--record)->first >> 32 == key >> 32) {
      wait.event_record = static_cast<Correlation>(record->first);
      wait.event_stream = record->second;
    }
    trace_.synchronisations[key] = wait;
  });
}

/// Leaves out what would make every instance of a range distinct: PyTorch's ", op_id = 7" with its
/// like, and XLA's "#name=value#".
HostType TableReader::range_named(std::string_view text) {
  std::string_view name = text;
  for (const std::string_view suffix : {", seq = ", ", op_id = ", ", sizes = "}) {
    name = part_before(name, suffix);
  }
  const bool is_from_pytorch = name.size() != text.size();
  if (name.ends_with('#') && has_part(name, ":#")) {
    name = part_before(name, ":#");
  }
  HostType type{.name = trace_.texts.add(name)};
  if (is_from_pytorch && is_named_as_operator(name)) {
    type.role = HostRole::framework_operator;
  }
  if (pytorch::OperatorCosts::is_known(name)) {
    std::string sizes(part_after(text, ", sizes = "));
    json::Record record;
    if (record.parse_in_place(sizes.data()).is_whole) {
      type.attributes = costs_.attributes_of(name, {.shapes = record.root()});
    }
  }
  return type;
}

void TableReader::read_nvtx() {
  database_.for_rows("NVTX_EVENTS", {"start", "end", "eventType", "text", "textId", "globalTid"},
                     [&](const Row& row) {
                       const std::int64_t event = row["eventType"];
                       const std::string_view text =
                           row.integer("textId") ? string_at(row, "textId") : row.text("text");
                       if (event == nvtx_thread_name) {
                         trace_.thread_names[thread_of(row)] = text;
                       }
                       const bool is_range =
                           event == nvtx_pushed_range || event == nvtx_started_range;
                       // A range that was still open when the recording stopped has no end, and so
                       // no time.
                       if (event != nvtx_mark && (!is_range || !row.integer("end"))) {
                         return;
                       }
                       HostType type = range_named(text);
                       type.thread = thread_of(row);
                       type.scope = scope_in(row["globalTid"]);
                       if (event != nvtx_pushed_range) {
                         type.role = is_range ? HostRole::unnested_range : HostRole::mark;
                       }
                       trace_.add_host_event(type, row["start"], row[is_range ? "end" : "start"]);
                     });
}

}  // namespace

bool has_written(const Database& database) {
  return database.tables().contains("StringIds");
}

void read_tables(Database& database, GatheredTrace& trace) {
  TableReader(database, trace).read();
}

}  // namespace kernlap::imports::nsight
