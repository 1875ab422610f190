#include "driver/round_trip_cases.h"

#include <nlohmann/json.hpp>

#include "check/inputs.h"
#include "check/npz.h"
#include "frontends/nnapi/spec/spec.h"
#include "support/error.h"
#include "support/os/mapped_file.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// Returns the first of MODEL.SUFFIX, FOLDER/SUFFIX and FOLDER.SUFFIX that exists, or an empty
/// path.
fs::path find_side_file(const fs::path& model, const std::string& suffix) {
  const fs::path folder = fs::absolute(model).lexically_normal().parent_path();
  for (const fs::path& path : {fs::path(model).replace_extension(suffix), folder / suffix,
                               fs::path(folder) += "." + suffix}) {
    if (fs::is_regular_file(path)) return path;
  }
  return {};
}

support::Strings split_at_commas(const std::string& text) {
  support::Strings parts(1);
  for (char c : text) {
    if (c == ',') {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

/// An .expected.npz file: the arrays EXAMPLE/in/N and EXAMPLE/out/N, and a manifest in JSON.
class Bundle {
 public:
  explicit Bundle(const fs::path& path) {
    for (checker::NamedTensor& array : checker::read_npz(path))
      arrays_[array.name] = std::move(array.tensor);
    const support::Ints text = array("manifest").to_ints();
    manifest_ = json::parse(std::u32string(text.begin(), text.end()));
  }

  /// Applies the outputs and input shapes that the recording was made with.
  void adjust(Source& source) const {
    if (manifest_.contains("seeded_weights"))
      support::refuse("it was recorded with generated weights, which are not beside the graph");
    const auto words = manifest_.value("args", support::Strings());
    for (size_t i = 0; i + 1 < words.size(); i += 2) {
      const std::string& value = words[i + 1];
      if (words[i] == "--outputs") source.outputs = split_at_commas(value);
      if (const size_t equals = value.rfind('='); words[i] == "--input-shape")
        source.input_shapes[value.substr(0, equals)] = split_at_commas(value.substr(equals + 1));
    }
  }

  std::vector<ir::Recording> recordings(const ir::Graph& graph) const {
    std::vector<ir::Recording> all;
    for (const json& example : manifest_.at("examples")) {
      if (example.contains("skip")) continue;
      const std::string name = example.at("name");
      ir::Recording& recording = all.emplace_back();
      recording.title = "the recording " + name;
      const json& inputs = example.at("inputs");
      for (size_t i = 0; i < inputs.size(); ++i)
        recording.inputs[inputs[i].at("name")] = array(fmt::format("{}/in/{}", name, i));
      const json& outputs = example.at("outputs");
      support::require(outputs.size() == graph.outputs.size(),
                       "{} has {} outputs, and the model {}", name, outputs.size(),
                       graph.outputs.size());
      for (size_t i = 0; i < outputs.size(); ++i) {
        recording.outputs[graph.outputs[i].name] = {array(fmt::format("{}/out/{}", name, i)), true,
                                                    outputs[i].at("atol"), outputs[i].at("rtol")};
      }
      support::require(checker::recorded_inputs(graph, {{}, recording}).has_value(),
                       "the inputs of {} don't fit the model", name);
    }
    return all;
  }

 private:
  const ir::Tensor& array(const std::string& name) const {
    support::require(arrays_.contains(name), "it lacks the array '{}'", name);
    return arrays_.at(name);
  }

  std::map<std::string, ir::Tensor> arrays_;
  json manifest_;
};

/// Each hop is compared with the recorded outputs, and with the source on the same inputs.
void add_recording(Case& start, const ir::Recording& recording) {
  const std::set<std::string>& quantized = start.model.reference_data.quantized;
  start.references.push_back(
      {"the source", {}, {quantized, {{recording.title, recording.inputs, {}}}}});
  start.references.push_back({recording.title, {}, {quantized, recording}});
  ++start.recordings;
}

Case load_bundled(Source source, const fs::path& path, support::InputFiles& files) {
  try {
    const Bundle bundle(path);
    support::with_location(path.string(), [&] { bundle.adjust(source); });
    Case start = {load(source, Purpose::Use, files)};
    for (const auto& recording : support::with_location(
             path.string(), [&] { return bundle.recordings(start.model.graph); }))
      add_recording(start, recording);
    return start;
  } catch (const json::exception& error) {
    support::fail("{}: its manifest is damaged: {}", path.string(), error.what());
  }
}

}  // namespace

support::Strings examples_to_try(const fs::path& model) {
  try {
    const support::MappedFile file(model);
    if (!frontends::nnapi::Spec::recognizes(file.bytes())) return {""};
    const frontends::nnapi::Spec spec(file.bytes(), model);
    support::Strings names = spec.names();
    std::erase_if(names, [&](const std::string& name) { return spec.must_fail(name); });
    return names;
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    return {""};  // Loading the model will report the error.
  }
}

Case load_case(const Source& source, support::InputFiles& files) {
  const fs::path bundle =
      source.example.empty() ? find_side_file(source.path, "expected.npz") : fs::path();
  const fs::path inputs = find_side_file(source.path, "inputs.npz");
  const fs::path outputs = find_side_file(source.path, "outputs.npz");
  for (const fs::path& path : {source.path, bundle, inputs, outputs}) files.add(path);
  Case start = bundle.empty() ? Case{load(source, Purpose::Use, files)}
                              : load_bundled(source, bundle, files);
  if (start.model.reference_data.recording)
    add_recording(start, *start.model.reference_data.recording);

  const ir::ReferenceData plain = {start.model.reference_data.quantized, std::nullopt};
  if (!inputs.empty() || start.references.empty())
    start.references.push_back({"the source", {inputs}, plain});
  if (!outputs.empty()) {
    support::require(!inputs.empty(), "{}: the inputs that gave it are not beside it",
                     outputs.string());
    start.references.push_back({outputs.filename().string(), {inputs, outputs}, plain});
    ++start.recordings;
  }
  return start;
}

}  // namespace graphferry::driver
