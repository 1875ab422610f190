#include "check/npz.h"
#include "tests/check/fixture.h"

// Tests that the check reaches all of a model, and finds inputs that it accepts.
namespace graphferry::testing {
namespace {

/// A model whose layer runs only if `condition` holds for its integer input.
Graph gated(const Function& condition, double factor) {
  return make_graph({floats({4, 8}), Type(DType::Int64, {})}, [&](const Values& x) {
    return x[0].builder().if_else(
        condition(x[1]), [&] { return Values{source_op("rare", x[0], dense(8, factor))}; },
        [&] { return Values{source_op("usual", x[0], ir::tanh)}; });
  });
}

TEST(Branches, InputsAreSteeredToTheConstantOfACondition) {
  const Function is_rate = [](Value rate) { return equal(rate, 16000); };
  const CheckResult right = checker::check_graphs(gated(is_rate, 1), gated(is_rate, 1), {});
  EXPECT_EQ(right.verdict, Verdict::Match);
  EXPECT_THAT(right.unchecked_branches, ElementsAre());
  const CheckResult wrong = checker::check_graphs(gated(is_rate, 1), gated(is_rate, 0), {});
  EXPECT_EQ(culprit(wrong), "rare");
  EXPECT_FALSE(wrong.outputs.at(0).matches);
}

TEST(Branches, SizesAreSteeredToo) {
  const auto network = [](double factor) -> Function {
    return [=](Value x) {
      return x.builder().if_else(
          equal(dim_size(x, 0), 13), [&] { return Values{x * factor}; },
          [&] { return Values{-x}; })[0];
    };
  };
  const CheckResult result = check_functions(floats({Dim::symbol("n")}), network(2), network(3));
  EXPECT_EQ(result.verdict, Verdict::Mismatch);
  EXPECT_THAT(*result.inputs.at(0).shape, ElementsAre("13"));
}

TEST(Branches, OneThatNoInputReachesRunsByItself) {
  const Function is_magic = [](Value key) { return equal(key * key * 7 + key, 6'999'000); };
  const CheckResult right = checker::check_graphs(gated(is_magic, 1), gated(is_magic, 1), {});
  EXPECT_THAT(right.notes, ElementsAre(HasSubstr("ran by itself")));
  EXPECT_THAT(right.unchecked_branches, ElementsAre());
  EXPECT_EQ(culprit(checker::check_graphs(gated(is_magic, 1), gated(is_magic, 1.1), {})), "rare");
}

TEST(Branches, OneThatCannotRunIsNamed) {
  const Function network = [](Value x) {
    return source_op("if", x, [](Value v) {
      return v.builder().if_else(
          equal(dim_size(v, 0) * dim_size(v, 0), 17 * 17), [&] { return Values{reshape(v, {17})}; },
          [&] { return Values{-v}; })[0];
    });
  };
  const CheckResult result = check_functions(floats({Dim::symbol("n")}), network, network);
  EXPECT_THAT(result.unchecked_branches, ElementsAre("the then branch of here (if)"));
  EXPECT_THAT(result.coverage, HasSubstr("1 of the source's branches"));
}

TEST(Loops, TheFaultIsFoundWithinThem) {
  const auto network = [](double factor, const Function& ending) -> Function {
    return [=](Value x) {
      const auto body = [&](Value, const Values& state) -> Iteration {
        return {{source_op("tanh", source_op("fc", state[0], dense(8, factor)) / 4, ir::tanh)}};
      };
      return ending(x.builder().loop(x.builder().scalar(DType::Int64, 3), {}, {x}, body)[0]);
    };
  };
  for (const Function& ending :
       {Function(std::identity()), Function([](Value y) { return y > -9; })})
    EXPECT_EQ(culprit(check_functions(floats({4, 8}), network(1, ending), network(1.1, ending))),
              "fc");
}

TEST(Sizes, AMaskGetsTheLengthOfThePastAndTheNewTokens) {
  const Types inputs = {floats({1, Dim::symbol("new")}), floats({1, Dim::symbol("past"), 1}),
                        floats({1, Dim::symbol("total")})};
  const Graph graph = make_graph(inputs, [](const Values& x) {
    return Values{concat({squeeze(x[1], {2}), x[0]}, 1) * x[2]};
  });
  const CheckResult result = checker::check_graphs(graph, graph, {});
  ASSERT_EQ(result.verdict, Verdict::Match);
  const auto length = [&](size_t i) { return std::stoi(result.inputs.at(i).shape->at(1)); };
  EXPECT_EQ(length(2), length(0) + length(1));
  EXPECT_GT(std::min(length(0), length(1)), 1);
  EXPECT_GT(result.runs, 1);
}

TEST(Samples, EachOfTheUsersIsChecked) {
  const Scratch scratch;
  const auto capped = [](double limit) {
    return unary_graph(floats({2}), [=](Value x) { return minimum(x, limit); });
  };
  checker::write_npz(scratch / "a.npz", {{"x0", Tensor::of(std::vector{0.5F, 1.5F})}});
  checker::write_npz(scratch / "b.npz", {{"x0", Tensor::of(std::vector{0.5F, 99.F})}});
  CheckOptions options = {scratch / "a.npz"};
  EXPECT_EQ(checker::check_graphs(capped(50), capped(60), options).verdict, Verdict::Match);
  options.more_samples = {{scratch / "b.npz"}};
  EXPECT_EQ(checker::check_graphs(capped(50), capped(60), options).verdict, Verdict::Mismatch);
}

TEST(Samples, TamerOnesDecideWhereTheSourceOverflows) {
  const Function overflows = [](Value x) { return log(exp(x * 200)); };
  const auto times = [](double factor) -> Function { return [=](Value x) { return x * factor; }; };
  EXPECT_EQ(check_functions(floats({40}), overflows, times(200)).verdict, Verdict::Match);
  EXPECT_EQ(check_functions(floats({40}), overflows, times(201)).verdict, Verdict::Mismatch);
}

TEST(Spans, NameTheOperatorsThatWereNotCompared) {
  const Function source = [](Value x) {
    return source_op("c", source_op("b", source_op("a", x, ir::tanh), sigmoid), ir::abs);
  };
  const CheckResult result = check_functions(floats({40}), source, [](Value x) { return x * x; });
  EXPECT_THAT(result.first_mismatch.value().span, ElementsAre("here (a)", "here (b)", "here (c)"));
}

}  // namespace
}  // namespace graphferry::testing
