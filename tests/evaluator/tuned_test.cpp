#include <cmath>
#include <cstring>
#include <limits>

#include "ir/lazy_tensor.h"
#include "ir/schema.h"
#include "tests/support/support.h"

// Compares the fast kernels with the reference kernels, for every instruction set of this CPU.
namespace graphferry::testing {
namespace {

using evaluator::Instructions;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// A copy at an odd address, as a weight in a file may be.
Tensor misaligned(const Tensor& tensor) {
  const auto bytes = std::make_shared<std::vector<char>>(tensor.bytes().size() + 1);
  std::ranges::copy(tensor.bytes(), bytes->data() + 1);
  return Tensor::view(tensor.dtype(), tensor.shape(), {bytes, bytes->data() + 1});
}

struct Tolerance {
  double relative;
  double absolute;
};

::testing::AssertionResult within(Tolerance tolerance, const Tensor& reference,
                                  const Tensor& fast) {
  if (describe(reference) != describe(fast)) return ::testing::AssertionFailure() << describe(fast);
  const Floats expected = reference.to_floats(), actual = fast.to_floats();
  for (size_t i = 0; i < expected.size(); ++i) {
    const double x = expected[i], y = actual[i];
    const bool agrees =
        std::isfinite(x) ? std::abs(x - y) <= tolerance.absolute + tolerance.relative * std::abs(x)
                         : x == y || (std::isnan(x) && std::isnan(y));
    if (!agrees) return ::testing::AssertionFailure() << fmt::format("[{}] is {}, not {}", i, y, x);
  }
  return ::testing::AssertionSuccess();
}

class FastKernels : public ::testing::Test {
 protected:
  /// Expects the fast and reference kernels to agree, and that neither the thread count nor the
  /// operands' alignment changes any bit.
  static void expect_agreement(Op op, const Tensors& inputs, const Attributes& attributes,
                               Tolerance tolerance) {
    std::string problem(name_of(op));
    for (const Tensor& input : inputs) problem += " " + describe(input);
    for (const auto& [name, value] : attributes) problem += " " + name + "=" + value.to_string();
    const auto run = [&](const Tensors& operands, Instructions instructions, int threads) {
      return evaluator::evaluate(op, complete_attributes(op, attributes), operands,
                                 {.instructions = instructions, .threads = threads})[0];
    };
    const Tensor reference = run(inputs, Instructions::Plain, 1);
    for (Instructions set : {Instructions::Baseline, Instructions::Avx2, Instructions::Avx512}) {
      if (set > evaluator::best_instructions()) break;
      const Tensor fast = run(inputs, set, 1);
      EXPECT_TRUE(within(tolerance, reference, fast))
          << problem << ", set " << static_cast<int>(set);
      for (int threads : {2, 5})
        EXPECT_TRUE(run(map(inputs, misaligned), set, threads).bytes() == fast.bytes()) << problem;
    }
  }

  int64_t pick(int64_t low, int64_t high) { return random_between(low, high, engine_); }
  Ints picks(int64_t count, int64_t low, int64_t high) {
    return map(iota(0, count), [&](int64_t) { return pick(low, high); });
  }
  Tensor normal(const Ints& shape) { return random_floats(shape, engine_); }

  /// Returns small whole numbers. Sums of their products are exact in any order, so one misplaced
  /// term is detected.
  Tensor whole(const Ints& shape) {
    const auto digit = [&](int64_t) { return static_cast<float>(pick(-4, 4)); };
    return Tensor::of(map(iota(0, product(shape)), digit), shape);
  }

  Tensor integers(const Ints& shape, DType dtype, int64_t low, int64_t high) {
    return Tensor::of(picks(product(shape), low, high), shape).cast(dtype);
  }

  struct Sliding {
    Ints kernel;
    Ints image;
    Attributes attributes;
  };

  Sliding sliding(int64_t max_image_size, bool dilates) {
    const int64_t rank = std::array{1, 2, 2, 2, 3}[pick(0, 4)];
    const Ints kernel = picks(rank, pick(1, 2), 3);
    Ints pads = picks(2 * rank, 0, pick(0, 2));
    for (int64_t i = 0; !dilates && i < 2 * rank; ++i) pads[i] %= kernel[i % rank];
    return {kernel,
            picks(rank, 5, rank == 3 ? 7 : max_image_size),
            {{"strides", picks(rank, 1, pick(1, 3))},
             {"dilations", picks(rank, 1, dilates ? 2 : 1)},
             {"pads", pads}}};
  }

  static constexpr Tolerance kExactly = {0, 0};

