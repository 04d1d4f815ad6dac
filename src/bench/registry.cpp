// The benchmarks that a program registers, and its command line.
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/options/command_line.hpp"
#include "base/options/values.hpp"
#include "base/process.hpp"
#include "base/text/escaping.hpp"
#include "base/text/pattern.hpp"
#include "bench/runner.hpp"

namespace kernlap::bench {
namespace {

std::deque<detail::Definition>& registered() {
  static std::deque<detail::Definition> definitions;
  return definitions;
}

/// "float, pair<int, int>" gives two.
std::vector<std::string> split_type_names(std::string_view names) {
  std::vector<std::string> list(1);
  int depth = 0;
  for (const char character : names) {
    depth += (character == '<' ? 1 : 0) - (character == '>' ? 1 : 0);
    if (character == ',' && depth == 0) {
      list.emplace_back();
    } else if (character != ' ' || !list.back().empty()) {
      list.back() += character;
    }
  }
  return list;
}

void override_axis(std::vector<detail::Definition>& definitions, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  bool is_known = false;
  for (detail::Definition& definition : definitions) {
    for (Axis& axis : definition.axes) {
      if (equals == std::string::npos || axis.name != setting.substr(0, equals)) {
        continue;
      }
      is_known = true;
      axis.values = base::split_lists({setting.substr(equals + 1)});
      for (std::string& value : axis.values) {
        value = axis.is_integer ? std::to_string(base::parse_integer("--axis " + axis.name, value))
                                : value;
      }
    }
  }
  if (!is_known) {
    throw Error("--axis: '" + setting + "' is not NAME=VALUE,... for an axis that --list shows");
  }
}

struct ProgramOptions {
  RunnerOptions runner;
  std::vector<std::string> filters;
  std::vector<std::string> axes;
  bool lists = false;
};

int run_registered(const ProgramOptions& options) {
  std::vector<detail::Definition> definitions(registered().begin(), registered().end());
  for (const std::string& setting : options.axes) {
    override_axis(definitions, setting);
  }
  const auto is_chosen = [&](const std::string& name) {
    return options.filters.empty() ||
           std::ranges::any_of(options.filters, [&](const std::string& pattern) {
             return base::matches(pattern, name) || base::matches(pattern + "/*", name);
           });
  };
  if (!options.lists) {
    return run_benchmarks(definitions, options.runner, is_chosen);
  }
  for (const detail::Definition& definition : definitions) {
    for (const compare::Pairs& point : combinations(definition.axes)) {
      if (const std::string name = trial_name(definition.name, point); is_chosen(name)) {
        std::puts(base::printable(name).c_str());
      }
    }
  }
  return 0;
}

}  // namespace

Benchmark Benchmark::on(Backend backend) const {
  definition_->backend = backend;
  return *this;
}

Benchmark Benchmark::strings(std::string axis, std::vector<std::string> values) const {
  definition_->axes.push_back({std::move(axis), std::move(values)});
  return *this;
}

Benchmark Benchmark::integers(std::string axis, const std::vector<std::int64_t>& values) const {
  Axis& added = definition_->axes.emplace_back(Axis{std::move(axis), {}, true});
  std::ranges::transform(values, std::back_inserter(added.values),
                         [](std::int64_t value) { return std::to_string(value); });
  return *this;
}

Benchmark Benchmark::powers_of_two(std::string axis, int first, int last, int step) const {
  if (first < 0 || last < first || last > 62 || step < 1) {
    throw Error(definition_->name + ": powers_of_two takes exponents, from 0 to 62 and in order");
  }
  std::vector<std::int64_t> values;
  for (int exponent = first; exponent <= last; exponent += step) {
    values.push_back(std::int64_t{1} << exponent);
  }
  return integers(std::move(axis), values);
}

Benchmark Benchmark::cold() const {
  definition_->is_cold = true;
  return *this;
}

Benchmark add(std::string name, Function function) {
  return Benchmark(
      registered().emplace_back(detail::Definition{std::move(name), std::move(function)}));
}

Benchmark add(std::string name, std::string_view names, std::vector<Function> functions) {
  const std::vector<std::string> types = split_type_names(names);
  const auto choose = [types, all = std::move(functions)](State& state) {
    const auto index =
        static_cast<std::size_t>(std::ranges::find(types, state.text("type")) - types.begin());
    index < all.size()
        ? all[index](state)
        : state.skip(fmt::format("it was built only for {}", fmt::join(types, ", ")));
  };
  return add(std::move(name), choose).strings("type", types);
}

int run(int argc, char** argv) {
  capture_kernels();
  ProgramOptions options;
  base::Subcommand command{
      .name = base::process_name(),
      .help = "Benchmarks, measured with kernlap",
      .options = {{"--list", &options.lists, "", "Print the names, and run nothing"},
                  {"--filter", &options.filters, "PATTERN",
                   "Run only the benchmarks whose name matches; * and ? are wildcards"},
                  {"--axis", &options.axes, "NAME=VALUES",
                   "Replace the values of a parameter, as in n=1K,2^20"}},
      .execute = [&] { return run_registered(options); }};
  options.runner.add_to(command);
  return base::run_program(command, {argv + std::min(argc, 1), argv + argc});
}

}  // namespace kernlap::bench
