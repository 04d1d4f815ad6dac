// The JSON of rocprofv3: an object for each process, with tables of names and lists of records.
#include <deque>
#include <map>

#include "import/foreign/device_limits.hpp"
#include "import/foreign/foreign_format.hpp"
#include "import/foreign/names.hpp"
#include "import/foreign_formats.hpp"
#include "import/json/walker.hpp"
#include "import/rocprof/records.hpp"

namespace kernlap::imports::rocprof {
namespace {

constexpr std::string_view json_root_key = "rocprofiler-sdk-tool";

/// Records name everything by numbers, and the tables of names may follow them. So the records are
/// kept in this form until the process's object ends.
struct NumberedRecord {
  enum class List : std::uint64_t { dispatches, copies, regions, allocations };

  List list = List::regions;
  std::int64_t kind = 0;
  std::int64_t operation = 0;
  std::int64_t tid = 0;
  std::int64_t agent = 0;  ///< a handle; of a copy, the destination
  std::int64_t source_agent = 0;
  std::int64_t stream = 0;
  std::int64_t kernel = 0;
  std::int64_t address = 0;
  std::int64_t bytes = 0;  ///< that were copied or allocated, or a kernel's shared memory
  Sizes grid{};
  Sizes group{};
};

std::int64_t handle_in(json::Value id) {
  return id["handle"].integer_or(0);
}

Sizes axes_in(json::Value sizes) {
  return {sizes["x"].integer_or(0), sizes["y"].integer_or(0), sizes["z"].integer_or(0)};
}

class ProcessObject {
 public:
  ProcessObject(json::Walker& walker, Scope scope, GatheredTrace& trace)
      : walker_(walker), scope_(scope), trace_(trace) {}

  void read() {
    walker_.for_members({"metadata", "agents", "strings", "kernel_symbols", "buffer_records"},
                        [this](std::string_view key) { read_member(key); });
    trace_.pids[scope_] = pid_;
    for (; !events_.empty(); events_.pop_front()) {
      add_to_trace(events_.front());
    }
  }

 private:
  using List = NumberedRecord::List;
  struct Domain {
    std::string name;
    std::vector<Text> operations;
  };
  struct Kernel {
    std::string name;
    std::int64_t vector_registers = 0;
    std::int64_t accumulation_registers = 0;
  };

  void read_member(std::string_view key) {
    if (key == "metadata") {
      const json::Value metadata = walker_.read_value();
      pid_ = metadata["pid"].integer_or(0);
      trace_.run.host = metadata["node"]["hostname"].text();
      trace_.process_names[pid_] = metadata["command"].element(0).text();
    } else if (key == "agents") {
      walker_.for_records([this](json::Value agent) { read_agent(agent); });
    } else if (key == "strings") {
      walker_.for_members({"buffer_records", "marker_api"},
                          [this](std::string_view table) { read_names(table); });
    } else if (key == "kernel_symbols") {
      walker_.for_records([this](json::Value symbol) { read_symbol(symbol); });
    } else {
      walker_.for_members({"kernel_dispatch", "memory_copy", "memory_allocation", "hip_api",
                           "hsa_api", "rccl_api", "marker_api"},
                          [this](std::string_view list) { read_records(list); });
    }
  }

  void read_agent(json::Value agent) {
    const std::int64_t node = agent["logical_node_id"].integer_or(agent["node_id"].integer_or(0));
    nodes_[handle_in(agent["id"])] = node;
    constexpr std::int64_t gpu_type = 2;
    if (agent["type"].integer() == gpu_type) {
      trace_.devices[static_cast<std::uint32_t>(node)] =
          device_of_agent([&](std::string_view name) { return agent[name].text(); });
    }
  }

  void read_names(std::string_view table) {
    if (table == "marker_api") {
      walker_.for_records([this](json::Value entry) {
        messages_[static_cast<Correlation>(entry["key"].integer_or(0))] =
            trace_.texts.add(entry["value"].text());
      });
      return;
    }
    walker_.for_records([this](json::Value entry) {
      Domain& domain = domains_[std::ssize(domains_)];
      domain.name = entry["kind"].text();
      for (const json::Value operation : entry["operations"]) {
        domain.operations.push_back(trace_.texts.add(operation.text()));
      }
    });
  }

  void read_symbol(json::Value symbol) {
    const std::string_view name = symbol["formatted_kernel_name"].text();
    kernels_[symbol["kernel_id"].integer_or(0)] = {
        std::string(name.empty() ? symbol["kernel_name"].text() : name),
        symbol["arch_vgpr_count"].integer_or(0), symbol["accum_vgpr_count"].integer_or(0)};
  }

  static NumberedRecord numbered(std::string_view list, json::Value record) {
    NumberedRecord result{.kind = record["kind"].integer_or(0),
                          .operation = record["operation"].integer_or(0),
                          .tid = record["thread_id"].integer_or(0),
                          .stream = handle_in(record["stream_id"])};
    if (list == "kernel_dispatch") {
      const json::Value dispatch = record["dispatch_info"];
      result.list = List::dispatches;
      result.agent = handle_in(dispatch["agent_id"]);
      result.stream =
          record["stream_id"].exists() ? result.stream : handle_in(dispatch["queue_id"]);
      result.kernel = dispatch["kernel_id"].integer_or(0);
      result.bytes = dispatch["group_segment_size"].integer_or(0);
      result.grid = axes_in(dispatch["grid_size"]);
      result.group = axes_in(dispatch["workgroup_size"]);
    } else if (list == "memory_copy") {
      result.list = List::copies;
      result.agent = handle_in(record["dst_agent_id"]);
      result.source_agent = handle_in(record["src_agent_id"]);
      result.bytes = record["bytes"].integer_or(0);
    } else if (list == "memory_allocation") {
      const json::Value address = record["address"];
      result.list = List::allocations;
      result.agent = handle_in(record["agent_id"]);
      result.address = address.integer_or(address.element(0).integer_or(0));
      result.bytes = record["allocation_size"].integer_or(0);
    }
    return result;
  }

