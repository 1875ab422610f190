#include "check/check.h"

#include <cmath>

#include "check/compare.h"
#include "check/npz.h"
#include "graphferry/progress.h"
#include "tests/check/fixture.h"

namespace graphferry::testing {
namespace {

TEST(Compare, ScalesWithTheTensor) {
  const auto matches = [](const Floats& a, const Floats& b) {
    return checker::compare("y", Tensor::of(a), Tensor::of(b), {}).difference.matches;
  };
  EXPECT_FALSE(matches({1e-9, 2e-9}, {1e-9, 3e-9}));
  EXPECT_TRUE(matches({1e6, 0}, {1e6, 1e-2}));
  EXPECT_TRUE(matches({NAN, 1, HUGE_VAL}, {NAN, 1 + 1e-7, HUGE_VAL}));
  EXPECT_FALSE(matches({1, 1}, {NAN, 1}));
  EXPECT_FALSE(matches({HUGE_VAL, 1}, {1e30, 1}));
}

TEST(Compare, WantsIntegersAndShapesExactly) {
  EXPECT_FALSE(
      checker::compare("y", Tensor::of(Ints{1LL << 60}), Tensor::of(Ints{(1LL << 60) + 1}), {})
          .difference.matches);
  EXPECT_EQ(checker::compare("y", Tensor::of(Ints{1, 2}), Tensor::of(Ints{1, 2}, {2, 1}), {})
                .difference.detail,
            "is int64[2, 1], expected int64[2]");
  EXPECT_EQ(checker::compare("y", Tensor::of(Ints{1, 2, 3, 4}, {2, 2}),
                             Tensor::of(Ints{1, 2, 9, 4}, {2, 2}), {})
                .difference.detail,
            "1 of 4 elements differ; [1, 0] is 9, expected 3");
}

TEST(Check, NamesTheFirstOperatorThatIsWrong) {
  const auto network = [](double factor) {
    return [=](Value x) {
      const Value scaled =
          source_op("scale", source_op("sigmoid", x, sigmoid), [&](Value v) { return v * factor; });
      return source_op("exp", scaled, [](Value v) { return exp(v); });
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
      return emit(Op::Sin, {source_op("scale", x, [&](Value v) { return v * factor; })});
    };
  };
  const CheckResult result = check_functions(floats({50}), network(1e5), network(1e5 + 0.02));
  EXPECT_EQ(result.verdict, Verdict::Match);
  EXPECT_THAT(result.notes.at(0), HasSubstr("rounding"));
}

TEST(Check, ProvesNothingByOutputsThatAreNotNumbers) {
  const auto undefined = [](Value x) { return x * NAN; };
  EXPECT_EQ(check_functions(floats({3}), undefined, undefined).verdict, Verdict::Unchecked);
}

TEST(Check, LooksForASizeThatTheModelAccepts) {
  const auto reshape_to = [](int64_t size) { return [=](Value x) { return reshape(x, {size}); }; };
  const Type image = floats({1, Dim::symbol("h"), Dim::symbol("w")});
  const CheckResult found = check_functions(image, reshape_to(2304), reshape_to(2304));
  EXPECT_EQ(found.verdict, Verdict::Match);
  EXPECT_THAT(*found.inputs.at(0).shape, ElementsAre("1", "48", "48"));

  const CheckResult none = check_functions(image, reshape_to(17), reshape_to(17));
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

struct Layer {
  const char* op;
  Function body;
};

/// Chains the layers. Without `has_names`, it imitates a converter that drops tensor names.
Function chain(const std::vector<Layer>& layers, bool has_names = true) {
  return [=](Value x) {
    for (const Layer& layer : layers)
      x = has_names ? source_op(layer.op, x, layer.body) : layer.body(x);
    return x;
  };
}

Function times(double factor) {
  return [=](Value x) { return x * factor; };
}

TEST(Check, GivesTheWorstElement) {
  const auto shifted = [](double last) {
    return [=](Value x) {
      return x + x.builder().constant(Tensor::of(std::vector{0.F, 1.F, float(last)}));
    };
  };
  const CheckResult result = check_functions(floats({1, 3}), shifted(2), shifted(12));
  const Element worst = result.first_mismatch.value().difference.worst.value();
  EXPECT_THAT(worst.index, ElementsAre(0, 2));
  EXPECT_NEAR(worst.actual - worst.expected, 10, 1e-5);
}

TEST(Check, PairsTensorsByValueWhereNamesAreGone) {
  const auto layers = [](double factor) -> std::vector<Layer> {
    return {{"fc", dense(16)},
            {"tanh", ir::tanh},
            {"scale", times(factor)},
            {"fc2", dense(16)},
            {"sigmoid", sigmoid}};
  };
  EXPECT_EQ(culprit(check_functions(floats({8, 16}), chain(layers(2)), chain(layers(3), false))),
            "scale");
}

TEST(Check, DoesNotPairACopyWithATensorThatIsNearlyEqual) {
  // The maximum is close to 0, so subtracting it changes almost nothing.
  const auto model = [](bool copies) {
    return make_graph({floats({2, 64, 96})}, [=](const Values& x) {
      Value y = source_op("square", x[0], [](Value z) { return z * z * -1; });
      const Value shifted = y - reduce(Op::ReduceMax, y, {0, 1, 2}, true);
      if (copies) y = cast(cast(y, DType::Float64), DType::Float32);
      const Value peak = source_op("max", y, [](Value z) {
        return reduce(Op::ReduceMax, z, {1, 2});
      });
      return Values{shifted, peak};
    });
  };
  EXPECT_EQ(checker::check_graphs(model(false), model(true), {}, {}).verdict, Verdict::Match);
}

TEST(Check, BlamesTheLayerThatOthersWereFusedInto) {
  const Function source =
      chain({{"tanh", ir::tanh}, {"fc", dense(16)}, {"scale", times(2)}, {"sigmoid", sigmoid}});
  const CheckResult result =
      check_functions(floats({8, 16}), source,
                      chain({{"tanh", ir::tanh}, {"scale", dense(16, 3)}, {"sigmoid", sigmoid}}));
  EXPECT_EQ(culprit(result), "fc");
  EXPECT_EQ(result.first_mismatch.value().difference.tensor, "scale.out");
}

TEST(Check, AllowsANameToMoveToTheResultOfAFusion) {
  const Layer pick = {"argmax", [](Value x) { return argmax(x, 1); }};
  EXPECT_EQ(check_functions(floats({8, 16}), chain({{"fc", dense(16)}, {"scale", times(2)}, pick}),
                            chain({{"fc", dense(16, 2)}, pick}))
                .verdict,
            Verdict::Match);
}

TEST(Check, ComparesIntermediatesWhenOutputsAreUninformative) {
  const std::vector<Layer> endings = {
      {"argmax", [](Value x) { return argmax(x, 1); }},
      {"saturated", [](Value x) { return emit(Op::Softmax, {x * 1e6}); }},
      {"constant", [](Value x) { return x > 1e9; }},
      {"empty", [](Value x) { return true_indices(x > 1e9); }},
      {"not a number", [](Value x) { return sqrt(-abs(x) - 1); }}};
  for (const Layer& ending : endings) {
    SCOPED_TRACE(ending.op);
    const auto network = [&](double factor) { return chain({{"fc", dense(16, factor)}, ending}); };
    EXPECT_EQ(check_functions(floats({8, 16}), network(1), network(1)).verdict, Verdict::Match);
    EXPECT_EQ(culprit(check_functions(floats({8, 16}), network(1), network(1.1))), "fc");
  }
}

TEST(Check, FindsAFaultThatTheNetworkDamps) {
  const auto network = [](double factor) {
    return chain(
        {{"branch", [=](Value x) { return source_op("fc", x, dense(16, factor)) * 1e-6 + x; }}});
  };
  EXPECT_EQ(culprit(check_functions(floats({8, 16}), network(1), network(8))), "fc");
}

/// Returns a network so deep that one different rounding changes all the outputs.
Function quantized_network(double scale_error, double fault = 1) {
  return [=](Value x) {
    for (int depth = 0; depth < 24; ++depth) {
      const std::string name = std::to_string(depth);
      x = source_op(("fc" + name).c_str(), x, [&](Value v) {
        return emit(Op::Sin, {dense(64, depth == 17 ? fault : 1)(v)});
      });
      x = source_op(("quantize" + name).c_str(), x, [&](Value v) {
        return emit(Op::Round, {v * (127 * (1 + scale_error))}) / 127;
      });
    }
    return x;
  };
}

TEST(Check, JudgesAChaoticModelOperatorByOperator) {
  const CheckResult right =
      check_functions(floats({64, 64}), quantized_network(0), quantized_network(1e-6));
  EXPECT_EQ(right.verdict, Verdict::Match);
  EXPECT_FALSE(right.outputs.at(0).matches);
  EXPECT_THAT(right.notes.at(0), HasSubstr("each operator agrees"));
  EXPECT_EQ(culprit(check_functions(floats({64, 64}), quantized_network(0),
                                    quantized_network(1e-6, 1.01))),
            "fc17");
}

TEST(Check, ExcusesNearTiesButNotAnotherRule) {
  // The columns differ in their last bits, so rounding picks the largest.
  const auto pick = [](double sign) {
    return chain({{"scores",
                   [=](Value x) {
                     return concat({x, x * (1 + sign * 2e-7)}, 1);
                   }},
                  {"argmax", [](Value x) { return argmax(x, 1); }}});
  };
  const CheckResult ties = check_functions(floats({50, 1}), pick(1), pick(-1));
  EXPECT_FALSE(ties.outputs.at(0).matches);
  EXPECT_EQ(ties.verdict, Verdict::Match);
  const Function to_even = [](Value x) { return emit(Op::Round, {x}); };
  EXPECT_EQ(culprit(check_functions(floats({50}), chain({{"round", round_half_away}}),
                                    chain({{"round", to_even}}))),
            "round");
}

TEST(Check, ExcusesRoundedPositionsButNotShiftedOnes) {
  const auto sampler = [](double stretch) {
    Floats positions(1000);
    for (size_t i = 0; i < positions.size(); ++i) positions[i] = std::sin(i) * stretch;
    return chain({{"sample", [=](Value x) {
                     const Value grid = x.builder().constant(
                         Tensor::of(positions, {1, 1, 500, 2}).cast(x.dtype()));
                     return emit(Op::GridSample, {round_half_away(x), grid});
                   }}});
  };
  const Type row = floats({1, 1, 1, 8000});
  const CheckResult rounded = check_functions(row, sampler(1), sampler(1 + 0x1p-23));
  EXPECT_FALSE(rounded.outputs.at(0).matches);
  EXPECT_EQ(rounded.verdict, Verdict::Match);
  EXPECT_EQ(culprit(check_functions(row, sampler(1), sampler(1.0001))), "sample");
}

TEST(Check, BlamesAnApproximationThatGrows) {
  const auto network = [](double factor) {
    return chain({{"approximate", times(factor)},
                  {"sin", [](Value x) { return emit(Op::Sin, {x * 100}); }}});
  };
  EXPECT_EQ(culprit(check_functions(floats({50}), network(2), network(2.001))), "approximate");
}

TEST(Check, FindsADynamicDimensionThatWasMadeStatic) {
  const CheckResult result = check_functions(
      floats({Dim::symbol("n"), 4}), [](Value x) { return mean(x, {0}); },
      [](Value x) { return sum(x, {0}) / 2; });
  EXPECT_EQ(result.verdict, Verdict::Mismatch);
  EXPECT_THAT(*result.inputs.at(0).shape, ElementsAre("1", "4"));
}

TEST(Check, CatchesAndNamesEverySeededMutation) {
  const auto network = [](int64_t damaged, double factor, bool has_names) {
    std::vector<Layer> layers;
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      const Function layer = dense(12, std::ssize(layers) == damaged ? factor : 1);
      layers.push_back({name, [=](Value x) { return ir::tanh(layer(x) / 4) + x; }});
    }
    return chain(layers, has_names);
  };
  std::mt19937 engine = seeded_engine();
  for (int round = 0; round < 30; ++round) {
    const int64_t damaged = random_between(0, 4, engine);
    const double factor = 1 + static_cast<double>(random_between(1, 100, engine)) / 100;
    EXPECT_EQ(culprit(check_functions(floats({4, 12}), network(-1, 1, true),
                                      network(damaged, factor, round % 2 == 0))),
              std::string(1, char('a' + damaged)));
  }
}

TEST(Check, DoesNotTakeWrongTinyProbabilitiesForRounding) {
  const auto classifier = [](float second) {
    return [=](Value x) {
      const Value bias = x.builder().constant(Tensor::of(std::vector<float>{40, second, 0}));
      return emit(Op::Softmax, {source_op("bias", x, [&](Value v) { return v + bias; })});
    };
  };
  const CheckResult result = check_functions(floats({2, 3}), classifier(0), classifier(1));
  ASSERT_EQ(result.verdict, Verdict::Mismatch);
  EXPECT_EQ(result.first_mismatch->source_op, "bias");
}

TEST(Check, TriesPixelsAndLargeSizesWhenThorough) {
  const auto capped = [](double max_value) {
    return [=](Value x) { return minimum(x, max_value); };
  };
  const auto cropped = [](int64_t end) { return [=](Value x) { return slice(x, 3, 0, end); }; };
  const Type image = floats({1, 3, Dim::symbol("h"), Dim::symbol("w")});
  EXPECT_EQ(check_functions(image, capped(200), capped(201), checker::Effort::Thorough).verdict,
            Verdict::Mismatch);
  EXPECT_EQ(check_functions(image, cropped(120), cropped(121), checker::Effort::Thorough).verdict,
            Verdict::Mismatch);
}

TEST(Check, SaysWhatItCannotProve) {
  EXPECT_THAT(check_functions(floats({9}), sigmoid, sigmoid).coverage,
              HasSubstr("not the source's framework"));
}

TEST(Check, TellsAMisreadingFromAWrongConversion) {
  const Scratch scratch;
  const Graph negation = make_graph({floats({2})}, [](const Values& x) { return Values{-x[0]}; });
  checker::write_npz(scratch / "in.npz", {{"x0", Tensor::of(std::vector{1.F, 2.F})}});
  checker::write_npz(scratch / "out.npz", {{"y0", Tensor::of(std::vector{1.F, 2.F})}});
  const CheckResult result =
      checker::check_graphs(negation, negation, {scratch / "in.npz", scratch / "out.npz"});
  EXPECT_EQ(result.verdict, Verdict::Mismatch);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("the two models agree with each other")));
}

