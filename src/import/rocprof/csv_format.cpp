// The CSV of rocprofv3: a file for each kind of record, all with the same prefix in their names.
#include <fmt/core.h>

#include <filesystem>

#include "base/text/paths.hpp"
#include "import/foreign/csv_table.hpp"
#include "import/foreign/device_limits.hpp"
#include "import/foreign/foreign_format.hpp"
#include "import/foreign/names.hpp"
#include "import/foreign/text.hpp"
#include "import/foreign_formats.hpp"
#include "import/rocprof/records.hpp"

namespace kernlap::imports::rocprof {
namespace {

bool starts_as_csv(std::string_view head) {
  const std::string lower = in_lower_case(head);
  const std::size_t start_column = lower.find("start_timestamp");
  if (start_column == std::string::npos) {
    return false;
  }
  const std::size_t begin = lower.find_last_of("\r\n", start_column) + 1;
  const std::string_view header =
      std::string_view(lower).substr(begin, lower.find_first_of("\r\n", start_column) - begin);
  // A file of counters repeats each dispatch for every counter.
  return has_part(header, "end_timestamp") && !has_part(header, "{") &&
         !has_part(header, "counter_name") &&
         (has_part(header, "kernel_name") || has_part(header, "direction") ||
          (has_part(header, "domain") && has_part(header, "function")));
}

/// "out/4711_" for "out/4711_kernel_trace.csv".
std::string csv_prefix(const std::string& path) {
  for (const std::string_view kind : {"kernel_trace", "memory_copy_trace", "hip_api_trace",
                                      "hsa_api_trace", "rccl_api_trace", "marker_api_trace"}) {
    if (const std::size_t place = path.rfind(fmt::format("{}.csv", kind));
        place != std::string::npos && path.find_first_of("/\\", place) == std::string::npos) {
      return path.substr(0, place);
    }
  }
  return path;
}

/// A tool that holds a column as doubles writes ".0" after each number, and keeps 53 bits of it.
std::optional<std::int64_t> parse_time(std::string_view cell) {
  cell = trimmed(cell);
  if (!cell.ends_with(".0")) {
    return parse_integer(cell);
  }
  const std::optional<std::int64_t> ns = parse_integer(cell.substr(0, cell.size() - 2));
  return ns >= 0 && ns < (std::int64_t{1} << 53) ? ns : std::nullopt;
}

/// Whether the row holds sums, units or a remark. It is then no event, and no lost one either.
bool is_added_by_hand(const CsvTable& table) {
  const std::string_view kind_column = table.has("kind") ? "kind" : "domain";
  // Every kind of record has a name such as KERNEL_DISPATCH.
  if (!table.has(kind_column) || has_part(table[kind_column], "_")) {
    return false;
  }
  const bool has_name =
      !table["kernel_name"].empty() || !table["direction"].empty() || !table["function"].empty();
  const bool has_time =
      first_integer_in(table["start_timestamp"]) || first_integer_in(table["end_timestamp"]);
  return table.is_row_whole() ? !has_name || !has_time
                              : table.cell_count() == 1 && !table[kind_column].empty();
}

class CsvReader {
 public:
  explicit CsvReader(GatheredTrace& trace) : trace_(trace) {}

  /// Only this file tells the GPUs' names, and rocprofv3 always writes it.
  void read_agents(const std::string& path) {
    if (std::error_code error; !std::filesystem::is_regular_file(base::path_of(path), error)) {
      return;
    }
    InputFile file(path);
    for (CsvTable table(file, {}, "agent_type"); table.next_row();) {
      const std::optional<std::int64_t> node = parse_integer(table["logical_node_id"]);
      if (table["agent_type"] == "GPU" && node) {
        gpu_nodes_.push_back(*node);
        trace_.devices[static_cast<std::uint32_t>(*node)] =
            device_of_agent([&](std::string_view name) { return table[name]; });
      }
    }
  }

  void read_records(InputFile& file, const OnBytesRead& on_bytes_read) {
    CsvTable table(file, on_bytes_read, "start_timestamp");
    const bool holds_kernels = table.has("kernel_name");
    if (!table.has("start_timestamp") || !table.has("end_timestamp")) {
      throw Error(file.path() + ": the header lacks Start_Timestamp or End_Timestamp");
    }
    std::uint64_t read_rows = 0;
    std::uint64_t first_broken_line = 0;
    while (table.next_row()) {
      const std::optional<std::int64_t> begin_ns = parse_time(table["start_timestamp"]);
      const std::optional<std::int64_t> end_ns = parse_time(table["end_timestamp"]);
      const bool lacks_agent = table.has("agent_id") && !first_integer_in(table["agent_id"]);
      const bool is_readable = table.is_row_whole() && begin_ns && end_ns && !lacks_agent;
      if (table.row_lacks_line_end() && (!is_readable || *end_ns < *begin_ns)) {
        trace_.losses.is_cut = true;
      } else if (is_added_by_hand(table)) {
        continue;
      } else if (is_readable) {
        add_row(table, *begin_ns, *end_ns);
        ++read_rows;
      } else {
        refuse_rounded_time(table, file.path());
        ++(holds_kernels ? trace_.losses.kernels : trace_.losses.other_events);
        first_broken_line = first_broken_line != 0 ? first_broken_line : table.line_number();
      }
    }
    if (read_rows == 0 && first_broken_line != 0) {
      throw Error(
          fmt::format("{}: no row can be read, from line {} on. Each needs the cells that the "
                      "header names, and "
                      "its times as whole numbers of nanoseconds",
                      file.path(), first_broken_line));
    }
  }

