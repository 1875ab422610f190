#include <onnx/onnx_pb.h>

#include <cmath>

#include "graphferry/model.h"
#include "tests/support/recordings.h"

// Tests user-supplied mapping files.
namespace graphferry::testing {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;
using Numbers = std::vector<float>;

class UserMappings : public ::testing::Test {
 protected:
  /// y = my.Op(x), where x has four floats.
  void SetUp() override {
    model_.set_ir_version(8);
    model_.add_opset_import()->set_version(13);
    onnx::GraphProto& graph = *model_.mutable_graph();
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name("x");
    input.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
    input.mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim()->set_dim_value(4);
    graph.add_output()->set_name("y");
    node_ = graph.add_node();
    node_->set_domain("my");
    node_->set_op_type("Op");
    node_->add_input("x");
    node_->add_output("y");
  }

  void set(const std::string& name, float value) {
    onnx::AttributeProto& attribute = *node_->add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::FLOAT);
    attribute.set_f(value);
  }

  Source with(const std::string& text) const {
    return {.path = scratch_.write("m.onnx", model_.SerializeAsString()),
            .mappings = {scratch_.write("my.yaml", text)}};
  }
  /// The row's keys start on line 4.
  Source with_row(const std::string& keys) const {
    return with("version: 1\nonnx:\n- {op: my.Op,\n" + keys + "}\n");
  }

  static Numbers result_of(const Source& source) {
    return load(source).run({Array::of("float32", {4}, Numbers{-2, -1, 1, 2})})[0].values<float>();
  }
  static std::string error_in(const Source& source) {
    return error_of([&] { load(source); });
  }

  Scratch scratch_;
  onnx::ModelProto model_;
  onnx::NodeProto* node_ = nullptr;
};

constexpr const char* kRmsNorm = R"(attrs: {epsilon: 1.5}, steps: [
  {onnx: Mul, inputs: [X, X], outputs: squares},
  {onnx: ReduceMean, inputs: [squares], outputs: mean, attrs: {axes: [-1]}},
  {onnx: Add, inputs: [mean, epsilon], outputs: padded},
  {onnx: Sqrt, inputs: [padded], outputs: root},
  {onnx: Div, inputs: [X, root]}])";

TEST_F(UserMappings, ComposeOperatorsWithTheModelsAttributes) {
  EXPECT_THAT(result_of(with_row(kRmsNorm)), ElementsAre(-1, -0.5, 0.5, 1));
  set("epsilon", 13.5);
  EXPECT_THAT(result_of(with_row(kRmsNorm)), ElementsAre(-0.5, -0.25, 0.25, 0.5));
  const ConvertResult result = convert(with_row(kRmsNorm), scratch_ / "out.onnx");
  EXPECT_EQ(result.check.verdict, Verdict::Match);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("my.yaml:3")));
  EXPECT_THAT(result_of({scratch_ / "out.onnx"}), ElementsAre(-0.5, -0.25, 0.25, 0.5));
}

TEST_F(UserMappings, GiveOperandsAndAttributes) {
  set("slope", 0.25);
  const auto result = [&](const std::string& step) {
    return result_of(with_row("attrs: {slope: 0.25, top: ~}, steps: [" + step + "]"));
  };
  EXPECT_THAT(result("{onnx: LeakyRelu, attrs: {alpha: {from: slope}}}"),
              ElementsAre(-0.5, -0.25, 1, 2));
  EXPECT_THAT(result("{onnx: Clip, inputs: [X, ~, 1]}"), ElementsAre(-2, -1, 1, 1));
  EXPECT_THAT(result("{onnx: Clip, inputs: [X, 0, top]}"), ElementsAre(0, 0, 1, 2));
  EXPECT_THAT(result("{onnx: Sub, inputs: [1, X]}"), ElementsAre(3, 2, 0, -1));
  EXPECT_THAT(result("{onnx: Slice, inputs: [X, [1], [3]]}"), ElementsAre(-1, 1));
  EXPECT_THAT(result("{onnx: Gather, inputs: [X, {value: 3, type: int64}]}"), ElementsAre(2));
  EXPECT_THAT(result("{onnx: Split, outputs: [a, b]}, {onnx: Mul, inputs: [a, b]}"),
              ElementsAre(-2, -2));
}

TEST_F(UserMappings, RefuseWhatARowDoesNotAccountFor) {
  set("scale", 3);
  for (const char* attrs : {"{}", "{scale: 1}", "{scale: ~}"}) {
    EXPECT_THAT(error_in(with_row(fmt::format("attrs: {}, steps: [{{onnx: Neg}}]", attrs))),
                AllOf(HasSubstr("unsupported"), HasSubstr("the attribute scale = 3")));
  }
  EXPECT_THAT(result_of(with_row("ignore: {unused: scale}, steps: [{onnx: Neg}]")),
              ElementsAre(2, 1, -1, -2));
}

TEST_F(UserMappings, GoBeforeTheBuiltInRowsOrAmendThem) {
  node_->clear_domain();
  node_->set_op_type("Relu");
  EXPECT_THAT(result_of(with("version: 1\nonnx: [{op: Relu, steps: [{onnx: Abs}]}]")),
              ElementsAre(2, 1, 1, 2));
  set("hint", 1);
  EXPECT_THAT(error_in(with("version: 1\npaddle: [{op: relu, ignore: {a hint: hint}}]")),
              HasSubstr("hint = 1"));
  EXPECT_THAT(result_of(with("version: 1\nonnx: [{op: Relu, ignore: {a hint: hint}}]")),
              ElementsAre(0, 0, 1, 2));
}

