#include "graphferry/graphferry.h"

#include <chrono>
#include <list>
#include <span>

#include "api/new_folders.h"
#include "check/inputs.h"
#include "check/npz.h"
#include "check/ports.h"
#include "check/progress.h"
#include "driver/conversion.h"
#include "driver/custom_ops.h"
#include "driver/describe.h"
#include "driver/guarded.h"
#include "driver/output_guard.h"
#include "driver/pipeline.h"
#include "driver/targets.h"
#include "driver/verification.h"
#include "ir/print.h"
#include "support/error.h"

namespace graphferry {
namespace {

namespace fs = std::filesystem;
using driver::Purpose;

/// The folder for the outputs of a spec's examples.
class OutputFolder {
 public:
  explicit OutputFolder(const fs::path& path) : path_(path) { new_folders_.create(path); }

  /// Returns the path of an example's output. Fails if `model` was read from that file.
  fs::path claim(const std::string& example, const char* extension, const driver::Loaded& model) {
    support::require(
        !example.empty() && example.find_first_of(std::string("/\0", 2)) == std::string::npos,
        "the example's name is not a valid file name");
    fs::path path = path_ / (example + extension);
    support::require(!fs::is_directory(path), "{} is a folder", path.string());
    if (!guard_) guard_.emplace(model.files);
    guard_->claim(path);
    return path;
  }

