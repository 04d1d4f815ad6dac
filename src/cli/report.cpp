#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "analyze/summary_builder.hpp"
#include "base/file.hpp"
#include "base/options/format_choice.hpp"
#include "base/options/progress_line.hpp"
#include "base/text/escaping.hpp"
#include "base/text/output.hpp"
#include "base/text/paths.hpp"
#include "base/text/units.hpp"
#include "cli/commands.hpp"
#include "cli/reading_options.hpp"
#include "kernlap/error.hpp"
#include "report/formats.hpp"
#include "report/page.hpp"
#include "report/row_order.hpp"
#include "report/stage_tables.hpp"
#include "report/summary_formats.hpp"
#include "report/timeline/page_reading.hpp"

namespace kernlap::cli {
namespace {

struct ReportOptions {
  InputOptions input;
  TableOptions table;
  std::string format;
  std::string output;
  bool stages = false;
};

/// Sorts the kernels, and cuts them to --top. Returns the warning if it left any out.
std::optional<std::string> keep_top_kernels(const TableOptions& table,
                                            analyze::TraceSummary& summary) {
  report::sort_rows(summary.kernels, table.sort);
  const std::size_t limit = table.row_limit().value_or(0);
  if (limit == 0 || limit >= summary.kernels.size()) {
    return std::nullopt;
  }
  summary.kernels_left_out = summary.kernels.size() - limit;
  summary.kernels.resize(limit);
  return fmt::format("--top left out {} of kernels. The launch counts and the times include them.",
                     base::counted(summary.kernels_left_out, "row", "rows"));
}

/// The warnings for which the format has no place are added to `warnings`.
report::Content content_of(const ReportOptions& options, analyze::TraceSummary& summary,
                           const report::EventViews& views, std::vector<std::string>& warnings) {
  report::Content content;
  content.document = [&](std::size_t width) {
    if (options.stages) {
      report::sort_rows(summary.kernels, options.table.sort);
      return report::stage_tables(summary);
    }
    return options.table.document(summary, width);
  };
  content.json = [&] {
    if (const auto warning = keep_top_kernels(options.table, summary)) {
      summary.warnings.push_back({"rows_left_out", *warning});
    }
    return report::summary_json(summary);
  };
  content.csv = [&] {
    for (const model::Notice& warning : summary.warnings) {
      if (warning.code == "unreadable_events" || warning.code == "incomplete") {
        warnings.push_back(warning.message);
      }
    }
    if (const auto warning = keep_top_kernels(options.table, summary)) {
      warnings.push_back(*warning);
    }
    return report::summary_csv(summary);
  };
  content.page = [&] { return report::summary_page(summary, views); };
  return content;
}

/// Only a page needs more than the summary.
report::timeline::PageReading read_input(const ReportOptions& options,
                                         const model::Selection& filter, report::Shape shape,
                                         base::ProgressLine& progress) {
  bool has_read = false;
  const auto read = [&](model::RunVisitor& visitor) {
    if (std::exchange(has_read, true)) {
      progress.begin("Reading the details of the timeline");
    }
    imports::read_traces(options.input.paths, filter, visitor,
                         [&](double share) { progress.update(share); });
    progress.begin("Making the report");
  };
  if (shape == report::Shape::page) {
    const auto is_plain_file = [](const std::string& path) {
      std::error_code error;
      return std::filesystem::is_regular_file(base::path_of(path), error);
    };
    return report::timeline::read_for_page(
        {.read = read,
         .can_read_again =
             std::ranges::all_of(imports::find_traces(options.input.paths), is_plain_file),
         .grouping = options.table.grouping()});
  }
  analyze::SummaryBuilder builder(options.table.grouping());
  read(builder);
  return {.summary = builder.finish()};
}

int report_traces(const ReportOptions& options) {
  const report::Format format =
      base::choose_format(report::formats(), options.format, options.output);
  if (options.stages && format.shape == report::Shape::csv) {
    throw Error(
        "--stages gives tables, so use --format table or markdown; JSON always holds the stages");
  }
  const model::Selection filter = options.input.filter();
  static_cast<void>(options.table.row_limit());
  options.input.protect_from(options.output);
  base::Output output(options.output);
  base::remove_on_signal(output.draft_path());
  base::ProgressLine progress("Reading");
  auto [summary, views] = read_input(options, filter, format.shape, progress);
  std::vector<std::string> warnings;
  const std::string text =
      format.render(content_of(options, summary, views, warnings), output.stream());
  progress.wipe();
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "kernlap: warning: {}\n", base::printable(warning));
  }
  output.write(text);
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
      .options = {{"--format", &options->format, "FORMAT",
                   "The output's format; by default a table, or what the extension of -o implies",
                   base::format_names(report::formats())},
                  {"-o,--output", &options->output, "FILE",
                   "Write to this file instead of the standard output"},
                  {"--stages", &options->stages, "",
                   "Show how long each kernel waited in its queue before it ran"}},
      .execute = [options] { return report_traces(*options); }};
  options->table.add_to(command);
  options->input.add_to(command);
  return command;
}

}  // namespace kernlap::cli
