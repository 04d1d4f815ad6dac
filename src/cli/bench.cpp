// `kernlap bench`, which finds the fastest right variant of a kernel in a source file.
#include <filesystem>
#include <map>

#include "bench/tuning/sweep.hpp"
#include "cli/commands.hpp"

namespace kernlap::cli {
namespace {

namespace tuning = bench::tuning;

struct BenchOptions {
  std::string file;
  /// The words of each flag of tuning::setting_names(), by its name.
  std::map<std::string, std::optional<std::string>> single_words;
  std::map<std::string, std::vector<std::string>> listed_words;
  tuning::SweepOptions sweep;
};

tuning::SpaceSettings settings_of_flags(const BenchOptions& options) {
  tuning::SpaceSettings settings{.source = options.file};
  for (const tuning::SettingName& name : tuning::setting_names()) {
    const std::string place = std::string("--") + name.name;
    if (name.list != nullptr) {
      for (const std::string& word : options.listed_words.at(name.name)) {
        (settings.*name.list).push_back({word, place});
      }
    } else if (const std::optional<std::string>& word = options.single_words.at(name.name)) {
      settings.*name.single = tuning::Setting{*word, place};
    }
  }
  return settings;
}

int benchmark_file(const BenchOptions& options) {
  tuning::SpaceSettings settings = settings_of_flags(options);
  if (options.file.ends_with(".toml") || options.file.ends_with(".TOML")) {
    const tuning::SpaceSettings flags =
        std::exchange(settings, tuning::read_tuning_file(options.file));
    tuning::override_settings(settings, flags);
  }
  const std::string& output = options.sweep.runner.output;
  for (const std::string& input : {options.file, settings.source}) {
    if (std::error_code error; std::filesystem::equivalent(input, output, error)) {
      throw Error(output + ": the output would replace the source");
    }
  }
  return tuning::run_sweep(settings, options.sweep);
}

}  // namespace

base::Subcommand bench_command() {
  const auto options = std::make_shared<BenchOptions>();
  base::Subcommand command{
      .name = "bench",
      .help = "Benchmark a kernel of a source file, and tune its work sizes and -D values",
      .examples =
          "  kernlap bench saxpy.cl --kernel saxpy --global 1M --local 64,128,256 --arg a=2.5\n"
          "  kernlap bench blur.cl --global 1Kx1K --local 8x8,16x16 -D RADIUS=1,2 --arg in=2M:one\n"
          "  kernlap bench sum.cu --problem n=1M -D WPT=1..16:x2 --global n/WPT --arg x=n\n"
          "  kernlap bench gemm.toml --budget 5min -o results.json",
      .options = {{"file",
                   &options->file,
                   "FILE",
                   "A .cl or .cu file, or a .toml file that names one",
                   {},
                   true}},
      .execute = [options] { return benchmark_file(*options); }};
  for (const tuning::SettingName& name : tuning::setting_names()) {
    const base::OptionValue target = name.list != nullptr
                                         ? base::OptionValue(&options->listed_words[name.name])
                                         : base::OptionValue(&options->single_words[name.name]);
    command.options.push_back({name.flags, target, name.value_name, name.help});
  }
  tuning::SweepOptions& sweep = options->sweep;
  command.options.insert(
      command.options.end(),
      {{"--budget", &sweep.budget, "TIME",
        "Search for about this long instead of trying every variant"},
       {"--timeout", &sweep.timeout, "TIME",
        "Treat a variant as hung if one call takes longer than this"},
       {"-j,--jobs", &sweep.jobs, "N", "How many variants to build at once"},
       {"--journal", &sweep.journal, "FILE",
        "Save each result in this file, and resume from it after an interruption"},
       {"--measure-all", &sweep.measures_all, "",
        "Measure slow variants as precisely as fast ones"},
       {"--build-only", &sweep.only_builds, "", "Build every variant, and run none"}});
  sweep.runner.add_to(command);
  return command;
}

}  // namespace kernlap::cli
