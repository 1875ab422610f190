#include "tests/support/support.h"

// The interpreter saves memory by overwriting dead tensors, and by unpacking weights in parts.
namespace graphferry::testing {
namespace {

Tensor plainly(const Graph& graph, const Tensor& x) {
  return evaluator::evaluate(graph, {x}, {.instructions = evaluator::Instructions::Plain})[0];
}

TEST(EvaluatorMemory, OverwritesOnlyWhatNothingElseReads) {
  const Graph graph = unary_graph(floats({100, 100}), [](Value x) {
    const Value a = x * x, view = reshape(a, {10'000}), b = tanh(a);
    const auto add_b = [&](Value, const Values& state) { return Iteration{{state[0] + b * 2}}; };
    const Value three = x.builder().scalar(DType::Int64, 3);
    return x.builder().loop(three, {}, {reshape(view, {100, 100})}, add_b)[0] + 1;
  });
  std::mt19937 engine = seeded_engine();
  const Tensor x = random_floats({100, 100}, engine), copy = x.clone();
  EXPECT_TRUE(close(plainly(graph, x), evaluator::evaluate(graph, {x})[0]));
  EXPECT_TRUE(x.bytes() == copy.bytes());
}

TEST(EvaluatorMemory, AChainOfElementwiseOperatorsNeedsOneTensor) {
  const Graph graph = unary_graph(floats({10'000}), [](Value x) { return tanh(x * 2 + 1) * x; });
  const Tensors inputs = {Tensor::zeros(DType::Float32, {10'000})};
  EXPECT_EQ(error_of([&] { evaluator::evaluate(graph, inputs, {.max_live_bytes = 50'000}); }),
            "no error");
}

TEST(EvaluatorMemory, QuantizedWeightsAreNeverWholeAsFloats) {
  constexpr int64_t kDepth = 1024, kWidth = 700, kBlock = 32;
  std::mt19937 engine = seeded_engine();
  const Tensor levels = Tensor::of(map(iota(0, kDepth * kWidth), [](int64_t i) { return i % 13; }))
                            .cast(DType::Int8)
                            .reshaped({kWidth, kDepth});
  const Tensor row_scales = random_floats({kWidth}, engine);
  const Tensor block_scales = random_floats({kWidth, kDepth / kBlock}, engine);
  const Graph graph = unary_graph(floats({1, kDepth}), [&](Value x) {
    Builder& builder = x.builder();
    const Value rows =
        emit(Op::DequantizeLinear, {builder.constant(levels), builder.constant(row_scales)},
             {{"axis", 0}});
    const Ints blocks = map(iota(0, kDepth), [](int64_t i) { return i / kBlock; });
    const Value scales = gather(builder.constant(block_scales), builder.integers(blocks), 1);
    return matmul(x, transpose(rows * scales, {1, 0}));
  });
  const Tensor x = random_floats({1, kDepth}, engine);
  const evaluator::Options frugal = {.max_live_bytes = 2 * kDepth * kWidth, .threads = 1};
  const Tensor streamed = evaluator::evaluate(graph, {x}, frugal)[0];
  const Floats expected = plainly(graph, x).to_floats();
  EXPECT_THAT(streamed.to_floats(), ::testing::Pointwise(::testing::DoubleNear(2e-3), expected));
}

}  // namespace
}  // namespace graphferry::testing
