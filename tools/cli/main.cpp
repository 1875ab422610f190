#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fstream>
#include <iostream>

#include "tools/cli/console.h"
#include "tools/cli/drop_in.h"
#include "tools/cli/present.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/reference.h"

namespace graphferry::cli {
namespace {

constexpr const char* kFooter = R"(Example:
  graphferry convert inference_model/ -o model.onnx

Exit codes: 0 success, 1 the check found a mismatch, 2 bad input or usage,
3 the model is valid but not supported, 4 nothing could be checked,
5 internal error (a bug in graphferry).
If the exit code is not 0, the output file is not changed.)";

ExitCode exit_code_of(Verdict verdict, bool is_strict) {
  return verdict == Verdict::Mismatch                 ? kMismatch
         : verdict == Verdict::Unchecked && is_strict ? kUnchecked
                                                      : kDone;
}

/// Returns the interpreter that `--python` names by default. The wheel's command sets it.
std::string default_python() {
  const char* path =
      std::getenv("GRAPHFERRY_PYTHON");  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  return path == nullptr ? "" : path;
}

OptionSummary summarize(const CLI::Option& option) {
  OptionSummary summary = {{}, "", option.get_description(), {}};
  for (const std::string& name : option.get_snames()) summary.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) summary.names.push_back("--" + name);
  // CLI11 appends each validator's description to the type, as in "TEXT:{exact,standard,none}".
  const std::string type = option.get_type_name();
  if (const size_t brace = type.find('{'); brace != std::string::npos)
    summary.choices = CLI::detail::split(type.substr(brace + 1, type.size() - brace - 2), ',');
  if (option.get_positional()) {
    summary.value = option.get_name(true);
  } else if (option.get_items_expected_max() > 0) {
    summary.value = summary.choices.empty() ? type.substr(0, type.find(':'))
                                            : CLI::detail::join(summary.choices, "|");
  }
  if (option.check_lname("target")) summary.choices = targets();
  return summary;
}

OptionSummary summarize(const argparse::Flag& flag) {
  OptionSummary summary = {{}, flag.value, flag.meaning, {}};
  if (*flag.short_name != '\0') summary.names.push_back(std::string("-") + flag.short_name);
  summary.names.push_back(std::string("--") + flag.name);
  if (summary.value == "BOOL") summary.choices = {"True", "False"};
  return summary;
}

/// Parses the command line and runs the chosen subcommand.
class Command {
 public:
  Command()
      : app_("Converts Paddle, CNTK, NNAPI, TFLite and ONNX models, and checks the result.",
             "graphferry") {
    app_.allow_windows_style_options(false);  // A path may start with a slash there too.
    app_.set_version_flag("--version", "graphferry " + version());
    app_.require_subcommand(0, 1);

    CLI::App& convert =
        add("convert", "Convert a model, then check the written file against the source",
            &Command::convert);
    add_source(convert, "MODEL");
    convert
        .add_option("-o,--output", output_,
                    "The file to write: .onnx, or .pdmodel for Paddle 2.6, or .json for Paddle 3")
        ->required()
        ->type_name("FILE");
    convert
        .add_option(
            "--opset", options_.opset,
            "The ONNX opset to write. Default: an ONNX source's own, else 17, or higher if needed")
        ->check(CLI::Range(7, 27));
    add_target(convert, "The runtime to write for");
    add_pairs(
        convert, "--rename", "OLD=NEW", "Rename an input or an output. Repeatable",
        [this](const std::string& name, const std::string& text) { options_.rename[name] = text; });
    convert
        .add_option("--stop-after", last_pass_,
                    "Print the intermediate representation after this pass, and write nothing")
        ->type_name("PASS")
        ->excludes(add_all_examples(convert), "--json");
    CLI::Option* no_check = convert.add_flag("--no-check", skips_check_, "Skip the check");
    convert
        .add_flag("--strict", options_.strict,
                  "Write nothing, and exit with 4, if nothing could be checked")
        ->excludes(no_check);
    convert.add_flag("--no-optimize{false}", options_.optimize, "Don't fuse or simplify operators");
    convert.add_flag("--fp16", options_.fp16,
                     "Convert to fp16, but keep float32 inputs and outputs");
    convert
        .add_option("--metadata",
                    "Set an ONNX metadata entry to a text or to a file's contents. Repeatable")
        ->type_name("KEY=TEXT|KEY=@FILE")
        ->take_all()
        ->each([this](const std::string& text) { add_metadata(text); });
    for (CLI::Option* option : add_check_options(convert)) no_check->excludes(option);

    CLI::App& run = add("run", "Evaluate a model on the CPU", &Command::run);
    add_source(run, "MODEL");
    run.add_option("-o,--output", output_, "The .npz file to write, with an array for each output")
        ->required()
        ->type_name("FILE");
    add_all_examples(run)->excludes(add_inputs(run)->expected(1));

    CLI::App& check =
        add("check", "Compare a converted model, from any tool, with its source", &Command::check);
    add_source(check, "SOURCE");
    check.add_option("CONVERTED", converted_.path, "The model to compare with SOURCE")
        ->required()
        ->type_name("");
    add_check_options(check);
    add_target(check, "The runtime in which --python runs CONVERTED");

    CLI::App& inspect =
        add("inspect",
            "Show a model's inputs, outputs and operators, and what would block a conversion",
            &Command::inspect);
    add_source(inspect, "MODEL");
    inspect.add_flag("--ir", dumps_, "Print the graph in graphferry's intermediate representation")
        ->excludes(add_target(inspect, "Also find what this runtime can't run"), "--json");
    inspect
        .add_flag("--tensors", lists_tensors_,
                  "List the names that --outputs takes, with their shapes")
        ->excludes("--ir", "--target");

    add("ops", "List the operators of each format, and how each is verified",
        &Command::list_operators);
    // These are added only so that --help lists them. They parse their own flags.
    for (const auto& drop_in : drop_ins_)
      app_.add_subcommand(drop_in->name(), drop_in->description());
    add_plain("completion", "Print a script that completes commands and options in a shell",
              &Command::print_completion)
        .add_option("SHELL", shell_, "The shell")
        ->required()
        ->type_name("")
        ->check(CLI::IsMember({"bash", "zsh", "fish"}));
    add_plain("man", "Print the manual page. Read it with: graphferry man | man -l -",
              &Command::print_manual_page);
    app_.footer(kFooter);
  }

