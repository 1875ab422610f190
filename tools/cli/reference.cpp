#include "tools/cli/reference.h"

#include <fmt/format.h>
#include <graphferry/graphferry.h>

#include <sstream>

namespace graphferry::cli {
namespace {

bool is_positional(const OptionSummary& option) { return option.names.empty(); }

/// Puts a backslash before each of the `special` characters.
std::string escape(const std::string& text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// Where no words match, the shell completes file names. macOS has bash 3.2, so this needs no more.
std::string bash_completion(const ProgramSummary& program) {
  std::string cases;
  std::vector<std::string> commands = {"--help", "--version"};
  for (const CommandSummary& command : program.commands) {
    commands.push_back(command.name);
    std::vector<std::string> flags;
    std::string operands;
    for (const OptionSummary& option : command.options) {
      const std::string choices = fmt::to_string(fmt::join(option.choices, " "));
      if (is_positional(option)) operands += choices;
      for (const std::string& name : option.names) {
        flags.push_back(name);
        if (!choices.empty())
          cases += fmt::format("    {}:{}:*) words='{}' ;;\n", command.name, name, choices);
      }
    }
    cases += fmt::format("    {}:*:-*) words='{}' ;;\n", command.name, fmt::join(flags, " "));
    if (!operands.empty())
      cases += fmt::format("    {}:*) words='{}' ;;\n", command.name, operands);
  }
  return fmt::format(R"sh(_graphferry() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD-1]}}:$current in
{}  esac
  if [ "$COMP_CWORD" = 1 ]; then words='{}'; fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _graphferry graphferry
)sh",
                     cases, fmt::join(commands, " "));
}

std::string fish_completion(const ProgramSummary& program) {
  std::string script;
  for (const CommandSummary& command : program.commands) {
    script += fmt::format("complete -c graphferry -n __fish_use_subcommand -f -a {} -d '{}'\n",
                          command.name, escape(command.description, "'\\"));
    for (const OptionSummary& option : command.options) {
      if (is_positional(option) && option.choices.empty()) continue;
      script +=
          fmt::format("complete -c graphferry -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& name : option.names)
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -o " + name.substr(1);
      if (!option.value.empty() && !is_positional(option)) script += " -r";
      if (!option.choices.empty())
        script += fmt::format(" -f -a '{}'", fmt::join(option.choices, " "));
      script += fmt::format(" -d '{}'\n", escape(option.description, "'\\"));
    }
  }
  return script;
}

/// Returns one line of text for roff. The zero-width `\&` keeps it from starting with a command.
std::string roff(const std::string& text) { return "\\&" + escape(text, "-\\"); }

}  // namespace

std::string completion_script(const ProgramSummary& program, const std::string& shell) {
  if (shell == "fish") return fish_completion(program);
  const char* prelude = shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "";
  return prelude + bash_completion(program);
}

std::string manual_page(const ProgramSummary& program) {
  std::string page = fmt::format(R"(.TH GRAPHFERRY 1 "" "graphferry {}"
.SH NAME
graphferry \- convert machine learning models, and check the result
.SH SYNOPSIS
.B graphferry
COMMAND [OPTIONS]
.SH DESCRIPTION
{}
.SH COMMANDS
)",
                                 version(), roff(program.description));
  for (const CommandSummary& command : program.commands) {
    std::string usage = "graphferry " + command.name, options;
    for (const OptionSummary& option : command.options) {
      if (is_positional(option)) usage += " " + option.value;
      options += fmt::format(
          ".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(fmt::to_string(fmt::join(option.names, ", "))),
          is_positional(option) ? "" : " ", roff(option.value), roff(option.description));
    }
    page += fmt::format(".SS {}\n{}.\n{}", usage, roff(command.description), options);
  }
  page += ".SH NOTES\n.nf\n";
  std::istringstream footer(program.footer);
  for (std::string line; std::getline(footer, line);) page += roff(line) + "\n";
  return page + ".fi\n";
}

}  // namespace graphferry::cli
