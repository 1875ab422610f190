#include "ir/decompose/decompose.h"

#include "ir/schema.h"
#include "tests/support/support.h"

// Each whole operator's kernel against its decomposition, on seeded random problems.
namespace graphferry::testing {
namespace {

/// The first `open` operands are inputs, with fixed extents and then with open ones. The rest are
/// constants.
void expect_same(Op op, const Tensors& operands, size_t open, const Attributes& given) {
  const Attributes attributes = complete_attributes(op, given);
  const Tensor expected = evaluator::evaluate(op, attributes, operands)[0];
  const Tensors inputs = sublist(operands, 0, static_cast<int64_t>(open));
  for (bool is_fixed : {true, false}) {
    const Types types = map(inputs, [&](const Tensor& x) {
      return Type(x.dtype(), is_fixed ? to_shape(x.shape()) : unknown_shape(x.rank()));
    });
    const Graph graph = make_graph(types, [&](Values x) {
      for (size_t i = open; i < operands.size(); ++i)
        x.push_back(operands[i] ? x[0].builder().constant(operands[i]) : Value());
      return Values{decompose(op, x, attributes).value()};
    });
    EXPECT_THAT(ops_of(graph), Not(::testing::Contains(name_of(op))));
    EXPECT_TRUE(close(expected, evaluator::evaluate(graph, inputs)[0])) << describe(operands[0]);
  }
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

TEST(Decomposition, OfMulticlassNms) {
  std::mt19937 engine = seeded_engine();
  for (int trial = 0; trial < 200; ++trial) {
    const int64_t count = random_between(0, 12, engine);
    // Whole coordinates bring ties, and boxes that touch. Every other trial also has inverted ones.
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
