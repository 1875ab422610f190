#include "tools/cli/paddle2onnx.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <sstream>

namespace graphferry::cli {
namespace {

namespace fs = std::filesystem;
using Text = const std::string&;

constexpr int kDefaultOpset = 9;

[[noreturn]] void fail(Text problem) { throw Error(Error::Kind::BadInput, problem); }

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

void require_one_of(Text text, const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, text) == choices.end())
    fail(fmt::format("invalid value '{}'. Use one of: {}", text, fmt::join(choices, ", ")));
}

/// Creates a folder and its parents. The destructor removes the new ones if they are still empty.
class NewFolders {
 public:
  explicit NewFolders(const fs::path& folder) {
    std::error_code error;
    for (fs::path path = folder; path.has_relative_path() && !fs::exists(path, error);
         path = path.parent_path())
      created_.push_back(path);
    if (!created_.empty()) fs::create_directories(folder, error);
    if (error) fail(folder.string() + ": " + error.message());
  }
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders() {
    std::error_code not_empty;
    for (const fs::path& path : created_) fs::remove(path, not_empty);
  }

 private:
  std::vector<fs::path> created_;
};

}  // namespace

struct Paddle2Onnx::Flag {
  const char* name;
  /// The name to use after a single dash. May be empty.
  const char* short_name;
  /// The name of the flag's value in --help. Empty if the flag takes no value.
  const char* value;
  const char* meaning;
  void (*apply)(Paddle2Onnx&, Text);
};

std::vector<Paddle2Onnx::Flag> Paddle2Onnx::flags() {
  using Self = Paddle2Onnx&;
  constexpr auto kIgnoreBoolean = [](Self, Text text) { parse_boolean(text); };
  return {
      {"model_dir", "m", "DIR", "The model's folder",
       [](Self self, Text text) { self.folder_ = text; }},
      {"model_filename", "mf", "NAME", "The model file in DIR. Default: the only model there",
       [](Self self, Text text) { self.graph_name_ = text; }},
      {"params_filename", "pf", "NAME",
       "The weights file in DIR. Default: found next to the model file",
       [](Self self, Text text) { self.weights_name_ = text; }},
      {"save_file", "s", "FILE", "The ONNX file to write",
       [](Self self, Text text) { self.output_ = text; }},
      {"opset_version", "ov", "N", "From 7 to 27. Default: 9",
       [](Self self, Text text) { self.options_.opset = parse_integer(text); }},
      {"enable_auto_update_opset", "", "BOOL",
       "Use a newer opset if the model needs one. Default: True",
       [](Self self, Text text) { self.options_.raises_opset = parse_boolean(text); }},
      {"enable_onnx_checker", "", "BOOL", "Check the result against the source. Default: True",
       [](Self self, Text text) {
         self.options_.check = parse_boolean(text) ? std::optional(CheckOptions()) : std::nullopt;
       }},
      {"input_shape_dict", "", "DICT", "New input shapes, as in \"{'x': [-1, 3, 48, 320]}\"",
       [](Self self, Text text) {
         if (!text.empty() && text != "None")
           self.source_.input_shapes = DictionaryReader(text, "{'x': [-1, 3, 48, 320]}").shapes();
       }},
      {"export_fp16_model", "", "BOOL", "Convert to fp16, but keep float32 inputs and outputs",
       [](Self self, Text text) { self.options_.fp16 = parse_boolean(text); }},
      {"enable_optimization", "", "BOOL", "Fuse and simplify operators. Default: True",
       [](Self self, Text text) { self.options_.optimize = parse_boolean(text); }},
      {"optimize_tool", "", "NAME", "Ignored: graphferry uses its own optimizer",
       [](Self, Text text) {
         require_one_of(text, {"polygraphy", "onnxoptimizer", "None"});
       }},
      {"enable_dist_prim_all", "", "BOOL",
       "Ignored: operators that ONNX lacks are always decomposed", kIgnoreBoolean},
      {"enable_dev_version", "", "BOOL", "Ignored: there is only one converter", kIgnoreBoolean},
      {"enable_verbose", "", "BOOL", "Ignored: the summary is always printed", kIgnoreBoolean},
      {"external_filename", "", "NAME",
       "Ignored for a model up to 2 GiB; an error for a larger one",
       [](Self self, Text) { self.names_external_data_ = true; }},
      {"deploy_backend", "d", "NAME",
       "onnxruntime (the default), tensorrt, rknn, others, or another --target",
       [](Self self, Text text) {
         std::vector<std::string> choices = targets();
         std::erase_if(choices, [](Text name) { return name.starts_with("paddle"); });
         choices.emplace_back("others");
         require_one_of(text, choices);
         self.options_.target = text == "others" ? "" : text;
       }},
      {"save_calibration_file", "", "FILE",
       "Where tensorrt gets a quantized model's scales. Default: calibration.cache",
       [](Self self, Text text) { self.calibration_file_ = text; }},
      {"custom_ops", "", "DICT", "Operators to write as custom nodes, as in \"{'my_op': 'MyOp'}\"",
       [](Self self, Text text) {
         if (!text.empty())
           self.source_.pass_through = DictionaryReader(text, "{'my_op': 'MyOp'}").names();
       }},
      {"enable_paddle_fallback", "", "BOOL", "Must be False",
       [](Self, Text text) {
         if (parse_boolean(text)) fail("graphferry writes no operators that call back into Paddle");
       }},
      {"mappings", "", "FILE", "Same as in graphferry convert",
       [](Self self, Text text) { self.source_.mappings.emplace_back(text); }},
      {"json", "", "", "Same as in graphferry convert",
       [](Self self, Text) { self.wants_json_ = true; }},
      {"version", "v", "", "Print the version",
       [](Self self, Text) {
         self.reply_ = "graphferry " + version() + ", a drop-in replacement for paddle2onnx\n";
       }},
      {"help", "h", "", "Print this help", [](Self self, Text) { self.reply_ = help(); }},
  };
}

