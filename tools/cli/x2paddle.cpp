#include <fmt/format.h>

#include "tools/cli/drop_in.h"

namespace graphferry::cli {
namespace {

namespace fs = std::filesystem;
using argparse::fail;
using argparse::Flag;
using argparse::parse_boolean;
using argparse::require_one_of;
using argparse::Text;

/// Returns the name that X2Paddle gives an input (x2paddle/decoder/onnx_decoder.py). Scripts feed
/// the model by that name.
std::string input_name_for(std::string name) {
  constexpr std::string_view kReplaced = " .*?\\/-:;";
  std::ranges::replace_if(
      name, [&](char c) { return kReplaced.find(c) != std::string::npos; }, '_');
  return "x2paddle_" + name;
}

class X2Paddle final : public DropIn {
 public:
  X2Paddle()
      : DropIn("x2paddle",
               "Convert ONNX to Paddle, with the flags of X2Paddle. Writes no Python source",
               "--framework onnx --model FILE --save_dir DIR") {}

  Verdict convert(const fs::path& python, const BeforeCommit<Conversion>& before_commit) override;

 private:
  std::vector<Flag> own_flags() override;
  std::string lite_command(const fs::path& graph) const;

  fs::path folder_;
  std::string format_ = "pdmodel";
  std::string lite_places_ = "arm";
  std::string lite_model_type_ = "naive_buffer";
  bool is_for_lite_ = false;
  ConvertOptions options_;
};

std::vector<Flag> X2Paddle::own_flags() {
  constexpr auto kIgnoreBoolean = [](Text text) { parse_boolean(text); };
  return {
      {"framework", "f", "NAME", "Must be onnx",
       [](Text text) {
         if (text != "onnx")
           fail(fmt::format("only onnx is supported, not '{}'; export the model to ONNX first",
                            text));
       }},
      {"model", "m", "FILE", "The ONNX model", [this](Text text) { source_.path = text; }},
      {"save_dir", "s", "DIR", "The model goes to DIR/inference_model/",
       [this](Text text) { folder_ = text; }},
      {"input_shape_dict", "isd", "DICT", "New input shapes, as in \"{'x': [-1, 3, 48, 320]}\"",
       [this](Text text) { source_.input_shapes = argparse::parse_shapes(text); }},
      {"enable_onnx_checker", "oc", "BOOL", "Check the result against the source. Default: True",
       [this](Text text) {
         options_.check = parse_boolean(text) ? std::optional(CheckOptions()) : std::nullopt;
       }},
      {"to_lite", "tl", "BOOL", "Write for Paddle Lite, and print the command that makes opt.nb",
       [this](Text text) { is_for_lite_ = parse_boolean(text); }},
      {"lite_valid_places", "vp", "NAMES", "For that command. Default: arm",
       [this](Text text) { lite_places_ = text; }},
      {"lite_model_type", "mt", "NAME", "For that command. Default: naive_buffer",
       [this](Text text) {
         require_one_of(text, {"naive_buffer", "protobuf"});
         lite_model_type_ = text;
       }},
      {"enable_optim", "eo", "BOOL", "Ignored: graphferry always simplifies the model",
       kIgnoreBoolean},
      {"enable_code_optim", "co", "BOOL", "Ignored: no Python source is written", kIgnoreBoolean},
      {"disable_feedback", "df", "BOOL", "Ignored: graphferry never uses the network",
       kIgnoreBoolean},
      {"paddle_format", "", "NAME", "pdmodel for Paddle 2.6 (the default), or json for Paddle 3",
       [this](Text text) {
         require_one_of(text, {"pdmodel", "json"});
         format_ = text;
       }},
  };
}

std::string X2Paddle::lite_command(const fs::path& graph) const {
  return fmt::format(
      "paddle_lite_opt --model_file=\"{}\" --param_file=\"{}\" --valid_targets={} "
      "--optimize_out_type={} --optimize_out=\"{}\"",
      graph.string(), fs::path(graph).replace_extension(".pdiparams").string(), lite_places_,
      lite_model_type_, (folder_ / "opt").string());
}

Verdict X2Paddle::convert(const fs::path& python, const BeforeCommit<Conversion>& before_commit) {
  if (source_.path.empty()) fail("--model is required; see --help");
  if (folder_.empty()) fail("--save_dir is required; see --help");
  if (is_for_lite_) options_.target = "paddle-lite";
  if (options_.check) options_.check->python = python;
  for (const Port& input : inspect(source_).inputs)
    options_.rename[input.name] = input_name_for(input.name);

  const fs::path output = folder_ / "inference_model" / ("model." + format_);
  const auto pass_on = [&](ConvertResult result) {
    result.warnings.emplace_back(
        "unlike X2Paddle, graphferry writes no x2paddle_code.py and no model.pdparams");
    if (is_for_lite_)
      result.warnings.push_back("opt.nb is not written; make it with: " + lite_command(output));
    before_commit({output.string(), std::move(result)});
  };
  return graphferry::convert(source_, output, options_, pass_on).check.verdict;
}

}  // namespace

std::unique_ptr<DropIn> make_x2paddle() { return std::make_unique<X2Paddle>(); }

}  // namespace graphferry::cli
