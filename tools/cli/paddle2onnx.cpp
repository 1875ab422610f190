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

constexpr int kDefaultOpset = 9;

class Paddle2Onnx final : public DropIn {
 public:
  Paddle2Onnx()
      : DropIn("paddle2onnx", "Convert Paddle to ONNX, with the flags of Paddle2ONNX 1.x and 2.x",
               "--model_dir DIR --save_file FILE") {}

  Verdict convert(const fs::path& python, const BeforeCommit<Conversion>& before_commit) override;

 private:
  std::vector<Flag> own_flags() override;

  fs::path folder_;
  fs::path graph_name_;
  fs::path weights_name_;
  fs::path output_;
  fs::path calibration_file_ = "calibration.cache";
  ConvertOptions options_ = {.opset = kDefaultOpset,
                             .raises_opset = true,
                             .takes_any_name = true,
                             .target = "onnxruntime"};
  bool names_external_data_ = false;
};

std::vector<Flag> Paddle2Onnx::own_flags() {
  constexpr auto kIgnoreBoolean = [](Text text) { parse_boolean(text); };
  return {
      {"model_dir", "m", "DIR", "The model's folder", [this](Text text) { folder_ = text; }},
      {"model_filename", "mf", "NAME", "The model file in DIR. Default: the only model there",
       [this](Text text) { graph_name_ = text; }},
      {"params_filename", "pf", "NAME",
       "The weights file in DIR. Default: found next to the model file",
       [this](Text text) { weights_name_ = text; }},
      {"save_file", "s", "FILE", "The ONNX file to write", [this](Text text) { output_ = text; }},
      {"opset_version", "ov", "N", "From 7 to 27. Default: 9",
       [this](Text text) { options_.opset = argparse::parse_integer(text); }},
      {"enable_auto_update_opset", "", "BOOL",
       "Use a newer opset if the model needs one. Default: True",
       [this](Text text) { options_.raises_opset = parse_boolean(text); }},
      {"enable_onnx_checker", "", "BOOL", "Check the result against the source. Default: True",
       [this](Text text) {
         options_.check = parse_boolean(text) ? std::optional(CheckOptions()) : std::nullopt;
       }},
      {"input_shape_dict", "", "DICT", "New input shapes, as in \"{'x': [-1, 3, 48, 320]}\"",
       [this](Text text) { source_.input_shapes = argparse::parse_shapes(text); }},
      {"export_fp16_model", "", "BOOL", "Convert to fp16, but keep float32 inputs and outputs",
       [this](Text text) { options_.fp16 = parse_boolean(text); }},
      {"enable_optimization", "", "BOOL", "Fuse and simplify operators. Default: True",
       [this](Text text) { options_.optimize = parse_boolean(text); }},
      {"optimize_tool", "", "NAME", "Ignored: graphferry uses its own optimizer",
       [](Text text) {
         require_one_of(text, {"polygraphy", "onnxoptimizer", "None"});
       }},
      {"enable_dist_prim_all", "", "BOOL",
       "Ignored: operators that ONNX lacks are always decomposed", kIgnoreBoolean},
      {"enable_dev_version", "", "BOOL", "Ignored: there is only one converter", kIgnoreBoolean},
      {"enable_verbose", "", "BOOL", "Ignored: the summary is always printed", kIgnoreBoolean},
      {"external_filename", "", "NAME",
       "Ignored for a model up to 2 GiB; an error for a larger one",
       [this](Text) { names_external_data_ = true; }},
      {"deploy_backend", "d", "NAME",
       "onnxruntime (the default), tensorrt, rknn, others, or another --target",
       [this](Text text) {
         std::vector<std::string> choices = targets();
         std::erase_if(choices, [](Text name) { return name.starts_with("paddle"); });
         choices.emplace_back("others");
         require_one_of(text, choices);
         options_.target = text == "others" ? "" : text;
       }},
      {"save_calibration_file", "", "FILE",
       "Where tensorrt gets a quantized model's scales. Default: calibration.cache",
       [this](Text text) { calibration_file_ = text; }},
      {"custom_ops", "", "DICT", "Operators to write as custom nodes, as in \"{'my_op': 'MyOp'}\"",
       [this](Text text) { source_.pass_through = argparse::parse_names(text); }},
      {"enable_paddle_fallback", "", "BOOL", "Must be False",
       [](Text text) {
         if (parse_boolean(text)) fail("graphferry writes no operators that call back into Paddle");
       }},
  };
}

Verdict Paddle2Onnx::convert(const fs::path& python,
                             const BeforeCommit<Conversion>& before_commit) {
  if (output_.empty()) fail("--save_file is required; see --help");
  if (folder_.empty() && graph_name_.empty()) fail("--model_dir is required");
  source_.path = graph_name_.empty() ? folder_ : folder_ / graph_name_;
  if (!weights_name_.empty()) source_.params = folder_ / weights_name_;
  if (options_.target == "tensorrt") options_.calibration_file = calibration_file_;
  if (names_external_data_ && inspect(source_).weight_bytes > INT32_MAX)
    fail(fmt::format("--external_filename: the weights can only go to {}.data", output_.string()));
  const auto pass_on = [&](ConvertResult result) {
    if (result.opset != options_.opset) {
      result.warnings.push_back(
          fmt::format("the opset was raised from {} to {}, which the model needs",
                      options_.opset.value_or(0), result.opset));
    }
    before_commit({output_.string(), std::move(result)});
  };
  if (options_.check) options_.check->python = python;
  return graphferry::convert(source_, output_, options_, pass_on).check.verdict;
}

}  // namespace

std::unique_ptr<DropIn> make_paddle2onnx() { return std::make_unique<Paddle2Onnx>(); }

}  // namespace graphferry::cli
