#include <fstream>

#include "ir/lazy_tensor.h"
#include "ir/schema.h"
#include "ir/tensor_memory.h"
#include "passes/optimize/optimize.h"
#include "support/os/mapped_file.h"
#include "tests/support/support.h"

// Deferred constants against those that are computed at once, and the memory that they take.
namespace graphferry::testing {
namespace {

/// One constant, folded both ways.
struct Twin {
  Tensor deferred;
  Tensor eager;
};

Twin stored(const Tensor& tensor) { return {tensor, tensor}; }

Twin fold(Op op, const std::vector<Twin>& operands, const Attributes& given = {},
          size_t output = 0) {
  const Attributes attributes = complete_attributes(op, given);
  return {evaluator::folding().evaluate(
              op, attributes, map(operands, [](const Twin& x) { return x.deferred; }))[output],
          evaluator::evaluate(op, attributes, map(operands, [](const Twin& x) { return x.eager; }),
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

Twin random_step(const Twin& x, std::mt19937& engine) {
  const auto pick = [&](int64_t low, int64_t high) { return random_between(low, high, engine); };
  const auto list = [](const Ints& values) { return stored(Tensor::of(values)); };
  const int64_t axis = pick(0, x.eager.rank() - 1), extent = x.eager.dim(axis);
  switch (pick(0, 7)) {
    case 0: {
      Ints perm = iota(0, x.eager.rank());
      std::shuffle(perm.begin(), perm.end(), engine);
      return fold(Op::Transpose, {x}, {{"perm", perm}});
    }
    case 1: {
      const Ints shape = map(sublist(x.eager.shape(), axis),
                             [&](int64_t own) { return pick(0, 1) == 0 ? 1 : own; });
      const Twin other = stored(random_floats(shape, engine).cast(x.eager.dtype()));
      return pick(0, 1) == 0 ? fold(Op::Mul, {x, other}) : fold(Op::Sub, {other, x});
    }
    case 2: {
      const DType dtype = std::array{DType::Float16, DType::Float32, DType::Float64}[pick(0, 2)];
      return {lazy_cast(x.deferred, dtype), x.eager.cast(dtype)};
    }
    case 3:
      return fold(Op::Slice, {x, list({extent / 3}), list({extent - extent / 5})},
                  {{"axes", Ints{axis}}});
    case 4:
      return fold(Op::Concat, {x, fold(Op::Neg, {x})}, {{"axis", axis}});
    case 5:
      return fold(Op::Split, {x, list({extent / 4, extent - extent / 4})}, {{"axis", axis}}, 1);
    default: {
      const Ints shape = random_factors(x.eager.size(), engine);
      return {x.deferred.reshaped(shape), x.eager.reshaped(shape)};
    }
  }
}

std::string streamed(const Tensor& tensor) {
  std::string bytes;
  for_each_chunk(tensor, [&](const Tensor& chunk) { bytes += chunk.bytes(); });
  return bytes;
}

TEST(Folding, DeferredChainsGiveTheSameBitsInAnyPart) {
  std::mt19937 engine = seeded_engine();
  int deferred_count = 0;
  for (int trial = 0; trial < 150; ++trial) {
    Twin x = stored(random_floats(random_factors(trial < 140 ? 15'120 : 302'400, engine), engine));
    for (int step = 0; step < 6; ++step) x = random_step(x, engine);
    deferred_count += x.deferred.lazy() != nullptr ? 1 : 0;
    ASSERT_EQ(describe(x.deferred), describe(x.eager)) << trial;
    EXPECT_TRUE(streamed(x.deferred) == x.eager.bytes()) << trial;
    for (int i = 0; i < 5; ++i) {
      TensorSlice box;
      for (int64_t extent : x.eager.shape()) {
        box.corner.push_back(random_between(0, extent - 1, engine));
        box.extents.push_back(random_between(1, extent - box.corner.back(), engine));
      }
      Ints ends = box.corner;
      for (size_t axis = 0; axis < ends.size(); ++axis) ends[axis] += box.extents[axis];
      const Attributes axes = {{"axes", iota(0, std::ssize(ends))}};
      const Tensor cut = evaluator::evaluate(
          Op::Slice, axes, {x.eager, Tensor::of(box.corner), Tensor::of(ends)})[0];
      EXPECT_TRUE(read_slice(x.deferred, box).bytes() == cut.bytes()) << trial;
    }
    EXPECT_TRUE(x.deferred.bytes() == x.eager.bytes()) << trial;
  }
  EXPECT_GT(deferred_count, 120);
}

TEST(Folding, ARecipeThatDoublesAtEachStepStaysShort) {
  Twin x = stored(Tensor::of(Ints(5000, 1)));
  for (int step = 0; step < 60; ++step) x = fold(Op::Add, {x, x});
  EXPECT_LE(depth_of(x.deferred), LazyTensor::kMaxSteps);
  EXPECT_EQ(x.deferred.to_ints(), Ints(5000, int64_t{1} << 60));
}

TEST(Folding, WhatMayFailIsNotDeferred) {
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
  const Graph folded = passes::optimize(graph, evaluator::folding(Folding::kWeights));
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

TEST(Pieces, LeaveNoPageOfTheirFileResident) {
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
      Values steps = {x[0] + 1};
      for (int i = 0; i < 20; ++i) steps.push_back(steps.back() + 1);
      return keeps_all ? steps : Values{steps.back()};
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