 private:
  static void refuse_rounded_time(const CsvTable& table, const std::string& path) {
    for (const std::string_view time : {table["start_timestamp"], table["end_timestamp"]}) {
      const bool is_other_number = !time.empty() && is_digit(time.front()) && !parse_time(time) &&
                                   time.find_first_not_of("0123456789.,eE+ '") == std::string::npos;
      if (table.is_row_whole() && is_other_number) {
        throw Error(fmt::format(
            "{}: line {}: the time \"{}\" is no whole number of nanoseconds. A spreadsheet has "
            "probably rewritten it; give the file as rocprofv3 wrote it",
            path, table.line_number(), time.substr(0, 40)));
      }
    }
  }

  /// An agent is "1" in 2024, later "Agent 1", and with `--agent-index type-relative` "GPU 0".
  [[nodiscard]] std::int64_t node_in(std::string_view cell) const {
    const std::int64_t number = first_integer_in(cell).value_or(0);
    const bool counts_gpus =
        cell.starts_with("GPU") && number >= 0 && number < std::ssize(gpu_nodes_);
    return counts_gpus ? gpu_nodes_[number] : number;
  }

  void add_row(const CsvTable& table, std::int64_t begin_ns, std::int64_t end_ns) {
    const auto number = [&](std::string_view column) {
      return first_integer_in(table[column]).value_or(0);
    };
    // A file that was converted from several processes' databases tells them apart by a GUID.
    const Scope scope = trace_.texts.add(table["guid"]);
    const std::int64_t stream = number(table.has("stream_id") ? "stream_id" : "queue_id");
    if (table.has("kernel_name")) {
      const std::uint32_t launch = add_launch(
          trace_, {number("grid_size_x"), number("grid_size_y"), number("grid_size_z")},
          {number("workgroup_size_x"), number("workgroup_size_y"), number("workgroup_size_z")},
          number("vgpr_count"), number("accum_vgpr_count"),
          number(table.has("lds_block_size") ? "lds_block_size" : "group_segment_size"));
      trace_.add_work({.name = trace_.texts.add(trimmed(table["kernel_name"])),
                       .stream = trace_.stream(scope, node_in(table["agent_id"]), stream),
                       .launch = launch},
                      begin_ns, end_ns, number("correlation_id"));
    } else if (table.has("direction")) {
      const WorkRole role = role_of_copy(table["direction"]);
      const std::int64_t node = agent_of_copy(role, node_in(table["source_agent_id"]),
                                              node_in(table["destination_agent_id"]));
      trace_.add_work({.role = role,
                       .stream = trace_.stream(scope, node, stream),
                       .bytes = as_bytes(number("bytes"))},
                      begin_ns, end_ns, number("correlation_id"));
    } else {
      HostType type{.role = role_of_region(table["domain"], "", end_ns != begin_ns),
                    .name = trace_.texts.add(table["function"]),
                    .thread = trace_.thread(number("process_id"), number("thread_id")),
                    .scope = scope};
      // A range that was started and stopped belongs to no thread.
      if (type.role == HostRole::annotation && number("thread_id") == 0) {
        type.role = HostRole::unnested_range;
      }
      trace_.add_host_event(type, begin_ns, end_ns, number("correlation_id"));
    }
  }

  GatheredTrace& trace_;
  std::vector<std::int64_t> gpu_nodes_;
};

void gather_csv(InputFile& file, const OnBytesRead& on_bytes_read, GatheredTrace& trace) {
  begin_trace(trace);
  CsvReader reader(trace);
  reader.read_agents(csv_prefix(file.path()) + "agent_info.csv");
  reader.read_records(file, on_bytes_read);
  for (const std::string& path : file.companions()) {
    InputFile companion(path);
    reader.read_records(companion, {});
    trace.losses.is_cut = trace.losses.is_cut || companion.is_damaged();
  }
}

}  // namespace
}  // namespace kernlap::imports::rocprof

namespace kernlap::imports {

Format rocprof_csv_format() {
  return foreign_format<rocprof::gather_csv>({.name = "CSV of rocprofv3",
                                              .endings = {".csv", ".csv.gz"},
                                              .recognises = rocprof::starts_as_csv,
                                              .run_prefix = rocprof::csv_prefix});
}

}  // namespace kernlap::imports
