#include "driver/runtimes.h"

#include <runtime_script.h>

#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>

#include "check/npz.h"
#include "driver/ports.h"
#include "support/error.h"
#include "support/os/process.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;
using checker::Runtime;
using checker::RuntimeAnswer;
using nlohmann::json;
using Status = RuntimeAnswer::Status;
using Role = support::InputFiles::Role;

struct KnownRuntime {
  /// Its name as a target, and in the script.
  std::string_view target;
  const char* name;
  bool can_disable_optimizations = false;
  double approximation = 0;
};

constexpr auto kRuntimes = std::to_array<KnownRuntime>({
    {"litert", "LiteRT"},
    {"mnn", "MNN", false, 5e-3},
    {"ncnn", "ncnn"},
    {"onnxruntime", "onnxruntime", true},
    {"opencv4", "OpenCV"},
    {"opencv5", "OpenCV"},
    {"openvino", "OpenVINO"},
    {"paddle", "Paddle", true},
    {"paddle-lite", "Paddle Lite"},
});

/// Allows for slow machines: a minute, and a second for each megabyte of weights.
std::chrono::seconds timeout_for(const Loaded& model) {
  return std::chrono::seconds(60 + (model.weight_bytes >> 20));
}

void write_file(const fs::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  support::require(bool(file << text << std::flush), "{}: it can't be written", path.string());
}

/// Encodes a path as numbers, since JSON can't hold one that is not UTF-8.
json encode_path(const fs::path& path) {
  const std::string text = path.empty() ? "" : fs::absolute(path).string();
  return std::vector<uint8_t>(text.begin(), text.end());
}

std::string last_line_of(const fs::path& log) {
  constexpr size_t kMaxLength = 200;
  std::ifstream file(log);
  std::string last;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty()) last = ": " + line.substr(0, kMaxLength);
  }
  return last;
}

RuntimeAnswer read_answer(const fs::path& folder, support::ProcessEnd end, size_t samples) {
  const json reply = json::parse(std::ifstream(folder / "answer.json"), nullptr, false);
  const std::string step = reply.is_object() ? reply.value("step", "") : "";
  const std::string ending = end == support::ProcessEnd::TimedOut
                                 ? "gave no answer in time"
                                 : "crashed" + last_line_of(folder / "log");
  if (step.empty() || step == "importing") return {Status::Missing, "", "Python " + ending};
  RuntimeAnswer answer = {Status::Ran, reply.at("version"), reply.at("detail")};
  if (step == "missing") return {Status::Missing, "", answer.detail};
  if (step == "failed")
    return {Status::Failed, answer.version, "it rejects the file: " + answer.detail};
  if (step == "too old") return {Status::NoAnswer, answer.version, "it is too old for this file"};
  if (end == support::ProcessEnd::TimedOut)
    return {Status::NoAnswer, answer.version, "it " + ending};
  if (step == "loading") return {Status::Failed, answer.version, "it " + ending};
  for (size_t i = 0; i < samples; ++i) {
    RuntimeAnswer::Result& result = answer.results.emplace_back();
    const json& errors = reply.at("errors");
    if (i >= errors.size() || !errors[i].get<std::string>().empty()) {
      result.error =
          i >= errors.size() ? "it " + ending : "it fails: " + errors[i].get<std::string>();
      continue;
    }
    result.outputs =
        support::map(checker::read_npz(folder / fmt::format("outputs{}.npz", i)),
                     [](const checker::NamedTensor& array) { return array.tensor.clone(); });
  }
  return answer;
}

