#include "base/options/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "base/text/escaping.hpp"

namespace kernlap::base {
namespace {

void complain(const std::string& program, const std::string& message) {
  // A compiler's log follows its message on lines of its own.
  std::string text = program + ": ";
  for (std::size_t at = 0; at <= message.size();) {
    const std::size_t end = std::min(message.find("\n  ", at), message.size());
    text += printable(message.substr(at, end - at)) + '\n';
    at = end + 1;
  }
  std::fputs(text.c_str(), stderr);
}

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* added = nullptr;
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    added = app.add_flag(option.names, **flag, option.help);
  } else if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    // The parser's own handling of lists would split "[a,b]", which may be a file or a pattern.
    added =
        app.add_option(option.names, option.help)->each([values = *list](const std::string& value) {
          values->push_back(value);
        });
    const bool takes_many = option.takes_many || !option.names.starts_with('-');
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->expected(1, takes_many ? CLI::detail::expected_max_vector_size : 1)
        ->allow_extra_args(takes_many);
  } else {
    added = app.add_option_function<std::string>(
        option.names,
        [target = option.target](const std::string& value) {
          if (auto* const* text = std::get_if<std::string*>(&target)) {
            **text = value;
          } else {
            *std::get<std::optional<std::string>*>(target) = value;
          }
        },
        option.help);
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }
  added->type_name(option.value_name)->required(option.required);
  if (!option.choices.empty()) {
    added->check(CLI::IsMember(option.choices));
  }
}

bool takes_value(const Subcommand& command, const std::string& flag) {
  return std::ranges::any_of(command.options, [&](const Option& option) {
    return !std::holds_alternative<bool*>(option.target) &&
           (',' + option.names + ',').find(',' + flag + ',') != std::string::npos;
  });
}

/// Whether the word after this one is an option's value. In a group of short flags such as "-qo",
/// the first that takes a value takes the rest of the word, and only else the next word.
bool is_followed_by_value(const Subcommand& command, const std::string& word) {
  if (word.starts_with("--")) {
    return takes_value(command, word);
  }
  for (std::size_t at = 1; at < word.size(); ++at) {
    if (takes_value(command, {'-', word[at]})) {
      return at + 1 == word.size();
    }
  }
  return false;
}

/// Moves the profiled program and its arguments out of `arguments`.
void take_program(const Subcommand& command, std::vector<std::string>& arguments) {
  auto word = arguments.begin();
  while (word != arguments.end() && word->starts_with('-') && *word != "--") {
    word += is_followed_by_value(command, *word) && word + 1 != arguments.end() ? 2 : 1;
  }
  command.program->assign(word != arguments.end() && *word == "--" ? word + 1 : word,
                          arguments.end());
  arguments.erase(word, arguments.end());
}

int parse_and_run(const std::string& name, const Subcommand& command,
                  std::vector<std::string> arguments) {
  CLI::App app(command.help, name);
  app.allow_windows_style_options(false);  // there too, a path may start with a slash
  app.get_formatter()->column_width(28);
  if (command.program != nullptr) {
    app.get_formatter()->label("OPTIONS", "OPTIONS] -- PROGRAM [ARG...");
    take_program(command, arguments);
  }
  app.footer(command.examples.empty() ? "" : "Examples:\n" + command.examples);
  for (const Option& option : command.options) {
    add_option(app, option);
  }
  const std::string program = name.substr(0, name.find(' '));
  try {
    std::ranges::reverse(arguments);
    if (!command.ignores_arguments) {
      app.parse(arguments);
    }
    return command.execute();
  } catch (const CLI::CallForHelp&) {
    std::fputs(app.help().c_str(), stdout);
    return 0;
  } catch (const CLI::RequiredError& error) {
    // The parser knows a positional argument only by a name that the user never sees.
    const auto missing = std::ranges::find_if(command.options, [&](const Option& option) {
      return !option.names.starts_with('-') &&
             std::string_view(error.what()).starts_with(option.names + ' ');
    });
    complain(program,
             (missing != command.options.end() ? "name a " + missing->value_name : error.what()) +
                 " (see " + name + " --help)");
  } catch (const CLI::ParseError& error) {
    complain(program, std::string(error.what()) + " (see " + name + " --help)");
  } catch (const std::bad_alloc&) {
    complain(program, "out of memory");
  } catch (const std::exception& error) {
    complain(program, error.what());
  }
  return command.error_status;
}

std::string overview(const std::vector<Subcommand>& commands) {
  std::string text =
      "kernlap: a timing profiler for compute kernels\n\nUsage: kernlap COMMAND "
      "[OPTIONS]\n\nCommands:\n";
  for (const Subcommand& command : commands) {
    text += "  " + command.name + std::string(13 - command.name.size(), ' ') +
            command.help.substr(0, command.help.find('\n')) + '\n';
  }
  return text +
         "\nOptions:\n"
         "  -h,--help    Print this; after a command, its options\n"
         "  --version    Print the version\n"
         "\nExamples:\n"
         "  kernlap run -- ./app input.dat\n"
         "  kernlap report app.klap --by size\n"
         "  kernlap export app.klap --format perfetto -o app.pftrace\n";
}

}  // namespace

int run_command_line(const std::vector<Subcommand>& commands, std::vector<std::string> arguments) {
  if (arguments.size() == 2 && arguments[0] == "help") {
    arguments = {arguments[1], "--help"};
  }
  const std::string first = arguments.empty() ? "" : arguments[0];
  if (first == "--version") {
    std::puts("kernlap " KERNLAP_VERSION);
    return 0;
  }
  if (arguments.empty() || first == "--help" || first == "-h" || first == "help") {
    std::fputs(overview(commands).c_str(), arguments.empty() ? stderr : stdout);
    return arguments.empty() ? 2 : 0;
  }
  const auto command = std::ranges::find(commands, first, &Subcommand::name);
  if (command == commands.end()) {
    const bool is_program = first == "--" || first.find('/') != std::string::npos;
    complain("kernlap", "there is no command '" + first +
                            (is_program ? "'; to profile a program: kernlap run -- PROGRAM"
                                        : "' (see kernlap --help)"));
    return 2;
  }
  arguments.erase(arguments.begin());
  return parse_and_run("kernlap " + first, *command, std::move(arguments));
}

int run_program(const Subcommand& command, std::vector<std::string> arguments) {
  return parse_and_run(command.name, command, std::move(arguments));
}

}  // namespace kernlap::base
