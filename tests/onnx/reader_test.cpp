#include "driver/load.h"
#include "tests/onnx/parsed.h"

// Valid ONNX models that the recorded cases can't express, and those that have no right answer.
namespace graphferry::testing {
namespace {

namespace pb = ::onnx;

class OnnxModels : public ::testing::Test {
 protected:
  Source saved(const pb::ModelProto& model) const {
    return {scratch_.write("model.onnx", model.SerializeAsString())};
  }

  Floats result(const pb::ModelProto& model, const std::vector<float>& x) const {
    const Graph graph = driver::load(saved(model), driver::Purpose::Use).graph;
    return evaluator::evaluate(graph, {Tensor::of(x)})[0].to_floats();
  }

  std::string error(const pb::ModelProto& model) const {
    return error_of([&] { driver::load(saved(model), driver::Purpose::Use); });
  }

  Scratch scratch_;
};

TEST_F(OnnxModels, FillsOutSparseInitializers) {
  pb::ModelProto model = parsed(13, "g (float[3] x) => (float[2, 3] y) { y = Add(x, w) }");
  pb::SparseTensorProto& sparse = *model.mutable_graph()->add_sparse_initializer();
  for (int64_t size : {2, 3}) sparse.add_dims(size);
  ASSERT_TRUE(pb::OnnxParser::Parse(*sparse.mutable_values(), "float[2] w = {5, 7}").IsOK());
  const auto with_indices = [&](const char* text) {
    sparse.clear_indices();
    EXPECT_TRUE(pb::OnnxParser::Parse(*sparse.mutable_indices(), text).IsOK());
    return model;
  };
  for (const char* indices : {"int64[2] {1, 5}", "int64[2, 2] {0, 1, 1, 2}"})
    EXPECT_THAT(result(with_indices(indices), {1, 1, 1}), ElementsAre(1, 6, 1, 1, 1, 8));
  for (const char* indices : {"int64[2] {1, 6}", "int64[2, 2] {0, 3, 1, 2}"}) {
    EXPECT_THAT(error(with_indices(indices)),
                AllOf(HasSubstr("bad input"), HasSubstr("initializer 'w'"), HasSubstr("outside")));
  }
}

TEST_F(OnnxModels, TakesTheInitializersThatABranchListsAsInputs) {
  pb::ModelProto model = parsed(8, R"(g (float[1] x) => (float[1] y) {
      c = Cast<to = 9>(x)
      y = If<then_branch = t (float[1] w) => (float[1] a) { a = Add(x, w) },
             else_branch = e () => (float[1] b) { b = Neg(x) }>(c) })");
  pb::GraphProto& branch =
      *model.mutable_graph()->mutable_node(1)->mutable_attribute(0)->mutable_g();
  ASSERT_TRUE(pb::OnnxParser::Parse(*branch.add_initializer(), "float[1] w = {10}").IsOK());
  EXPECT_THAT(result(model, {3}), ElementsAre(13));
}

TEST_F(OnnxModels, TakesTheOpsetOfAFunctionIfTheModelHasNone) {
  pb::ModelProto model = parsed(11, R"(g (float[2] x) => (float[2] y) { y = own.F(x) }
      <domain: "own", opset_import: ["": 13]> F (a) => (b) { b = Softmax(a) })");
  EXPECT_THAT(error(model), AllOf(HasSubstr("unsupported"), HasSubstr("Softmax differs")));
  model.mutable_opset_import(0)->set_domain("own");
  EXPECT_THAT(result(model, {4, 4}), ElementsAre(0.5, 0.5));
}

TEST_F(OnnxModels, InspectsAModelWithoutItsExternalData) {
  pb::ModelProto model = parsed(13, R"(g (float[2] x) => (float[50] y, float[1, 2] z)
      <float[2, 50] w = {0}, int64[2] s = {1, 2}> { y = MatMul(x, w) z = Reshape(x, s) })");
  for (pb::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) {
    tensor.set_data_location(pb::TensorProto::EXTERNAL);
    pb::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key("location");
    entry.set_value("absent.data");
  }
  const ModelInfo info = inspect(saved(model));
  EXPECT_THAT(info.warnings, ElementsAre(HasSubstr("absent.data")));
  EXPECT_EQ(info.weight_bytes, 400);
  EXPECT_THAT(*info.outputs.at(0).shape, ElementsAre("50"));
  EXPECT_FALSE(info.outputs.at(1).shape);
  EXPECT_THAT(error(model), AllOf(HasSubstr("bad input"), HasSubstr("absent.data")));
}

TEST_F(OnnxModels, PassesOnOnlyUtf8) {
  pb::ModelProto model = parsed(13, "g (float[2] x) => (float[2] y) { t = Exp(x) y = Sin(t) }");
  pb::GraphProto& graph = *model.mutable_graph();
  graph.mutable_node(0)->set_name("n\xE9");
  graph.mutable_node(0)->set_output(0, "t\xE9");
  graph.mutable_node(1)->set_input(0, "t\xE9");
  model.add_metadata_props()->set_key("k\xE9");
  EXPECT_THAT(convert(saved(model), scratch_ / "out.onnx").warnings,
              ElementsAre(HasSubstr("the metadata 'k\\xe9' is not UTF-8")));
  EXPECT_THAT(read_file(scratch_ / "out.onnx"),
              AllOf(HasSubstr("t\\xe9"), Not(HasSubstr("t\xE9")), Not(HasSubstr("n\xE9")),
                    Not(HasSubstr("k\xE9"))));

  graph.mutable_output(0)->set_name("t\xE9");
  for (const char* output : {"out.onnx", "a.pdmodel", "b.json"}) {
    EXPECT_THAT(error_of([&] { convert(saved(model), scratch_ / output); }),
                AllOf(HasSubstr("unsupported"), HasSubstr("'t\\xe9' is not UTF-8")));
  }
}

TEST_F(OnnxModels, RefusesWhereTheSpecificationAndOnnxruntimeDisagree) {
  struct Case {
    int opset;
    const char* nodes;
    const char* cause;
  };
  const std::vector<Case> cases = {
      {13,
       R"(y = Loop<body = b (int64 i, bool c, float[1, 1, 10] s) => (bool go, float[1, 1, 10] t) {
          t = Neg(s) go = Less(i, n) }>(n, , x))",
       "no condition as an input"},
      {13, R"(y = ConvTranspose<auto_pad = "SAME_UPPER", strides = [2]>(x, w))",
       "wider than the filter"},
      {13, R"(y = Conv<auto_pad = "SAME_UPPER", strides = [5]>(x, w))", "wider than the window"},
      {13, R"(y = MaxPool<auto_pad = "SAME_UPPER", kernel_shape = [2], dilations = [2]>(x))",
       "dilations"},
      {11, "t, y = Dropout(x)", "position 1 of Dropout"},
      {13, "y = Slice(x, back, end, back, back)", "negative step"},
      {13, "s = SplitToSequence<keepdims = 0>(x, n) y = SequenceAt(s, n)", "keepdims"},
      {18, R"(y = Resize<mode = "linear", antialias = 1>(x, , near))", "leaves the size"},
      {18, R"(y = Resize<axes = [-1], keep_aspect_ratio_policy = "not_larger">(x, , , one))",
       "negative axes"},
      {20, "y = AffineGrid<align_corners = 1>(theta, size)", "an axis of 1"},
      {13, "y = Gemm<alpha = 0.5>(matrix, matrix)", "round integers"},
  };
  for (const Case& each : cases) {
    const pb::ModelProto model = parsed(each.opset, fmt::format(R"(
        g (float[1, 1, 10] x, float[1, 1, 1] w, float[1, 2, 3] theta, int64[2, 2] matrix) => (float y)
        <int64 n = {{3}}, int64[1] one = {{1}}, int64[1] back = {{-1}}, int64[1] end = {{2147483647}},
         float[3] near = {{1, 1, 1.05}}, int64[4] size = {{1, 1, 1, 3}}> {{ {} }})",
                                                                each.nodes));
    EXPECT_THAT(error(model), AllOf(HasSubstr("unsupported"), HasSubstr(each.cause)));
  }
}

TEST_F(OnnxModels, TooFewSizesForAResizeAreBadInput) {
  const pb::ModelProto model = parsed(19, R"(
      g (float[1, 1, 8, 8] x) => (float y) <int64[1] s = {1}> {
        y = Resize<mode = "linear", antialias = 1>(x, , , s) })");
  EXPECT_THAT(error(model), HasSubstr("outside an axis of 1"));
}

}  // namespace
}  // namespace graphferry::testing
