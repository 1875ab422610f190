#include "driver/staged_model.h"

#include <bit>

#include "driver/pipeline.h"
#include "driver/targets.h"
#include "frontends/paddle/paddle.h"
#include "ir/verify.h"
#include "support/error.h"
#include "support/os/folder_lock.h"
#include "support/utf8.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;

fs::path weights_of(fs::path graph) { return graph.replace_extension(".pdiparams"); }

fs::path other_name_for(fs::path output) {
  return output.replace_filename(output.stem().string() + "_converted" +
                                 output.extension().string());
}

bool is_paddle_graph(const fs::path& path) {
  return fs::is_regular_file(path) &&
         frontends::paddle::recognizes(support::MappedFile(path).bytes());
}

/// Fails if another Paddle graph uses the same weights file, as all graphs with the same stem do.
void require_no_sibling_graph(const fs::path& graph) {
  for (const char* extension : {".pdmodel", ".json", ""}) {
    const fs::path other = fs::path(graph).replace_extension(extension);
    support::require(
        other == graph || !is_paddle_graph(other),
        "{}: its weights would go to {}, which belongs to {}; choose another name, such as {}",
        graph.string(), weights_of(graph).string(), other.string(), other_name_for(graph).string());
  }
}

/// Fails if a symbolic link would separate the graph from its weights. `weights` is beside the real
/// graph, and `apparent` is where a program that is given `output` looks for them.
void require_links_to_agree(const fs::path& output, const fs::path& weights,
                            const fs::path& apparent) {
  support::require(
      support::follow_link(weights) == weights,
      "{}: its weights would go through the link {} and replace {}, which may belong to "
      "another graph; remove the link, or choose another name",
      output.string(), weights.string(), support::follow_link(weights).string());
  support::require(
      !fs::exists(apparent) || fs::canonical(apparent) == fs::weakly_canonical(weights),
      "{}: it is a link to {}, but {} is not a link to {}, so the new graph would stand "
      "beside old weights; remove the link, or choose another name",
      output.string(), support::follow_link(output).string(), apparent.string(), weights.string());
}

/// Refuses names of inputs, outputs and dimensions that are not UTF-8. Callers use them, so they
/// can't be escaped as other names are.
void require_utf8_interface(const ir::Graph& graph) {
  support::Strings texts =
      support::map(graph.outputs, [](const ir::Output& output) { return output.name; });
  for (ir::Value input : graph.inputs()) {
    texts.push_back(input.name());
    texts.push_back(to_string(input.type()));  // It has the names of the dimensions.
  }
  for (const std::string& text : texts) {
    if (!support::is_utf8(text))
      support::refuse("the name in '{}' is not UTF-8, which every target format needs",
                      support::escape_non_utf8(text));
  }
}

/// Returns a calibration cache as TensorRT reads it: each step is the hexadecimal bits of a float.
/// A name with a line break is left out, since it would end its line.
std::string calibration_cache(const std::map<std::string, float>& steps) {
  std::string text = "TRT-8XXX-EntropyCalibration2\n";
  for (const auto& [name, step] : steps) {
    if (name.find_first_of("\r\n") == std::string::npos)
      text += fmt::format("{}: {:08x}\n", name, std::bit_cast<uint32_t>(step));
  }
  return text;
}

}  // namespace

StagedModel::StagedModel(const fs::path& output, const ConvertOptions& options)
    : output_(output),
      graph_path_(support::follow_link(output)),
      options_(options),
      backend_(backend_for(output, options)) {
  const std::string extension = extension_of(output);
  const bool is_paddle = !is_onnx();
  if (is_paddle) {
    support::require(
        extension_of(graph_path_) == extension,
        "{}: it is a link to {}, whose name doesn't end in {}; remove the link, or choose "
        "another name",
        output.string(), graph_path_.string(), extension);
  }
  support::require(
      is_paddle || extension == ".onnx" || !is_paddle_graph(output),
      "{}: it is a Paddle model, which an ONNX file would replace; choose another name",
      output.string());
  for (const auto& [key, text] : options.metadata) {
    support::require(support::is_utf8(key) && support::is_utf8(text),
                     "the metadata '{}' is not UTF-8, which ONNX needs; convert it, as with iconv",
                     support::escape_non_utf8(key));
  }
  file_.emplace(output);
  if (is_paddle) stage_weights(weights_of(graph_path_));
}

