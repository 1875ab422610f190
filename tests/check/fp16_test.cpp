#include "tests/check/fixture.h"

namespace graphferry::testing {
namespace {

Value in_fp16(Value x, const Function& body) {
  return cast(cast(body(cast(cast(x, DType::Float16), DType::Float32)), DType::Float16),
              DType::Float32);
}

TEST(Fp16, TheToleranceFollowsTheModelsOwnRounding) {
  const Function source = [](Value x) { return source_op("fc", x, dense(16)); };
  const auto half = [](double factor) -> Function {
    return [=](Value x) {
      return source_op("fc", x, [&](Value v) { return in_fp16(v, dense(16, factor)); });
    };
  };
  const CheckResult right = check_functions(floats({8, 16}), source, half(1));
  EXPECT_EQ(right.verdict, Verdict::Match);
  EXPECT_GT(right.similarity.value(), 0.9999);
  EXPECT_EQ(culprit(check_functions(floats({8, 16}), source, half(1.01))), "fc");
}

class Fp16Conversion : public ::testing::Test {
 protected:
  ConvertResult converted(const Graph& graph) const {
    return convert({write_onnx(graph, scratch_ / "source.onnx")}, scratch_ / "half.onnx",
                   {.fp16 = true});
  }

  int64_t half_matmuls() const {
    int64_t count = 0;
    const Graph graph = read_onnx(scratch_ / "half.onnx");
    for_each_node(graph.body, [&](const Node& node) {
      count += node.op == Op::MatMul && node.outputs[0].dtype() == DType::Float16 ? 1 : 0;
    });
    return count;
  }

  Scratch scratch_;
};

TEST_F(Fp16Conversion, TinyProbabilitiesAreNoMismatch) {
  const Graph graph =
      unary_graph(floats({8, 16}), [](Value x) { return sigmoid(dense(16, 0.1)(x) - 17); });
  EXPECT_EQ(converted(graph).check.verdict, Verdict::Match);
  EXPECT_EQ(half_matmuls(), 1);
}

TEST_F(Fp16Conversion, KeepsALayerInFloat32WhoseResultIsMagnified) {
  const Graph graph = unary_graph(floats({8, 16}), [](Value x) {
    return dense(16)(emit(Op::Sin, {ir::tanh(dense(16, 0.2)(x)) * 300}));
  });
  const ConvertResult result = converted(graph);
  EXPECT_EQ(result.check.verdict, Verdict::Match);
  EXPECT_THAT(result.warnings, ::testing::Contains(HasSubstr("1 of the layers stay in float32")));
  EXPECT_EQ(half_matmuls(), 1);
}

TEST_F(Fp16Conversion, ReachesIntoBothBranches) {
  const Graph graph = unary_graph(floats({8, 16}), [](Value x) {
    return x.builder().if_else(
        sum(x, {0, 1}) > 1e6, [&] { return Values{dense(16)(x)}; },
        [&] { return Values{dense(16, 2)(x)}; })[0];
  });
  EXPECT_EQ(converted(graph).check.verdict, Verdict::Match);
  EXPECT_EQ(half_matmuls(), 2);
}

}  // namespace
}  // namespace graphferry::testing
