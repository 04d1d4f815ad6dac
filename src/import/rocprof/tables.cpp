#include "import/rocprof/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "import/foreign/device_limits.hpp"
#include "import/foreign/names.hpp"
#include "import/json/record.hpp"
#include "import/rocprof/records.hpp"

namespace kernlap::imports::rocprof {
namespace {

/// Each process has its own set of tables, whose names end alike. Every set has this one.
constexpr std::string_view dispatch_table = "rocpd_kernel_dispatch";

class ProcessTables {
 public:
  ProcessTables(Database& database, std::string_view suffix, Scope scope, GatheredTrace& trace)
      : database_(database), suffix_(suffix), scope_(scope), trace_(trace) {}

  void read() {
    read_descriptions();
    read_agents();
    read_events();
    read_dispatches();
    read_copies();
    read_regions();
    read_allocations();
  }

 private:
  struct Event {
    Correlation correlation = 0;
    Text category = 0;
    Text message = 0;  ///< of a marker
  };
  struct Kernel {
    Text name = 0;
    std::int64_t vector_registers = 0;
    std::int64_t accumulation_registers = 0;
  };

  void for_rows(std::string_view table, const std::vector<std::string_view>& columns,
                const std::function<void(const Row&)>& visit) {
    database_.for_rows(fmt::format("rocpd_{}{}", table, suffix_), columns, visit);
  }

  /// The result is valid until the next call.
  json::Value extra_data_of(const Row& row) {
    extra_text_ = row.text("extdata");
    extra_.parse_in_place(extra_text_.data());
    return extra_.root();
  }

  std::uint32_t thread_of(const Row& row) {
    const auto known = tids_.find(row["tid"]);
    return trace_.thread(pid_, known != tids_.end() ? known->second : row["tid"]);
  }

  std::uint32_t stream_of(const Row& row, std::int64_t agent) {
    return trace_.stream(scope_, agent, row.integer("stream_id").value_or(row["queue_id"]));
  }

  void read_descriptions() {
    for_rows("string", {"id", "string"},
             [&](const Row& row) { strings_[row["id"]] = trace_.texts.add(row.text("string")); });
    for_rows("info_node", {"hostname"},
             [&](const Row& row) { trace_.run.host = row.text("hostname"); });
    for_rows("info_process", {"pid", "command"}, [&](const Row& row) {
      pid_ = row["pid"];
      trace_.process_names[pid_] = part_before(row.text("command"), " ");
    });
    trace_.pids[scope_] = pid_;
    for_rows("info_thread", {"id", "tid"}, [&](const Row& row) { tids_[row["id"]] = row["tid"]; });
    for_rows("info_kernel_symbol",
             {"id", "display_name", "kernel_name", "arch_vgpr_count", "accum_vgpr_count"},
             [&](const Row& row) {
               const std::string_view name = row.text("display_name");
               kernels_[row["id"]] = {
                   trace_.texts.add(name.empty() ? row.text("kernel_name") : name),
                   row["arch_vgpr_count"], row["accum_vgpr_count"]};
             });
  }

  void read_agents() {
    for_rows("info_agent", {"id", "type", "product_name", "extdata"}, [&](const Row& row) {
      if (row.text("type") == "GPU") {
        const json::Value agent = extra_data_of(row);
        trace_.devices[static_cast<std::uint32_t>(row["id"])] =
            device_of_agent([&](std::string_view name) {
              return name == "product_name" ? row.text(name) : agent[name].text();
            });
      }
    });
  }

  /// A call and its work share their `stack_id`. The column `correlation_id` is something else.
  void read_events() {
    for_rows("event", {"id", "stack_id", "category_id", "extdata"}, [&](const Row& row) {
      events_[row["id"]] = {static_cast<Correlation>(row["stack_id"]), strings_[row["category_id"]],
                            trace_.texts.add(extra_data_of(row)["message"].text())};
    });
  }

