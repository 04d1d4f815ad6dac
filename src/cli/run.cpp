#include <fmt/core.h>

#include <atomic>
#include <memory>
#include <thread>

#include "analyze/summary_builder.hpp"
#include "cli/agents.hpp"
#include "cli/commands.hpp"
#include "cli/output_name.hpp"
#include "cli/reading_options.hpp"
#include "cli/summary_file.hpp"
#include "collect/collector.hpp"
#include "collect/session.hpp"
#include "collect/trace_file.hpp"
#include "kernlap/error.hpp"
#include "options/values.hpp"
#include "platform/process.hpp"
#include "report/output.hpp"
#include "report/text.hpp"

namespace kernlap::cli {
namespace {

struct RunOptions {
  std::vector<std::string> program;
  std::optional<std::string> output;
  TableOptions table;
  SelectionOptions names;
  std::optional<std::string> delay;
  std::optional<std::string> duration;
  std::optional<std::string> max_size;
  std::string env_file;
  bool quiet = false;
  bool paused = false;
  bool summary_only = false;
  bool wait_all = false;
  bool no_preload = false;
  bool cuda_profiler_api = false;
  bool cuda_latency_stamps = false;
};

void say(const std::string& message) {
  std::fputs(("kernlap: " + report::printable(message) + '\n').c_str(), stderr);
}

std::optional<std::uint64_t> size_cap(const RunOptions& options) {
  if (options.summary_only && (options.max_size || !options.table.by.empty())) {
    throw Error("--summary-only keeps no events, so it cannot go with --max-size or --by");
  }
  if (!options.max_size) {
    return std::nullopt;
  }
  const std::uint64_t bytes = parse_size("--max-size", *options.max_size);
  if (bytes < 4096) {
    throw Error("--max-size: a trace needs at least 4K");
  }
  return bytes;
}

void write_env_file(const std::string& path, const platform::Variables& variables) {
  report::Output output(path);
  for (const auto& [name, value] : variables) {
    output.write(fmt::format("{}={}\n", name, value));
  }
  output.commit();
}

/// Runs a collector beside the main thread, which waits for the program. If the collector fails,
/// the program runs on.
class CollectorThread {
 public:
  CollectorThread(collect::Collector& collector, record::Control& control) : control_(control) {
    attempt([&] {
      thread_ = std::thread([&] {
        attempt([&] {
          for (; !is_stopping_; collector.sleep()) {
            collector.collect();
          }
        });
      });
    });
  }
  CollectorThread(const CollectorThread&) = delete;
  CollectorThread& operator=(const CollectorThread&) = delete;
  ~CollectorThread() { stop(); }

  /// Returns why the collector failed; empty if it did not.
  const std::string& stop() {
    is_stopping_ = true;
    control_.wake_collector();
    if (thread_.joinable()) {
      thread_.join();
    }
    return error_;
  }

 private:
  void attempt(auto work) {
    try {
      work();
    } catch (const std::exception& error) {
      error_ = error.what();
    }
  }

