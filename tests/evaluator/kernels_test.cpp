#include "ir/schema.h"
#include "tests/support/support.h"

// Compares the kernels with their definitions, on seeded random problems.
namespace graphferry::testing {
namespace {

Tensor run_op(Op op, const Tensors& inputs, const Attributes& attributes = {}) {
  return evaluator::evaluate(op, complete_attributes(op, attributes), inputs)[0];
}

Ints unravel(int64_t position, Ints shape) {
  for (auto axis_size = shape.rbegin(); axis_size != shape.rend(); ++axis_size)
    position /= std::exchange(*axis_size, position % *axis_size);
  return shape;
}

struct Convolution {
  /// Calls `visit(image cell, weight, result cell)` for each product of the forward convolution.
  void for_each_product(const Ints& result,
                        const std::function<void(int64_t, int64_t, int64_t)>& visit) const {
    const int64_t taps = product(sublist(filter, 1));
    for (int64_t out = 0; out < product(result); ++out) {
      const Ints at = unravel(out, result);
      for (int64_t tap = 0; tap < taps; ++tap) {
        const Ints cell = unravel(tap, sublist(filter, 1));
        const int64_t channel = at[1] / (filter[0] / groups) * filter[1] + cell[0];
        const int64_t y = at[2] * strides[0] + cell[1] * dilations[0] - pads[0];
        const int64_t x = at[3] * strides[1] + cell[2] * dilations[1] - pads[1];
        if (y < 0 || y >= image[2] || x < 0 || x >= image[3]) continue;
        visit(((at[0] * image[1] + channel) * image[2] + y) * image[3] + x, at[1] * taps + tap,
              out);
      }
    }
  }

  Attributes attributes() const {
    return {{"strides", strides}, {"dilations", dilations}, {"pads", pads}, {"group", groups}};
  }

  int64_t groups;
  Ints filter;
  Ints image;
  Ints strides;
  Ints dilations;
  Ints pads;
};

Convolution random_convolution(int64_t max_image_size, std::mt19937& engine) {
  const auto pick = [&](int64_t low, int64_t high) { return random_between(low, high, engine); };
  const int64_t groups = pick(1, 3);
  const int64_t depth = pick(1, 3);
  const int64_t max_padding = pick(0, 2);
  return {groups,
          {groups * pick(1, 3), depth, pick(1, 3), pick(1, 3)},
          {pick(1, 2), groups * depth, pick(5, max_image_size), pick(5, max_image_size)},
          {pick(1, 3), pick(1, 2)},
          {pick(1, 2), pick(1, 2)},
          {pick(0, max_padding), pick(0, max_padding), pick(0, max_padding), pick(0, max_padding)}};
}

TEST(Kernels, ConvolutionAndItsTransposeMatchNaiveLoops) {
  std::mt19937 engine = seeded_engine();
  for (int trial = 0; trial < 120; ++trial) {
    const Convolution conv = random_convolution(trial < 110 ? 9 : 60, engine);
    const Tensor x = random_floats(conv.image, engine);
    const Tensor filter = random_floats(conv.filter, engine);
    const Tensor y = run_op(Op::Conv, {x, filter}, conv.attributes());
    std::vector<float> forward(y.size());
    std::vector<float> backward(x.size());
    conv.for_each_product(y.shape(), [&](int64_t cell, int64_t weight, int64_t out) {
      forward[out] += x.data<float>()[cell] * filter.data<float>()[weight];
      backward[cell] += y.data<float>()[out] * filter.data<float>()[weight];
    });
    EXPECT_TRUE(close(Tensor::of(forward, y.shape()), y)) << trial;

    Attributes transposed = conv.attributes();
    const Tensor short_form = run_op(Op::ConvTranspose, {y, filter}, transposed);
    transposed.set("output_padding",
                   Ints{x.dim(2) - short_form.dim(2), x.dim(3) - short_form.dim(3)});
    EXPECT_TRUE(
        close(Tensor::of(backward, x.shape()), run_op(Op::ConvTranspose, {y, filter}, transposed)))
        << trial;
  }
}

TEST(Kernels, FloatMatMulMatchesTheFloat64ReferenceKernel) {
  std::mt19937 engine = seeded_engine();
  const std::vector<std::pair<Ints, Ints>> shapes = {{{7}, {7}},
                                                     {{3, 1, 5, 9}, {2, 9, 4}},
                                                     {{2, 40, 130}, {130, 900}},
                                                     {{2, 1100, 3}, {2, 3, 400}},
                                                     {{6}, {2, 6, 3}},
                                                     {{2, 0}, {0, 3}}};
  for (const auto& [left, right] : shapes) {
    const Tensor a = random_floats(left, engine);
    const Tensor b = random_floats(right, engine);
    const Tensor exact = run_op(Op::MatMul, {a.cast(DType::Float64), b.cast(DType::Float64)});
    EXPECT_TRUE(close(exact.cast(DType::Float32), run_op(Op::MatMul, {a, b}))) << describe(a);
  }
}

TEST(Kernels, FailOnDataThatWouldReadOutOfBounds) {
  const Tensor x = Tensor::of(Ints{1, 2, 3});
  EXPECT_EQ(error_of([&] {
              run_op(Op::GatherElements, {x, Tensor::of(Ints{3})});
            }),
            "bad input: index 3 is outside an axis of 3");
  EXPECT_EQ(error_of([&] {
              run_op(Op::Div, {x, Tensor::of(Ints{0})});
            }),
            "bad input: an integer is divided by zero");
}

TEST(Evaluator, StopsALoopThatNeverEnds) {
  const Graph graph = make_graph({floats({})}, [](const Values& x) {
    return x[0].builder().loop(
        {}, {}, x, [](Value, const Values& state) -> Iteration { return {{state[0] + 1}}; });
  });
  EXPECT_EQ(error_of([&] {
              evaluator::evaluate(graph, {Tensor::zeros(DType::Float32, {})},
                                  {.max_loop_iterations = 50});
            }),
            "unsupported: Loop: loops ran for more than 50 iterations");
}

}  // namespace
}  // namespace graphferry::testing
