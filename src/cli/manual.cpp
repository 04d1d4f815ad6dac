// The man page and the shell completions, from the same descriptions that the parser uses.
#include <fmt/format.h>

#include <memory>

#include "base/options/values.hpp"
#include "cli/commands.hpp"

namespace kernlap::cli {
namespace {

using Commands = std::vector<base::Subcommand>;

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

std::string with_replaced(const std::string& text, std::string_view special, auto replace) {
  std::string out;
  for (const char character : text) {
    out += special.find(character) != std::string_view::npos ? replace(character)
                                                             : std::string(1, character);
  }
  return out;
}

std::string roff(const std::string& text) {
  return "\\&" + with_replaced(text, "\\-'", [](char it) {
           return std::string(it == '-' ? "\\-" : (it == '\\' ? "\\e" : "\\(aq"));
         });
}

/// Inside single quotes, in any of the three shells.
std::string shell_text(const std::string& text) {
  return with_replaced(text, "'", [](char /*quote*/) { return std::string("'\\''"); });
}

std::vector<std::string> flags_of(const base::Option& option) {
  return option.names.starts_with('-') ? base::split_lists({option.names})
                                       : std::vector<std::string>();
}

std::string man_page(const Commands& commands) {
  std::string out = ".TH KERNLAP 1 \"\" \"kernlap " KERNLAP_VERSION
                    "\"\n.SH NAME\nkernlap \\- a timing profiler for compute kernels\n"
                    ".SH SYNOPSIS\n.B kernlap\n.I COMMAND\n.RI [ OPTIONS ]\n";
  for (const base::Subcommand& command : commands) {
    out += fmt::format(".SH \"kernlap {}\"\n{}\n", command.name, roff(command.help));
    for (const base::Option& option : command.options) {
      out += fmt::format(
          ".TP\n\\fB{}\\fR \\fI{}\\fR\n{}{}\n",
          roff(fmt::format("{}", fmt::join(flags_of(option), ", "))), option.value_name,
          roff(option.help),
          option.choices.empty() ? "" : fmt::format(": {}", fmt::join(option.choices, ", ")));
    }
    out += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(command.examples));
  }
  return out +
         ".SH \"EXIT STATUS\"\nrun ends as the program did, or with 125 for its own failure. The "
         "other commands end with 2\n"
         "for bad input; compare with 1 for a regression, and bench with 1 for a failed "
         "benchmark.\n";
}

std::string bash_completion(const Commands& commands) {
  std::string cases;
  std::vector<std::string> names;
  for (const base::Subcommand& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> flags{"--help"};
    for (const base::Option& option : command.options) {
      for (const std::string& flag : flags_of(option)) {
        flags.push_back(flag);
        cases += option.choices.empty()
                     ? ""
                     : fmt::format("    '{} {} '*) words='{}' ;;\n", command.name, flag,
                                   fmt::join(option.choices, " "));
      }
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, fmt::join(flags, " "));
  }
  return fmt::format(
      "_kernlap() {{\n  local now=${{COMP_WORDS[COMP_CWORD]}} words=\n"
      "  case \"${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $now\" in\n{}  esac\n"
      "  ((COMP_CWORD > 1)) || words='{}'\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- "
      "\"$now\")\n}}\n"
      "complete -o default -F _kernlap kernlap\n",
      cases, fmt::join(names, " "));
}

std::string zsh_completion(const Commands& commands) {
  std::string list;
  std::string cases;
  for (const base::Subcommand& command : commands) {
    list += fmt::format(" '{}:{}'", command.name, shell_text(first_line(command.help)));
    cases += fmt::format("  {}) _arguments -S", command.name);
    for (const base::Option& option : command.options) {
      const std::string help = shell_text(
          with_replaced(option.help, "[]", [](char it) { return std::string{'\\', it}; }));
      const std::string values =
          option.choices.empty() ? "_files" : fmt::format("({})", fmt::join(option.choices, " "));
      for (const std::string& flag : flags_of(option)) {
        cases += fmt::format(
            " \\\n    '*{}[{}]{}'", flag, help,
            option.value_name.empty() ? "" : fmt::format(":{}:{}", option.value_name, values));
      }
    }
    cases += command.program != nullptr ? " '*::program:_normal' ;;\n" : " '*:file:_files' ;;\n";
  }
  return fmt::format(
      "#compdef kernlap\nif ((CURRENT == 2)); then\n  local -a names=({})\n  _describe command "
      "names\n  return\nfi\n"
      "shift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      list, cases);
}

std::string fish_completion(const Commands& commands) {
  std::string out;
  for (const base::Subcommand& command : commands) {
    out += fmt::format("complete -c kernlap -n __fish_use_subcommand -f -a {} -d '{}'\n",
                       command.name, shell_text(first_line(command.help)));
    for (const base::Option& option : command.options) {
      const std::string values = option.choices.empty()
                                     ? " -r"
                                     : fmt::format(" -x -a '{}'", fmt::join(option.choices, " "));
      for (const std::string& flag : flags_of(option)) {
        out += fmt::format("complete -c kernlap -n '__fish_seen_subcommand_from {}' {}{} -d '{}'\n",
                           command.name,
                           flag.starts_with("--") ? "-l " + flag.substr(2) : "-s " + flag.substr(1),
                           option.value_name.empty() ? "" : values, shell_text(option.help));
      }
    }
  }
  return out;
}

}  // namespace

base::Subcommand manual_command(const Commands& all) {
  const auto what = std::make_shared<std::string>();
  const auto print = [what, &all] {
    const auto write =
        *what == "man" ? man_page
                       : (*what == "bash" ? bash_completion
                                          : (*what == "zsh" ? zsh_completion : fish_completion));
    return std::fputs(write(all).c_str(), stdout) >= 0 ? 0 : 2;
  };
  return {.name = "manual",
          .help = "Print the man page, or the completions for a shell",
          .examples = "  kernlap manual man | man -l -\n  source <(kernlap manual bash)",
          .options = {{"what",
                       what.get(),
                       "WHAT",
                       "The man page, or the shell whose completions to print",
                       {"man", "bash", "zsh", "fish"},
                       true}},
          .execute = print};
}

}  // namespace kernlap::cli
