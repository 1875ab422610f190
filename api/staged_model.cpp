#include "api/staged_model.h"

#include "backends/onnx/onnx.h"
#include "backends/paddle/paddle.h"
#include "evaluator/evaluator.h"
#include "frontends/paddle/paddle.h"
#include "ir/base/error.h"

namespace graphferry::api {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return extension;
}

fs::path weights_of(fs::path graph) { return graph.replace_extension(".pdiparams"); }

fs::path other_name_for(fs::path output) {
  return output.replace_filename(output.stem().string() + "_converted" +
                                 output.extension().string());
}

void require_no_orphan(const fs::path& output, const fs::path& weights) {
  ir::require(!fs::exists(weights) || fs::exists(output),
              "{}: its weights would replace {}, which may belong to another graph; remove that, "
              "or choose another name, such as {}",
              output.string(), weights.string(), other_name_for(output).string());
}

/// Graphs that differ only in their extension look for the same weights.
void require_own_weights(const fs::path& output) {
  const fs::path weights = weights_of(output);
  for (const char* extension : {".pdmodel", ".json"}) {
    const fs::path other = fs::path(output).replace_extension(extension);
    const bool is_graph = other != output && fs::is_regular_file(other) &&
                          frontends::paddle::recognizes(ir::MappedFile(other).bytes());
    ir::require(
        !is_graph,
        "{}: its weights would go to {}, which belongs to {}; choose another name, such as {}",
        output.string(), weights.string(), other.string(), other_name_for(output).string());
  }
  require_no_orphan(output, weights);
}

int64_t size_of(ir::StagedFile& file) { return static_cast<int64_t>(fs::file_size(file.finish())); }

}  // namespace

StagedModel::StagedModel(const fs::path& output, const ConvertOptions& options)
    : output_(output), options_(options) {
  const std::string extension = is_onnx() ? ".onnx" : extension_of(output);
  const bool is_paddle = extension == ".pdmodel" || extension == ".json";
  ir::require(is_paddle || extension == ".onnx",
              "{}: the output's name must end in .onnx, .pdmodel or .json", output.string());
  if (is_paddle) {
    ir::require(!options.opset, "{}: only ONNX has opsets", output.string());
    ir::require(!options.fp16 && options.metadata.empty(),
                "{}: half precision and metadata are for ONNX alone", output.string());
    require_own_weights(output);
  }
  file_.emplace(output);
  if (is_paddle) weights_.emplace(weights_of(output));
}

bool StagedModel::is_onnx() const {
  return options_.takes_any_name || extension_of(output_) == ".onnx";
}

StagedModel::Summary StagedModel::write(const ir::Graph& graph) {
  const ir::Folding folding = evaluator::folding(ir::Folding::kWeights);
  if (!is_onnx()) {
    using backends::paddle::Format;
    const bool is_json = extension_of(output_) == ".json";
    const backends::paddle::Written written = backends::paddle::write(
        graph, is_json ? Format::Json : Format::Protobuf, folding, *file_, *weights_);
    return {is_json ? "Paddle 3 (JSON)" : "Paddle 2.6 (protobuf)", 0, written.op_count,
            size_of(*file_) + size_of(*weights_), written.warnings};
  }
  const fs::path data = fs::path(output_) += ".data";
  const auto open_data = [&]() -> ir::StagedFile& {
    require_no_orphan(output_, data);
    return weights_.emplace(data);
  };
  backends::onnx::Written written = backends::onnx::write(
      graph, {options_.opset, folding, version(), options_.optimize, options_.raises_opset}, *file_,
      {data.filename(), open_data});
  if (weights_) {
    written.warnings.push_back(
        fmt::format("the model passes 2 GiB, so its weights are in {}, which must stay beside it",
                    data.string()));
  }
  return {fmt::format("ONNX opset {}", written.opset), static_cast<int>(written.opset),
          written.node_count, size_of(*file_) + (weights_ ? size_of(*weights_) : 0),
          written.warnings};
}

Source StagedModel::source() {
  return {file_->finish(), weights_ ? weights_->finish() : fs::path()};
}

void StagedModel::commit() {
  if (!weights_) return file_->commit();
  file_->commit_with(*weights_);
}

}  // namespace graphferry::api
