#include "tests/cli/fixture.h"
#include "tests/onnx/parsed.h"
#include "tests/support/recordings.h"

// From ONNX to ONNX, a model keeps what makes it fast, small or runnable.
namespace graphferry::testing {
namespace {

using ::testing::Contains;
using ::testing::Not;

class OnnxToOnnx : public Cli {
 protected:
  void save(const onnx::ModelProto& model) const {
    scratch_.write("source.onnx", model.SerializeAsString());
  }

  onnx::ModelProto converted_case(const std::string& name, const std::string& flags = "") const {
    const Source source = recordings("onnx").at("onnxruntime/operators/" + name).stage(scratch_);
    return converted(source.path.filename().string() + " " + flags);
  }

  static Strings node_types(const onnx::ModelProto& model) {
    return map(model.graph().node(), [](const onnx::NodeProto& node) { return node.op_type(); });
  }
};

TEST_F(OnnxToOnnx, KeepsTheOpsetAndFusedOperatorsUnlessAskedOtherwise) {
  const onnx::ModelProto kept = converted_case("Attention_causal");
  EXPECT_EQ(kept.opset_import(0).version(), 23);
  EXPECT_THAT(node_types(kept), ElementsAre("Attention"));
  for (const char* flags : {"--opset 17", "--target openvino"})
    EXPECT_THAT(node_types(converted_case("Attention_causal", flags)), Contains("Softmax"));
  for (const std::string name : {"QLinearAdd", "DynamicQuantizeLSTM", "FusedConv"})
    EXPECT_THAT(node_types(converted_case("ort_" + name)), ElementsAre(name));
  EXPECT_THAT(node_types(converted_case("MatMulInteger")), ElementsAre("MatMulInteger"));
}

TEST_F(OnnxToOnnx, KeepsNarrowWeightsPacked) {
  const onnx::TensorProto floats = converted_case("Cast_BFLOAT16").graph().initializer(0);
  EXPECT_EQ(floats.data_type(), onnx::TensorProto::BFLOAT16);
  const onnx::ModelProto blocks = converted_case("MatMul_INT4_blocks");
  EXPECT_THAT(node_types(blocks), ElementsAre("MatMulNBits"));
  EXPECT_EQ(blocks.graph().initializer(0).raw_data().size(), 3 * 48 / 2);
}

TEST_F(OnnxToOnnx, KeepsSignedFiltersThatCannotSaturate) {
  const auto filter_type = [&](int level, int groups) {
    save(parsed(13, fmt::format(R"(g (uint8[1, 2, 3] x) => (uint8[1, 2, 3] y) {{
        s = Constant<value = float {{0.1}}>() u = Constant<value = uint8 {{128}}>()
        w = Constant<value = int8[2, {}, {}] {{1, 2, 3, {}}}>() z = Constant<value = int8 {{0}}>()
        y = QLinearConv<group = {}, pads = [0, {}]>(x, s, u, w, s, z, s, u) }})",
                                2 / groups, groups, level, groups, groups - 1)));
    converted("source.onnx");
    return read_onnx(scratch_ / "m.onnx").body.nodes.back().inputs.at(3).dtype();
  };
  EXPECT_EQ(filter_type(64, 1), DType::Int8);
  EXPECT_EQ(filter_type(65, 1), DType::UInt8);
  EXPECT_EQ(filter_type(127, 2), DType::Int8);
}

TEST_F(OnnxToOnnx, AQuantizedConvolutionWithAFloatResultSuitsOnnxruntime) {
  const auto convolution = [&](const char* filter, const char* attributes) {
    save(parsed(13, fmt::format(R"(g (float[1, 2, 3] x) => (float[1, 2, N] y) {{
        s = Constant<value = float {{0.1}}>() z = Constant<value = int8 {{0}}>()
        w = Constant<value = int8[{}] {{1, -127, 3, 127}}>()
        q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) f = DequantizeLinear(w, s, z)
        y = Conv<{}>(d, f) }})",
                                filter, attributes)));
    return node_types(converted("source.onnx --target onnxruntime"));
  };
  EXPECT_THAT(convolution("2, 2, 1", "group = 1"),
              ElementsAre("QuantizeLinear", "Transpose", "DequantizeLinear", "DequantizeLinear",
                          "MatMul", "Transpose"));
  EXPECT_THAT(convolution("2, 1, 2", "group = 2"),
              ElementsAre("QuantizeLinear", "DequantizeLinear", "Conv"));
}

TEST_F(OnnxToOnnx, InfersNothingFromAnUnknownOperatorWithUndeclaredResults) {
  // If Odd's result were taken to be a float, the Cast would be removed.
  save(parsed(13, R"(g (float[2] x) => (float[2] y) {
                       a = Identity(x) b = my.Odd(a) c = Cast<to = 1>(b) y = Add(c, x) })"));
  const onnx::ModelProto model = converted("source.onnx");
  EXPECT_THAT(node_types(model), ElementsAre("Odd", "Cast", "Add"));
  EXPECT_THAT(map(model.graph().value_info(), std::mem_fn(&onnx::ValueInfoProto::name)),
              Not(Contains("b")));
  EXPECT_THAT(graphferry("convert source.onnx -o m.onnx").out, HasSubstr("my.Odd was passed"));
  EXPECT_EQ(graphferry("convert source.onnx -o m.pdmodel").exit_code, 3);
}

TEST_F(OnnxToOnnx, KeepsAnInputOptional) {
  onnx::ModelProto source = parsed(18, R"(g (float[2] x, float[2] extra) => (float[2] y) {
      has = OptionalHasElement(extra)
      y = If<then_branch = t () => (float[2] a) { e = OptionalGetElement(extra) a = Add(x, e) },
             else_branch = f () => (float[2] b) { b = Neg(x) }>(has) })");
  onnx::TypeProto& type = *source.mutable_graph()->mutable_input(1)->mutable_type();
  const onnx::TypeProto element = type;
  *type.mutable_optional_type()->mutable_elem_type() = element;
  save(source);
  const onnx::ModelProto model = converted("source.onnx");
  EXPECT_TRUE(model.graph().input(1).type().has_optional_type());
  EXPECT_THAT(node_types(model), ElementsAre("OptionalHasElement", "If"));
  EXPECT_THAT(node_types(converted("source.onnx --target openvino")), ElementsAre("Add"));
}

TEST_F(OnnxToOnnx, SaysWhenAnInputBecomesAConstant) {
  onnx::ModelProto source =
      parsed(13, "g (float[1] x, float[1] w) => (float[1] y) { y = Add(x, w) }");
  onnx::TensorProto& weight = *source.mutable_graph()->add_initializer();
  weight.set_name("w");
  weight.set_data_type(onnx::TensorProto::FLOAT);
  weight.add_dims(1);
  weight.add_float_data(2);
  save(source);
  const Outcome outcome = graphferry("convert source.onnx -o m.onnx");
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("such as 'w', have an initializer"));
}

TEST_F(OnnxToOnnx, TakesAnEarlyOpsetOnlyIfItsOperatorsNeverChanged) {
  save(parsed(6, "g (float[2] x) => (float[2] y) { y = Relu(x) }"));
  EXPECT_EQ(converted("source.onnx").opset_import(0).version(), 7);
  save(parsed(6, "g (float[2] x) => (float[2] y) { y = PRelu(x, x) }"));
  EXPECT_THAT(graphferry("convert source.onnx -o m.onnx").err, HasSubstr("its operator PRelu"));
}

}  // namespace
}  // namespace graphferry::testing