void StagedModel::stage_weights(const fs::path& path) {
  weights_path_ = path;
  weights_.emplace(path);
  const support::FolderLock lock(
      path.parent_path());  // A concurrent commit briefly removes its graph.
  require_own_weights();
}

void StagedModel::require_own_weights() const {
  require_links_to_agree(
      output_, weights_path_,
      is_onnx() ? output_.parent_path() / weights_path_.filename() : weights_of(output_));
  if (!is_onnx()) require_no_sibling_graph(graph_path_);
  support::require(
      !fs::exists(weights_path_) || fs::exists(graph_path_),
      "{}: its weights would replace {}, which may belong to another graph; remove that, "
      "or choose another name, such as {}",
      output_.string(), weights_path_.string(), other_name_for(output_).string());
}

bool StagedModel::is_onnx() const { return writes_onnx(output_, options_); }

StagedModel::Summary StagedModel::write(const ir::Graph& source, const passes::Pipeline& pipeline) {
  require_utf8_interface(source);
  ir::Graph graph = working_copy(source);
  for (const auto& [key, text] : options_.metadata) graph.metadata[key] = text;
  passes::run(pipeline, graph);
  verify(graph);

  const fs::path external_data = fs::path(graph_path_) += ".data";
  const auto open_weights = [&]() -> support::StagedFile& {
    if (weights_) return *weights_;
    support::require(support::is_utf8(external_data.filename().string()),
                     "{}: the model must name this file, so the name must be UTF-8",
                     external_data.string());
    stage_weights(external_data);
    return *weights_;
  };
  backends::common::Written written =
      backend_->write(graph, source, {*file_, external_data.filename().string(), open_weights});
  if (is_onnx() && weights_) {
    written.warnings.push_back(
        fmt::format("the model exceeds 2 GiB, so its weights are in {}, which must stay beside it",
                    weights_path_.string()));
  } else if (weights_ && graph_path_ != output_ && !fs::is_symlink(weights_of(output_))) {
    written.warnings.push_back(
        fmt::format("{} is a link, so the weights are beside the graph that it leads to, in {}",
                    output_.string(), weights_path_.string()));
  }
  if (!options_.calibration_file.empty() && !written.steps.empty())
    calibration_.emplace(options_.calibration_file).write(calibration_cache(written.steps));
  return {written, static_cast<int64_t>(file_->size() + (weights_ ? weights_->size() : 0))};
}

std::vector<support::MappedFile> StagedModel::read_back() {
  // The folder doesn't exist, so that a reader finds nothing beside the files.
  const fs::path folder = "(unsaved)";
  std::vector files = {
      file_->read_back(folder / (is_onnx() ? "model.onnx" : "model" + extension_of(output_)))};
  // An ONNX model has the name of its weights file within it.
  if (weights_)
    files.push_back(
        weights_->read_back(folder / (is_onnx() ? weights_path_.filename() : "model.pdiparams")));
  return files;
}

void StagedModel::claim_in(OutputGuard& guard) const {
  guard.claim_model(output_, weights_path_);
  if (calibration_) guard.claim(options_.calibration_file);
}

void StagedModel::sync() {
  file_->sync();
  if (weights_) weights_->sync();
  if (calibration_) calibration_->sync();
}

void StagedModel::commit() {
  if (weights_) {
    // Another conversion may have taken the weights' name since it was staged.
    file_->commit_with(*weights_, [&] { require_own_weights(); });
  } else {
    file_->commit();
  }
  if (calibration_) calibration_->commit();
}

}  // namespace graphferry::driver
