#include "api/staged_model.h"

#include "backends/onnx/onnx.h"
#include "evaluator/evaluator.h"
#include "ir/base/error.h"

namespace graphferry::api {
namespace {

namespace fs = std::filesystem;

/// Weights up to this many elements are rearranged when they are written, not each time they are
/// used.
constexpr int64_t kLargestFoldedWeights = 64 << 20;

}  // namespace

StagedModel::StagedModel(const fs::path& output, const ConvertOptions& options)
    : output_(output), options_(options) {
  std::string extension = output.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  if (extension == ".pdmodel" || extension == ".json")
    ir::refuse("{}: writing Paddle models is not supported", output.string());
  ir::require(extension == ".onnx", "{}: the output's name must end in .onnx", output.string());
  file_.emplace(output_);
}

StagedModel::Summary StagedModel::write(const ir::Graph& graph) {
  const backends::onnx::Written written = backends::onnx::write(
      graph, {options_.opset, evaluator::folding(kLargestFoldedWeights), version()}, *file_);
  return {fmt::format("ONNX opset {}", written.opset), static_cast<int>(written.opset),
          written.node_count, static_cast<int64_t>(fs::file_size(file_->finish())),
          written.warnings};
}

Source StagedModel::source() { return {file_->finish()}; }

void StagedModel::commit() { file_->commit(); }

}  // namespace graphferry::api