  record::Control& control_;
  std::atomic<bool> is_stopping_ = false;
  std::string error_;
  std::thread thread_;
};

/// Returns those that still run.
std::vector<std::string> wait_for_children(const RunOptions& options, platform::Child& program) {
  using namespace std::chrono_literals;
  std::vector<std::string> left = program.wait_for_orphans(1s);
  if (options.wait_all && !left.empty()) {
    if (!options.quiet) {
      say(fmt::format("waiting for {}; Ctrl-C ends the wait",
                      left.size() == 1 ? left[0] : fmt::format("{} processes", left.size())));
    }
    left = program.wait_for_orphans(std::nullopt);
  }
  return left;
}

std::string describe_children(const std::vector<std::string>& children) {
  std::string names;
  for (std::size_t index = 0; index < children.size() && index < 8; ++index) {
    names.append(index == 0 ? "" : ", ").append(children[index]);
  }
  return fmt::format(
      "The program left processes running: {}{}. What they do from now on is not recorded; "
      "--wait-all waits for them.",
      names, children.size() > 8 ? " and more" : "");
}

void print_summary(const RunOptions& options, const collect::Collector& collector,
                   analyze::Tallier& tallier, const std::string& path) {
  const trace::Catalog& catalog = collector.catalog();
  const trace::Progress& progress = tallier.progress();
  const std::optional<std::int64_t> rank = catalog.runs[1].rank;
  if (options.quiet || rank > 0) {
    for (const trace::Notice& notice : progress.notices) {
      if (notice.code == "write_failed") {
        say(path + ": " + notice.message);
      }
    }
    return;
  }
  analyze::Summary summary = analyze::summarize(catalog, tallier.take_totals(catalog, {}), progress,
                                                options.table.grouping(), path);
  const report::TextStyle style = report::style_for(stderr);
  report::Document document = options.table.document(summary, style.width);
  document.emplace_back(report::Paragraph{
      path + (rank ? " (rank 0; `kernlap report` on the traces of all ranks gives one table)" : ""),
      "Trace:"});
  std::fputs(('\n' + report::to_text(document, style)).c_str(), stderr);
}

/// Starts the program as `child`, and returns its status.
int record_program(const RunOptions& options, std::optional<platform::Child>& child) {
  if (options.program.empty()) {
    throw Error("name the program to run, as in: kernlap run -- ./app");
  }
  const collect::Scope scope{options.names.selection, parse_duration_ns("--delay", options.delay),
                             parse_duration_ns("--duration", options.duration)};
  const std::optional<std::uint64_t> max_bytes = size_cap(options);
  static_cast<void>(options.table.row_limit());
  collect::Session session;
  platform::Variables variables = agent_variables(session.path(), !options.no_preload);
  if (options.cuda_profiler_api) {
    variables.emplace_back("KERNLAP_CUDA_PROFILER_API", "1");
  }
  if (options.cuda_latency_stamps) {
    variables.emplace_back("KERNLAP_CUDA_LATENCY_STAMPS", "1");
  }
  if (!options.env_file.empty()) {
    write_env_file(options.env_file, variables);
  }
  session.control().set_paused(options.paused || options.cuda_profiler_api);
  const trace::Run run = collect::describe_run(options.program);
  TraceOutput output = open_trace_output(options.output, run);

  analyze::Tallier tallier(options.table.grouping());
  SummaryFile totals(output.path, tallier);
  collect::TraceFile events(std::move(output.file), max_bytes, tallier);
  collect::Collector collector(session, run, scope,
                               options.summary_only ? static_cast<trace::Sink&>(totals) : events);

  child.emplace(options.program, variables);
  if (const auto& failure = child->failure()) {
    if (output.is_new) {
      platform::remove_file(output.path);
    }
    say(fmt::format("cannot run {}: {}", options.program[0], failure->cause));
    return failure->status;
  }
  session.control().program_pid = child->pid();
  platform::raise_open_file_limit();
  // A summary is written again and again by its path, which may name an inherited descriptor.
  if (!options.summary_only || !output.path.starts_with("/dev/")) {
    platform::close_inherited_descriptors();
  }
  events.empty_the_file();

  CollectorThread thread(collector, session.control());
  const int status = child->wait();
  std::int64_t end_ns = platform::monotonic_ns();
  const std::vector<std::string> children = wait_for_children(options, *child);
  end_ns = options.wait_all ? platform::monotonic_ns() : end_ns;
  try {
    if (const std::string& error = thread.stop(); !error.empty()) {
      throw Error(error);
    }
    if (!children.empty()) {
      collector.warn("children_running", describe_children(children));
    }
    for (const trace::Notice& warning : agent_warnings(session.path())) {
      collector.warn(warning.code, warning.message);
    }
    collector.finish(status, end_ns);
    print_summary(options, collector, tallier, output.path);
  } catch (const std::exception& error) {
    say(fmt::format("{}: recording failed, and the trace is incomplete: {}", output.path,
                    error.what()));
  }
  return status;
}

int profile(const RunOptions& options) {
  std::optional<platform::Child> child;
  const int status = record_program(options, child);
  // Only now, when the trace is closed and the session's folder is gone.
  if (child) {
    child->end_if_interrupted();
  }
  return status;
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  Command command{
      .name = "run",
      .help =
          "Run a program, and time every kernel that it launches\n"
          "The table goes to the standard error. kernlap ends with the program's status.",
      .examples =
          "  kernlap run -- ./app input.dat\n"
          "  kernlap run -o train.klap --delay 30s --duration 10s -- python train.py\n"
          "  mpirun -np 4 kernlap run -o job.%r.klap -- ./app",
      .options = {{"-o,--output", &options->output, "FILE",
                   "The trace, else a new PROGRAM.klap; %r is the rank, %h the host, %p the pid"},
                  {"-q,--quiet", &options->quiet, "", "Print no table"},
                  {"--delay", &options->delay, "TIME", "Start recording after this time"},
                  {"--duration", &options->duration, "TIME",
                   "Record for this long; the program runs on"},
                  {"--paused", &options->paused, "",
                   "Start paused, until `kernlap resume` or the program resumes"},
                  {"--cuda-profiler-api", &options->cuda_profiler_api, "",
                   "Record only between cudaProfilerStart and cudaProfilerStop"},
                  {"--cuda-latency-stamps", &options->cuda_latency_stamps, "",
                   "Ask CUPTI when kernels were queued and submitted; this can deadlock a launch"},
                  {"--max-size", &options->max_size, "SIZE",
                   "Only count events once the trace is this large"},
                  {"--summary-only", &options->summary_only, "",
                   "Keep exact totals in constant space, and no events"},
                  {"--wait-all", &options->wait_all, "",
                   "Also wait for the processes that outlive the program"},
                  {"--env-file", &options->env_file, "FILE",
                   "Write the variables that a container or a cleared environment needs"},
                  {"--no-preload", &options->no_preload, "",
                   "Leave LD_PRELOAD alone; the OpenCL loader must then support layers"}},
      .execute = [options] { return profile(*options); },
      .error_status = 125,
      .program = &options->program};
  options->names.add_to(command);
  options->table.add_to(command);
  return command;
}

}  // namespace kernlap::cli
