#include <nlohmann/json.hpp>

#include "tests/cli/fixture.h"
#include "tests/support/recordings.h"

// Tests the options that adapt a model to a runtime. tools/judge-corpus runs the results there.
namespace graphferry::testing {
namespace {

using nlohmann::json;
using ::testing::Contains;

class Targets : public Cli {
 protected:
  /// Stages a recorded Paddle model as model.pdmodel.
  const Recording& use(const std::string& name) const {
    const Recording& recording = recordings("paddle").at("2.6/" + name);
    recording.stage(scratch_);
    return recording;
  }

  Graph written() const { return read_onnx(scratch_ / "m.onnx"); }

  /// Writes odd.onnx: the example, with its HardSwish turned into an unknown operator.
  void write_unknown_operator() const {
    onnx::ModelProto model = converted("shapes");
    onnx::NodeProto& node = *std::ranges::find(*model.mutable_graph()->mutable_node(), "HardSwish",
                                               &onnx::NodeProto::op_type);
    node.set_op_type("Odd");
    node.set_domain("my.ops");
    onnx::AttributeProto& gain = *node.add_attribute();
    gain.set_name("gain");
    gain.set_type(onnx::AttributeProto::FLOAT);
    gain.set_f(1.5F);
    onnx::OperatorSetIdProto& opset = *model.add_opset_import();
    opset.set_domain("my.ops");
    opset.set_version(1);
    scratch_.write("odd.onnx", model.SerializeAsString());
  }
};

TEST_F(Targets, EachWritesTheExample) {
  for (const std::string& target : targets()) {
    const char* output = target.starts_with("paddle") ? "m.pdmodel" : "m.onnx";
    const Outcome outcome = graphferry(fmt::format(
        "convert shapes -o {} --input-shape image=1,1,16,16 --target {}", output, target));
    EXPECT_THAT(outcome.out, HasSubstr("\nmatch")) << target << outcome.err;
  }
}

TEST_F(Targets, RefuseWithARemedyThatWorks) {
  use("detection/nms");
  for (const std::string request : {"shapes --target ncnn", "shapes --target rknn"}) {
    const Outcome refused = graphferry("convert -o m.onnx " + request);
    EXPECT_EQ(refused.exit_code, 3);
    const std::string remedy =
        json::parse(graphferry("inspect --json " + request).out).at("remedy");
    EXPECT_THAT(refused.err, HasSubstr("It converts with: " + remedy + "\n"));
    EXPECT_EQ(graphferry(fmt::format("convert -o m.onnx {} {}", request, remedy)).exit_code, 0);
  }
  EXPECT_THAT(graphferry("convert model.pdmodel -o m.onnx --target rknn").err,
              AllOf(HasSubstr("RKNN can't run this model"), HasSubstr("multiclass_nms3")));
}

TEST_F(Targets, RefuseAnOpsetThatTheRuntimeLacks) {
  const Outcome outcome = graphferry("convert shapes -o m.onnx --target mnn --opset 21");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.err, HasSubstr("use --opset 17"));
}

TEST_F(Targets, StandardNmsHasNoControlFlowAndGivesPaddlesBoxes) {
  for (const char* name : {"nms", "nms_nothing", "nms_ties", "matrix_nms", "matrix_nms_nothing"}) {
    SCOPED_TRACE(name);
    const Recording& recording = use(std::string("detection/") + name);
    EXPECT_THAT(node_types("model.pdmodel --nms standard"),
                AllOf(Not(Contains("If")), Not(Contains("Loop"))));
    recording.expect_outputs_of(written());
  }
}

TEST_F(Targets, StandardNmsRefusesAnAdaptiveThreshold) {
  use("detection/nms_eta");
  EXPECT_EQ(graphferry("convert model.pdmodel -o m.onnx --nms standard").exit_code, 3);
}

TEST_F(Targets, NoNmsEndsAtBoxesAndScores) {
  use("detection/nms");
  EXPECT_THAT(node_types("model.pdmodel --nms none"), Not(Contains("NonMaxSuppression")));
  const Graph graph = written();
  ASSERT_EQ(graph.outputs.size(), 2);
  EXPECT_EQ(graph.body.results[0].dim(2), 4);
  EXPECT_EQ(graph.body.results[0].dim(1), graph.body.results[1].dim(2));
}

TEST_F(Targets, QuantizedModelsGetPlainPairs) {
  use("quantization/frozen_conv");
  EXPECT_THAT(node_types("model.pdmodel --target onnxruntime"),
              AllOf(Contains("QuantizeLinear"), Not(Contains("Floor")), Not(Contains("Round"))));
  converted("model.pdmodel --target tensorrt");
  const Graph graph = written();
  EXPECT_GT(count_nodes(graph, Op::DequantizeLinear), 0);
  for_each_node(graph.body, [](const Node& node) {
    if (node.op != Op::DequantizeLinear) return;
    EXPECT_EQ(node.inputs[0].dtype(), DType::Int8);
    EXPECT_TRUE(all_equal(node.inputs.at(2).constant().to_ints(), 0));
  });
}

TEST_F(Targets, TheReplacementWritesACalibrationCache) {
  use("quantization/frozen_conv");
  const Outcome outcome = graphferry(
      "paddle2onnx -m . -mf model.pdmodel -s m.onnx -d tensorrt --save_calibration_file c.txt");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(read_file(scratch_ / "c.txt"),
              ::testing::ContainsRegex("^TRT-8XXX-EntropyCalibration2\n.+: 3d010204\n"));
}

TEST_F(Targets, PassAnUnknownOperatorThrough) {
  write_unknown_operator();
  EXPECT_EQ(graphferry("convert odd.onnx -o m.onnx --target openvino").exit_code, 3);
  const onnx::ModelProto model = converted("odd.onnx --pass-through Odd");
  const auto node = std::ranges::find(model.graph().node(), "Odd", &onnx::NodeProto::op_type);
  ASSERT_NE(node, model.graph().node().end());
  EXPECT_EQ(node->domain(), "my.ops");
  EXPECT_EQ(node->attribute(0).f(), 1.5F);
  EXPECT_THAT(graphferry("check odd.onnx m.onnx --pass-through Odd").out,
              HasSubstr("Odd was passed through and is not checked"));
}

TEST_F(Targets, TheReplacementWritesCustomOperators) {
  const Outcome outcome =
      graphferry(R"(paddle2onnx -m shapes -s m.onnx --custom_ops '{"hard_swish": "MySwish"}')");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(graphferry("inspect m.onnx").out, HasSubstr("MySwish x1"));
}

TEST_F(Targets, RenamePortsAndFixDimensions) {
  const onnx::ModelProto model = converted(
      "shapes --rename image=x --rename save_infer_model/scale_0.tmp_0=scores --dim image_dim2=16");
  const onnx::ValueInfoProto &input = model.graph().input(0), &output = model.graph().output(0);
  EXPECT_EQ(input.name(), "x");
  EXPECT_EQ(input.type().tensor_type().shape().dim(2).dim_value(), 16);
  EXPECT_EQ(output.name(), "scores");
  EXPECT_EQ(output.type().tensor_type().shape().dim(0).dim_param(), "image_dim0");
  for (const char* flags :
       {"--rename nothing=x", "--rename save_infer_model/scale_0.tmp_0=image", "--dim nothing=1"})
    EXPECT_EQ(graphferry(std::string("convert shapes -o m.onnx ") + flags).exit_code, 2) << flags;
}

TEST_F(Targets, KeepTheNamesOfDynamicOutputDimensions) {
  write_onnx(unary_graph(floats({8}), [](Value x) { return true_indices(x > 0); }),
             scratch_ / "found.onnx");
  onnx::ModelProto model = converted("found.onnx");
  const auto first_dim = [](onnx::ModelProto& of) {
    onnx::TypeProto& type = *of.mutable_graph()->mutable_output(0)->mutable_type();
    return type.mutable_tensor_type()->mutable_shape()->mutable_dim(0);
  };
  first_dim(model)->set_dim_param("hits");
  scratch_.write("found.onnx", model.SerializeAsString());
  model = converted("found.onnx");
  EXPECT_EQ(first_dim(model)->dim_param(), "hits");
}

}  // namespace
}  // namespace graphferry::testing
