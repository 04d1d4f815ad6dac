#include "cli/export.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <memory>

#include "base/file.hpp"
#include "base/options/format_choice.hpp"
#include "base/options/progress_line.hpp"
#include "base/terminal.hpp"
#include "base/text/escaping.hpp"
#include "base/text/paths.hpp"
#include "base/text/units.hpp"
#include "cli/commands.hpp"
#include "export/formats.hpp"
#include "kernlap/error.hpp"

namespace kernlap::cli {
namespace {

void print_warning(const std::string& message) {
  std::fputs(("kernlap: warning: " + base::printable(message) + '\n').c_str(), stderr);
}

/// Passes runs on, if there is an exporter, and counts their events.
class Inspector final : public model::RunVisitor {
 public:
  explicit Inspector(exports::Exporter* exporter) : exporter_(exporter) {}

  [[nodiscard]] bool accounts_for_all_time() const override {
    return exporter_ != nullptr && exporter_->accounts_for_all_time();
  }

  void begin_run(const model::Catalog& catalog, const model::RunFacts& facts) override {
    if (exporter_ != nullptr) {
      exporter_->begin_run(catalog, facts);
    }
  }
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    events += batch.size();
    if (exporter_ != nullptr) {
      exporter_->on_batch(catalog, batch);
    }
  }
  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override {
    if (facts.totals) {
      throw Error(facts.path + ": a trace made with --summary-only has no events to export");
    }
    if (exporter_ == nullptr) {
      return;
    }
    exporter_->end_run(catalog, facts);
    for (const model::Notice& notice : facts.reading_notices) {
      warnings.push_back(notice.message);
    }
    for (const std::string& copy : facts.copies) {
      warnings.push_back(model::describe_copy(copy, facts.path));
    }
    if (!facts.complete || facts.progress.dropped_kernels + facts.progress.dropped_others != 0) {
      warnings.push_back(facts.path +
                         (facts.complete ? " lacks events that were dropped" : " is incomplete") +
                         "; `kernlap report` tells more");
    }
  }

  std::uint64_t events = 0;
  std::vector<std::string> warnings;

 private:
  exports::Exporter* exporter_;
};

void warn_if_too_large(const std::vector<std::string>& files, const model::Selection& filter,
                       std::uint64_t limit) {
  for (const std::string& file : files) {
    if (std::error_code error; !std::filesystem::is_regular_file(base::path_of(file), error)) {
      return;  // a pipe can be read only once
    }
  }
  Inspector counter(nullptr);
  base::ProgressLine progress("Counting");
  imports::read_traces(files, filter, counter, [&](double share) { progress.update(share); });
  progress.wipe();
  if (counter.events > limit) {
    print_warning(
        fmt::format("this timeline has {} events, and its viewer may not open more than about {}; "
                    "cut it with --from and --to",
                    base::format_count(counter.events), base::format_count(limit)));
  }
}

struct ExportOptions {
  InputOptions input;
  std::string format;
  std::string output;
};

const exports::Format& chosen_format(const ExportOptions& options) {
  if (const exports::Format* format =
          base::find_format(exports::formats(), options.format, options.output)) {
    return *format;
  }
  const std::vector<std::string> names = base::format_names(exports::formats());
  throw Error(fmt::format("give --format: {} or {}",
                          fmt::join(names.begin(), names.end() - 1, ", "), names.back()));
}

}  // namespace

void export_traces(const InputOptions& input, const exports::Format& format,
                   const std::string& path) {
  const model::Selection filter = input.filter();
  const std::vector<std::string> files = imports::find_traces(input.paths);
  input.protect_from(path);
  base::Output output(path);
  base::remove_on_signal(output.draft_path());
  if (format.viewer_limit) {
    warn_if_too_large(files, filter, *format.viewer_limit);
  }
  const std::unique_ptr<exports::Exporter> exporter = format.create(output);
  Inspector inspector(exporter.get());
  base::ProgressLine progress("Exporting");
  if (base::is_terminal(output.stream())) {
    progress.wipe();  // The events themselves show the progress.
  }
  imports::read_traces(files, filter, inspector, [&](double share) { progress.update(share); });
  progress.begin("Finishing the export");
  exporter->finish();
  output.commit();
  progress.wipe();
  std::ranges::for_each(inspector.warnings, print_warning);
}

base::Subcommand export_command() {
  const auto options = std::make_shared<ExportOptions>();
  const auto execute = [options] {
    export_traces(options->input, chosen_format(*options), options->output);
    return 0;
  };
  base::Subcommand command{
      .name = "export",
      .help = "Write every event, for a timeline viewer or another tool",
      .examples =
          "  kernlap export app.klap --format perfetto -o app.pftrace\n"
          "  kernlap export app.klap --format csv --from 1s --to 2s -o second.csv",
      .options = {{"--format", &options->format, "FORMAT",
                   "The output's format; by default what the extension of -o implies",
                   base::format_names(exports::formats())},
                  {"-o,--output",
                   &options->output,
                   "FILE",
                   "Where to write; - is the standard output",
                   {},
                   true}},
      .execute = execute};
  options->input.add_to(command);
  return command;
}

}  // namespace kernlap::cli