TEST(Check, ComparesTinyProbabilitiesWithARecording) {
  const Scratch scratch;
  const Graph graph =
      make_graph({floats({2})}, [](const Values& x) { return Values{emit(Op::Softmax, x)}; });
  checker::write_npz(scratch / "in.npz", {{"x0", Tensor::of(std::vector{0.F, 10.F})}});
  const auto verdict = [&](float tiny) {
    checker::write_npz(scratch / "out.npz", {{"y0", Tensor::of(std::vector{tiny, 1 - tiny})}});
    return checker::check_graphs(graph, graph, {scratch / "in.npz", scratch / "out.npz"}).verdict;
  };
  EXPECT_EQ(verdict(4.54e-5F), Verdict::Match);
  EXPECT_EQ(verdict(5.5e-5F), Verdict::Mismatch);
}

TEST(Report, KeepsNamesAsText) {
  const Scratch scratch;
  const auto graph = [](double factor) {
    return make_graph({floats({9})}, [&](const Values& x) {
      return Values{source_op("<img src=x>\"\x1b", x[0], times(factor))};
    });
  };
  checker::check_graphs(graph(2), graph(3), {.report = scratch / "r.html"}, {.title = "</title>"});
  EXPECT_THAT(read_file(scratch / "r.html"),
              AllOf(HasSubstr("&#60;img src=x&#62;&#34;\\x1b"), Not(HasSubstr("<img")),
                    HasSubstr("mismatch: &#60;/title&#62;"), HasSubstr("first fault")));
}

