// `kernlap bench`, which benchmarks a kernel of an OpenCL source file.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "backends/opencl/bench/source_benchmark.hpp"
#include "base/options/values.hpp"
#include "base/text/units.hpp"
#include "bench/runner.hpp"
#include "cli/commands.hpp"
#include "compare/statistics.hpp"

namespace kernlap::opencl {
namespace {

struct BenchOptions {
  SourceOptions source;
  bench::RunnerOptions runner;
};

/// For each global size, as different sizes do different work.
std::string name_the_fastest(const compare::BenchReport& report) {
  std::map<std::string, std::multimap<double, const compare::BenchResult*>> by_size;
  for (const compare::BenchResult& result : report.results) {
    if (!result.samples_ns.empty()) {
      by_size[std::ranges::find(result.axes, "global", &compare::Pairs::value_type::first)->second]
          .emplace(compare::median_of(result.samples_ns), &result);
    }
  }
  std::vector<std::string> lines;
  for (const auto& [size, ranking] : by_size) {
    const auto& [ns, best] = *ranking.begin();
    lines.push_back(best->name + ", " + base::format_time(ns));
    if (ranking.size() > 1) {
      const compare::BenchResult& second = *std::next(ranking.begin())->second;
      const auto ours = compare::median_interval(best->samples_ns);
      const auto theirs = compare::median_interval(second.samples_ns);
      lines.back() += ours && theirs && ours->high < theirs->low
                          ? ""
                          : " (within noise of " + second.name + ')';
    }
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

int benchmark_file(const BenchOptions& options) {
  if (std::error_code error;
      std::filesystem::equivalent(options.source.file, options.runner.output, error)) {
    throw Error(options.runner.output + ": the output would replace the source");
  }
  capture_kernels();
  const std::int64_t first =
      options.runner.devices.empty()
          ? 0
          : base::parse_count("--device", base::split_lists(options.runner.devices)[0]);
  const bench::detail::Definition definition = define_source_benchmark(options.source, first);
  return bench::run_benchmarks(
      {definition}, options.runner, [](const std::string& /*name*/) { return true; },
      name_the_fastest);
}

}  // namespace
}  // namespace kernlap::opencl

namespace kernlap::cli {

base::Subcommand bench_command() {
  const auto options = std::make_shared<opencl::BenchOptions>();
  base::Subcommand command{
      .name = "bench",
      .help = "Benchmark a kernel of an OpenCL source file, over work sizes and -D values",
      .examples =
          "  kernlap bench saxpy.cl --kernel saxpy --global 1M --local 64,128,256 --arg a=2.5\n"
          "  kernlap bench blur.cl --global 1Kx1K --local 8x8,16x16 -D RADIUS=1,2 --arg in=2M:one",
      .options =
          {{"file", &options->source.file, "FILE", "The OpenCL source", {}, true},
           {"--kernel", &options->source.kernel, "NAME", "Needed if the file has several"},
           {"--global",
            &options->source.global,
            "SIZES",
            "Work-items in all, as in 1M,4M or 1024x768",
            {},
            true},
           {"--local", &options->source.local, "SIZES",
            "Work-items in a group; the driver chooses unless given"},
           {"--arg", &options->source.arguments, "NAME=VALUE",
            "A number or 'global'; for a buffer, LENGTH[:random|zero|one|index]"},
           {"-D,--define", &options->source.defines, "NAME=VALUES",
            "Build with each of these values"},
           {"--build-options", &options->source.build_options, "TEXT", "More for the compiler"},
           {"--bytes", &options->source.bytes, "N", "What a work-item moves, for throughput"},
           {"--flops", &options->source.flops, "N", "What a work-item computes, for throughput"}},
      .execute = [options] { return opencl::benchmark_file(*options); }};
  options->runner.add_to(command);
  return command;
}

}  // namespace kernlap::cli