  void read_records(std::string_view list) {
    const auto count_as_lost = [&](json::Value /*beginning*/) {
      ++(list == "kernel_dispatch" ? trace_.losses.kernels : trace_.losses.other_events);
    };
    walker_.for_records(
        [&](json::Value record) {
          const std::optional<std::int64_t> begin_ns = record["start_timestamp"].integer();
          const std::optional<std::int64_t> end_ns = record["end_timestamp"].integer();
          if (!begin_ns || !end_ns || events_.size() > GatheredTrace::max_events) {
            count_as_lost(record);
            return;
          }
          events_.push_back(
              {*begin_ns, *end_ns, records_.add(numbered(list, record)),
               static_cast<Correlation>(record["correlation_id"]["internal"].integer_or(0))});
        },
        count_as_lost);
  }

  std::int64_t node_of(std::int64_t handle) {
    return nodes_.try_emplace(handle, handle).first->second;
  }

  Text operation_of(const NumberedRecord& record) {
    const std::vector<Text>& operations = domains_[record.kind].operations;
    const bool is_known = record.operation >= 0 && record.operation < std::ssize(operations);
    return is_known ? operations[record.operation] : trace_.texts.add("(unknown)");
  }

  WorkType work_type_of(const NumberedRecord& record) {
    if (record.list == List::copies) {
      const WorkRole role = role_of_copy(trace_.texts[operation_of(record)]);
      const std::int64_t agent = agent_of_copy(role, record.source_agent, record.agent);
      return {.role = role,
              .stream = trace_.stream(scope_, node_of(agent), record.stream),
              .bytes = as_bytes(record.bytes)};
    }
    const Kernel& kernel = kernels_[record.kernel];
    return {.name = trace_.texts.add(kernel.name),
            .stream = trace_.stream(scope_, node_of(record.agent), record.stream),
            .launch = add_launch(trace_, record.grid, record.group, kernel.vector_registers,
                                 kernel.accumulation_registers, record.bytes)};
  }

  void add_to_trace(const GatheredEvent& event) {
    const NumberedRecord& record = records_[event.type];
    const std::uint32_t thread = trace_.thread(pid_, record.tid);
    if (record.list == List::dispatches || record.list == List::copies) {
      WorkType type = work_type_of(record);
      type.thread = thread;
      trace_.add_work(type, event.begin_ns, event.end_ns, event.correlation);
      return;
    }
    HostType type{.name = operation_of(record), .thread = thread, .scope = scope_};
    const std::string_view operation = trace_.texts[type.name];
    if (record.list == List::allocations) {
      if (!has_part(operation, "VMEM") &&
          allocations_.describe(operation.ends_with("FREE"), record.address, node_of(record.agent),
                                record.bytes, type, trace_)) {
        trace_.add_host_event(type, event.end_ns, event.end_ns);
      }
      return;
    }
    type.role =
        role_of_region(domains_[record.kind].name, operation, event.end_ns != event.begin_ns);
    if (const auto message = messages_.find(event.correlation);
        message != messages_.end() && type.role != HostRole::call) {
      type.name = message->second;
    }
    trace_.add_host_event(type, event.begin_ns, event.end_ns, event.correlation);
  }

  json::Walker& walker_;
  Scope scope_;
  GatheredTrace& trace_;
  std::int64_t pid_ = 0;
  std::map<std::int64_t, std::int64_t> nodes_;  ///< by the agents' handles
  std::map<std::int64_t, Domain> domains_;      ///< by the kind of record
  std::unordered_map<Correlation, Text> messages_;
  std::unordered_map<std::int64_t, Kernel> kernels_;
  Interner<NumberedRecord> records_;
  std::deque<GatheredEvent> events_;
  Allocations allocations_;
};

bool starts_as_json(std::string_view head) {
  head = trimmed(without_byte_order_mark(head));
  return head.starts_with('{') && has_part(head.substr(0, 64), json_root_key);
}

void gather_json(InputFile& file, const OnBytesRead& on_bytes_read, GatheredTrace& trace) {
  begin_trace(trace);
  json::Walker walker(file, on_bytes_read);
  Scope scope = 0;
  walker.for_members({json_root_key}, [&](std::string_view /*key*/) {
    walker.for_elements([&] { ProcessObject(walker, scope++, trace).read(); });
  });
  walker.require_end();
  trace.losses.is_cut = walker.is_cut();
  trace.losses.repaired_events = walker.repaired_records();
}

}  // namespace
}  // namespace kernlap::imports::rocprof

namespace kernlap::imports {

Format rocprof_json_format() {
  return foreign_format<rocprof::gather_json>({.name = "JSON of rocprofv3",
                                               .endings = {".json", ".json.gz"},
                                               .recognises = rocprof::starts_as_json});
}

}  // namespace kernlap::imports
