#include "tests/support/recordings.h"

#include "check/npz.h"
#include "driver/load.h"
#include "tests/support/refusals.h"

namespace graphferry::testing {

Source Recording::stage(const Scratch& scratch) const {
  const bool is_paddle = arrays.contains("weights");
  if (is_paddle && arrays.at("weights").size() > 0)
    scratch.write("model.pdiparams", arrays.at("weights").bytes());
  const char* name = !is_paddle ? "model" : is_json() ? "model.json" : "model.pdmodel";
  Source source = {scratch.write(name, arrays.at("graph").bytes())};
  if (arrays.contains("outputs")) source.outputs = {std::string(arrays.at("outputs").bytes())};
  return source;
}

void Recording::expect_outputs_of(const Graph& graph) const {
  // Paddle takes and returns 16-bit integers as int32.
  const auto as_in_graph = [](const Tensor& recorded, DType dtype) {
    return recorded.dtype() == DType::Int16 && dtype == DType::Int32 ? recorded.cast(dtype)
                                                                     : recorded;
  };
  const Tensors inputs = map(graph.inputs(), [&](Value input) {
    return as_in_graph(arrays.at("in/" + input.name()), input.dtype());
  });
  const Tensors outputs = evaluator::evaluate(graph, inputs);
  EXPECT_FALSE(arrays.contains(fmt::format("out/{}", outputs.size())));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor expected = as_in_graph(arrays.at(fmt::format("out/{}", i)), outputs[i].dtype());
    const auto atol = arrays.find(fmt::format("atol/{}", i));
    if (atol == arrays.end()) {
      EXPECT_TRUE(close(expected, outputs[i])) << "output " << i;
      continue;
    }
    EXPECT_EQ(describe(outputs[i]), describe(expected));
    EXPECT_THAT(outputs[i].to_floats(),
                ::testing::Pointwise(::testing::DoubleNear(atol->second.to_floats()[0]),
                                     expected.to_floats()));
  }
}

const std::map<std::string, Recording>& recordings(const std::string& format) {
  static std::map<std::string, std::map<std::string, Recording>> by_format;
  std::map<std::string, Recording>& found = by_format[format];
  if (!found.empty()) return found;
  for (const fs::directory_entry& file :
       fs::recursive_directory_iterator(repository("tests/" + format + "/recordings"))) {
    if (!file.is_regular_file()) continue;
    const fs::path family = file.path().parent_path().filename() / file.path().stem();
    for (const auto& [key, tensor] : checker::read_npz(file.path()))
      found[(family / key.substr(0, key.find('/'))).generic_string()]
          .arrays[key.substr(key.find('/') + 1)] = tensor;
  }
  return found;
}

Graph RecordedCase::load() const { return driver::load(source_, driver::Purpose::Use).graph; }

void RecordedCase::expect_outputs_through_onnx(const Graph& graph,
                                               std::optional<int64_t> opset) const {
  recording_.expect_outputs_of(read_onnx(write_onnx(graph, scratch_ / "model.onnx", opset)));
}

namespace {

std::string name_of(const RecordedCase::ParamType& which) {
  return which.first + "/" + which.second;
}

TEST_P(RecordedCase, EvaluatesAsItsFrameworkDid) { recording_.expect_outputs_of(load()); }

TEST_P(RecordedCase, SurvivesOnnx) { expect_outputs_through_onnx(load()); }

TEST_P(RecordedCase, SurvivesOptimizing) { expect_outputs_through_onnx(optimized(load())); }

TEST_P(RecordedCase, IsRightOrRefusedInOtherOpsets) {
  const Graph graph = load();
  expect_outputs_through_onnx(graph, 21);
  for (int64_t opset : {7, 9, 10, 11, 13}) {
    SCOPED_TRACE(opset);
    expect_listed_opset_refusal(opset,
                                error_of([&] { expect_outputs_through_onnx(graph, opset); }));
  }
}

TEST_P(RecordedCase, IsRightOrRefusedWithDynamicShapes) {
  // Dimensions of size 1 stay static, because frameworks also treat them differently.
  for (const Port& input : inspect(source_).inputs) {
    Strings& dims = source_.input_shapes[input.name] = *input.shape;
    std::ranges::replace_if(
        dims, [](const std::string& dim) { return dim != "1"; }, "?");
  }
  const std::string message = error_of([&] {
    const Graph graph = load();
    recording_.expect_outputs_of(graph);
    expect_outputs_through_onnx(optimized(graph));
  });
  const std::string error = message.substr(0, message.find("\nTo convert the part before them"));
  const bool is_refused = error.starts_with("unsupported");
  EXPECT_TRUE(is_refused || error == "no error") << error;
  // The cause follows the last location in the message. One of the locations is a temporary path.
  expect_listed_shape_refusal(name_of(GetParam()),
                              is_refused ? error.substr(error.rfind(": ") + 2) : "");
}

auto cases_of(const std::string& format) {
  return ::testing::ValuesIn(
      map(recordings(format), [&](const auto& entry) { return std::pair(format, entry.first); }));
}

std::string test_name(const ::testing::TestParamInfo<RecordedCase::ParamType>& test) {
  std::string name = test.param.second;
  std::ranges::replace_if(
      name, [](char c) { return c == '/' || c == '.'; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Cntk, RecordedCase, cases_of("cntk"), test_name);
INSTANTIATE_TEST_SUITE_P(Onnx, RecordedCase, cases_of("onnx"), test_name);
INSTANTIATE_TEST_SUITE_P(Paddle, RecordedCase, cases_of("paddle"), test_name);
INSTANTIATE_TEST_SUITE_P(Tflite, RecordedCase, cases_of("tflite"), test_name);

}  // namespace
}  // namespace graphferry::testing
