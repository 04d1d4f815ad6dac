#include <chrono>
#include <memory>
#include <thread>
#include <utility>

#include "analyze/summary_builder.hpp"
#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "base/process.hpp"
#include "base/terminal.hpp"
#include "cli/commands.hpp"
#include "cli/reading_options.hpp"
#include "import/growing_trace.hpp"

namespace kernlap::cli {
namespace {

struct TopOptions {
  std::vector<std::string> paths;
  TableOptions table;
  std::string interval = "1s";
  std::optional<std::string> count;
};

/// Keeps the totals of one trace up to date.
class Follower {
 public:
  Follower(imports::Recording recording, analyze::Grouping grouping)
      : trace_(std::move(recording)), accumulator_(std::in_place, grouping) {}

  /// Returns whether more may come.
  bool add_to(analyze::SummaryBuilder& builder) {
    const bool goes_on = accumulator_ && catch_up();
    model::RunFacts facts = trace_.facts();
    facts.complete = facts.complete || goes_on;
    if (facts.totals) {
      builder.end_run(trace_.catalog(), facts);
    } else if (accumulator_) {
      builder.add_run(trace_.catalog(), facts,
                      accumulator_->totals(trace_.catalog(), facts.progress.in_flight));
    } else {
      builder.add_run(trace_.catalog(), facts, final_totals_);
    }
    return goes_on;
  }

 private:
  /// Reads what is new, and returns whether more may come.
  bool catch_up() {
    const model::RunFacts& facts = trace_.facts();
    // This is asked first, so that all that a collector wrote before it ended is read below.
    const bool is_written = base::File(facts.path, base::File::Mode::read).is_locked_elsewhere();
    const std::int64_t last_progress_ns = facts.progress.now_ns;
    trace_.catch_up(*accumulator_);
    if (facts.progress.ended) {
      final_totals_ = accumulator_->take_totals(trace_.catalog(), facts.progress.in_flight);
      accumulator_.reset();
      return false;
    }
    if (facts.progress.now_ns != last_progress_ns) {
      changed_at_ns_ = base::monotonic_ns();
    }
    // A file that is replaced holds no lock, and locks may not reach across hosts.
    constexpr std::int64_t silence_ns = 7'000'000'000;
    const bool may_be_written = facts.totals || trace_.catalog().runs[1].boot_id != base::boot_id();
    return is_written || (may_be_written && base::monotonic_ns() - changed_at_ns_ < silence_ns);
  }

  imports::GrowingTrace trace_;
  std::optional<analyze::TotalsAccumulator> accumulator_;  ///< freed once the recording has ended
  analyze::RunTotals final_totals_;
  std::int64_t changed_at_ns_ = 0;
};

void show(std::string text, bool is_last) {
  if (base::is_terminal(stdout)) {
    std::size_t end = 0;
    for (std::size_t row = 1; row < base::terminal_size(stdout).rows && end < text.size(); ++row) {
      end = text.find('\n', end) + 1;
    }
    text = "\x1b[H\x1b[J" + (is_last ? text : text.substr(0, end));
  } else if (!is_last) {
    text += '\n';
  }
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

int follow(const TopOptions& options) {
  const std::chrono::nanoseconds interval(
      std::max<std::int64_t>(base::parse_duration_ns("--interval", options.interval), 10'000'000));
  const std::int64_t count = options.count ? base::parse_count("--count", *options.count) : 0;
  base::ProgressLine progress("Reading");  // until the first view
  std::vector<std::unique_ptr<Follower>> followers;
  for (imports::Recording& recording :
       imports::distinct_recordings(imports::find_traces(options.paths))) {
    followers.push_back(std::make_unique<Follower>(std::move(recording), options.table.grouping()));
  }
  for (std::int64_t shown = 1;; ++shown) {
    analyze::SummaryBuilder builder(options.table.grouping());
    bool goes_on = false;
    for (const auto& follower : followers) {
      goes_on = follower->add_to(builder) || goes_on;
    }
    analyze::TraceSummary summary = builder.finish();
    std::erase_if(summary.warnings, [&](const model::Notice& warning) {
      return goes_on && (warning.code == "unfinished" || warning.code == "no_kernels");
    });
    const report::TextStyle style = report::style_for(stdout);
    const bool is_last = !goes_on || shown == count;
    progress.wipe();
    show((goes_on ? "Recording. Ctrl-C ends this view only.\n" : "The recording has ended.\n") +
             report::to_text(options.table.document(summary, style.width), style),
         is_last);
    if (is_last) {
      return 0;
    }
    std::this_thread::sleep_for(interval);
  }
}

}  // namespace

base::Subcommand top_command() {
  const auto options = std::make_shared<TopOptions>();
  base::Subcommand command{
      .name = "top",
      .help = "Watch the report of a running program, until it ends",
      .examples = "  kernlap top app.klap --sort count",
      .options = {{"files",
                   &options->paths,
                   "FILE",
                   "Traces that are being written, or folders of them",
                   {},
                   true},
                  {"--interval", &options->interval, "TIME",
                   "Renew the report this often; 1s by default"},
                  {"-n,--count", &options->count, "N", "Exit after showing the report N times"}},
      .execute = [options] { return follow(*options); }};
  options->table.add_to(command);
  return command;
}

}  // namespace kernlap::cli
