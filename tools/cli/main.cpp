#include <malloc.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fstream>
#include <iostream>

#include "tools/cli/console.h"
#include "tools/cli/paddle2onnx.h"
#include "tools/cli/present.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/signals.h"

namespace graphferry::cli {
namespace {

constexpr const char* kStandIn = "paddle2onnx";
constexpr const char* kFooter = R"(Example:
  graphferry convert inference_model/ -o model.onnx

Exit codes: 0 done, 1 the check found different numbers, 2 bad input or usage,
3 valid but not convertible, 5 a fault of graphferry's own.
After any but 0, the output file is as it was.)";

ExitCode exit_code_of(Verdict verdict) { return verdict == Verdict::Mismatch ? kMismatch : kDone; }

/// The command line, and what it asks for.
class Command {
 public:
  Command()
      : app_("Converts Paddle, CNTK, NNAPI and ONNX models, and checks the result.", "graphferry") {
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
        .add_option("--opset", options_.opset,
                    "Exactly this ONNX opset. Default: 17, or the lowest above it that will do")
        ->check(CLI::Range(7, 21));
    add_all_examples(convert);
    CLI::Option* no_check = convert.add_flag("--no-check", skips_check_, "Skip the check");
    convert.add_flag("--no-optimize{false}", options_.optimize, "Write each operator as it comes");
    convert.add_flag("--fp16", options_.fp16, "Half precision, with float32 inputs and outputs");
    convert.add_option("--metadata", "Set ONNX metadata, from the text or a file. Repeatable")
        ->type_name("KEY=TEXT|KEY=@FILE")
        ->take_all()
        ->each([this](const std::string& text) { add_metadata(text); });
    for (CLI::Option* option : add_check_options(convert)) no_check->excludes(option);

    CLI::App& run = add("run", "Evaluate a model on the CPU", &Command::run);
    add_source(run, "MODEL");
    run.add_option("-o,--output", output_, "The .npz file to write, with an array for each output")
        ->required()
        ->type_name("FILE");
    add_all_examples(run)->excludes(add_inputs(run));

    CLI::App& check =
        add("check", "Compare two models, whichever tool made the second", &Command::check);
    add_source(check, "SOURCE");
    check.add_option("CONVERTED", converted_.path, "The model to judge by the first")
        ->required()
        ->type_name("");
    add_check_options(check);

    CLI::App& inspect =
        add("inspect",
            "Show a model's inputs, outputs and operators, and what would block a conversion",
            &Command::inspect);
    add_source(inspect, "MODEL");
    inspect.add_flag("--ir", dumps_, "Print the graph as graphferry represents it")
        ->excludes("--json");

    add("ops", "List the operators of each format, and how each is verified",
        &Command::list_operators);
    // Listed here, but it parses its own flags.
    app_.add_subcommand(kStandIn, "Convert to ONNX with the flags of Paddle2ONNX");
    app_.footer(kFooter);
  }

  int execute(std::span<char*> arguments) {
    for (size_t i = 0; i < std::min<size_t>(arguments.size(), 2); ++i) {
      // The program's name, which may be that of a link, or else the command's.
      if (std::filesystem::path(arguments[i]).filename() != kStandIn) continue;
      stand_in_arguments_ = arguments.subspan(i);
      return perform(&Command::stand_in);
    }
    try {
      app_.parse(static_cast<int>(arguments.size()), arguments.data());
    } catch (const CLI::ParseError& error) {
      std::ostringstream help;
      if (app_.exit(error, help) != 0) return kBadInput;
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
      // The error is what matters, so a failure to print it as JSON is not reported over it.
      if (wants_json_ && !has_result_) std::cout << to_json(error);
      throw;
    }
  }

  CLI::App& add(const char* name, const char* description, Action action) {
    CLI::App& command = *app_.add_subcommand(name, description);
    command.callback([this, action] { action_ = action; });
    command.add_flag("--json", wants_json_, "Print the result as JSON");
    return command;
  }

  void add_source(CLI::App& command, const char* name) {
    command.add_option(name, source_.path, "A model file, or a folder with one model")
        ->required()
        ->type_name("");
    command.add_option("--params", source_.params, "Paddle weights that are not beside the graph")
        ->type_name("FILE");
    command
        .add_option("--example", source_.example,
                    "Which example of an NNAPI spec. Default: the first")
        ->type_name("NAME");
    command
        .add_option("--input-shape",
                    "Fix or free an input's extents, as in x=N,3,48,320. Repeatable")
        ->type_name("NAME=SHAPE")
        ->take_all()
        ->each([this](const std::string& text) { add_input_shape(text); });
    command
        .add_option("--outputs", source_.outputs,
                    "Give these tensors in place of the model's outputs")
        ->type_name("NAME,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--start-at", source_.start_at, "Take these tensors as inputs")
        ->type_name("NAME,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        .add_option("--mappings", source_.mappings,
                    "A YAML file that says what custom operators compute. Repeatable")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command.add_flag("--dequantize", source_.dequantize,
                     "Make a quantized model a plain float one");
    command.add_flag("--channels-first", source_.channels_first,
                     "Make channels-last inputs and outputs [N, C, ...]");
  }

