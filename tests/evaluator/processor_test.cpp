#include "evaluator/processor.h"

#include <stdexcept>

#include "ir/schema.h"
#include "tests/support/support.h"

// Tests the thread pool and its users. `tools/test thread` also runs these under ThreadSanitizer.
namespace graphferry::testing {
namespace {

/// This is enough work for every thread to get a share.
constexpr double kManyCycles = 1e9;

TEST(ThreadPool, RunsEachTaskOnceInEveryJob) {
  evaluator::Processor processor({.threads = 4});
  std::vector<int> runs(100);
  for (int job = 0; job < 500; ++job)
    processor.for_each(std::ssize(runs), kManyCycles, [&](int64_t i) { ++runs[i]; });
  EXPECT_THAT(runs, ::testing::Each(500));
}

TEST(ThreadPool, RethrowsAFailureAndStaysUsable) {
  evaluator::Processor processor({.threads = 4});
  const auto fail = [](int64_t) { throw std::runtime_error("failed"); };
  for (int job = 0; job < 20; ++job)
    EXPECT_THROW(processor.for_each(100, kManyCycles, fail), std::runtime_error);
  std::vector<int> runs(100);
  processor.for_each(std::ssize(runs), kManyCycles, [&](int64_t i) { ++runs[i]; });
  EXPECT_THAT(runs, ::testing::Each(1));
}

void expect_same_on_threads(Op op, const Tensors& inputs, const Attributes& attributes) {
  for (auto instructions : {evaluator::Instructions::Plain, evaluator::best_instructions()}) {
    const auto run = [&](int threads) {
      return evaluator::evaluate(op, complete_attributes(op, attributes), inputs,
                                 {.instructions = instructions, .threads = threads})[0];
    };
    EXPECT_TRUE(run(4).bytes() == run(1).bytes()) << name_of(op);
  }
}

// There is a case for each kernel that calls the pool, large enough to be split among threads.
TEST(ThreadPool, ChangesNoResultOfAKernel) {
  std::mt19937 engine = seeded_engine();
  const auto normal = [&](const Ints& shape) { return random_floats(shape, engine); };
  const auto bytes = [&](const Ints& shape) { return normal(shape).cast(DType::Int8); };
  const Tensor image = normal({1, 8, 128, 128});
  expect_same_on_threads(Op::Exp, {image}, {});
  expect_same_on_threads(Op::Add, {image, image}, {});
  expect_same_on_threads(Op::Softmax, {image}, {{"axis", -1}});
  expect_same_on_threads(Op::Transpose, {image}, {{"perm", Ints{0, 1, 3, 2}}});
  expect_same_on_threads(Op::MaxPool, {image}, {{"kernel_shape", Ints{2, 2}}});
  expect_same_on_threads(Op::MatMul, {normal({64, 256}), normal({256, 256})}, {});
  expect_same_on_threads(Op::Conv, {image, normal({2, 8, 2, 2})}, {{"pads", Ints{1, 1, 1, 1}}});
  expect_same_on_threads(Op::ConvTranspose, {normal({1, 2, 64, 64}), normal({2, 8, 3, 3})},
                         {{"strides", Ints{2, 2}}});
  expect_same_on_threads(Op::ConvInteger, {bytes({1, 4, 32, 32}), bytes({4, 4, 3, 3})}, {});
  expect_same_on_threads(Op::RNN, {normal({8, 8, 128}), normal({1, 32, 128}), normal({1, 32, 32})},
                         {{"hidden_size", 32}});
}

}  // namespace
}  // namespace graphferry::testing
