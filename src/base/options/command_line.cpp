#include "base/options/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "base/terminal.hpp"
#include "base/text/escaping.hpp"
#include "base/text/wrapping.hpp"
#include "kernlap/error.hpp"

namespace kernlap::base {
namespace {

/// The column in which the help of an option begins.
constexpr std::size_t help_column = 28;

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
  const std::size_t columns = std::max(terminal_size(stdout).columns, 2 * help_column);
  const std::string help = wrapped(option.help, 0, 0, columns - help_column);
  CLI::Option* added = nullptr;
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    added = app.add_flag(option.names, **flag, help);
  } else if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    // The parser's own handling of lists would split "[a,b]", which may be a file or a pattern.
    added = app.add_option(option.names, help)->each([values = *list](const std::string& value) {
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
        help);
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

/// Moves the profiled program and its arguments out of `arguments`, which start with the command's
/// name. They must reach the program as they are, and the parser would split some, such as "[a,b]".
void take_program(const Subcommand& command, std::vector<std::string>& arguments) {
  auto word = arguments.begin() + 1;
  while (word != arguments.end() && word->starts_with('-') && *word != "--") {
    word += is_followed_by_value(command, *word) && word + 1 != arguments.end() ? 2 : 1;
  }
  command.program->assign(word != arguments.end() && *word == "--" ? word + 1 : word,
                          arguments.end());
  arguments.erase(word, arguments.end());
}

void describe(CLI::App& app, const Subcommand& command) {
  app.allow_windows_style_options(false);  // there too, a path may start with a slash
  app.formatter(std::make_shared<CLI::Formatter>());
  app.get_formatter()->column_width(help_column);
  if (command.program != nullptr) {
    app.get_formatter()->label("OPTIONS", "OPTIONS] -- PROGRAM [ARG...");
  }
  app.footer(command.examples.empty() ? "" : "Examples:\n" + command.examples);
  app.prefix_command(command.ignores_arguments);
  for (const Option& option : command.options) {
    add_option(app, option);
  }
}

/// The parser knows a positional argument only by a name that the user never sees.
std::string explain(const CLI::RequiredError& error, const Subcommand& command) {
  const auto missing = std::ranges::find_if(command.options, [&](const Option& option) {
    return !option.names.starts_with('-') &&
           std::string_view(error.what()).starts_with(option.names + ' ');
  });
  return missing != command.options.end() ? "name a " + missing->value_name : error.what();
}

/// `command` is what the arguments ask for, and `title` is how a user calls it.
int parse_and_run(CLI::App& app, const Subcommand& command, const std::string& title,
                  std::vector<std::string> arguments) {
  const std::string where_help_is = " (see " + title + " --help)";
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
    return command.execute();
  } catch (const CLI::Success& request) {  // for help, or for the version
    return app.exit(request);
  } catch (const CLI::RequiredError& error) {
    complain(app.get_name(), explain(error, command) + where_help_is);
  } catch (const CLI::ParseError& error) {
    complain(app.get_name(), error.what() + where_help_is);
  } catch (const std::bad_alloc&) {
    complain(app.get_name(), "out of memory");
  } catch (const std::exception& error) {
    complain(app.get_name(), error.what());
  }
  return command.error_status;
}

/// What happens if the first word names no command.
int refuse_first_word(const CLI::App& app, const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    std::fputs(app.help().c_str(), stderr);
    return 2;
  }
  const std::string& first = arguments.front();
  const bool is_program = first == "--" || first.find('/') != std::string::npos;
  throw Error(
      "there is no command '" + first +
      (is_program ? "'; to profile a program: kernlap run -- PROGRAM" : "' (see kernlap --help)"));
}

}  // namespace

int run_command_line(const std::vector<Subcommand>& commands, std::vector<std::string> arguments) {
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  CLI::App app("kernlap: a timing profiler for compute kernels", "kernlap");
  app.set_help_flag("-h,--help", "Print this help");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(16);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  const std::string first = arguments.empty() ? "" : arguments.front();
  const auto chosen = std::ranges::find(commands, first, &Subcommand::name);
  for (const Subcommand& command : commands) {
    const bool is_chosen = command.name == first;
    const std::string help =
        is_chosen ? command.help : command.help.substr(0, command.help.find('\n'));
    describe(*app.add_subcommand(command.name, help)->group("Commands"), command);
  }
  app.set_version_flag("--version", "kernlap " KERNLAP_VERSION, "Print the version");
  app.footer(
      "Examples:\n"
      "  kernlap run -- ./app input.dat\n"
      "  kernlap report app.klap --by size\n"
      "  kernlap export app.klap --format perfetto -o app.pftrace");
  if (chosen == commands.end()) {
    app.prefix_command();
    const Subcommand none{.execute = [&] { return refuse_first_word(app, arguments); }};
    return parse_and_run(app, none, "kernlap",
                         first == "--" ? std::vector<std::string>() : arguments);
  }
  if (chosen->program != nullptr) {
    take_program(*chosen, arguments);
  }
  return parse_and_run(app, *chosen, "kernlap " + first, std::move(arguments));
}

int run_program(const Subcommand& command, std::vector<std::string> arguments) {
  CLI::App app(command.help, command.name);
  describe(app, command);
  return parse_and_run(app, command, command.name, std::move(arguments));
}

}  // namespace kernlap::base