RuntimeAnswer run_script(const fs::path& python, std::string_view target, ModelFiles files,
                         const std::vector<ir::Tensors>& samples, Runtime::Settings settings,
                         std::chrono::seconds timeout) {
  const support::TemporaryFolder scratch;
  const fs::path& folder = scratch.path();
  if (!files.unsaved.empty()) {
    fs::create_directory(folder / "model");
    for (const support::MappedFile& file : files.unsaved)
      write_file(folder / "model" / file.path().filename(), file.bytes());
    files.graph = folder / "model" / files.graph.filename();
    if (!files.weights.empty()) files.weights = folder / "model" / files.weights.filename();
  }
  for (size_t i = 0; i < samples.size(); ++i) {
    checker::write_npz(folder / fmt::format("inputs{}.npz", i),
                       support::map(support::iota(0, std::ssize(samples[i])), [&](int64_t k) {
                         return checker::NamedTensor{std::to_string(k), samples[i][k]};
                       }));
  }
  const json request = {{"runtime", target},
                        {"model", encode_path(files.graph)},
                        {"weights", encode_path(files.weights)},
                        {"optimizes", settings == Runtime::Settings::Default},
                        {"inputs", files.inputs},
                        {"outputs", files.outputs},
                        {"signature", files.signature},
                        {"samples", samples.size()}};
  write_file(folder / "request.json", request.dump(-1, ' ', true, json::error_handler_t::replace));
  // Python imports from the script's folder, so the script must not lie beside the user's files.
  write_file(folder / "run_in_runtime.py", kRuntimeScript);
  const support::ProcessEnd end = support::with_location("--python", [&] {
    return support::run_process({python.string(), "-B", (folder / "run_in_runtime.py").string()},
                                folder / "log", timeout);
  });
  return read_answer(folder, end, samples.size());
}

/// Parses the first two numbers of a version, as `Imported::releases` has them.
std::pair<int, int> parse_release(const std::string& version) {
  std::pair<int, int> release;
  const char* end = version.data() + version.size();
  const char* dot = std::from_chars(version.data(), end, release.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, release.second);
  return release;
}

/// Returns the error of the runtime's kernels on this model, as a fraction of the largest output.
double approximation_of(const KnownRuntime& runtime, const Loaded& model) {
  // With an `accuracy_level`, this operator rounds its activations to 8 bits.
  constexpr double kRoundedActivations = 0.02;
  if (model.op_counts.contains("com.microsoft.MatMulNBits")) return kRoundedActivations;
  if (runtime.target != "litert" || model.reference_data.quantized.empty())
    return runtime.approximation;
  // LiteRT's integer kernels round twice. With dynamic-range weights, each layer rounds its input.
  constexpr double kFixedPoint = 0.02, kDynamicRange = 0.05;
  return count_nodes(model.graph, ir::Op::QuantizeLinear) > 0 ? kFixedPoint : kDynamicRange;
}

}  // namespace

ModelFiles files_of(const Loaded& model) {
  std::vector<fs::path> weights;
  for (const support::InputFiles::Entry& entry : model.files.entries()) {
    if (entry.role == Role::Weights) weights.push_back(entry.path);
  }
  const auto names = [](const std::vector<Port>& ports) {
    return support::map(ports, std::mem_fn(&Port::name));
  };
  return {model.path,
          weights.empty()       ? fs::path()
          : weights.size() == 1 ? weights[0]
                                : weights[0].parent_path(),
          names(input_ports(model)),
          names(output_ports(model)),
          {},
          model.signature};
}

Runtime framework_of(const Loaded& source, const fs::path& python) {
  if (source.framework.empty()) return {"its framework", {}, "graphferry can't run that one"};
  Runtime runtime = runtime_for(source.framework, source, files_of(source), python);
  if (!source.change.empty()) return {runtime.name, {}, source.change};
  if (!runtime.run) return runtime;
  runtime.run = [run = runtime.run, releases = source.releases](const auto& samples,
                                                                Runtime::Settings settings) {
    RuntimeAnswer answer = run(samples, settings);
    if (!releases.contains(parse_release(answer.version)))
      answer.caveat =
          "it differs, but this release computes some of the model's operators differently from "
          "the one that wrote the file";
    return answer;
  };
  return runtime;
}

Runtime runtime_for(const std::string& target, const Loaded& converted, const ModelFiles& files,
                    const fs::path& python) {
  const std::string& chosen = target.empty() ? converted.framework : target;
  const auto known = std::ranges::find(kRuntimes, chosen, &KnownRuntime::target);
  if (known == kRuntimes.end())
    return {chosen.empty() ? "its framework" : chosen, {}, "graphferry can't run that one"};
  if (files.unsaved.empty() && !fs::is_regular_file(files.graph))
    return {known->name, {}, "the model is in an archive or in memory"};
  const auto run = [=, timeout = timeout_for(converted)](const auto& samples,
                                                         Runtime::Settings settings) {
    return run_script(python, known->target, files, samples, settings, timeout);
  };
  return {known->name, run, "", known->can_disable_optimizations,
          approximation_of(*known, converted)};
}

}  // namespace graphferry::driver