 private:
  std::mt19937 engine_ = seeded_engine();
};

TEST_F(FastKernels, MatMulOfEveryEdgeOfATile) {
  for (int64_t m = 1; m <= 17; ++m) {
    for (int64_t n : {1, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 49}) {
      const int64_t k = pick(1, 9);
      expect_agreement(Op::MatMul, {whole({m, k}), whole({k, n})}, {}, kExactly);
    }
  }
}

TEST_F(FastKernels, MatMulOfSeveralBlocksAndOfBatches) {
  const std::vector<std::pair<Ints, Ints>> shapes = {{{7}, {7}},
                                                     {{3, 1, 5, 9}, {2, 9, 4}},
                                                     {{2, 20, 530}, {530, 235}},
                                                     {{6}, {2, 6, 3}},
                                                     {{2, 0}, {0, 3}},
                                                     {{2, 300, 3}, {2, 3, 450}},
                                                     {{40, 256}, {256, 224}},
                                                     {{50, 257}, {257}},
                                                     {{1, 600}, {600, 100}}};
  for (const auto& [a, b] : shapes) {
    expect_agreement(Op::MatMul, {whole(a), whole(b)}, {}, kExactly);
    expect_agreement(Op::MatMul, {normal(a), normal(b)}, {}, {1e-5, 1e-4});
  }
}

TEST_F(FastKernels, MatMulOfIntegersIsExact) {
  const auto expect = [&](const Ints& a, const Ints& b, int64_t low, int64_t high) {
    expect_agreement(Op::MatMul,
                     {integers(a, DType::Int32, low, high), integers(b, DType::Int32, low, high)},
                     {}, kExactly);
  };
  expect({7, 1500}, {1500, 19}, 250, 255);  // These sums have more digits than a float.
  expect({2, 5, 300}, {2, 300, 9}, -256, 255);
  expect({3, 40'000}, {40'000, 2}, -256, -255);       // These wrap.
  expect({5, 601}, {601, 19}, INT16_MIN, INT16_MAX);  // The last pair is half empty.
  expect({2, 5, 3}, {2, 3, 1}, INT16_MIN, INT16_MIN + 1);
  expect({7}, {7}, -9, 9);
  expect({3, 9}, {9, 5}, INT16_MAX, INT16_MAX + 1);
  expect({3, 9}, {9, 5}, INT32_MIN, INT32_MAX);
  Tensor one_large = integers({600, 30}, DType::Int32, 0, 9);
  one_large.mutable_data<int32_t>()[17'999] = (1 << 30) + 1;
  expect_agreement(Op::MatMul, {integers({4, 600}, DType::Int32, 1, 9), one_large}, {}, kExactly);
}

TEST_F(FastKernels, LazyWeightsAreReadInParts) {
  const Tensor stored = whole({600, 300});
  int64_t largest_part = 0;
  const Tensor lazy = lazy_tensor(stored.dtype(), stored.shape(), 1, [&](const TensorSlice& part) {
    largest_part = std::max(largest_part, product(part.sizes));
    return read_slice(stored, part);
  });
  const auto run = [](Op op, const Tensors& operands) {
    return evaluator::evaluate(op, complete_attributes(op, {}), operands, {.threads = 1})[0];
  };
  const Tensor x = whole({5, 600}), rows = Tensor::of(Ints{3, -1, 3});
  EXPECT_TRUE(within(kExactly, run(Op::MatMul, {x, stored}), run(Op::MatMul, {x, lazy})));
  EXPECT_TRUE(within(kExactly, run(Op::Gather, {stored, rows}), run(Op::Gather, {lazy, rows})));
  EXPECT_LT(largest_part, stored.size() / 3);
  expect_agreement(Op::MatMul, {x.cast(DType::Float16), stored.cast(DType::Float16)}, {}, kExactly);
}

TEST_F(FastKernels, IntegerConvolutionsAreExact) {
  const auto scale = [](float x) { return Tensor::of(std::vector{x}, {}); };
  for (int trial = 0; trial < 40; ++trial) {
    auto [kernel, image, attributes] = sliding(9, true);
    const int64_t groups = pick(1, 3), depth = trial < 2 ? 300 : pick(1, 3);
    const int64_t filters = groups * pick(1, 4);
    attributes.set("group", groups);
    const DType dtype = trial % 2 == 0 ? DType::Int8 : DType::UInt8;
    const auto levels = [&](const Ints& shape) { return integers(shape, dtype, 0, 255); };
    const Tensor x = levels(concatenated({1, groups * depth}, image)), zero = levels({});
    const Tensor filter = levels(concatenated({filters, depth}, kernel)), zeros = levels({filters});
    expect_agreement(Op::ConvInteger, {x, filter, zero, zeros}, attributes, kExactly);
    expect_agreement(Op::QLinearConv,
                     {x, scale(0.5), zero, filter, scale(0.01), zeros, scale(3), zero,
                      integers({filters}, DType::Int32, -999, 999)},
                     attributes, kExactly);
  }
}

TEST_F(FastKernels, ConvolutionsAndTheirTransposes) {
  for (int trial = 0; trial < 200; ++trial) {
    auto [kernel, image, attributes] = sliding(trial % 10 == 0 ? 40 : 12, true);
    const int64_t groups = pick(1, 3), depth = pick(1, 3), filters = groups * pick(1, 7);
    attributes.set("group", groups);
    const Tensor filter = whole(concatenated({filters, depth}, kernel));
    Tensors inputs = {whole(concatenated({pick(1, 2), groups * depth}, image)), filter};
    if (trial % 2 == 0) inputs.push_back(whole({filters}));
    expect_agreement(Op::Conv, inputs, attributes, kExactly);
    expect_agreement(Op::ConvTranspose,
                     {whole(concatenated({2, filters}, image)), filter, whole({groups * depth})},
                     attributes, kExactly);
  }
}

TEST_F(FastKernels, ConvolutionsOfRealSizes) {
  const Attributes same = {{"pads", Ints{1, 1, 1, 1}}};
  const auto expect = [&](Op op, const Ints& x, const Ints& filter, const Attributes& attributes) {
    expect_agreement(op, {whole(x), whole(filter)}, attributes, kExactly);
    expect_agreement(op, {normal(x), normal(filter)}, attributes, {1e-5, 1e-4});
  };
  expect(Op::Conv, {1, 64, 7, 7}, {50, 64, 3, 3}, same);
  expect(Op::Conv, {2, 30, 17, 19}, {13, 30, 3, 3}, same);
  expect(Op::Conv, {1, 300, 14, 14}, {20, 300, 1, 1}, {});
  expect(Op::Conv, {1, 24, 28, 28}, {20, 24, 1, 1}, {{"strides", Ints{2, 2}}});
  expect(Op::Conv, {2, 16, 33, 35}, {32, 1, 5, 5}, {{"group", 16}, {"auto_pad", "SAME_UPPER"}});
  expect(Op::Conv, {1, 2, 3, 3}, {2, 2, 3, 3},
         {{"dilations", Ints{900, 900}}, {"pads", Ints{900, 900, 900, 900}}});
  expect(Op::ConvTranspose, {1, 2, 64, 64}, {2, 17, 4, 4}, {{"strides", Ints{2, 2}}});
}

TEST_F(FastKernels, Pools) {
  for (int trial = 0; trial < 100; ++trial) {
    const bool average = trial % 2 == 0;
    auto [kernel, image, attributes] = sliding(trial % 10 < 2 ? 60 : 12, false);
    attributes.set("kernel_shape", kernel);
    attributes.erase("dilations");
    if (average) attributes.set("count_include_pad", pick(0, 1));
    expect_agreement(average ? Op::AveragePool : Op::MaxPool,
                     {normal(concatenated({2, pick(1, 9)}, image))}, attributes, kExactly);
  }
}

/// Returns floats of both signs and every exponent, the limits of exp, infinities and NaN.
Tensor all_kinds_of_floats() {
  std::vector<float> values = {0.0F, -0.0F, kInfinity, -kInfinity, NAN, 88.72F, 88.73F, -103.9F};
  for (int i = -149 * 16; i < 128 * 16; ++i) {
    values.push_back(std::exp2(static_cast<float>(i) / 16));
    values.push_back(-values.back());
  }
  for (int i = -12'000; i < 12'000; ++i) values.push_back(static_cast<float>(i) / 113);
  return Tensor::of(values);
}

TEST_F(FastKernels, FunctionsKeepTheirLastDigitsOverTheWholeRange) {
  const Tensor x = all_kinds_of_floats();
  for (Op op : {Op::Cos, Op::Exp, Op::Erf, Op::Sigmoid, Op::Sin, Op::Tanh})
    expect_agreement(op, {x}, {}, {4e-7, 3e-45});
  for (Op op : {Op::Relu, Op::LeakyRelu, Op::HardSwish, Op::Clip})
    expect_agreement(op, {x}, {}, kExactly);
  expect_agreement(Op::Pow, {x, Tensor::of(std::vector{2.0F}, {})}, {}, kExactly);
  const auto quarter_turns = [](int64_t i) {
    return static_cast<float>(static_cast<double>(i) * 997 * std::acos(0.0));
  };
  for (Op op : {Op::Cos, Op::Sin})
    expect_agreement(op, {Tensor::of(map(iota(-700, 700), quarter_turns))}, {}, {4e-7, 0});
  expect_agreement(Op::Gelu, {x}, {}, {4e-7, 4e-7});
  expect_agreement(Op::HardSigmoid, {x}, {{"alpha", 0.3}, {"beta", 0.4}}, {0, 2e-7});
  expect_agreement(Op::Clip,
                   {x, Tensor::of(std::vector{-1.5F}, {}), Tensor::of(std::vector{6.0F}, {})}, {},
                   kExactly);
  expect_agreement(Op::Tanh, {normal({37}).cast(DType::Float16)}, {}, {1e-3, 0});
}

TEST_F(FastKernels, BroadcastArithmetic) {
  const Tensor x = all_kinds_of_floats();
  const std::vector<std::pair<Ints, Ints>> shapes = {
      {{3, 7, 1501}, {3, 7, 1501}}, {{3, 7, 1501}, {7, 1}}, {{5, 700, 11}, {11}}, {{9, 13}, {}},
      {{4, 1, 9}, {3, 9}},          {{6, 1}, {1, 8}}};
  for (Op op : {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Max, Op::Min}) {
    for (const auto& [a, b] : shapes) {
      expect_agreement(op, {normal(a), normal(b)}, {}, kExactly);
      expect_agreement(op, {normal(b), normal(a)}, {}, kExactly);
    }
    const Tensor few = Tensor::of(std::vector{NAN, kInfinity, 0.0F}, {3, 1});
    expect_agreement(op, {x, few}, {}, kExactly);
  }
  const auto any_int32 = [&](const Ints& shape) {
    return integers(shape, DType::Int32, INT32_MIN, INT32_MAX);
  };
  for (Op op : {Op::Add, Op::Sub}) {
    for (const auto& [a, b] : shapes) {
      expect_agreement(op, {any_int32(a), any_int32(b)}, {}, kExactly);
      expect_agreement(op, {any_int32(b), any_int32(a)}, {}, kExactly);
    }
  }
  expect_agreement(Op::PRelu, {normal({2, 5, 31}), normal({5, 1})}, {}, kExactly);
}

TEST_F(FastKernels, NormalizationsAndSums) {
  constexpr Tolerance kRounding = {1e-6, 2e-6};
  for (int64_t length : {1, 3, 8, 15, 33, 768, 1001}) {
    const Tensor x = normal({3, 11, length});
    const Tensor variance = Tensor::of(std::vector<float>(11, 0.7F));
    expect_agreement(Op::LayerNormalization, {x, normal({length}), normal({length})}, {},
                     kRounding);
    expect_agreement(Op::LayerNormalization, {x, normal({11, length})}, {{"axis", 1}}, kRounding);
    expect_agreement(Op::InstanceNormalization, {x, normal({11}), normal({11})}, {}, kRounding);
    expect_agreement(Op::BatchNormalization,
                     {x, normal({11}), normal({11}), normal({11}), variance}, {}, kRounding);
    expect_agreement(Op::GlobalAveragePool, {x}, {}, {2e-7, 1e-12});
    for (const Ints& axes : {Ints{-1}, Ints{2, 1}, Ints{0, 2}, Ints{}}) {
      expect_agreement(Op::ReduceMean, {x}, {{"axes", axes}}, {2e-7, 1e-12});
      expect_agreement(Op::ReduceSum, {x}, {{"axes", axes}}, {2e-7, 1e-12});
      expect_agreement(Op::ReduceMax, {x}, {{"axes", axes}}, kExactly);
      expect_agreement(Op::ReduceMin, {x}, {{"axes", axes}}, kExactly);
    }
    expect_agreement(Op::Softmax, {x}, {{"axis", -1}}, {1e-6, 0});
  }
  const std::vector<float> extremes = {-kInfinity, 0,   -80, -kInfinity, -kInfinity, -kInfinity,
                                       1,          NAN, 2,   -1e30F,     -2e30F,     -1e30F};
  expect_agreement(Op::Softmax, {Tensor::of(extremes, {4, 3})}, {{"axis", 1}}, {1e-6, 0});
  for (Op op : {Op::ReduceMax, Op::ReduceMin})
    expect_agreement(op, {Tensor::of(extremes)}, {}, kExactly);
}

TEST_F(FastKernels, EveryTransposition) {
  for (const Ints& shape : {Ints{3, 35, 17, 20}, Ints{2, 1, 40, 1}, Ints{1, 1, 1, 37}}) {
    Ints perm = iota(0, 4);
    do {
      expect_agreement(Op::Transpose, {normal(shape)}, {{"perm", perm}}, kExactly);
    } while (std::ranges::next_permutation(perm).found);
  }
}

TEST_F(FastKernels, RecurrentLayers) {
  for (const auto& [op, gates] : {std::pair(Op::LSTM, 4), std::pair(Op::GRU, 3)}) {
    const int64_t hidden = 35, inputs = 70;
    expect_agreement(op,
                     {normal({2, 9, inputs}), normal({1, gates * hidden, inputs}),
                      normal({1, gates * hidden, hidden})},
                     {{"hidden_size", hidden}}, {0, 1e-4});
  }
}

}  // namespace
}  // namespace graphferry::testing