  CLI::Option* add_all_examples(CLI::App& command) {
    return command
        .add_flag("--all-examples", takes_all_examples_,
                  "Every example of an NNAPI spec, into the folder that -o names")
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

  void add_input_shape(const std::string& text) {
    const size_t equals = text.rfind('=');
    if (equals == std::string::npos)
      throw CLI::ValidationError("expected NAME=SHAPE, as in x=N,3,48,320");
    std::vector<std::string>& extents = source_.input_shapes[text.substr(0, equals)];
    extents.clear();
    std::istringstream list(text.substr(equals + 1));
    for (std::string extent; std::getline(list >> std::ws, extent, ',');) extents.push_back(extent);
  }

  CLI::Option* add_inputs(CLI::App& command) {
    return command
        .add_option("--inputs", check_.inputs,
                    "An .npz file with an array for each input. Default: an NNAPI example's own, "
                    "or else seeded")
        ->type_name("FILE");
  }

  std::vector<CLI::Option*> add_check_options(CLI::App& command) {
    CLI::Option* inputs = add_inputs(command);
    return {
        inputs,
        command
            .add_option("--report", check_.report, "Write the check's findings as one HTML page")
            ->type_name("FILE"),
        command
            .add_option("--expect", check_.expect,
                        "An .npz file of the source framework's outputs for those inputs")
            ->type_name("FILE")
            ->needs(inputs),
        command
            .add_option("--atol", check_.atol,
                        "Absolute tolerance. Default: 1e-4 of an output's mean magnitude")
            ->check(CLI::NonNegativeNumber),
        command.add_option("--rtol", check_.rtol, "Relative tolerance. Default: 1e-3")
            ->check(CLI::NonNegativeNumber)};
  }

  /// Prints a command's result. Commands that write files do this before the files get their
  /// names, so that these are untouched if it fails.
  template <typename Result>
  void show(const Result& result) {
    progress_.reset();
    has_result_ = true;
    print(wants_json_ ? to_json(result) : printable(to_text(result)));
  }

  auto printer() {
    return [this](const auto& result) { show(result); };
  }

  ExitCode convert() {
    options_.check = skips_check_ ? std::nullopt : std::optional(check_);
    if (takes_all_examples_)
      return exit_code_of(verdict_of(convert_examples(source_, output_, options_, printer())));
    const auto show_conversion = [&](const ConvertResult& result) {
      show(Conversion{output_.string(), result});
    };
    return exit_code_of(
        graphferry::convert(source_, output_, options_, show_conversion).check.verdict);
  }

  ExitCode stand_in() {
    const Paddle2Onnx request(stand_in_arguments_);
    if (!request.reply().empty()) {
      print(request.reply());
      return kDone;
    }
    wants_json_ = request.wants_json();
    return exit_code_of(request.convert(printer()));
  }

  ExitCode run() {
    if (takes_all_examples_) {
      run_examples(source_, output_, printer());
    } else {
      graphferry::run(source_, output_, check_.inputs, printer());
    }
    return kDone;
  }

  ExitCode check() {
    converted_.mappings = source_.mappings;
    const CheckResult result = graphferry::check(source_, converted_, check_);
    show(result);
    return exit_code_of(result.verdict);
  }

  ExitCode inspect() {
    if (dumps_) {
      const std::string text = dump(source_);
      progress_.reset();
      print(printable(text));
    } else {
      show(graphferry::inspect(source_));
    }
    return kDone;
  }

  ExitCode list_operators() {
    show(operators());
    return kDone;
  }

  CLI::App app_;
  Action action_ = nullptr;
  /// It must end before anything is printed.
  std::optional<ProgressLine> progress_;
  std::span<char*> stand_in_arguments_;
  Source source_;
  Source converted_;
  std::filesystem::path output_;
  CheckOptions check_;
  ConvertOptions options_;
  bool takes_all_examples_ = false;
  bool skips_check_ = false;
  bool wants_json_ = false;
  bool dumps_ = false;
  /// Standard output holds one JSON document at most, even if a commit fails after the result.
  bool has_result_ = false;
};

}  // namespace
}  // namespace graphferry::cli

int main(int argc, char** argv) {
  graphferry::cli::protect_outputs();
  // The evaluator frees each tensor after its last use. Keep those pages for the next one, which
  // would otherwise fault them in again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  return graphferry::cli::run_program("graphferry", [&] {
    return graphferry::cli::Command().execute({argv, argv + argc});
  });
}
