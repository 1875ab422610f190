#include "tools/cli/argparse.h"

#include <fmt/format.h>
#include <getopt.h>
#include <graphferry/graphferry.h>

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <sstream>

namespace graphferry::cli::argparse {
namespace {

/// Reads Python's literal for a dictionary whose keys are strings.
class DictionaryReader {
 public:
  /// `example` is shown if the text has another form.
  DictionaryReader(Text text, const char* example) : stream_(text), example_(example) {}

  std::map<std::string, std::vector<std::string>> shapes() {
    return read<std::vector<std::string>>([&] {
      std::vector<std::string> dims;
      const bool is_tuple = take('(');
      expect(is_tuple || take('['));
      each_until(is_tuple ? ')' : ']', [&] { dims.push_back(dim()); });
      return dims;
    });
  }

  std::map<std::string, std::string> names() {
    return read<std::string>([&] { return name(); });
  }

 private:
  template <typename Value>
  std::map<std::string, Value> read(const std::function<Value()>& read_value) {
    std::map<std::string, Value> entries;
    expect(take('{'));
    each_until('}', [&] {
      const std::string key = name();
      expect(take(':') && entries.emplace(key, read_value()).second);
    });
    expect(next() == EOF);
    return entries;
  }

  void expect(bool condition) const {
    if (!condition) fail(fmt::format("expected a dictionary such as \"{}\"", example_));
  }

  int next() { return (stream_ >> std::ws).peek(); }
  bool take(char mark) { return next() == mark && stream_.ignore(); }

  template <typename Read>
  void each_until(char end, Read read_item) {
    while (!take(end)) {
      read_item();
      expect(take(',') || next() == end);
    }
  }

  std::string name() {
    const int quote = next();
    std::string text;
    expect((quote == '\'' || quote == '"') &&
           stream_ >> std::quoted(text, static_cast<char>(quote)));
    return text;
  }

  std::string dim() {
    std::string text;
    for (int c = next(); std::isalnum(c) != 0 || c == '-'; c = stream_.peek())
      text += static_cast<char>(stream_.get());
    return text == "None" ? "-1" : std::to_string(parse_integer(text));
  }

  std::istringstream stream_;
  const char* example_;
};

}  // namespace

// This uses getopt because CLI11 supports neither "-mf" nor abbreviated flags. Python's argparse
// accepts both, and scripts rely on that.
void parse(const std::vector<Flag>& flags, std::span<char*> arguments) {
  constexpr int kFirstCode = 256;  // Above the characters that getopt returns for errors.
  std::vector<option> known;
  for (int i = 0; i < std::ssize(flags); ++i) {
    const int has_value = *flags[i].value == '\0' ? no_argument : required_argument;
    for (const char* name : {flags[i].name, flags[i].short_name}) {
      if (*name != '\0') known.push_back({name, has_value, nullptr, kFirstCode + i});
    }
  }
  known.push_back({});

  const int count = static_cast<int>(arguments.size());
  for (int code = 0;
       (code = getopt_long_only(count, arguments.data(), ":", known.data(), nullptr)) != -1;) {
    if (code == ':') fail(fmt::format("{} needs a value", arguments[optind - 1]));
    if (code == '?')
      fail(fmt::format("{} is unknown or ambiguous; see --help", arguments[optind - 1]));
    const Flag& flag = flags[code - kFirstCode];
    try {
      flag.apply(optarg == nullptr ? "" : optarg);
    } catch (const Error& error) {
      fail(fmt::format("--{}: {}", flag.name, error.what()));
    }
  }
  if (optind < count) fail(fmt::format("unexpected argument '{}'; see --help", arguments[optind]));
}

std::string describe(const std::vector<Flag>& flags) {
  std::string text;
  for (const Flag& flag : flags) {
    const std::string short_form =
        *flag.short_name == '\0' ? "" : fmt::format("-{},", flag.short_name);
    text += fmt::format("  {:<33} {}\n",
                        fmt::format("{}--{} {}", short_form, flag.name, flag.value), flag.meaning);
  }
  return text;
}

void fail(Text problem) { throw Error(Error::Kind::BadInput, problem); }

bool parse_boolean(Text text) {
  if (text == "True" || text == "true" || text == "1") return true;
  if (text == "False" || text == "false" || text == "0") return false;
  fail(fmt::format("expected True or False, not '{}'", text));
}

int parse_integer(Text text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0') fail(fmt::format("'{}' is not an integer", text));
  return number;
}

void require_one_of(Text text, const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, text) == choices.end())
    fail(fmt::format("invalid value '{}'. Use one of: {}", text, fmt::join(choices, ", ")));
}

std::map<std::string, std::vector<std::string>> parse_shapes(Text text) {
  if (text.empty() || text == "None") return {};
  return DictionaryReader(text, "{'x': [-1, 3, 48, 320]}").shapes();
}

std::map<std::string, std::string> parse_names(Text text) {
  if (text.empty() || text == "None") return {};
  return DictionaryReader(text, "{'my_op': 'MyOp'}").names();
}

}  // namespace graphferry::cli::argparse
