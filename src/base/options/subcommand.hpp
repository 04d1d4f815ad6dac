// A command of the kernlap program, described as data. Only command_line.cpp sees the parser
// library, and help is generated from these descriptions.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kernlap::base {

/// Where an option's value goes. A bool makes it a flag, and a list lets it repeat.
using OptionValue =
    std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*>;

struct Option {
  std::string names;  ///< "-o,--output", or a word without dashes for a positional argument
  OptionValue target;
  std::string value_name;  ///< "FILE"; empty for a flag
  std::string help;
  std::vector<std::string> choices;  ///< if not empty, the only values allowed
  bool required = false;
  bool takes_many = false;  ///< of a list: all the words that follow, as a positional one does
};

struct Subcommand {
  std::string name;
  std::string help;
  std::string examples;  ///< lines shown under the options
  std::vector<Option> options;
  /// Returns the exit status. What it throws is printed as one line, and ends with `error_status`.
  /// It owns what the options point to.
  std::function<int()> execute;
  int error_status = 2;
  /// If set, takes everything from the first positional argument or `--` on, unparsed.
  std::vector<std::string>* program = nullptr;
  bool ignores_arguments = false;  ///< as one does that only says why it cannot run
};

}  // namespace kernlap::base
