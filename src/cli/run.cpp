#include <fmt/core.h>

#include <memory>

#include "analyze/summary_builder.hpp"
#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "base/process.hpp"
#include "base/text/escaping.hpp"
#include "base/text/output.hpp"
#include "cli/agents.hpp"
#include "cli/commands.hpp"
#include "cli/output_name.hpp"
#include "cli/reading_options.hpp"
#include "cli/stray_processes.hpp"
#include "cli/summary_file.hpp"
#include "collect/collector_thread.hpp"
#include "collect/host/file_symbolizer.hpp"
#include "collect/host/host_sampler.hpp"
#include "collect/session.hpp"
#include "kernlap/error.hpp"
#include "klap/trace_file.hpp"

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
  std::string stacks = "sampled";
  bool no_host_samples = false;
  bool quiet = false;
  bool paused = false;
  bool summary_only = false;
  bool wait_all = false;
  AgentOptions agents;
};

void say(const std::string& message) {
  std::fputs(("kernlap: " + base::printable(message) + '\n').c_str(), stderr);
}

model::Selection part_to_record(const RunOptions& options) {
  model::Selection selection = options.names.selection;
  selection.from_ns = base::parse_duration_ns("--delay", options.delay);
  if (options.duration) {
    selection.to_ns =
        selection.from_ns.value_or(0) + base::parse_duration_ns("--duration", *options.duration);
  }
  return selection;
}

std::optional<std::uint64_t> size_cap(const RunOptions& options) {
  if (options.summary_only && (options.max_size || !options.table.by.empty())) {
    throw Error("--summary-only keeps no events, so it cannot go with --max-size or --by");
  }
  if (!options.max_size) {
    return std::nullopt;
  }
  const std::uint64_t bytes = base::parse_size("--max-size", *options.max_size);
  if (bytes < 4096) {
    throw Error("--max-size: a trace needs at least 4K");
  }
  return bytes;
}

record::StackMode stack_mode(const RunOptions& options) {
  if (options.stacks == "off") {
    return record::StackMode::off;
  }
  return options.stacks == "all" ? record::StackMode::all : record::StackMode::sampled;
}

void write_env_file(const std::string& path, const base::Variables& variables) {
  base::Output output(path);
  for (const auto& [name, value] : variables) {
    output.write(fmt::format("{}={}\n", name, value));
  }
  output.commit();
}