TEST(Report, NeverOverwritesAModel) {
  const Scratch scratch;
  const Graph graph = make_graph({floats({9})}, [](const Values& x) { return x; });
  const fs::path model = scratch.write("model.onnx", "weights");
  EXPECT_THAT(error_of([&] { checker::check_graphs(graph, graph, {.report = model}); }),
              HasSubstr("must end in .html"));
  EXPECT_EQ(read_file(model), "weights");
}

TEST(Progress, ReachesTheListenerOfThisThread) {
  Strings heard;
  {
    const ProgressListener listener(
        [&](std::string_view activity, double) { heard.emplace_back(activity); });
    check_functions(floats({90}), sigmoid, sigmoid);
  }
  EXPECT_THAT(heard,
              ::testing::IsSupersetOf({"running the source", "running the converted model"}));
  const size_t count = heard.size();
  check_functions(floats({90}), sigmoid, sigmoid);
  EXPECT_EQ(heard.size(), count);
}

TEST(Check, AcceptsWiderIntegerPortsAndComparesByValue) {
  const auto negation = [](DType dtype, int64_t offset) {
    return make_graph({Type(dtype, {8})}, [&](const Values& x) { return Values{-x[0] + offset}; });
  };
  const auto verdict = [](const Graph& source, const Graph& converted) {
    return checker::check_graphs(source, converted, {}).verdict;
  };
  EXPECT_EQ(verdict(negation(DType::Int16, 0), negation(DType::Int32, 0)), Verdict::Match);
  EXPECT_EQ(verdict(negation(DType::Int16, 0), negation(DType::Int32, 65536)), Verdict::Mismatch);
  EXPECT_EQ(verdict(negation(DType::Int32, 0), negation(DType::Int16, 0)), Verdict::Mismatch);
}

}  // namespace
}  // namespace graphferry::testing
