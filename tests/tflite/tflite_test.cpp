#include "frontends/tflite/tflite.h"

#include <cmath>
#include <fstream>
#include <numeric>
#include <set>

#include "driver/load.h"
#include "tests/support/recordings.h"

// The recorded cases test the operators. These tests cover what one recorded run can't show.
namespace graphferry::testing {
namespace {

using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

Source saved(const std::string& name) {
  return {repository("tests/tflite/files/" + name + ".tflite")};
}

driver::Loaded loaded(const Source& source) { return driver::load(source, driver::Purpose::Use); }

Tensor vector_of(const std::vector<float>& values) { return Tensor::of(values); }

Floats first_output(const Source& source, const Tensors& inputs) {
  return evaluator::evaluate(loaded(source).graph, inputs)[0].to_floats();
}

Strings names_of(const std::vector<Port>& ports) { return map(ports, std::mem_fn(&Port::name)); }

int64_t count_of(const Graph& graph, const std::string& op) {
  return std::ranges::count(ops_of(graph), op);
}

TEST(TfliteTable, EveryRowHasACase) {
  const Scratch scratch;
  std::set<std::string> covered;
  const auto add = [&](const Source& source) {
    for (const auto& [op, count] : inspect(source).operators) covered.insert(op);
  };
  for (const auto& [name, recording] : recordings("tflite")) add(recording.stage(scratch));
  add(saved("random"));
  add(saved("lsh_projection"));
  for (const mappings::ImportRow& row : frontends::tflite::table().rows())
    EXPECT_TRUE(!row.refusal.empty() || covered.contains(row.names[0])) << row.names[0];
}

TEST(TfliteTable, NamesEveryBuiltInOperator) {
  constexpr int64_t kCustom = 32, kPlaceholder = 127, kCount = 210;
  for (int64_t code = 0; code < kCount; ++code)
    EXPECT_EQ(frontends::tflite::table().find_id(code) == nullptr,
              code == kCustom || code == kPlaceholder)
        << code;
}

TEST(Tflite, ListsEachObstacleByName) {
  const auto line = [](const Obstacle& obstacle) { return obstacle.op + ": " + obstacle.reason; };
  EXPECT_THAT(map(inspect(saved("unsupported")).obstacles, line),
              ElementsAre(HasSubstr("edgetpu-custom-op: the model is compiled for the Edge TPU"),
                          HasSubstr("FlexErf: it is a TensorFlow operator"),
                          HasSubstr("STABLEHLO_CBRT: LiteRT has no kernel"),
                          HasSubstr("ADD: the fused activation 4"),
                          HasSubstr("FULLY_CONNECTED: the attribute weights_format = 1"),
                          HasSubstr("CAST: one of its tensors has the type string"),
                          HasSubstr("LESS: its int16 operands have different scales"),
                          HasSubstr("SVDF: LiteRT's integer kernel ignores its activation"),
                          HasSubstr("MUL: it reads a variable tensor")));
}

TEST(Tflite, ReadsTheChosenSignature) {
  Source source = saved("two_signatures");
  const ModelInfo first = inspect(source);
  EXPECT_THAT(first.signatures, ElementsAre("negate", "square"));
  EXPECT_THAT(first.warnings, ElementsAre(HasSubstr("--signature picks one of negate, square")));
  EXPECT_THAT(names_of(first.inputs), ElementsAre("x0"));
  EXPECT_THAT(first_output(source, {vector_of({1, 2, 3})}), ElementsAre(-1, -2, -3));

  source.signature = "square";
  EXPECT_THAT(names_of(inspect(source).inputs), ElementsAre("value"));
  EXPECT_THAT(names_of(inspect(source).outputs), ElementsAre("squared"));
  EXPECT_THAT(first_output(source, {vector_of({1, 2, 3})}), ElementsAre(1, 4, 9));

  source.signature = "cube";
  EXPECT_THAT(error_of([&] { inspect(source); }),
              HasSubstr("no signature 'cube'; the signatures are negate, square"));
  source.path = repository("examples/shapes");
  EXPECT_THAT(error_of([&] { inspect(source); }),
              HasSubstr("only a TFLite model takes --signature"));
}

TEST(Tflite, MakesNamesDistinct) {
  const ModelInfo info = inspect(saved("repeated_names"));
  EXPECT_THAT(names_of(info.inputs), ElementsAre("same", "same_1"));
  EXPECT_THAT(names_of(info.outputs), ElementsAre("tensor_2", "tensor_2_1"));
  EXPECT_THAT(first_output(saved("repeated_names"), {vector_of({5, 5, 5}), vector_of({1, 2, 3})}),
              ElementsAre(4, 3, 2));
}

TEST(Tflite, StreamsASequenceOneStepAtATime) {
  for (const char* name : {"sequence_lstm_with_everything", "sequence_lstm_int8"}) {
    const Scratch scratch;
    const Recording& recording = recordings("tflite").at(std::string("litert/recurrent/") + name);
    Source source = recording.stage(scratch);
    EXPECT_THAT(inspect(source).warnings, ElementsAre(HasSubstr("each run starts afresh")));
    const Tensor& steps = recording.arrays.at("in/x0");
    const Tensor whole = evaluator::evaluate(loaded(source).graph, {steps})[0];

    source.expose_state = true;
    source.input_shapes["x0"] = {"2", "1", "4"};
    const Graph graph = loaded(source).graph;
    ASSERT_EQ(graph.inputs().size(), 3);
    EXPECT_EQ(graph.outputs[2].name, graph.inputs()[2].name() + "_next");
    EXPECT_EQ(count_of(graph, "Loop"), 0);
    Tensors values = map(graph.inputs(), [](Value x) {
      constexpr int64_t kZeroPoint = -3;
      const Ints shape = *static_shape(x.shape());
      return Tensor::of(Ints(product(shape), x.dtype() == DType::Int8 ? kZeroPoint : 0), shape)
          .cast(x.dtype());
    });
    for (int64_t time = 0; time < steps.dim(1); ++time) {
      const auto step_of = [&](const Tensor& x) {
        return evaluator::evaluate(Op::Gather, {{"axis", 1}}, {x, Tensor::of(Ints{time})})[0];
      };
      values[0] = step_of(steps);
      values = evaluator::evaluate(graph, values);
      EXPECT_TRUE(close(step_of(whole), values[0])) << name << ", step " << time;
    }
  }
}

TEST(Tflite, ExposesAResourceVariable) {
  const Scratch scratch;
  Source source = recordings("tflite").at("litert/recurrent/variable").stage(scratch);
  source.expose_state = true;
  const ModelInfo info = inspect(source);
  EXPECT_THAT(names_of(info.inputs), ElementsAre("x0", "total"));
  EXPECT_THAT(names_of(info.outputs), ElementsAre("y0", "total_next"));
  EXPECT_THAT(info.warnings, ElementsAre(HasSubstr("'total' may not start from zeros")));
  const Tensors results =
      evaluator::evaluate(loaded(source).graph, {vector_of({1, 2, 3}), vector_of({10, 20, 30})});
  EXPECT_THAT(results[1].to_floats(), ElementsAre(11, 22, 33));
}

TEST(Tflite, CarriesLabelsAndNormalizationToOnnx) {
  const Scratch scratch;
  convert(saved("with_metadata"), scratch / "m.onnx");
  EXPECT_THAT(read_onnx(scratch / "m.onnx").metadata,
              UnorderedElementsAre(Pair("name", "Tiny"), Pair("version", "v1"),
                                   Pair("x0.mean", "127.5,0.25"), Pair("x0.std", "2"),
                                   Pair("y0.description", "How likely"),
                                   Pair("y0.labels", "cat\ndog\nbird\n")));
}

TEST(Tflite, WarnsOfDamagedMetadata) {
  const Scratch scratch;
  std::string bytes = read_file(saved("with_metadata").path);
  bytes[bytes.find("dog")] = 'f';
  const driver::Loaded model = loaded({scratch.write("m.tflite", bytes)});
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("'names.txt' is damaged")));
  EXPECT_THAT(model.graph.metadata, IsEmpty());
}

