#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

// Parses flags as the Python programs that we replace do. Each function throws `Error` for bad
// text.
namespace graphferry::cli::argparse {

using Text = const std::string&;

struct Flag {
  const char* name;
  /// The name to use after a single dash. May be empty.
  const char* short_name;
  /// The name of the flag's value in --help. Empty if the flag takes no value.
  const char* value;
  const char* meaning;
  std::function<void(Text)> apply;
};

/// Applies each flag among the arguments, the first of which is the command's name.
void parse(const std::vector<Flag>& flags, std::span<char*> arguments);
/// Returns a line of help for each flag.
std::string describe(const std::vector<Flag>& flags);

[[noreturn]] void fail(Text problem);
void require_one_of(Text text, const std::vector<std::string>& choices);
bool parse_boolean(Text text);
int parse_integer(Text text);
/// These two read Python's literal for a dictionary. "None" and "" stand for an empty one.
std::map<std::string, std::vector<std::string>> parse_shapes(Text text);
std::map<std::string, std::string> parse_names(Text text);

}  // namespace graphferry::cli::argparse
