// `kernlap import` converts other profilers' traces once, so that later commands need not.
#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "base/file.hpp"
#include "base/options/progress_line.hpp"
#include "base/text/escaping.hpp"
#include "base/text/output.hpp"
#include "base/text/paths.hpp"
#include "cli/commands.hpp"
#include "cli/reading_options.hpp"
#include "kernlap/error.hpp"
#include "klap/writer.hpp"

namespace kernlap::cli {
namespace {

/// Writes the one run that it is shown as a .klap file.
class RunWriter final : public model::RunVisitor {
 public:
  explicit RunWriter(base::Output& output)
      : writer_([&output](std::string_view bytes) { output.write(bytes); }) {}

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }
  void begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& /*facts*/) override {}
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    writer_.on_batch(catalog, batch);
  }
  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override {
    if (facts.totals) {
      writer_.write_totals(catalog, *facts.totals);
    }
    // What was wrong with the file stays known in its conversion.
    model::Progress progress = facts.progress;
    progress.ended = progress.ended && facts.complete;
    for (const model::Notice& notice : facts.reading_notices) {
      model::add_notice(progress.notices, notice);
      warnings.push_back(notice.message);
    }
    if (!facts.complete) {
      warnings.push_back(facts.path + " is incomplete, and was converted as far as it goes.");
    }
    writer_.on_progress(catalog, progress);
  }

  std::vector<std::string> warnings;

 private:
  klap::TraceWriter writer_;
};

void convert_recording(const imports::Recording& recording, const std::string& path,
                       const std::string& activity = "Importing") {
  std::vector<std::string> files{recording.path};
  files.insert(files.end(), recording.companions.begin(), recording.companions.end());
  base::Output output(path);
  base::remove_on_signal(output.draft_path());
  RunWriter writer(output);
  base::ProgressLine progress(activity);
  imports::read_traces(files, {}, writer, [&](double share) { progress.update(share); });
  output.commit();
  progress.wipe();
  for (const std::string& copy : recording.copies) {
    writer.warnings.push_back(model::describe_copy(copy, recording.path));
  }
  for (const std::string& warning : writer.warnings) {
    std::fputs(("kernlap: warning: " + base::printable(warning) + '\n').c_str(), stderr);
  }
}

/// A .klap file holds one run, so several become a folder, which every command reads as one. Files
/// that it held before would be read with them, so it must be new or empty.
void convert_into_folder(const std::vector<imports::Recording>& recordings,
                         const std::string& folder) {
  const std::filesystem::path path = base::path_of(folder);
  std::error_code error;
  if (folder == "-" ||
      (std::filesystem::exists(path, error) &&
       !(std::filesystem::is_directory(path, error) && std::filesystem::is_empty(path, error)))) {
    throw Error(
        fmt::format("{}: {} runs need a folder that is new or empty; remove this, or name "
                    "another with -o",
                    folder, recordings.size()));
  }
  if (std::filesystem::create_directory(path, error); error) {
    throw Error(fmt::format("{}: cannot make the folder: {}", folder, error.message()));
  }
  for (std::size_t index = 0; index < recordings.size(); ++index) {
    convert_recording(recordings[index], fmt::format("{}/run-{}.klap", folder, index),
                      fmt::format("Importing run {} of {}", index + 1, recordings.size()));
  }
}

struct ImportOptions {
  InputOptions input;
  std::string output;
};

}  // namespace

base::Subcommand import_command() {
  const auto options = std::make_shared<ImportOptions>();
  const auto execute = [options] {
    options->input.protect_from(options->output);
    base::ProgressLine progress("Looking at the files");
    const std::vector<imports::Recording> recordings =
        imports::distinct_recordings(imports::find_traces(options->input.paths));
    progress.wipe();
    if (recordings.size() == 1) {
      convert_recording(recordings.front(), options->output);
    } else {
      convert_into_folder(recordings, options->output);
    }
    return 0;
  };
  return {.name = "import",
          .help = "Convert another profiler's trace, so that it is read faster from then on",
          .examples =
              "  kernlap import trace.json.gz -o train.klap\n"
              "  kernlap import ranks/ -o job.klap",
          .options = {{.names = "files",
                       .target = &options->input.paths,
                       .value_name = "FILE",
                       .help = "Traces of other profilers, or folders of them",
                       .required = true,
                       .takes_many = true},
                      {.names = "-o,--output",
                       .target = &options->output,
                       .value_name = "FILE",
                       .help = "The .klap file to write; for several runs, a folder of such files",
                       .required = true}},
          .execute = execute};
}

}  // namespace kernlap::cli
