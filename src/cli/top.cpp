#include <chrono>
#include <memory>
#include <thread>
#include <utility>

#include "analyze/summary_builder.hpp"
#include "analyze/totals_codec.hpp"
#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/options/values.hpp"
#include "base/process.hpp"
#include "base/terminal.hpp"
#include "cli/commands.hpp"
#include "cli/reading_options.hpp"
#include "klap/reader.hpp"

namespace kernlap::cli {
namespace {

struct TopOptions {
  std::vector<std::string> paths;
  TableOptions table;
  std::string interval = "1s";
  std::optional<std::string> count;
};

/// A trace that is still being written. Each byte is read once, and the file is open only while it
/// is read, as a job may have more ranks than a process may have open files.
class Follower {
 public:
  Follower(analyze::Recording recording, analyze::Grouping grouping)
      : tallier_(std::in_place, grouping) {
    facts_.path = std::move(recording.path);
    facts_.copies = std::move(recording.copies);
  }

  /// Returns whether more may come.
  bool add_to(analyze::SummaryBuilder& builder, model::Batch& scratch) {
    const bool goes_on = !facts_.progress.ended && catch_up(scratch);
    const model::Catalog& catalog = reader_->catalog();
    analyze::RunFacts facts = facts_;
    facts.axis_start_ns = facts.start_ns = catalog.runs[1].start_ns;
    facts.end_ns = std::max(facts.progress.now_ns, facts.start_ns);
    facts.complete = goes_on || reader_->complete();
    facts.damaged_chunks = reader_->damaged_chunks();
    if (!facts.totals) {
      facts.totals = tallier_->totals(catalog, facts.progress.in_flight);
    }
    builder.end_run(catalog, facts);
    return goes_on;
  }

 private:
  /// Reads what is new, and returns whether more may come.
  bool catch_up(model::Batch& batch) {
    const std::string& path = facts_.path;
    // Asked first: whatever a collector that has ended wrote is then read below.
    const bool is_written = base::File(path, base::File::Mode::read).is_locked_elsewhere();
    if (!reader_ || !reader_->totals().empty()) {  // such a file is replaced, not extended
      reader_.emplace(path);
    }
    while (reader_->next(batch)) {
      tallier_->on_batch(reader_->catalog(), batch);
    }
    reader_->suspend();
    const model::Catalog& catalog = reader_->catalog();
    const model::Progress& progress = reader_->progress();
    if (facts_.progress.now_ns != progress.now_ns) {
      changed_at_ns_ = base::monotonic_ns();
    }
    facts_.progress = progress;
    tallier_->on_progress(catalog, progress);
    if (!reader_->totals().empty()) {
      facts_.totals = analyze::decode_totals(reader_->totals(), catalog);
    } else if (progress.ended) {
      facts_.totals = tallier_->take_totals(catalog, progress.in_flight);
      tallier_.reset();
    }
    // A file that is replaced holds no lock, and locks may not reach across hosts.
    constexpr std::int64_t silence_ns = 7'000'000'000;
    const bool may_be_written =
        !reader_->totals().empty() || catalog.runs[1].boot_id != base::boot_id();
    return !progress.ended &&
           (is_written || (may_be_written && base::monotonic_ns() - changed_at_ns_ < silence_ns));
  }

  analyze::RunFacts facts_;  ///< it has totals where the tallier is not needed for them
  std::optional<klap::TraceReader> reader_;
  std::optional<analyze::TotalsAccumulator> tallier_;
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
  std::vector<std::unique_ptr<Follower>> followers;
  for (analyze::Recording& recording :
       analyze::distinct_recordings(analyze::find_traces(options.paths))) {
    followers.push_back(std::make_unique<Follower>(std::move(recording), options.table.grouping()));
  }
  model::Batch batch;
  for (std::int64_t shown = 1;; ++shown) {
    analyze::SummaryBuilder builder(options.table.grouping());
    bool goes_on = false;
    for (const auto& follower : followers) {
      goes_on = follower->add_to(builder, batch) || goes_on;
    }
    analyze::TraceSummary summary = builder.finish();
    std::erase_if(summary.warnings, [&](const model::Notice& warning) {
      return goes_on && (warning.code == "unfinished" || warning.code == "no_kernels");
    });
    const report::TextStyle style = report::style_for(stdout);
    const bool is_last = !goes_on || shown == count;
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
      .help = "Watch the table of a running program, until it ends",
      .examples = "  kernlap top app.klap --sort count",
      .options = {{"files",
                   &options->paths,
                   "FILE",
                   "Traces that are being written, or folders of them",
                   {},
                   true},
                  {"--interval", &options->interval, "TIME", "Between two views; 1s unless given"},
                  {"-n,--count", &options->count, "N", "End after this many views"}},
      .execute = [options] { return follow(*options); }};
  options->table.add_to(command);
  return command;
}

}  // namespace kernlap::cli