  int execute(std::span<char*> arguments) {
    for (size_t i = 0; i < std::min<size_t>(arguments.size(), 2); ++i) {
      // A drop-in's name may be the program's own (through a link or a copy), or the subcommand.
      const std::string name =
          i == 0 ? std::filesystem::path(arguments[i]).stem().string() : arguments[i];
      for (const auto& drop_in : drop_ins_) {
        if (name != drop_in->name()) continue;
        argparse::parse(drop_in->flags(), arguments.subspan(i));
        drop_in_ = drop_in.get();
        return perform(&Command::run_drop_in);
      }
    }
    try {
      app_.parse(static_cast<int>(arguments.size()), arguments.data());
    } catch (const CLI::ParseError& error) {
      std::ostringstream help, complaint;
      if (app_.exit(error, help, complaint) != 0) {
        std::cerr << printable(complaint.str());
        return kBadInput;
      }
      print(help.str());
      return kDone;
    }
    if (action_ == nullptr) {
      std::cerr << app_.help();
      return kBadInput;
    }
    return perform(action_);
  }

 private:
  using Action = ExitCode (Command::*)();

  ExitCode perform(Action action) {
    try {
      progress_.emplace();
      return (this->*action)();
    } catch (const Error& error) {
      progress_.reset();
      // Use std::cout instead of print(), so that a failure to print can't hide the real error.
      if (wants_json_ && !has_result_) std::cout << to_json(error);
      throw;
    }
  }

  CLI::App& add_plain(const char* name, const char* description, Action action) {
    return *app_.add_subcommand(name, description)->callback([this, action] { action_ = action; });
  }

  /// Adds a command whose result may be printed as JSON.
  CLI::App& add(const char* name, const char* description, Action action) {
    CLI::App& command = add_plain(name, description, action);
    command.add_flag("--json", wants_json_, "Print the result as JSON");
    return command;
  }