 private:
  fs::path path_;
  api::NewFolders new_folders_;
  std::optional<driver::OutputGuard> guard_;
};

/// Syncs the staged outputs to disk, passes the result to `before_commit`, and then commits them.
template <typename Outputs, typename Result>
void commit(Outputs&& outputs, const Result& result, const BeforeCommit<Result>& before_commit) {
  for (auto& output : outputs) output.sync();
  if (before_commit) before_commit(result);
  for (auto& output : outputs) output.commit();
}

ir::Tensors evaluate_on_own_inputs(const driver::Loaded& model) {
  const std::optional<ir::Tensors> recorded =
      checker::recorded_inputs(model.graph, model.reference_data);
  return recorded ? checker::evaluate("running", model.graph, *recorded,
                                      checker::limits_for_random_inputs())
                  : checker::run_seeded(model.graph, {}).outputs;
}

/// Runs the model, and returns its output arrays and their description. Without `inputs`, it uses
/// the model's recorded inputs, or else random ones.
std::pair<std::vector<checker::NamedTensor>, RunResult> run_model(
    const driver::Loaded& model, const std::optional<ir::Tensors>& inputs = std::nullopt) {
  const auto start = std::chrono::steady_clock::now();
  const ir::Tensors outputs =
      inputs ? checker::evaluate("running", model.graph, *inputs) : evaluate_on_own_inputs(model);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (!inputs) driver::require_valid_example(model);
  RunResult result = {{}, model.warnings, time.count()};
  std::vector<checker::NamedTensor> arrays;
  for (size_t i = 0; i < outputs.size(); ++i) {
    arrays.push_back({model.graph.outputs[i].name, outputs[i]});
    result.outputs.push_back(checker::to_port(arrays.back().name, outputs[i]));
  }
  return {arrays, result};
}

}  // namespace

ConvertResult convert(const Source& source, const fs::path& output, const ConvertOptions& options,
                      const BeforeCommit<ConvertResult>& before_commit) {
  return driver::guarded(source.path, [&] {
    api::NewFolders folders;
    folders.create_for(output, options);
    driver::StagedModel staged(output, options);
    ConvertResult result = driver::load_write_and_check(source, output, staged, options);
    commit(std::span(&staged, result.is_accepted ? 1 : 0), result, before_commit);
    return result;
  });
}

ExampleResults<ConvertResult> convert_examples(
    const Source& source, const fs::path& folder, const ConvertOptions& options,
    const BeforeCommit<ExampleResults<ConvertResult>>& before_commit) {
  return driver::guarded(source.path, [&] {
    support::require(!options.check || options.check->report.empty(),
                     "--report works with one example, not with --all-examples");
    OutputFolder destination(folder);
    std::list<driver::StagedModel> staged;
    ExampleResults<ConvertResult> results;
    bool all_pass = true;
    results.left_out = driver::for_each_example(
        driver::with_defaults_of(options.target, source),
        [&](const std::string& name, const driver::Loaded& model) {
          const fs::path output = destination.claim(name, ".onnx", model);
          results.done.push_back(
              {name, output,
               driver::write_and_check(model, "writing", staged.emplace_back(output, options),
                                       options)});
          all_pass &= results.done.back().result.is_accepted;
        });
    if (!all_pass) staged.clear();
    commit(staged, results, before_commit);
    return results;
  });
}

CheckResult check(const Source& source, const Source& converted, const CheckOptions& options) {
  return driver::guarded(source.path, [&] {
    const driver::Loaded reference = driver::load_valid(source);
    const driver::Loaded other =
        driver::load(driver::with_custom_ops_of(reference.graph, converted), driver::Purpose::Use);
    for (const driver::Loaded* model : {&reference, &other})
      driver::OutputGuard(model->files).add_files_of(options);
    driver::find_target(options.target);
    api::NewFolders folders;
    folders.create_for(options.report);
    const std::string title =
        fmt::format("{} against {}", converted.path.string(), source.path.string());
    return driver::check_around_custom_ops(
        reference.graph, other.graph, options,
        driver::check_setting(reference, other, driver::files_of(other), options, title,
                              checker::Effort::Thorough));
  });
}

RunResult run(const Source& source, const fs::path& output, const fs::path& inputs,
              const BeforeCommit<RunResult>& before_commit) {
  return driver::guarded(source.path, [&] {
    support::require(!fs::is_regular_file(output) || !driver::is_model(output),
                     "{}: it is a model, which the arrays would replace; name an .npz file",
                     output.string());
    const driver::Loaded model = driver::load(source, driver::Purpose::Use);
    driver::OutputGuard guard(model.files);
    guard.protect(inputs);
    guard.claim(output);
    api::NewFolders folders;
    folders.create_for(output);
    support::StagedFile staged(output);
    std::optional<ir::Tensors> given;
    if (!inputs.empty()) given = checker::read_inputs(model.graph, inputs);
    const auto [arrays, result] =
        support::with_location(source.path.string(), [&] { return run_model(model, given); });
    checker::write_npz(staged, arrays);
    commit(std::span(&staged, 1), result, before_commit);
    return RunResult(result);
  });
}

ExampleResults<RunResult> run_examples(
    const Source& source, const fs::path& folder,
    const BeforeCommit<ExampleResults<RunResult>>& before_commit) {
  return driver::guarded(source.path, [&] {
    OutputFolder destination(folder);
    std::list<support::StagedFile> staged;
    ExampleResults<RunResult> results;
    results.left_out =
        driver::for_each_example(source, [&](const std::string& name, const driver::Loaded& model) {
          const auto [arrays, result] = run_model(model);
          const fs::path output = destination.claim(name, ".npz", model);
          checker::write_npz(staged.emplace_back(output), arrays);
          results.done.push_back({name, output, result});
        });
    commit(staged, results, before_commit);
    return results;
  });
}

ModelInfo inspect(const Source& source) { return inspect(source, ""); }

ModelInfo inspect(const Source& source, const std::string& target) {
  return driver::guarded(source.path, [&] { return driver::describe(source, target); });
}

std::vector<TensorInfo> tensors(const Source& source) {
  return driver::guarded(source.path, [&] { return driver::list_tensors(source); });
}

std::string dump(const Source& source) {
  return driver::guarded(
      source.path, [&] { return to_string(driver::load(source, driver::Purpose::Use).graph); });
}

std::string dump_after(const std::string& pass, const Source& source, const fs::path& output,
                       const ConvertOptions& options) {
  return driver::guarded(source.path,
                         [&] { return driver::print_after(pass, source, output, options); });
}

std::vector<OperatorInfo> operators() { return driver::known_operators(); }

std::vector<std::string> targets() { return driver::target_names(); }

std::string version() { return GRAPHFERRY_VERSION; }

}  // namespace graphferry
