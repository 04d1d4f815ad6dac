#include <fmt/core.h>

#include <memory>

#include "analyze/summary_builder.hpp"
#include "base/file.hpp"
#include "base/options/progress_line.hpp"
#include "base/options/values.hpp"
#include "base/text/output.hpp"
#include "base/text/units.hpp"
#include "cli/commands.hpp"
#include "cli/reading_options.hpp"
#include "kernlap/error.hpp"
#include "report/page.hpp"
#include "report/stage_tables.hpp"
#include "report/summary_document.hpp"
#include "report/summary_formats.hpp"

namespace kernlap::cli {
namespace {

struct ReportOptions {
  InputOptions input;
  TableOptions table;
  std::string format;
  std::string output;
  bool stages = false;
};

std::string render(const ReportOptions& options, const std::string& format,
                   analyze::TraceSummary& summary, std::FILE* stream) {
  if (format == "table" || format == "markdown") {
    const report::TextStyle style =
        format == "table" ? report::style_for(stream) : report::TextStyle{120};
    report::Document document = options.table.document(summary, style.width);
    if (options.stages) {
      document = report::stage_tables(summary);
    }
    return format == "table" ? report::to_text(document, style) : report::to_markdown(document);
  }
  if (format == "html") {
    return report::summary_page(summary);
  }
  report::sort_rows(summary.kernels, options.table.sort);
  if (const std::size_t limit = options.table.row_limit().value_or(0);
      limit != 0 && limit < summary.kernels.size()) {
    summary.kernels_left_out = summary.kernels.size() - limit;
    summary.kernels.resize(limit);
    const std::string message =
        fmt::format("--top left out {} of kernels. The launch counts and the times include them.",
                    base::counted(summary.kernels_left_out, "row", "rows"));
    summary.warnings.push_back({"rows_left_out", message});
    if (format == "csv") {  // which has no place for a warning
      fmt::print(stderr, "kernlap: warning: {}\n", message);
    }
  }
  return format == "json" ? report::summary_json(summary) : report::summary_csv(summary);
}

int report_traces(const ReportOptions& options) {
  const std::string format =
      base::choose_format(options.format, options.output, base::report_extensions(), "table");
  if (options.stages && format == "csv") {
    throw Error(
        "--stages gives tables, so use --format table or markdown; JSON always holds the stages");
  }
  const model::Selection filter = options.input.filter();
  static_cast<void>(options.table.row_limit());
  options.input.protect_from(options.output);
  base::Output output(options.output);
  base::remove_on_signal(output.draft_path());
  base::ProgressLine progress("Reading");
  analyze::SummaryBuilder builder(options.table.grouping());
  imports::read_traces(options.input.paths, filter, builder,
                       [&](double share) { progress.update(share); });
  analyze::TraceSummary summary = builder.finish();
  progress.wipe();
  output.write(render(options, format, summary, output.stream()));
  output.commit();
  return 0;
}

}  // namespace

base::Subcommand report_command() {
  const auto options = std::make_shared<ReportOptions>();
  base::Subcommand command{
      .name = "report",
      .help = "Summarise traces: where the time went, and what to fix",
      .examples =
          "  kernlap report app.klap --by size --top 10\n"
          "  kernlap report app.klap --format html -o app.html\n"
          "  kernlap report traces/ --include 'gemm*' --from 2s --format json",
      .options = {{"--format",
                   &options->format,
                   "FORMAT",
                   "A table, unless the extension of -o names another",
                   {"table", "json", "csv", "markdown", "html"}},
                  {"-o,--output", &options->output, "FILE",
                   "Where to write, in place of the standard output"},
                  {"--stages", &options->stages, "",
                   "Show each kernel's time enqueueing, queued, submitted and running"}},
      .execute = [options] { return report_traces(*options); }};
  options->table.add_to(command);
  options->input.add_to(command);
  return command;
}

}  // namespace kernlap::cli