/// Returns those that still run.
std::vector<std::string> wait_for_children(const RunOptions& options, base::Child& program) {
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

bool prints_table(const RunOptions& options, const model::Run& run) {
  return !options.quiet && run.rank.value_or(0) <= 0;
}

/// Spares a sink the events, where no table will be made of them.
class ProgressAlone final : public model::Sink {
 public:
  explicit ProgressAlone(model::Sink& sink) : sink_(sink) {}
  void on_batch(const model::Catalog& /*catalog*/, const model::Batch& /*batch*/) override {}
  void on_progress(const model::Catalog& catalog, const model::Progress& progress) override {
    sink_.on_progress(catalog, progress);
  }

 private:
  model::Sink& sink_;
};

void print_summary(const RunOptions& options, const collect::Collector& collector,
                   analyze::TotalsAccumulator& accumulator, const std::string& path,
                   base::ProgressLine& finishing) {
  const model::Catalog& catalog = collector.catalog();
  const model::Progress& progress = accumulator.progress();
  const std::optional<std::int64_t> rank = catalog.runs[1].rank;
  if (!prints_table(options, catalog.runs[1])) {
    finishing.wipe();
    for (const model::Notice& notice : progress.notices) {
      if (notice.code == "write_failed") {
        say(path + ": " + notice.message);
      }
    }
    return;
  }
  analyze::TraceSummary summary = analyze::summarize(catalog, accumulator.take_totals(catalog, {}),
                                                     progress, options.table.grouping(), path);
  const report::TextStyle style = report::style_for(stderr);
  report::Document document = options.table.document(summary, style.width);
  document.emplace_back(report::Paragraph{
      path + (rank ? " (rank 0; `kernlap report` on the traces of all ranks gives one table)" : ""),
      "Trace:"});
  finishing.wipe();
  std::fputs(('\n' + report::to_text(document, style)).c_str(), stderr);
}

void add_closing_warnings(const std::vector<std::string>& running_children, const RunAgents& agents,
                          StrayProcesses& strays, collect::Collector& collector) {
  if (!running_children.empty()) {
    collector.warn("children_running", describe_children(running_children));
  }
  for (const model::Notice& warning : agents.warnings()) {
    collector.warn(warning.code, warning.message);
  }
  for (const model::Notice& warning : strays.take_warnings()) {
    collector.warn(warning.code, warning.message);
  }
}

/// Starts the program as `child`, and returns its status.
int record_program(const RunOptions& options, std::optional<base::Child>& child) {
  if (options.program.empty()) {
    throw Error("name the program to run, as in: kernlap run -- ./app");
  }
  const model::Selection selection = part_to_record(options);
  const std::optional<std::uint64_t> max_bytes = size_cap(options);
  static_cast<void>(options.table.row_limit());
  collect::Session session;
  session.control().stacks = stack_mode(options);
  const RunAgents agents(session.path(), options.agents);
  if (!options.env_file.empty()) {
    write_env_file(options.env_file, agents.variables());
  }
  session.control().set_paused(options.paused || options.agents.start_paused());
  const model::Run run = collect::describe_run(options.program);
  TraceOutput output = open_trace_output(options.output, run);

  analyze::TotalsAccumulator accumulator(options.table.grouping());
  SummaryFile totals(output.path, accumulator);
  ProgressAlone progress_alone(accumulator);
  klap::TraceFile events(
      std::move(output.file), max_bytes,
      prints_table(options, run) ? static_cast<model::Sink&>(accumulator) : progress_alone);
  collect::Collector collector(session, run, selection,
                               options.summary_only ? static_cast<model::Sink&>(totals) : events);

  child.emplace(options.program, agents.variables());
  if (const auto& failure = child->failure()) {
    if (output.is_new) {
      base::remove_file(output.path);
    }
    say(fmt::format("cannot run {}: {}", options.program[0], failure->cause));
    return failure->status;
  }
  session.control().program_pid = child->pid();
  base::raise_open_file_limit();
  // A summary is written again and again by its path, which may name an inherited descriptor.
  if (!options.summary_only || !output.path.starts_with("/dev/")) {
    base::close_inherited_descriptors();
  }
  events.empty_the_file();
  if (prints_table(options, run) && output.is_regular && !output.path.starts_with("/dev/")) {
    events.let_copy_lag(output.path);
  }

  collect::FileSymbolizer symbolizer(session.control().heartbeat);
  collector.name_frames_with(symbolizer);
  std::optional<collect::HostSampler> sampler;
  // Stored totals have no use for samples, whose stacks would only make the file grow.
  if (!options.no_host_samples && !options.summary_only) {
    collector.sample_host_with(sampler.emplace(child->pid(), session.path()));
  }
  collect::CollectorThread thread(collector);
  StrayProcesses strays(session.path());
  const int status = child->wait();
  std::int64_t end_ns = base::monotonic_ns();
  const std::vector<std::string> children = wait_for_children(options, *child);
  end_ns = options.wait_all ? base::monotonic_ns() : end_ns;
  try {
    base::ProgressLine finishing("Finishing the trace");
    // Children that outlive the program, and other ranks, may still write to the terminal.
    if (options.quiet || !children.empty() || run.rank) {
      finishing.wipe();
    }
    if (sampler) {
      sampler->stop();
    }
    thread.stop();
    if (!thread.error().empty()) {
      throw Error(thread.error());
    }
    add_closing_warnings(children, agents, strays, collector);
    collector.finish(status, end_ns);
    print_summary(options, collector, accumulator, output.path, finishing);
  } catch (const std::exception& error) {
    say(fmt::format("{}: recording failed, and the trace is incomplete: {}", output.path,
                    error.what()));
  }
  return status;
}

int profile(const RunOptions& options) {
  std::optional<base::Child> child;
  const int status = record_program(options, child);
  // Only now, when the trace is closed and the session's folder is gone.
  if (child) {
    child->end_if_interrupted();
  }
  return status;
}

}  // namespace

base::Subcommand run_command() {
  const auto options = std::make_shared<RunOptions>();
  base::Subcommand command{
      .name = "run",
      .help =
          "Run a program, and time every kernel that it launches\n"
          "The report goes to the standard error. kernlap exits with the program's status.",
      .examples =
          "  kernlap run -- ./app input.dat\n"
          "  kernlap run -o train.klap --delay 30s --duration 10s -- python train.py\n"
          "  mpirun -np 4 kernlap run -o job.%r.klap -- ./app",
      .options = {{"-o,--output", &options->output, "FILE",
                   "Where to write the trace; a new PROGRAM.klap by default. %r stands for the "
                   "rank, %h for the host and %p for the process id"},
                  {"-q,--quiet", &options->quiet, "", "Write the trace, but print no report"},
                  {"--delay", &options->delay, "TIME", "Start recording after this time"},
                  {"--duration", &options->duration, "TIME",
                   "Record for this long; the program runs on"},
                  {"--paused", &options->paused, "",
                   "Start paused, until `kernlap resume` or the program resumes"},
                  {"--stacks",
                   &options->stacks,
                   "WHICH",
                   "Which calls get a call stack; sampled by default, and all makes the counts for "
                   "each line exact",
                   {"sampled", "all", "off"}},
                  {"--no-host-samples", &options->no_host_samples, "",
                   "Do not sample what the program's threads do"},
                  {"--max-size", &options->max_size, "SIZE",
                   "Stop storing events when the trace is this large, and only count them"},
                  {"--summary-only", &options->summary_only, "",
                   "Store only totals, so that the trace stays small however long the run is"},
                  {"--wait-all", &options->wait_all, "",
                   "Also wait for the processes that outlive the program"},
                  {"--env-file", &options->env_file, "FILE",
                   "Write the environment variables that a program in a container needs"}},
      .execute = [options] { return profile(*options); },
      .error_status = 125,
      .program = &options->program};
  options->agents.add_to(command);
  options->names.add_to(command);
  options->table.add_to(command);
  return command;
}

}  // namespace kernlap::cli
