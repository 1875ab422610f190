#include "api/check.h"

#include <cmath>

#include "api/compare.h"
#include "api/inputs.h"
#include "api/npz.h"
#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

using Function = std::function<Value(Value)>;

CheckResult check_functions(const Type& input, const Function& source, const Function& converted) {
  const auto graph_of = [&](const Function& body) {
    return make_graph({input}, [&](const Values& x) { return Values{body(x[0])}; });
  };
  return api::check_graphs(graph_of(source), graph_of(converted), {});
}

/// As a frontend would: computed by a source operator, under a name.
Value step(const char* op, Value x, const Function& body) {
  x.builder().set_origin(std::make_shared<Origin>(Origin{op, "here"}));
  const Value y = body(x);
  y.name_if_unnamed(std::string(op) + ".out");
  return y;
}

TEST(Compare, ScalesWithTheTensor) {
  const auto matches = [](const Floats& a, const Floats& b) {
    return api::compare("y", Tensor::of(a), Tensor::of(b), {}).matches;
  };
  EXPECT_FALSE(matches({1e-9, 2e-9}, {1e-9, 3e-9}));
  EXPECT_TRUE(matches({1e6, 0}, {1e6, 1e-2}));
  EXPECT_TRUE(matches({NAN, 1, HUGE_VAL}, {NAN, 1 + 1e-7, HUGE_VAL}));
  EXPECT_FALSE(matches({1, 1}, {NAN, 1}));
  EXPECT_FALSE(matches({HUGE_VAL, 1}, {1e30, 1}));
}

TEST(Compare, WantsIntegersAndShapesExactly) {
  EXPECT_FALSE(api::compare("y", Tensor::of(Ints{1LL << 60}), Tensor::of(Ints{(1LL << 60) + 1}), {})
                   .matches);
  EXPECT_EQ(api::compare("y", Tensor::of(Ints{1, 2}), Tensor::of(Ints{1, 2}, {2, 1}), {}).detail,
            "is int64[2, 1], expected int64[2]");
  EXPECT_EQ(api::compare("y", Tensor::of(Ints{1, 2, 3, 4}, {2, 2}),
                         Tensor::of(Ints{1, 2, 9, 4}, {2, 2}), {})
                .detail,
            "1 of 4 elements differ; [1, 0] is 9, expected 3");
}

TEST(Check, NamesTheFirstOperatorThatIsWrong) {
  const auto network = [](double factor) {
    return [=](Value x) {
      const Value scaled =
          step("scale", step("sigmoid", x, sigmoid), [&](Value v) { return v * factor; });
      return step("exp", scaled, [](Value v) { return exp(v); });
    };
  };
  const CheckResult result = check_functions(floats({5}), network(2), network(3));
  ASSERT_EQ(result.verdict, Verdict::Mismatch);
  EXPECT_EQ(result.first_mismatch->source_op, "scale");
  EXPECT_EQ(result.first_mismatch->difference.tensor, "scale.out");
}

TEST(Check, DoesNotBlameRoundingThatIsMagnified) {
  const auto network = [](double factor) {
    return [=](Value x) {
      return emit(Op::Sin, {step("scale", x, [&](Value v) { return v * factor; })});
    };
  };
  const CheckResult result = check_functions(floats({50}), network(1e5), network(1e5 + 0.02));
  EXPECT_EQ(result.verdict, Verdict::Unchecked);
  EXPECT_THAT(result.reason, HasSubstr("rounding"));
}

TEST(Check, ProvesNothingByOutputsThatAreNotNumbers) {
  const auto undefined = [](Value x) { return sqrt(-abs(x) - 1); };
  EXPECT_EQ(check_functions(floats({3}), undefined, undefined).verdict, Verdict::Unchecked);
}