  void add_source(CLI::App& command, const char* name) {
    command
        .add_option(name, source_.path, "A model file, or a folder or an archive with one model")
        ->required()
        ->type_name("");
    command
        .add_option("--params", source_.params,
                    "Paddle weights, if they are not next to the model file")
        ->type_name("FILE");
    command
        .add_option("--example", source_.example,
                    "The example to read from an NNAPI spec. Default: the first")
        ->type_name("NAME");
    command
        .add_option("--signature", source_.signature,
                    "The signature to read from a TFLite model. Default: its first subgraph")
        ->type_name("KEY");
    command.add_flag("--expose-state", source_.expose_state,
                     "Make a TFLite model's recurrent state and variables inputs and outputs");
    add_pairs(command, "--input-shape", "NAME=SHAPE",
              "Set an input's shape, as in x=N,3,48,320. A name or -1 is dynamic. Repeatable",
              [this](const std::string& name, const std::string& shape) {
                set_input_shape(name, shape);
              });
    add_pairs(command, "--dim", "NAME=N", "Fix a named dimension in every input. Repeatable",
              [this](const std::string& name, const std::string& size) {
                if (!CLI::detail::lexical_cast(size, source_.dims[name]))
                  throw CLI::ValidationError("'" + size + "' is not an integer");
              });
    command
        .add_option("--outputs", source_.outputs,
                    "Use these tensors as the outputs, instead of the model's own")
        ->type_name("NAME,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        .add_option("--start-at", source_.start_at,
                    "Cut the graph at these tensors and make them inputs")
        ->type_name("NAME,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        .add_option("--mappings", source_.mappings,
                    "A YAML file that defines custom operators. Repeatable")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command.add_flag("--dequantize", source_.dequantize,
                     "Convert a quantized model to a float model");
    command.add_flag("--channels-first", source_.channels_first,
                     "Change channels-last inputs and outputs to [N, C, ...]");
    command
        .add_option("--nms", source_.nms,
                    "Paddle's own NMS, plain NonMaxSuppression, or a cut before it. Default: the "
                    "target's, or else exact")
        ->type_name("")
        ->take_last()
        ->check(CLI::IsMember({"exact", "standard", "none"}));
    command
        .add_option("--pass-through",
                    "Write this operator as a custom ONNX node, for a runtime's plugin. Repeatable")
        ->type_name("OP[=NAME]")
        ->take_all()
        ->each([this](const std::string& text) {
          const size_t equals = text.find('=');
          source_.pass_through[text.substr(0, equals)] =
              equals == std::string::npos ? "" : text.substr(equals + 1);
        });
  }

  /// Adds a repeatable option whose value is a name from the model, "=", and a setting.
  static void add_pairs(CLI::App& command, const char* flag, const std::string& form,
                        const std::string& description,
                        const std::function<void(const std::string&, const std::string&)>& set) {
    command.add_option(flag, description)
        ->type_name(form)
        ->take_all()
        ->each([=](const std::string& text) {
          const size_t equals = text.rfind('=');
          if (equals == std::string::npos) throw CLI::ValidationError("expected " + form);
          set(text.substr(0, equals), text.substr(equals + 1));
        });
  }

  CLI::Option* add_target(CLI::App& command, const char* purpose) {
    return command
        .add_option("--target", options_.target,
                    fmt::format("{}: {}", purpose, fmt::join(targets(), ", ")))
        ->type_name("NAME");
  }

  CLI::Option* add_all_examples(CLI::App& command) {
    return command
        .add_flag("--all-examples", takes_all_examples_,
                  "Process every example of an NNAPI spec. -o is then a folder")
        ->excludes("--example");
  }