  void read_dispatches() {
    for_rows("kernel_dispatch",
             {"start", "end", "tid", "agent_id", "queue_id", "stream_id", "kernel_id", "event_id",
              "group_segment_size", "grid_size_x", "grid_size_y", "grid_size_z", "workgroup_size_x",
              "workgroup_size_y", "workgroup_size_z"},
             [&](const Row& row) {
               if (!row.integer("start")) {
                 throw Error(
                     "its dispatches have no start, so its schema is a newer one than "
                     "kernlap knows; convert it with `rocpd convert --output-format csv`");
               }
               const Kernel& kernel = kernels_[row["kernel_id"]];
               const std::uint32_t launch = add_launch(
                   trace_, {row["grid_size_x"], row["grid_size_y"], row["grid_size_z"]},
                   {row["workgroup_size_x"], row["workgroup_size_y"], row["workgroup_size_z"]},
                   kernel.vector_registers, kernel.accumulation_registers,
                   row["group_segment_size"]);
               trace_.add_work({.name = kernel.name,
                                .stream = stream_of(row, row["agent_id"]),
                                .launch = launch,
                                .thread = thread_of(row)},
                               row["start"], row["end"], events_[row["event_id"]].correlation);
             });
  }

  void read_copies() {
    for_rows("memory_copy",
             {"start", "end", "tid", "name_id", "src_agent_id", "dst_agent_id", "size", "queue_id",
              "stream_id", "event_id"},
             [&](const Row& row) {
               const WorkRole role = role_of_copy(trace_.texts[strings_[row["name_id"]]]);
               const std::int64_t agent =
                   agent_of_copy(role, row["src_agent_id"], row["dst_agent_id"]);
               trace_.add_work({.role = role,
                                .stream = stream_of(row, agent),
                                .thread = thread_of(row),
                                .bytes = as_bytes(row["size"])},
                               row["start"], row["end"], events_[row["event_id"]].correlation);
             });
  }

  void read_regions() {
    for_rows("region", {"start", "end", "tid", "name_id", "event_id"}, [&](const Row& row) {
      const Event& event = events_[row["event_id"]];
      const Text operation = strings_[row["name_id"]];
      trace_.add_host_event(
          {.role = role_of_region(trace_.texts[event.category], trace_.texts[operation],
                                  row["end"] != row["start"]),
           .name = event.message != 0 ? event.message : operation,
           .thread = thread_of(row),
           .scope = scope_},
          row["start"], row["end"], event.correlation);
    });
  }

  void read_allocations() {
    Allocations allocations;
    for_rows("memory_allocate", {"end", "tid", "agent_id", "type", "level", "address", "size"},
             [&](const Row& row) {
               HostType type{.thread = thread_of(row), .scope = scope_};
               if (row.text("level") == "REAL" &&
                   allocations.describe(row.text("type") == "FREE", row["address"], row["agent_id"],
                                        row["size"], type, trace_)) {
                 trace_.add_host_event(type, row["end"], row["end"]);
               }
             });
  }

  Database& database_;
  std::string_view suffix_;
  Scope scope_;
  GatheredTrace& trace_;
  std::int64_t pid_ = 0;
  // These are by the ids of their tables' rows.
  std::unordered_map<std::int64_t, Text> strings_;
  std::unordered_map<std::int64_t, std::int64_t> tids_;
  std::unordered_map<std::int64_t, Kernel> kernels_;
  std::unordered_map<std::int64_t, Event> events_;
  std::string extra_text_;
  json::Record extra_;
};

}  // namespace

bool has_written(const Database& database) {
  return std::ranges::any_of(database.tables(), [](const std::string& table) {
    return table.starts_with(dispatch_table);
  });
}

void read_tables(Database& database, GatheredTrace& trace) {
  begin_trace(trace);
  Scope scope = 0;
  for (const std::string_view table : database.tables()) {
    if (table.starts_with(dispatch_table)) {
      ProcessTables(database, table.substr(dispatch_table.size()), scope++, trace).read();
    }
  }
}

}  // namespace kernlap::imports::rocprof
