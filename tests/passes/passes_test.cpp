#include <cmath>

#include "ir/verify.h"
#include "passes/layout/channels_first.h"
#include "passes/optimize/optimize.h"
#include "passes/precision/precision.h"
#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

using ::testing::Contains;

class Passes : public ::testing::Test {
 protected:
  Value weights(Value beside, const Ints& shape) {
    return beside.builder().constant(random_floats(shape, engine_));
  }

  Value conv(Value x, const Ints& filter, const Attributes& attributes = {}) {
    return emit(Op::Conv, {x, weights(x, filter)}, attributes);
  }

  Value normalized(Value x) {
    const Ints channels = {x.dim(1).value()};
    return emit(Op::BatchNormalization, {x, weights(x, channels), weights(x, channels),
                                         weights(x, channels), abs(weights(x, channels))});
  }

  static Graph graph_of(const Shape& input, const std::function<Values(Value)>& body) {
    return make_graph({floats(input)}, [&](const Values& x) { return body(x[0]); });
  }

  Tensors inputs_for(const Graph& graph) {
    return map(graph.inputs(), [&](Value x) {
      return random_floats(
          map(x.shape(), [](const Dim& dim) { return dim.is_constant() ? dim.value() : 3; }),
          engine_);
    });
  }

  /// Optimizes the graph, checks that its results are unchanged, and returns the remaining
  /// operators.
  Strings optimized(const Shape& input, const std::function<Values(Value)>& body) {
    const Graph before = graph_of(input, body), after = testing::optimized(before);
    const Tensors inputs = inputs_for(before);
    const Tensors expected = evaluator::evaluate(before, inputs),
                  found = evaluator::evaluate(after, inputs);
    for (size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(close(expected[i], found[i]));
    return ops_of(after);
  }

  std::mt19937 engine_ = seeded_engine();
  const Folding folding_ = evaluator::folding(Folding::kWeights);
  const Dim batch_ = Dim::symbol("N");
};

TEST_F(Passes, RemoveNoOps) {
  EXPECT_THAT(
      optimized({2, 3},
                [](Value x) -> Values {
                  const Value same = slice(x * scalar_like(x, 1) + scalar_like(x, 0), 1, 0, 9);
                  return {
                      exp(cast(cast(emit(Op::Identity, {same}), DType::Float64), DType::Float32))};
                }),
      ElementsAre("Exp"));
}

TEST_F(Passes, KeepOperatorsThatOnlyLookLikeNoOps) {
  EXPECT_THAT(optimized({3},
                        [](Value x) -> Values {
                          return {x + expand(scalar_like(x, 0), {2, 3}), reverse(x, 0),
                                  cast(cast(x, DType::Int32), DType::Float32)};
                        }),
              ::testing::UnorderedElementsAre("Add", "Slice", "Cast", "Cast"));
}

TEST_F(Passes, MergeReshapesIntoOneWithAConstantTarget) {
  EXPECT_THAT(
      optimized(
          {batch_, 2, 1, 3},
          [](Value x) -> Values {
            const Value turned = transpose(unsqueeze(x, {1}), {0, 2, 1, 4, 3});
            return {emit(Op::Reshape, {turned, index_vector(x.builder(), {dim_size(x, 0), 6})})};
          }),
      ElementsAre("Reshape"));
}

TEST_F(Passes, FollowSizesThroughTheShufflesOfAPad) {
  const Graph graph = testing::optimized(graph_of({batch_, 4}, [](Value x) {
    const Value pairs = reshape(index_vector(x.builder(), {0, 1, dim_size(x, 0), 0}), {2, 2});
    return Values{pad(x, {reshape(transpose(reverse(pairs, 0), {1, 0}), {-1})})};
  }));
  EXPECT_EQ(graph.body.results[0].shape(), (Shape{batch_ * 2, 5}));
  EXPECT_THAT(ops_of(graph), Not(Contains("Transpose")));
}

TEST_F(Passes, DecideComparisonsOfSizes) {
  EXPECT_THAT(optimized({batch_, 1},
                        [](Value x) {
                          const Value target = index_vector(x.builder(), {dim_size(x, 0), 3});
                          return Values{expand(x, {where(equal(target, -1), 1, target)})};
                        }),
              AllOf(Not(Contains("Equal")), Not(Contains("Where"))));
}

TEST_F(Passes, FoldTheScaleOfALargeTransposedConvolution) {
  EXPECT_THAT(
      optimized(
          {1, 80, 2, 2},
          [&](Value x) {
            return Values{normalized(emit(Op::ConvTranspose, {x, weights(x, {80, 64, 1, 1})}))};
          }),
      ElementsAre("ConvTranspose"));
}

TEST_F(Passes, CseSkipsRandomOperatorsAndOtherBranches) {
  EXPECT_THAT(optimized({batch_},
                        [](Value x) -> Values {
                          return {exp(x) + exp(x), shape_of(exp(x)) * shape_of(x)};
                        }),
              ::testing::UnorderedElementsAre("Exp", "Add", "Shape", "Mul"));
  EXPECT_THAT(optimized({2},
                        [](Value x) -> Values {
                          const auto branch = [&] { return Values{exp(x)}; };
                          const Value either = x.builder().if_else(sum(x) > 0, branch, branch)[0];
                          return {either + exp(x)};
                        }),
              Contains("Exp").Times(3));
  Graph noise = graph_of({2}, [](Value x) -> Values {
    return {emit(Op::RandomNormalLike, {x}) - emit(Op::RandomNormalLike, {x})};
  });
  passes::eliminate_common_subexpressions(noise);
  EXPECT_THAT(ops_of(noise), Contains("RandomNormalLike").Times(2));
}

TEST_F(Passes, FuseScalesShiftsAndPaddingIntoConvolutions) {
  EXPECT_THAT(
      optimized(
          {batch_, 4, 5, 5},
          [&](Value x) -> Values {
            const Value y = conv(pad(x, {0, 0, 1, 0, 0, 0, 2, 1}), {6, 2, 3, 3}, {{"group", 2}});
            const Value z = emit(Op::Relu, {normalized(y + weights(x, {6, 1, 1})) / 3 - 1});
            return {conv(z * 0.5, {2, 6, 1, 1})};
          }),
      ElementsAre("Conv", "Relu", "Conv"));
  EXPECT_THAT(optimized({1, 4, 3},
                        [&](Value x) -> Values {
                          return {normalized(
                              emit(Op::ConvTranspose, {x, weights(x, {4, 3, 2})}, {{"group", 2}}))};
                        }),
              ElementsAre("ConvTranspose"));
  EXPECT_THAT(optimized({batch_, 4},
                        [&](Value x) -> Values {
                          return {normalized(matmul(x, weights(x, {4, 5})) + weights(x, {5}))};
                        }),
              ElementsAre("MatMul", "Add"));
}

TEST_F(Passes, FuseASmallShiftOfAHardSwishUnlessTheLayerPads) {
  const auto shifted = [&](double shift, int64_t padding) {
    return optimized({1, 2, 4}, [&](Value x) {
      return Values{
          conv(emit(Op::HardSwish, {x}) * 0.5 + shift, {3, 2, 3}, {{"pads", Ints(2, padding)}})};
    });
  };
  EXPECT_THAT(shifted(0.3, 0), ElementsAre("HardSwish", "Conv"));
  EXPECT_THAT(shifted(0.3, 1), ElementsAre("HardSwish", "Mul", "Add", "Conv"));
  EXPECT_THAT(shifted(-100, 0), ElementsAre("HardSwish", "Mul", "Add", "Conv"));
}

TEST_F(Passes, KeepAShiftThatWouldCancelDigits) {
  EXPECT_THAT(optimized({1, 1, 4},
                        [&](Value x) {
                          return Values{conv((x - 15) * 1e5, {1, 1, 1})};
                        }),
              ElementsAre("Sub", "Conv"));
  EXPECT_THAT(optimized({1, 1, 4},
                        [&](Value x) {
                          return Values{(conv(x, {1, 1, 1}) - 15) * 1e5};
                        }),
              ElementsAre("Conv", "Mul"));
}

TEST_F(Passes, FuseNothingThatWouldChangeAResult) {
  EXPECT_THAT(
      optimized({1, 2, 2, 2},
                [&](Value x) -> Values {
                  return {conv(x + 1, {2, 2, 3, 3}, {{"pads", Ints(4, 1)}}) + weights(x, {2})};
                }),
      ElementsAre("Add", "Conv", "Add"));
  EXPECT_THAT(optimized({1, 2, 2},
                        [&](Value x) -> Values {
                          const Value y = conv(x, {2, 2, 1});
                          return {y, y * 2, 1 - conv(x, {2, 2, 1})};
                        }),
              ::testing::UnorderedElementsAre("Conv", "Mul", "Conv", "Sub"));
}

TEST_F(Passes, KeepTheNamesAndOriginsOfWhatTheyFuse) {
  const Graph fused = testing::optimized(graph_of({1, 2, 3}, [&](Value x) -> Values {
    x.builder().set_origin(std::make_shared<Origin>(Origin{"conv2d", "op 1"}));
    const Value y = conv(x, {2, 2, 1});
    x.builder().set_origin(std::make_shared<Origin>(Origin{"batch_norm", "op 2"}));
    const Value z = normalized(y);
    z.name_if_unnamed("features");
    return {z};
  }));
  EXPECT_EQ(to_string(*fused.body.nodes.at(0).origin), "op 1 (conv2d + batch_norm)");
  EXPECT_EQ(fused.body.results[0].name(), "features");
}

TEST_F(Passes, FuseFunctionsInAnyEquivalentForm) {
  const auto found = [&](const std::function<Value(Value)>& body) {
    return optimized({batch_, 4}, [&](Value x) { return Values{body(x)}; });
  };
  EXPECT_THAT(found([](Value x) { return x * clip(x + 3, 0, 6) / 6; }), ElementsAre("HardSwish"));
  EXPECT_THAT(found([](Value x) { return clip(x + 3, 0, 6) * (1.0 / 6) * x; }),
              ElementsAre("HardSwish"));
  EXPECT_THAT(found([](Value x) { return x * (emit(Op::Erf, {x / std::sqrt(2)}) + 1) * 0.5; }),
              ElementsAre("Gelu"));
  EXPECT_THAT(found([](Value x) {
                return (x * 0.5) * (tanh((x + power(x, 3) * 0.044715) * 0.7978846) + 1);
              }),
              ElementsAre("Gelu"));
  const auto layer_norm = [&](Value x, int64_t axis) {
    const Value centred = x - mean(x, {axis}, true);
    return centred / sqrt(mean(power(centred, 2), {axis}, true) + 1e-5) * weights(x, {4}) +
           weights(x, {4});
  };
  EXPECT_THAT(found([&](Value x) { return layer_norm(x, -1); }), ElementsAre("LayerNormalization"));
  EXPECT_THAT(found([&](Value x) { return layer_norm(x, 0); }),
              Not(Contains("LayerNormalization")));
  EXPECT_THAT(found([](Value x) { return x * clip(x + 3, 0, 6) / 5; }), Not(Contains("HardSwish")));
  EXPECT_THAT(found([](Value x) { return x * (emit(Op::Erf, {x / 2}) + 1) * 0.5; }),
              Not(Contains("Gelu")));
}

class ChannelsLast : public Passes {
 protected:
  Value layer(Value x, int64_t maps) {
    return move_axis(conv(move_axis(x, -1, 1), {maps, x.dim(-1).value(), 1, 1}), 1, -1);
  }

