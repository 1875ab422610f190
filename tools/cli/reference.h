#pragma once

#include <string>
#include <vector>

// Generates shell completions and the manual page from the definitions of the command line.
namespace graphferry::cli {

struct OptionSummary {
  /// Each has its dashes, and the short one comes first. A positional argument has none.
  std::vector<std::string> names;
  /// The name of the value, such as FILE. Empty for a flag that takes none.
  std::string value;
  std::string description;
  std::vector<std::string> choices;
};

struct CommandSummary {
  std::string name;
  std::string description;
  std::vector<OptionSummary> options;
};

struct ProgramSummary {
  std::string description;
  std::string footer;
  std::vector<CommandSummary> commands;
};

/// `shell` is "bash", "zsh" or "fish".
std::string completion_script(const ProgramSummary& program, const std::string& shell);
/// Returns the source of graphferry(1), in roff.
std::string manual_page(const ProgramSummary& program);

}  // namespace graphferry::cli