TEST(Check, LooksForASizeThatTheModelAccepts) {
  const auto regroup = [](int64_t size) { return [=](Value x) { return reshape(x, {size}); }; };
  const Type image = floats({1, Dim::symbol("h"), Dim::symbol("w")});
  const CheckResult found = check_functions(image, regroup(2304), regroup(2304));
  EXPECT_EQ(found.verdict, Verdict::Match);
  EXPECT_THAT(*found.inputs.at(0).shape, ElementsAre("1", "48", "48"));

  const CheckResult none = check_functions(image, regroup(17), regroup(17));
  EXPECT_EQ(none.verdict, Verdict::Unchecked);
  EXPECT_THAT(none.reason, HasSubstr("--inputs"));
}

TEST(Check, CallsItAMismatchWhenOnlyTheConvertedModelFails) {
  const CheckResult result = check_functions(
      floats({Dim::symbol("n")}), [](Value x) { return -x; },
      [](Value x) { return reshape(x, {17}); });
  EXPECT_EQ(result.verdict, Verdict::Mismatch);
  EXPECT_THAT(result.outputs.at(0).detail, HasSubstr("fails where the source runs"));
}

TEST(Npz, KeepsNamesOrderTypesAndShapes) {
  const Scratch scratch;
  const Tensor flags = Tensor::of(std::vector{true, false}, {2, 1});
  api::write_npz(scratch / "a.npz", {{"z/图", flags},
                                     {"a", Tensor::of(Floats{0.5}, {})},
                                     {"a", Tensor::zeros(DType::Int8, {0})}});
  const std::vector<api::NamedTensor> back = api::read_npz(scratch / "a.npz");
  EXPECT_THAT(
      map(back,
          [](const api::NamedTensor& array) { return array.name + " " + describe(array.tensor); }),
      ElementsAre("z/图 bool[2, 1]", "a float64[]", "a.2 int8[0]"));
  EXPECT_THAT(back[0].tensor.to_ints(), ElementsAre(1, 0));
}

TEST(Inputs, ComeInFortranOrderAndDoublePrecisionToo) {
  // From numpy.savez_compressed(path, x0=numpy.asfortranarray([[1.0, 2, 3], [4, 5, 6]])).
  const Graph graph = make_graph({floats({2, 3})}, [](const Values& x) { return x; });
  const Tensor x = api::read_inputs(graph, repository("tests/api/fortran.npz"))[0];
  EXPECT_EQ(describe(x), "float32[2, 3]");
  EXPECT_THAT(x.to_floats(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Inputs, MustFitTheModel) {
  const Scratch scratch;
  const Graph graph = make_graph({Type(DType::Int32, {2})}, [](const Values& x) { return x; });
  const auto error_for = [&](const api::NamedTensor& array) {
    api::write_npz(scratch / "in.npz", {array});
    return error_of([&] { api::read_inputs(graph, scratch / "in.npz"); });
  };
  EXPECT_EQ(error_for({"x0", Tensor::of(Ints{1, 2})}), "no error");
  EXPECT_THAT(error_for({"x", Tensor::of(Ints{1, 2})}),
              HasSubstr("it has the arrays x, but the model's inputs are x0"));
  EXPECT_THAT(error_for({"x0", Tensor::of(Ints{1})}),
              HasSubstr("is int64[1], but the model takes int32[2]"));
  EXPECT_THAT(error_for({"x0", Tensor::of(Floats{1, 2.5})}),
              HasSubstr("is float64[2], but the model takes int32[2]"));
}

TEST(Check, AcceptsWiderIntegerPortsAndComparesByValue) {
  const auto negation = [](DType dtype, int64_t offset) {
    return make_graph({Type(dtype, {8})}, [&](const Values& x) { return Values{-x[0] + offset}; });
  };
  const auto verdict = [](const Graph& source, const Graph& converted) {
    return api::check_graphs(source, converted, {}).verdict;
  };
  EXPECT_EQ(verdict(negation(DType::Int16, 0), negation(DType::Int32, 0)), Verdict::Match);
  EXPECT_EQ(verdict(negation(DType::Int16, 0), negation(DType::Int32, 65536)), Verdict::Mismatch);
  EXPECT_EQ(verdict(negation(DType::Int32, 0), negation(DType::Int16, 0)), Verdict::Mismatch);
}

}  // namespace
}  // namespace graphferry::testing
