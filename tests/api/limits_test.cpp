#include "support/limits.h"

#include "ir/sparse.h"
#include "tests/support/support.h"

// Tests small models that need too much time or memory.
namespace graphferry::testing {
namespace {

std::string why_unchecked(const Graph& graph) {
  const Scratch scratch;
  const CheckResult result =
      convert({write_onnx(graph, scratch / "a.onnx")}, scratch / "b.onnx").check;
  EXPECT_EQ(result.verdict, Verdict::Unchecked);
  return result.reason;
}

TEST(Limits, ACheckThatWouldTakeHoursIsNotStarted) {
  const auto pool = [](Value x) {
    const Ints wide = {9999, 9999};
    return emit(Op::MaxPool, {x}, {{"kernel_shape", wide}, {"pads", Ints(4, 5100)}});
  };
  EXPECT_THAT(why_unchecked(unary_graph(floats({1, 1, 4, 4}), pool)), HasSubstr("work units"));
}

TEST(Limits, ACheckAllocatesNoHugeTensor) {
  EXPECT_THAT(
      why_unchecked(unary_graph(floats({1}), [](Value x) { return expand(x, {500'000'000}); })),
      HasSubstr("limit"));
  EXPECT_THAT(why_unchecked(unary_graph(floats({100'000, 100'000}), [](Value x) { return -x; })),
              HasSubstr("limit"));
}

TEST(Limits, TheWorkOfAllNodesAddsUp) {
  const Graph graph = unary_graph(floats({1000}), [](Value x) {
    for (int i = 0; i < 100; ++i) x = -x;
    return x;
  });
  const auto error_with = [&](double max_work) {
    const Tensors inputs = {Tensor::zeros(DType::Float32, {1000})};
    return error_of([&] { evaluator::evaluate(graph, inputs, {.max_work = max_work}); });
  };
  EXPECT_EQ(error_with(1e6), "no error");
  EXPECT_THAT(error_with(1e5),
              AllOf(HasSubstr("unsupported"), HasSubstr("limit of 1e+05 work units")));
}

TEST(Limits, NoShapeIsLargeEnoughToOverflow) {
  EXPECT_EQ(error_of([] { floats({1 << 24, 1 << 24}); }), "no error");
  EXPECT_THAT(error_of([] { floats({0, 1 << 24, 1 << 24, 2}); }), HasSubstr("2^48 elements"));
}

TEST(Limits, RanksNestingAndSparseTensorsAreBounded) {
  EXPECT_EQ(error_of([] { floats(Shape(limits::kRank, 1)); }), "no error");
  EXPECT_THAT(error_of([] { floats(Shape(limits::kRank + 1, 1)); }), HasSubstr("the limit is 32"));

  const std::function<Value(Value, int)> nested = [&](Value x, int depth) {
    if (depth == 0) return x;
    return x.builder().if_else(
        x > 0, [&] { return Values{nested(x, depth - 1)}; }, [&] { return Values{-x}; })[0];
  };
  const auto error_at = [&](int depth) {
    return error_of([&] { unary_graph(floats({}), [&](Value x) { return nested(x, depth); }); });
  };
  EXPECT_EQ(error_at(limits::kRegionNesting), "no error");
  EXPECT_THAT(error_at(limits::kRegionNesting + 1), HasSubstr("nest more than 32 deep"));

  EXPECT_THAT(error_of([] { densify(Tensor::of(Floats{1}), {0}, {1 << 29}, 1); }),
              HasSubstr("limit of 2 GiB"));
}

TEST(Limits, ASplitHasNoMorePartsThanTheLimit) {
  constexpr int64_t kTooMany = limits::kParts + 1;
  const auto first_part = [](Value x) {
    return x.builder().emit(Op::Split, {x, x.builder().integers(Ints(kTooMany, 1))})[0];
  };
  EXPECT_THAT(error_of([&] { unary_graph(floats({kTooMany}), first_part); }),
              AllOf(HasSubstr("unsupported"), HasSubstr("65537 parts; the limit is 65536")));
}

TEST(Limits, ConstantsAreNotFoldedWithoutEnd) {
  // Every result is one view, so this takes no memory.
  const Tensor large = Tensor::uninitialized(DType::Float64, {1 << 22});
  Graph graph;
  Builder builder(graph, {[&](auto&&...) { return Tensors{large}; }, Folding::kWeights});
  int64_t folded = 0;
  for (Value x = builder.constant(large); folded < 99 && (x = -x).constant();) ++folded;
  EXPECT_EQ(folded * std::ssize(large.bytes()), limits::kFoldedBytes);
}

}  // namespace
}  // namespace graphferry::testing