  void add_metadata(const std::string& setting) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos || equals == 0)
      throw CLI::ValidationError("expected KEY=TEXT or KEY=@FILE");
    std::string text = setting.substr(equals + 1);
    if (text.starts_with('@')) {
      const std::string path = text.substr(1);
      std::ifstream file(path, std::ios::binary);
      if (!file || std::filesystem::is_directory(path))
        throw CLI::ValidationError(path + " is not a file that can be read");
      text.assign(std::istreambuf_iterator<char>(file), {});
      options_.protected_files.emplace_back(path);
    }
    options_.metadata[setting.substr(0, equals)] = text;
  }

  void set_input_shape(const std::string& name, const std::string& shape) {
    std::vector<std::string>& dims = source_.input_shapes[name];
    dims.clear();
    std::istringstream list(shape);
    for (std::string dim; std::getline(list >> std::ws, dim, ',');) dims.push_back(dim);
  }

  CLI::Option* add_inputs(CLI::App& command) {
    return command
        .add_option("--inputs", inputs_,
                    "An .npz file with an array for each input. Default: an NNAPI example's "
                    "inputs, or else random inputs")
        ->type_name("FILE")
        ->allow_extra_args(false);
  }

  std::vector<CLI::Option*> add_check_options(CLI::App& command) {
    CLI::Option* inputs = add_inputs(command);
    inputs->description(inputs->get_description() + ". Repeatable");
    CLI::Option* python =
        command
            .add_option("--python", check_.python,
                        "Also run the models in the real runtimes that this Python has")
            ->type_name("PATH");
    command
        .add_flag_callback(
            "--no-python", [this] { check_.python.clear(); },
            "Don't use the runtimes that are installed beside the wheel")
        ->excludes(python);
    return {
        inputs,
        python,
        command
            .add_option("--report", check_.report, "Write the results of the check as an HTML page")
            ->type_name("FILE"),
        command
            .add_option("--expect", expected_,
                        "An .npz file of the source framework's outputs, one for each --inputs")
            ->type_name("FILE")
            ->allow_extra_args(false)
            ->needs(inputs),
        command
            .add_option("--atol", check_.atol,
                        "Absolute tolerance. Default: 1e-4 of an output's mean magnitude")
            ->check(CLI::NonNegativeNumber),
        command.add_option("--rtol", check_.rtol, "Relative tolerance. Default: 1e-3")
            ->check(CLI::NonNegativeNumber)};
  }

  /// Prints a command's result. Commands that write files call this before they commit the files,
  /// so that the old files are unchanged if printing fails.
  template <typename Result>
  void show(const Result& result) {
    progress_.reset();
    has_result_ = true;
    print(wants_json_ ? to_json(result) : printable(to_text(result)));
  }

  ExitCode show_text(const std::string& text) {
    progress_.reset();
    print(printable(text));
    return kDone;
  }

  auto printer() {
    return [this](const auto& result) { show(result); };
  }

  CheckOptions check_options() const {
    if (!expected_.empty() && expected_.size() != inputs_.size())
      throw Error(Error::Kind::BadInput,
                  fmt::format("--expect is given {} times, but --inputs {} times", expected_.size(),
                              inputs_.size()));
    CheckOptions options = check_;
    options.target = options_.target;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const SampleFiles files = {inputs_[i], expected_.empty() ? "" : expected_[i]};
      if (i == 0) std::tie(options.inputs, options.expect) = std::tie(files.inputs, files.expect);
      if (i > 0) options.more_samples.push_back(files);
    }
    return options;
  }

  ExitCode convert() {
    options_.check = skips_check_ ? std::nullopt : std::optional(check_options());
    if (last_pass_) return show_text(dump_after(*last_pass_, source_, output_, options_));
    if (takes_all_examples_)
      return exit_code_of(verdict_of(convert_examples(source_, output_, options_, printer())),
                          options_.strict);
    const auto show_conversion = [&](const ConvertResult& result) {
      show(Conversion{output_.string(), result});
    };
    return exit_code_of(
        graphferry::convert(source_, output_, options_, show_conversion).check.verdict,
        options_.strict);
  }

  ExitCode run_drop_in() {
    if (!drop_in_->reply().empty()) return show_text(drop_in_->reply());
    wants_json_ = drop_in_->wants_json();
    return exit_code_of(drop_in_->convert(check_.python, printer()), false);
  }

  ExitCode run() {
    if (takes_all_examples_) {
      run_examples(source_, output_, printer());
    } else {
      graphferry::run(source_, output_, inputs_.empty() ? "" : inputs_[0], printer());
    }
    return kDone;
  }

  ExitCode check() {
    converted_.mappings = source_.mappings;
    const CheckResult result = graphferry::check(source_, converted_, check_options());
    show(result);
    return exit_code_of(result.verdict, true);
  }

  ExitCode inspect() {
    if (dumps_) return show_text(dump(source_));
    if (lists_tensors_) {
      show(tensors(source_));
    } else {
      show(graphferry::inspect(source_, options_.target));
    }
    return kDone;
  }

  ExitCode list_operators() {
    show(operators());
    return kDone;
  }

  ExitCode print_completion() { return show_text(completion_script(summary(), shell_)); }
  ExitCode print_manual_page() { return show_text(manual_page(summary())); }

  ProgramSummary summary() const {
    ProgramSummary program = {app_.get_description(), kFooter, {}};
    for (const CLI::App* command : app_.get_subcommands({})) {
      CommandSummary entry = {command->get_name(), command->get_description(), {}};
      for (const auto& drop_in : drop_ins_) {
        if (entry.name != drop_in->name()) continue;
        for (const argparse::Flag& flag : drop_in->flags())
          entry.options.push_back(summarize(flag));
      }
      if (entry.options.empty()) {
        for (const CLI::Option* option : command->get_options())
          entry.options.push_back(summarize(*option));
      }
      program.commands.push_back(std::move(entry));
    }
    return program;
  }

  const std::array<std::unique_ptr<DropIn>, 2> drop_ins_ = {make_paddle2onnx(), make_x2paddle()};
  DropIn* drop_in_ = nullptr;
  CLI::App app_;
  Action action_ = nullptr;
  /// The progress line must be reset before anything else is printed.
  std::optional<ProgressLine> progress_;
  std::string shell_;
  Source source_;
  Source converted_;
  std::filesystem::path output_;
  std::vector<std::string> inputs_, expected_;
  CheckOptions check_ = {.python = default_python()};
  ConvertOptions options_;
  std::optional<std::string> last_pass_;
  bool takes_all_examples_ = false;
  bool skips_check_ = false;
  bool wants_json_ = false;
  bool dumps_ = false;
  bool lists_tensors_ = false;
  /// Whether a result was printed. This keeps standard output to one JSON document, even if a
  /// commit fails after the result.
  bool has_result_ = false;
};

}  // namespace
}  // namespace graphferry::cli

int main(int argc, char** argv) {
  return graphferry::cli::run_program("graphferry", [&] {
    return graphferry::cli::Command().execute({argv, argv + argc});
  });
}