TEST(Tflite, MapsWeightsBeyondTwoGigabytes) {
  constexpr uint64_t kNear = 1001, kFar = (uint64_t{5} << 29) + 1;
  const auto encoded = [](uint64_t offset) {
    return std::string(reinterpret_cast<char*>(&offset), sizeof offset);
  };
  std::string bytes = read_file(saved("weights_after_the_model").path);
  bytes.replace(bytes.find(encoded(kNear)), sizeof kNear, encoded(kFar));
  const Scratch scratch;
  const Source source = {scratch.write("m.tflite", bytes)};
  EXPECT_THAT(error_of([&] { inspect(source); }),
              HasSubstr("tensor 1 (''): its 12 bytes at offset 2684354561 lie past the end"));

  // Most file systems give the gap no space on the disk.
  std::fstream(source.path, std::ios::binary | std::ios::in | std::ios::out).seekp(kFar)
      << bytes.substr(kNear);
  EXPECT_THAT(first_output(source, {vector_of({10, 20, 30})}), ElementsAre(11, 22, 33));
}

TEST(Tflite, TransposesOnlyAtTheEnds) {
  Source source = saved("residual_int8");
  EXPECT_EQ(count_of(optimized(loaded(source).graph), "Transpose"), 2);
  source.channels_first = true;
  EXPECT_EQ(count_of(optimized(loaded(source).graph), "Transpose"), 0);
  EXPECT_THAT(*inspect(source).inputs[0].shape, ElementsAre("x0_dim0", "3", "6", "5"));
}