  Values network(Value x) {
    const Value y = tanh(layer(pad(x * 2, {0, 1, 0, 0, 0, 0, 1, 0}), 4));
    const Values halves = split(y * sigmoid(mean(y, {1, 2}, true)) * weights(x, {4}), {1, 3}, 3);
    const Value z = layer(concat({halves[1], slice(y, 3, 1, 3)}, -1), 2);
    return {emit(Op::Softmax, {z}, {{"axis", -1}}), mean(z, {1, 2})};
  }

  const Shape image_ = {batch_, 4, 5, 3};
};

TEST_F(ChannelsLast, IsTransposedOnlyAtItsEnds) {
  EXPECT_THAT(optimized(image_, [&](Value x) { return network(x); }),
              Contains("Transpose").Times(2));
}

TEST_F(ChannelsLast, HasNoTransposesWithItsChannelsFirst) {
  const Graph last = graph_of(image_, [&](Value x) { return network(x); });
  const passes::ChannelsFirst first = passes::to_channels_first(last, folding_);
  EXPECT_THAT(first.ports, ElementsAre("x0", "y0"));
  EXPECT_THAT(ops_of(first.graph), Not(Contains("Transpose")));
  const auto moved = [](const Tensor& x) {
    return evaluator::evaluate(Op::Transpose, {{"perm", Ints{0, 3, 1, 2}}}, {x})[0];
  };
  const Tensors inputs = inputs_for(last);
  const Tensors expected = evaluator::evaluate(last, inputs),
                found = evaluator::evaluate(first.graph, {moved(inputs[0])});
  EXPECT_TRUE(close(moved(expected[0]), found[0]));
  EXPECT_TRUE(close(expected[1], found[1]));
  EXPECT_TRUE(passes::to_channels_first(first.graph, folding_).ports.empty());
}

TEST_F(Passes, Fp16SkipsValuesThatWouldOverflowOrUnderflow) {
  const Graph full = graph_of({2, 4}, [&](Value x) -> Values {
    const Value y = emit(Op::Relu, {matmul(x, weights(x, {4, 4}))});
    const Value large = y * 3;
    large.name_if_unnamed("large");
    return {y + 1e-9, y * 1e6, exp(y), y * y, large, x + 1};
  });
  const Graph half =
      passes::convert_to_fp16(full, folding_, [](Value x) { return x.name() == "large"; });
  Strings fp16_ops;
  for (const Node& node : half.body.nodes) {
    if (node.op != Op::Cast && node.outputs[0].dtype() == DType::Float16)
      fp16_ops.emplace_back(name_of(node.op));
  }
  EXPECT_THAT(fp16_ops, ElementsAre("MatMul", "Relu"));
  for (Value result : half.body.results) EXPECT_EQ(result.dtype(), DType::Float32);
}

TEST_F(Passes, DequantizingKeepsTheClippingAndDropsTheRounding) {
  const Graph quantized = graph_of({3}, [](Value x) -> Values {
    Builder& builder = x.builder();
    const Value scale = scalar_like(x, 0.5), zero = builder.scalar(DType::UInt8, 2);
    const Value levels = emit(Op::QuantizeLinear, {x, scale, zero});
    const Value stored = builder.constant(Tensor::of(Ints{4, 4, 4}).cast(DType::UInt8));
    return {emit(Op::DequantizeLinear, {levels, scale, zero}) *
                emit(Op::DequantizeLinear, {stored, scale, zero}),
            levels};
  });
  const Graph dequantized = passes::dequantize(quantized, folding_);
  EXPECT_THAT(ops_of(dequantized),
              AllOf(Not(Contains("QuantizeLinear")), Not(Contains("DequantizeLinear"))));
  const Tensors results =
      evaluator::evaluate(dequantized, {Tensor::of(std::vector<float>{-7, 0.375, 500})});
  EXPECT_THAT(results[0].to_floats(), ElementsAre(-1, 0.375, 126.5));
  EXPECT_THAT(results[1].to_ints(), ElementsAre(0, 3, 255));
}

}  // namespace
}  // namespace graphferry::testing