std::string Paddle2Onnx::help() {
  std::string text =
      "Converts a Paddle model to ONNX with graphferry, using the flags of Paddle2ONNX 1.x and "
      "2.x.\n"
      "Usage: paddle2onnx --model_dir DIR --save_file FILE [OPTIONS]\n\nOptions:\n";
  for (const Flag& flag : flags()) {
    const std::string short_form =
        *flag.short_name == '\0' ? "" : fmt::format("-{},", flag.short_name);
    text += fmt::format("  {:<33} {}\n",
                        fmt::format("{}--{} {}", short_form, flag.name, flag.value), flag.meaning);
  }
  return text;
}

// This uses getopt because CLI11 supports neither "-mf" nor abbreviated flags. Python's argparse
// accepts both, and scripts rely on that.
Paddle2Onnx::Paddle2Onnx(std::span<char*> arguments)
    : options_{.opset = kDefaultOpset,
               .raises_opset = true,
               .takes_any_name = true,
               .target = "onnxruntime"} {
  constexpr int kFirstCode = 256;  // Above the characters that getopt returns for errors.
  const std::vector<Flag> all = flags();
  std::vector<option> known;
  for (int i = 0; i < std::ssize(all); ++i) {
    const int has_value = *all[i].value == '\0' ? no_argument : required_argument;
    for (const char* name : {all[i].name, all[i].short_name}) {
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
    const Flag& flag = all[code - kFirstCode];
    try {
      flag.apply(*this, optarg == nullptr ? "" : optarg);
    } catch (const Error& error) {
      fail(fmt::format("--{}: {}", flag.name, error.what()));
    }
  }
  if (optind < count) fail(fmt::format("unexpected argument '{}'; see --help", arguments[optind]));
  if (reply_.empty() && output_.empty()) fail("--save_file is required; see --help");
  if (reply_.empty() && folder_.empty() && graph_name_.empty()) fail("--model_dir is required");
  source_.path = graph_name_.empty() ? folder_ : folder_ / graph_name_;
  if (!weights_name_.empty()) source_.params = folder_ / weights_name_;
  if (options_.target == "tensorrt") options_.calibration_file = calibration_file_;
}

Verdict Paddle2Onnx::convert(const fs::path& python,
                             const BeforeCommit<Conversion>& before_commit) const {
  if (names_external_data_ && inspect(source_).weight_bytes > INT32_MAX)
    fail(fmt::format("--external_filename: the weights can only go to {}.data", output_.string()));
  const NewFolders folders(output_.parent_path());
  const auto pass_on = [&](ConvertResult result) {
    if (result.opset != options_.opset) {
      result.warnings.push_back(
          fmt::format("the opset was raised from {} to {}, which the model needs",
                      options_.opset.value_or(0), result.opset));
    }
    before_commit({output_.string(), std::move(result)});
  };
  ConvertOptions options = options_;
  if (options.check) options.check->python = python;
  return graphferry::convert(source_, output_, options, pass_on).check.verdict;
}

}  // namespace graphferry::cli