TEST(Tflite, WritesQuantizedLayersInTheFormThatRuntimesFuse) {
  const Scratch scratch;
  EXPECT_EQ(convert(saved("residual_int8"), scratch / "m.onnx").check.verdict, Verdict::Match);
  const Graph graph = read_onnx(scratch / "m.onnx");
  for_each_node(graph.body, [](const Node& node) {
    if (node.op != Op::Conv) return;
    for (Value operand : node.inputs) EXPECT_EQ(operand.producer(), Op::DequantizeLinear);
  });
  const auto is_unsigned = [](const Node& node) {
    return node.op == Op::QuantizeLinear && node.outputs[0].dtype() == DType::UInt8;
  };
  // Products with signed weights would saturate on processors without VNNI.
  for (Value constant : constants_of(graph))
    EXPECT_FALSE(constant.rank() == 4 && constant.dtype() == DType::Int8);
  EXPECT_EQ(count_of(graph, "Conv"), 3);
  // The input, the three convolutions, and the two operands of the sum once more for OpenVINO.
  EXPECT_EQ(std::ranges::count_if(graph.body.nodes, is_unsigned), 6);
}

TEST(Tflite, DequantizingRemovesAllRounding) {
  Source source = saved("residual_int8");
  std::mt19937 engine = seeded_engine();
  const Tensor x = random_floats({2, 6, 5, 3}, engine);
  const Floats rounded = first_output(source, {x});
  source.dequantize = true;
  EXPECT_THAT(ops_of(loaded(source).graph),
              AllOf(Not(Contains("Round")), Not(Contains("QuantizeLinear")),
                    Not(Contains("DequantizeLinear"))));
  EXPECT_THAT(first_output(source, {x}),
              AllOf(::testing::Pointwise(DoubleNear(0.15), rounded), Not(rounded)));
}

TEST(Tflite, EndsADetectorAtItsDecodedBoxes) {
  const Scratch scratch;
  const Recording& recording = recordings("tflite").at("litert/detection/postprocess_by_box");
  Source source = recording.stage(scratch);
  source.nms = "none";
  EXPECT_THAT(names_of(inspect(source).outputs), ElementsAre("boxes", "scores"));
  const Tensors found = evaluator::evaluate(
      loaded(source).graph, {recording.arrays.at("in/x0"), recording.arrays.at("in/x1")});
  EXPECT_THAT(found[0].to_floats(),
              Contains(DoubleNear(recording.arrays.at("out/0").to_floats()[0], 1e-6)));
  EXPECT_THAT(found[1].shape(), ElementsAre(1, 9, 3));
}