TEST_F(UserMappings, AreReadAsEditorsSaveThem) {
  EXPECT_THAT(
      result_of(with("\xEF\xBB\xBF---\r\nversion: 1\r\nonnx:\r\n  - op: my.Op\r\n    steps:\r\n"
                     "      - onnx: Neg\r\n")),
      ElementsAre(2, 1, -1, -2));
}

TEST_F(UserMappings, NameTheLineOfAMistakeInARow) {
  const std::map<std::string, std::string> mistakes = {
      {"\nstep: []", "5: the key 'step' is not one of"},
      {"steps: []", "4: no step gives the output Out"},
      {"steps: {onnx: Neg}", "4: expected a list"},
      {"steps: [\n{onnx: Sigmod}]",
       "5: 'Sigmod' is not an ONNX operator that is supported; the nearest are Sigmoid"},
      {"steps: [{onnx: Loop}]", "4: Loop needs a subgraph"},
      {"steps: [{onnx: Add,\ninputs: [X, Z]}]", "5: 'Z' is not a number"},
      {"steps: [{onnx: Neg, inputs: [X, X]}]", "4: Neg has only 1 input"},
      {"steps: [{onnx: Neg, outputs: X}]", "4: X is defined twice"},
      {"steps: [{onnx: Elu, attrs: {beta: 1}}]", "4: Elu has no attribute beta"},
      {"steps: [{onnx: Elu, attrs: {alpha: {from: a}}}]", "4: 'a' is not among the row's attrs"},
      {"inputs: [X, X], steps: [{onnx: Add}]", "4: X is given twice"},
      {"ignore: {why: a}", "3: my.Op is not built in"},
      {"inputs: X", "3: a row needs steps"},
      {"steps: [\n{onnx: Add, inputs: [X, [1.0, 2.0]]}]", "5: Add: "},
      {"steps: [{onnx: Gather, inputs: [X, {value: 0.5, type: int64}]}]",
       "4: Gather: 0.5 can't be represented as int64"},
  };
  for (const auto& [keys, message] : mistakes)
    EXPECT_THAT(error_in(with_row(keys)),
                AllOf(HasSubstr("bad input"), HasSubstr("my.yaml:" + message)));
}

TEST_F(UserMappings, NameTheLineOfAMistakeInTheFile) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i)
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  const std::map<std::string, std::string> mistakes = {
      {"", ":1: a mapping file needs the line 'version: 1'"},
      {"\nversion: 2\nnew: key", ":2: it is in version 2 of the format"},
      {"version: 1\nnnapi: []", ":2: the key 'nnapi' is not one of"},
      {"version: 1\nopset: 99", ":2: the opset must be from 7"},
      {"version: 1\nonnx: []\nonnx: []", ":3: onnx is given twice"},
      {"version: 1\n---\nonnx: []", ":2: a second YAML document"},
      {"version: 1\nonnx: [a: b: c", ":2: "},
      {"version: 1\nonnx: &a [*a]", ":2: an alias refers to a node that contains it"},
      {"version: 1\nonnx: [{op: Elu, ignore: {why: alpha}}]", ":2: Elu can't ignore alpha"},
      {"version: 1\nonnx:\n- &a {op: A, steps: [{onnx: Neg}]}\n- *a", ":3: A already has a row"},
      {std::string(100, '['), ":1: it nests more than 32 deep"},
      {std::string(2 << 20, '#'), ": a mapping file may have at most 1 MiB"},
  };
  for (const auto& [text, message] : mistakes)
    EXPECT_THAT(error_in(with(text)),
                AllOf(HasSubstr("bad input"), HasSubstr("my.yaml" + message)));
  EXPECT_THAT(error_in(with(bomb)), HasSubstr("with its aliases, the file grows past"));
}

TEST_F(UserMappings, ServeBothOfPaddlesFormats) {
  for (const std::string release : {"2.6", "3.3"}) {
    const Recording& recording = recordings("paddle").at(release + "/elementwise/activations");
    Source source = recording.stage(scratch_);
    std::string graph = read_file(source.path);
    const std::string name = recording.is_json() ? "\"1.tanh\"" : "\x1a\x04tanh";
    graph.replace(graph.find(name), name.size(),
                  recording.is_json() ? "\"3.mine\"" : "\x1a\x04mine");
    scratch_.write(source.path.filename().string(), graph);
    EXPECT_THAT(error_in(source), HasSubstr("mine x1"));
    source.mappings = {
        scratch_.write("my.yaml", "version: 1\npaddle: [{op: mine, steps: [{onnx: Tanh}]}]")};
    EXPECT_EQ(convert(source, scratch_ / "out.onnx").check.verdict, Verdict::Match);
    recording.expect_outputs_of(read_onnx(scratch_ / "out.onnx"));
  }
}

TEST_F(UserMappings, StandForCntkUserFunctions) {
  const auto source = [&](const std::string& step) {
    Source mapped = with("version: 1\ncntk: [{op: Twice, steps: [" + step + "]}]");
    mapped.path = repository("tests/cntk/files/user_function");  // relu(Twice(tanh(x)))
    return mapped;
  };
  const Array x = Array::of("float32", {1, 2}, Numbers{1, -1});
  EXPECT_THAT(load(source("{onnx: Mul, inputs: [X, 2]}")).run({x})[0].values<float>(),
              Pointwise(FloatNear(1e-6), Numbers{2 * std::tanh(1.0F), 0}));
  EXPECT_THAT(error_in(source("{onnx: Transpose}")), HasSubstr("must share their batch"));
}

}  // namespace
}  // namespace graphferry::testing
