#include "passes/decompose/decompose.h"

#include "ir/build/reshapes.h"
#include "ir/schema.h"
#include "passes/decompose/integers.h"
#include "tests/support/support.h"

// Compares each composite operator's kernel with its decomposition, on seeded random problems.
namespace graphferry::testing {
namespace {

/// Checks the decomposition against the kernel. The first `input_count` operands are inputs, with
/// static and then with dynamic shapes. The rest are constants.
void expect_same(Op op, const Tensors& operands, size_t input_count, const Attributes& given,
                 bool needs_static_shapes = false) {
  const Attributes attributes = complete_attributes(op, given);
  const Tensor expected = evaluator::evaluate(op, attributes, operands)[0];
  const Tensors inputs = sublist(operands, 0, static_cast<int64_t>(input_count));
  for (bool is_static : {true, false}) {
    if (!is_static && needs_static_shapes) continue;
    const Types types = map(inputs, [&](const Tensor& x) {
      return Type(x.dtype(), is_static ? to_shape(x.shape()) : unknown_shape(x.rank()));
    });
    const Graph graph = make_graph(types, [&](Values x) {
      for (size_t i = input_count; i < operands.size(); ++i)
        x.push_back(operands[i] ? x[0].builder().constant(operands[i]) : Value());
      return passes::decompose(op, x, attributes);
    });
    EXPECT_THAT(ops_of(graph), Not(::testing::Contains(name_of(op))));
    EXPECT_TRUE(close(expected, evaluator::evaluate(graph, inputs)[0])) << describe(operands[0]);
  }
}

Tensor random_doubles(const Ints& shape, std::mt19937& engine) {
  Floats values = random_floats(shape, engine).to_floats();
  for (double& value : values) value /= 3;  // No float32 holds these.
  return Tensor::of(values, shape);
}

/// The first operand is an input with dynamic dimensions, and the rest are constants.
void expect_emulated_in_float64(Op op, const Tensors& operands, const Attributes& given = {}) {
  SCOPED_TRACE(name_of(op));
  const Attributes attributes = complete_attributes(op, given);
  const Tensors expected = evaluator::evaluate(op, attributes, operands);
  const Type type(DType::Float64, unknown_shape(operands[0].rank()));
  const Graph graph = make_graph({type}, [&](Values x) {
    for (const Tensor& operand : sublist(operands, 1))
      x.push_back(operand ? x[0].builder().constant(operand) : Value());
    return passes::emulate(op, x, attributes);
  });
  const Tensors found = evaluator::evaluate(graph, {operands[0]});
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) {
    ASSERT_EQ(found[i].shape(), expected[i].shape());
    EXPECT_THAT(found[i].to_floats(), ::testing::Pointwise(::testing::NanSensitiveDoubleNear(1e-13),
                                                           expected[i].to_floats()));
  }
}

TEST(Emulation, OfFunctionsKeepsFloat64) {
  using enum Op;
  const Tensor x = Tensor::of(Floats{-3.3, -1.1, -0.9, -1e-7, 0, 0.2, 0.7, 1.3, 4.1, NAN});
  for (Op op : {Acos, Acosh, Asin, Asinh, Atan, Atanh, Cosh, Elu, Erf, HardSigmoid, LeakyRelu, Selu,
                Sinh, Softplus, Softsign, Tan}) {
    expect_emulated_in_float64(op, {x});
  }
}

TEST(Emulation, OfWindowsKeepsFloat64) {
  std::mt19937 engine = seeded_engine();
  const auto two_of = [&](int64_t low, int64_t high) {
    return Ints{random_between(low, high, engine), random_between(low, high, engine)};
  };
  for (int trial = 0; trial < 40; ++trial) {
    const Tensor x = random_doubles(concatenated({2, 4}, two_of(5, 8)), engine);
    const Ints kernel = two_of(2, 3);
    Attributes window = {{"strides", two_of(1, 3)},
                         {"pads", concatenated(two_of(0, 1), two_of(0, 1))}};
    Attributes pool = window;
    pool.set("kernel_shape", kernel);
    pool.set("count_include_pad", trial % 2);
    expect_emulated_in_float64(Op::AveragePool, {x}, pool);
    window.set("group", 2);
    window.set("dilations", two_of(1, 2));
    Attributes transposed = window;
    transposed.set("output_padding", two_of(0, 1));
    expect_emulated_in_float64(
        Op::ConvTranspose, {x, random_doubles(concatenated({4, 3}, kernel), engine)}, transposed);
    if (trial % 4 == 0) window.set("auto_pad", "SAME_UPPER");
    expect_emulated_in_float64(
        Op::Conv,
        {x, random_doubles(concatenated({6, 2}, kernel), engine), random_doubles({6}, engine)},
        window);
  }
}

TEST(Emulation, OfLayersKeepsFloat64) {
  std::mt19937 engine = seeded_engine();
  const auto values = [&](const Ints& shape) { return random_doubles(shape, engine); };
  const Tensor x = values({4, 3, 5});
  expect_emulated_in_float64(Op::GlobalAveragePool, {x});
  expect_emulated_in_float64(Op::GlobalMaxPool, {x});
  expect_emulated_in_float64(Op::InstanceNormalization, {x, values({3}), values({3})});
  expect_emulated_in_float64(Op::LRN, {x}, {{"size", 2}, {"alpha", 0.5}});
  const Tensor lengths = Tensor::of(std::vector<int32_t>{4, 0, 2});
  for (const auto& [op, gates] : {std::pair(Op::RNN, 1), {Op::GRU, 3}, {Op::LSTM, 4}}) {
    expect_emulated_in_float64(
        op,
        {x, values({2, gates, 5}), values({2, gates, 1}), values({2, gates * int64_t{2}}), lengths},
        {{"hidden_size", 1}, {"direction", "bidirectional"}});
  }
}

/// Evaluates `body` on int64 inputs, in a graph where their dimensions are dynamic.
Ints on_integers(const Tensors& inputs, const std::function<Value(const Values&)>& body) {
  const Types types =
      map(inputs, [](const Tensor& x) { return Type(DType::Int64, unknown_shape(x.rank())); });
  const Graph graph = make_graph(types, [&](const Values& x) { return Values{body(x)}; });
  return evaluator::evaluate(graph, inputs)[0].to_ints();
}

TEST(ExactIntegers, PowerTakesAnyExponent) {
  EXPECT_THAT(
      on_integers({Tensor::of(Ints{3, 0, 2, -1, -1}), Tensor::of(Ints{39, 0, -1, -3, 1LL << 40})},
                  [](const Values& x) { return passes::power_by_squaring(x[0], x[1]); }),
      ElementsAre(4052555153018976267, 1, 0, -1, 1));
}

TEST(ExactIntegers, ProductTakesAnyLength) {
  const auto product_of = [](const Ints& factors) {
    return on_integers({Tensor::of(factors)}, [](const Values& x) {
      return passes::product_by_halving(x[0], {{"axes", Ints{}}, {"keepdims", 0}});
    })[0];
  };
  EXPECT_EQ(product_of({}), 1);
  EXPECT_EQ(product_of({-5}), -5);
  EXPECT_EQ(product_of({1000003, 1000033, 1000037}), 1000073001431003663);
}

TEST(ReshapeTarget, GetsTheRemainderThatRuntimesGiveBesideAZero) {
  const auto target_for = [](const Ints& shape) {
    return on_integers({Tensor::zeros(DType::Int64, shape)}, [](const Values& x) {
      return resolve_inferred_dim(x[0],
                                  index_vector(x[0].builder(), {num_elements(x[0], 0, 2), -1}));
    });
  };
  EXPECT_THAT(target_for({2, 4, 6}), ElementsAre(8, 6));
  EXPECT_THAT(target_for({0, 4, 6}), ElementsAre(0, 24));
  EXPECT_THAT(target_for({2, 4, 0}), ElementsAre(8, 0));
}

TEST(Decomposition, OfAdaptivePool) {
  std::mt19937 engine = seeded_engine();
  const auto size = [&] { return random_between(1, 9, engine); };
  for (int trial = 0; trial < 100; ++trial) {
    expect_same(Op::AdaptivePool, {random_floats({2, 1, size(), size()}, engine)}, 1,
                {{"kind", trial % 2 == 0 ? "max" : "average"}, {"sizes", Ints{size(), size()}}});
  }
}

TEST(Decomposition, OfNearestInterpolation) {
  std::mt19937 engine = seeded_engine();
  for (int trial = 0; trial < 300; ++trial) {
    const Tensor x = random_floats({1, 1, random_between(2, 60, engine)}, engine);
    const Attributes attributes = {
        {"coordinate_transformation_mode", trial % 3 == 0 ? "align_corners" : "asymmetric"}};
    const Tensor scale =
        Tensor::of(std::vector{static_cast<float>(random_between(5, 70, engine)) / 10});
    expect_same(Op::Interpolate, {x, {}, Tensor::of(Ints{random_between(1, 150, engine)})}, 1,
                attributes);
    if (trial < 40) expect_same(Op::Interpolate, {x, scale}, 1, attributes);
  }
}

TEST(Decomposition, OfMulticlassNmsOfPolygons) {
  std::mt19937 engine = seeded_engine();
  for (int trial = 0; trial < 50; ++trial) {
    // Parallelograms on a small grid often share edges or corners, and some have no area.
    std::vector<float> corners;
    for (int i = 0; i < 12; ++i) {
      std::array<float, 6> numbers = {};
      for (float& number : numbers) number = static_cast<float>(random_between(-3, 3, engine));
      const auto [x, y, ux, uy, vx, vy] = numbers;
      corners.insert(corners.end(),
                     {x, y, x + ux, y + uy, x + ux + vx, y + uy + vy, x + vx, y + vy});
    }
    expect_same(Op::MulticlassNms,
                {Tensor::of(corners, {1, 12, 8}), random_floats({1, 2, 12}, engine)}, 2,
                {{"iou_threshold", trial % 2 == 0 ? 0.0 : 0.1234}}, true);
  }
}

TEST(Decomposition, OfMulticlassNms) {
  std::mt19937 engine = seeded_engine();
  for (int trial = 0; trial < 200; ++trial) {
    const int64_t count = random_between(0, 12, engine);
    // Integer coordinates cause ties and touching boxes. Every other trial also has inverted boxes.
    std::vector<float> corners(2 * count * 4);
    for (size_t i = 0; i < corners.size(); ++i) {
      corners[i] =
          static_cast<float>(random_between(0, 5, engine) + (i % 4 >= 2 && trial % 2 == 0 ? 8 : 0));
    }
    expect_same(Op::MulticlassNms,
                {Tensor::of(corners, {2, count, 4}), random_floats({2, 3, count}, engine)}, 2,
                {{"iou_threshold", trial % 3 == 0 ? 0.7 : 0.3},
                 {"score_threshold", -0.5},
                 {"eta", trial % 9 == 0 ? 0.8 : 1},
                 {"candidates", random_between(-1, 10, engine)},
                 {"survivors", random_between(-1, 10, engine)},
                 {"background", random_between(-1, 1, engine)},
                 {"pixels", random_between(0, 1, engine)}});
  }
}

TEST(Decomposition, OfSqueezeOnes) {
  std::mt19937 engine = seeded_engine();
  expect_same(Op::SqueezeOnes, {random_floats({1, 3, 1, 2}, engine)}, 1, {{"axes", Ints{2, 3}}});
}

TEST(Decomposition, OfRound) {
  expect_same(
      Op::Round,
      {Tensor::of(std::vector<float>{-2.5, -1.5, -0.5, 0.49999997F, 0.5, 1.5, 2.5, 8388609})}, 1,
      {});
}

}  // namespace
}  // namespace graphferry::testing
