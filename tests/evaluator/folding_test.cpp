#include <fstream>

#include "ir/lazy_tensor.h"
#include "ir/schema.h"
#include "ir/tensor_memory.h"
#include "support/os/mapped_file.h"
#include "tests/support/platform.h"

// Compares lazy constants with eagerly computed ones, and tests their memory use.
namespace graphferry::testing {
namespace {

/// One constant, folded both ways.
struct LazyAndEager {
  Tensor lazy;
  Tensor eager;
};

LazyAndEager stored(const Tensor& tensor) { return {tensor, tensor}; }

LazyAndEager fold(Op op, const std::vector<LazyAndEager>& operands, const Attributes& given = {},
                  size_t output = 0) {
  const Attributes attributes = complete_attributes(op, given);
  return {evaluator::folding().evaluate(
              op, attributes, map(operands, [](const LazyAndEager& x) { return x.lazy; }))[output],
          evaluator::evaluate(op, attributes,
                              map(operands, [](const LazyAndEager& x) { return x.eager; }),
                              {.instructions = evaluator::Instructions::Plain})[output]};
}

Ints random_factors(int64_t size, std::mt19937& engine) {
  Ints shape(random_between(1, 4, engine), 1);
  for (int64_t factor = 2; size > 1; ++factor) {
    for (; size % factor == 0; size /= factor)
      shape[random_between(0, std::ssize(shape) - 1, engine)] *= factor;
  }
  return shape;
}

LazyAndEager apply_random_op(const LazyAndEager& x, std::mt19937& engine) {
  const auto pick = [&](int64_t low, int64_t high) { return random_between(low, high, engine); };
  const auto list = [](const Ints& values) { return stored(Tensor::of(values)); };
  const int64_t axis = pick(0, x.eager.rank() - 1), axis_size = x.eager.dim(axis);
  switch (pick(0, 7)) {
    case 0: {
      Ints perm = iota(0, x.eager.rank());
      std::shuffle(perm.begin(), perm.end(), engine);
      return fold(Op::Transpose, {x}, {{"perm", perm}});
    }
    case 1: {
      const Ints shape = map(sublist(x.eager.shape(), axis),
                             [&](int64_t own) { return pick(0, 1) == 0 ? 1 : own; });
      const LazyAndEager other = stored(random_floats(shape, engine).cast(x.eager.dtype()));
      return pick(0, 1) == 0 ? fold(Op::Mul, {x, other}) : fold(Op::Sub, {other, x});
    }
    case 2: {
      const DType dtype = std::array{DType::Float16, DType::Float32, DType::Float64}[pick(0, 2)];
      return {lazy_cast(x.lazy, dtype), x.eager.cast(dtype)};
    }
    case 3:
      return fold(Op::Slice, {x, list({axis_size / 3}), list({axis_size - axis_size / 5})},
                  {{"axes", Ints{axis}}});
    case 4:
      return fold(Op::Concat, {x, fold(Op::Neg, {x})}, {{"axis", axis}});
    case 5:
      return fold(Op::Split, {x, list({axis_size / 4, axis_size - axis_size / 4})},
                  {{"axis", axis}}, 1);
    default: {
      const Ints shape = random_factors(x.eager.size(), engine);
      return {x.lazy.reshaped(shape), x.eager.reshaped(shape)};
    }
  }
}

std::string streamed(const Tensor& tensor) {
  std::string bytes;
  for_each_chunk(tensor, [&](const Tensor& chunk) { bytes += chunk.bytes(); });
  return bytes;
}

TEST(Folding, LazyChainsGiveTheSameBitsInAnySlice) {
  std::mt19937 engine = seeded_engine();
  int lazy_count = 0;
  for (int trial = 0; trial < 150; ++trial) {
    LazyAndEager x =
        stored(random_floats(random_factors(trial < 140 ? 15'120 : 302'400, engine), engine));
    for (int op_count = 0; op_count < 6; ++op_count) x = apply_random_op(x, engine);
    lazy_count += x.lazy.lazy() != nullptr ? 1 : 0;
    ASSERT_EQ(describe(x.lazy), describe(x.eager)) << trial;
    EXPECT_TRUE(streamed(x.lazy) == x.eager.bytes()) << trial;
    for (int i = 0; i < 5; ++i) {
      TensorSlice part;
      for (int64_t axis_size : x.eager.shape()) {
        part.starts.push_back(random_between(0, axis_size - 1, engine));
        part.sizes.push_back(random_between(1, axis_size - part.starts.back(), engine));
      }
      Ints ends = part.starts;
      for (size_t axis = 0; axis < ends.size(); ++axis) ends[axis] += part.sizes[axis];
      const Attributes axes = {{"axes", iota(0, std::ssize(ends))}};
      const Tensor cut = evaluator::evaluate(
          Op::Slice, axes, {x.eager, Tensor::of(part.starts), Tensor::of(ends)})[0];
      EXPECT_TRUE(read_slice(x.lazy, part).bytes() == cut.bytes()) << trial;
    }
    EXPECT_TRUE(x.lazy.bytes() == x.eager.bytes()) << trial;
  }
  EXPECT_GT(lazy_count, 120);
}

TEST(Folding, ALazyTensorThatDoublesAtEachOperatorStaysShallow) {
  LazyAndEager x = stored(Tensor::of(Ints(5000, 1)));
  for (int op_count = 0; op_count < 60; ++op_count) x = fold(Op::Add, {x, x});
  EXPECT_LE(depth_of(x.lazy), LazyTensor::kMaxDepth);
  EXPECT_EQ(x.lazy.to_ints(), Ints(5000, int64_t{1} << 60));
}

TEST(Folding, AnOperatorThatMayFailIsNotLazy) {
  const Tensors operands = {Tensor::of(Ints(5000, 1)), Tensor::of(Ints{0})};
  EXPECT_EQ(error_of([&] { evaluator::folding().evaluate(Op::Div, {}, operands); }),
            "bad input: an integer is divided by zero");
}

TEST(Folding, AWeightIsTransposedCastAndScaledInAFractionOfItsSize) {
  const Tensor weight = Tensor::zeros(DType::Float16, {2048, 2048});
  const TensorMemory memory(std::ssize(weight.bytes()) / 2);
  const Graph graph = make_graph({floats({1, 2048})}, [&](const Values& x) {
    const Value stored_weight = x[0].builder().weight("w", weight);
    return Values{matmul(x[0], cast(transpose(stored_weight, {1, 0}), DType::Float32)) * 3};
  });
  const Graph folded = optimized(graph);
  ASSERT_THAT(ops_of(folded), ElementsAre("MatMul"));
  EXPECT_EQ(streamed(constants_of(folded)[0].constant()), std::string(16 << 20, '\0'));
  EXPECT_THAT(error_of([&] { weight.clone(); }), HasSubstr("more than 4 MiB at once"));
}

int64_t resident_file_kilobytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "RssFile:") continue;
  int64_t kilobytes = -1;
  status >> kilobytes;
  return kilobytes;
}

