#include "driver/targets.h"

#include "backends/onnx/onnx.h"
#include "backends/paddle/paddle.h"
#include "evaluator/evaluator.h"
#include "mappings/target_table.h"
#include "support/error.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;

const std::vector<Target>& named_targets() {
  static const std::vector<Target> targets = support::concatenated(
      support::map(
          mappings::TargetTable::names(),
          [](const std::string& name) {
            const auto& table = mappings::TargetTable::named(name);
            return Target{
                name, {".onnx"}, table.nms, false, table.tensors.ranks.highest != INT64_MAX};
          }),
      {{"paddle", {".pdmodel", ".json"}}, {"paddle-lite", {".pdmodel"}, "exact", true}});
  return targets;
}

void require_target_loads(const Target& target, const fs::path& output,
                          const std::string& extension) {
  const support::Strings& loaded = target.extensions;
  support::require(support::contains(loaded, extension),
                   "{}: the output's name must end in {}{}{}{}", output.string(),
                   support::join(support::sublist(loaded, 0, std::ssize(loaded) - 1)),
                   loaded.size() > 1 ? " or " : "", loaded.back(),
                   target.name.empty() ? "" : " for " + target.name);
}

}  // namespace

support::Strings target_names() {
  return support::map(named_targets(), std::mem_fn(&Target::name));
}

const Target& find_target(const std::string& name) {
  static const Target any = {"", {".onnx", ".pdmodel", ".json"}};
  if (name.empty()) return any;
  const auto found = std::ranges::find(named_targets(), name, &Target::name);
  support::require(found != named_targets().end(), "there is no target '{}'; the targets are {}",
                   name, support::join(target_names()));
  return *found;
}

Source with_defaults_of(const std::string& target, Source source) {
  if (source.nms.empty()) source.nms = find_target(target).nms;
  return source;
}

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return extension;
}

bool writes_onnx(const fs::path& output, const ConvertOptions& options) {
  return options.takes_any_name || extension_of(output) == ".onnx";
}

std::unique_ptr<backends::common::Backend> backend_for(const fs::path& output,
                                                       const ConvertOptions& options) {
  const backends::common::Options settings = {evaluator::folding(ir::Folding::kWeights),
                                              version(),
                                              options.optimize,
                                              options.fp16,
                                              options.opset,
                                              options.raises_opset,
                                              INT32_MAX,
                                              options.target};
  const std::string extension = writes_onnx(output, options) ? ".onnx" : extension_of(output);
  require_target_loads(find_target(options.target), output, extension);
  if (extension == ".onnx") return backends::onnx::make_backend(settings);

  support::require(!options.opset, "{}: only ONNX has opsets", output.string());
  support::require(options.metadata.empty(), "{}: --metadata applies only to ONNX output",
                   output.string());
  support::require(options.calibration_file.empty(), "{}: only ONNX has a calibration cache",
                   output.string());
  using enum backends::paddle::Format;
  const bool is_lite = options.target == "paddle-lite";
  support::require(!is_lite || !options.fp16,
                   "--fp16 doesn't apply to Paddle Lite, whose opt has --enable_fp16 for that");
  return backends::paddle::make_backend(is_lite                ? Lite
                                        : extension == ".json" ? Json
                                                               : Protobuf,
                                        settings);
}

}  // namespace graphferry::driver