TEST(Tflite, AppliesAUsersMappingToRealValues) {
  const Scratch scratch;
  Source source = saved("custom_operator");
  EXPECT_THAT(error_of([&] { loaded(source); }),
              HasSubstr("Scale x1 (operator 0): this operator is not supported"));
  source.mappings = {scratch.write("my.yaml", R"(
version: 1
tflite:
  - {op: Scale, attrs: {factor: 1}, steps: [{onnx: Mul, inputs: [X, factor]}]}
)")};
  // The scales are 0.2 and 0.5, so a factor of 2.5 keeps the integers.
  EXPECT_THAT(first_output(source, {Tensor::of(Ints{-7, 0, 90}).cast(DType::Int8)}),
              ElementsAre(-7, 0, 90));
}

TEST(Tflite, DrawsFromTheRightDistributions) {
  const driver::Loaded model = loaded(saved("random"));
  EXPECT_EQ(model.warnings.size(), 3);
  const Tensors draws =
      evaluator::evaluate(model.graph, {vector_of({0, std::log(3.0F)}).reshaped({1, 2})});
  const auto mean_square = [](const Tensor& tensor) {
    const Floats values = tensor.to_floats();
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
           static_cast<double>(values.size());
  };
  EXPECT_THAT(map(draws, mean_square),
              ElementsAre(DoubleNear(1.0 / 3, 0.03), DoubleNear(1, 0.15), DoubleNear(0.75, 0.04)));
}

TEST(Tflite, ProjectsHashesAsLiteRtDoes) {
  const Tensors codes =
      evaluator::evaluate(loaded(saved("lsh_projection")).graph,
                          {Tensor::of(Ints{12, 345, 6789}, {3, 1}).cast(DType::Int32)});
  EXPECT_THAT(codes[0].to_ints(), ElementsAre(1, 14));
  EXPECT_THAT(codes[1].to_ints(), ElementsAre(0, 0, 1, 1, 1, 0));
}

TEST(TfliteDamage, NamesThePartThatIsCutOff) {
  const Scratch scratch;
  const std::string bytes = read_file(saved("residual_int8").path);
  const auto error_at = [&](size_t size) {
    return error_of([&] { inspect({scratch.write("m.tflite", bytes.substr(0, size))}); });
  };
  EXPECT_THAT(error_at(8),
              AllOf(HasSubstr("bad input"), HasSubstr("m.tflite: the model's header is damaged")));
  EXPECT_THAT(error_at(bytes.size() - 8),
              HasSubstr("operator code 0 is damaged, or lies past the end of the file"));
}

TEST(TfliteDamage, RejectsASubgraphThatCallsItself) {
  EXPECT_THAT(error_of([] { inspect(saved("calls_itself")); }),
              HasSubstr("(STABLEHLO_COMPOSITE): subgraph 1 calls itself"));
}

/// `error_of` fails the test on an internal error, and the sanitizers on a stray access.
TEST(TfliteDamage, SurvivesAChangeToAnyWord) {
  const Scratch scratch;
  for (const char* name :
       {"layers/densify_blocks", "recurrent/variable", "detection/postprocess_by_class"}) {
    const std::string original(
        recordings("tflite").at(std::string("litert/") + name).arrays.at("graph").bytes());
    int64_t rejected = 0;
    for (size_t at = 0; at < original.size(); at += 4) {
      std::string bytes = original;
      bytes[at] = static_cast<char>(bytes[at] ^ (at % 12 == 0 ? 0x01 : 0x84));
      const Source source = {.path = "m.tflite", .in_memory = {{"m.tflite", bytes}}};
      rejected += error_of([&] { loaded(source); }) == "no error" ? 0 : 1;
    }
    EXPECT_GT(rejected, 20) << name;
  }
}

}  // namespace
}  // namespace graphferry::testing