TEST(Chunks, LeaveNoPageOfTheirFileResident) {
  if (kIsWindows || resident_file_kilobytes() < 0) GTEST_SKIP() << "only Linux counts those pages";
  constexpr int64_t kSize = 32 << 20;
  const Scratch scratch;
  const MappedFile file(scratch.write("weights", std::string(kSize, 'w')));
  const Tensor weight = Tensor::view(DType::UInt8, {kSize}, file.share(file.bytes().data()));
  const int64_t before = resident_file_kilobytes();
  for (const Tensor& form : {weight, lazy_cast(weight, DType::Int8)}) {
    EXPECT_TRUE(streamed(form) == std::string(kSize, 'w'));
    EXPECT_LT(resident_file_kilobytes() - before, 8 << 10);
  }
  EXPECT_EQ(file.bytes().find('x'), std::string::npos);
  EXPECT_GT(resident_file_kilobytes() - before, 24 << 10);
}

TEST(Evaluator, FreesEachTensorAfterItsLastUse) {
  const auto chain = [](bool keeps_all) {
    return make_graph({floats({1 << 18})}, [=](const Values& x) {
      Values values = {x[0] + 1};
      for (int i = 0; i < 20; ++i) values.push_back(values.back() + 1);
      return keeps_all ? values : Values{values.back()};
    });
  };
  const Tensor x = Tensor::zeros(DType::Float32, {1 << 18});
  const evaluator::Options options = {.max_live_bytes = 3 << 20};
  EXPECT_EQ(evaluator::evaluate(chain(false), {x}, options)[0].to_floats(), Floats(1 << 18, 21));
  EXPECT_THAT(error_of([&] { evaluator::evaluate(chain(true), {x}, options); }),
              HasSubstr("more than 3 MiB at once"));
}

}  // namespace
}  // namespace graphferry::testing
