#include "check/npz.h"
#include "support/os/process.h"
#include "tests/check/fixture.h"
#include "tests/cli/fixture.h"

// Tests the check with imitations of runtimes. tools/judge-corpus and tests/packages use real ones.
namespace graphferry::testing {
namespace {

using checker::Runtime;
using checker::RuntimeAnswer;

Graph scaling(double factor) {
  return unary_graph(floats({9}), [=](Value x) { return x * factor; });
}

/// A runtime that multiplies by `factor`, or by `plain_factor` without its optimizations.
Runtime imitation(double factor, double plain_factor) {
  const auto run = [=](const std::vector<Tensors>& samples, Runtime::Settings settings) {
    const Graph graph = scaling(settings == Runtime::Settings::Default ? factor : plain_factor);
    return RuntimeAnswer{RuntimeAnswer::Status::Ran, "1.0", "",
                         map(samples, [&](const Tensors& inputs) {
                           return RuntimeAnswer::Result{evaluator::evaluate(graph, inputs), ""};
                         })};
  };
  return {"Imitation", run, "", true};
}

CheckResult check_with(const Runtime& framework, const Runtime& runtime) {
  checker::Setting setting;
  setting.runtimes = {framework, runtime};
  return checker::check_graphs(scaling(2), scaling(2), {}, setting);
}

TEST(Runtimes, AreListedWhenTheyAgree) {
  const CheckResult result = check_with(imitation(3, 2), imitation(2, 2));
  EXPECT_EQ(result.verdict, Verdict::Match);
  EXPECT_EQ(result.runtimes.size(), 2);
  EXPECT_EQ(result.coverage,
            "both models in graphferry, the source in Imitation 1.0, the converted model in "
            "Imitation 1.0");
}

TEST(Runtimes, ADifferenceIsBlamedOnTheRightParty) {
  EXPECT_EQ(check_with(imitation(3, 3), imitation(2, 2)).first_mismatch.value().blame,
            Blame::Reading);
  EXPECT_EQ(check_with(imitation(2, 2), imitation(3, 3)).first_mismatch.value().blame,
            Blame::Writing);
  EXPECT_EQ(check_with(imitation(2, 2), imitation(3, 2)).first_mismatch.value().blame,
            Blame::Runtime);
}

TEST(Runtimes, OnlyRejectingTheConvertedModelIsAMismatch) {
  const auto answering = [](RuntimeAnswer::Status status) {
    return Runtime{"Broken", [=](const auto&, auto) {
                     return RuntimeAnswer{status, "1.0", "it says no"};
                   }};
  };
  using enum RuntimeAnswer::Status;
  EXPECT_EQ(check_with(imitation(2, 2), answering(Failed)).verdict, Verdict::Mismatch);
  for (const CheckResult& result : {check_with(answering(Failed), imitation(2, 2)),
                                    check_with(imitation(2, 2), answering(NoAnswer))}) {
    EXPECT_EQ(result.verdict, Verdict::Match);
    EXPECT_THAT(result.coverage, HasSubstr("in Broken 1.0 (it says no)"));
  }
}

TEST(Runtimes, AFailureOnAnyOfTheUsersSamplesIsAMismatch) {
  const Scratch scratch;
  checker::write_npz(scratch / "x.npz", {{"x0", Tensor::of(std::vector<float>(9, 1))}});
  CheckOptions options = {scratch / "x.npz"};
  options.more_samples = {{scratch / "x.npz"}};
  Runtime fragile = imitation(2, 2);
  fragile.run = [run = fragile.run](const auto& samples, auto settings) {
    RuntimeAnswer answer = run(samples, settings);
    answer.results.at(1) = {{}, "it says no"};
    return answer;
  };
  checker::Setting setting;
  setting.runtimes = {imitation(2, 2), fragile};
  EXPECT_EQ(checker::check_graphs(scaling(2), scaling(2), options, setting).verdict,
            Verdict::Mismatch);
}

TEST(Runtimes, MayRoundATinyProbabilityAsCoarselyAsALargeOne) {
  const Graph graph = unary_graph(floats({9}), [](Value x) { return sigmoid(tanh(x) - 20); });
  const auto verdict_with_error = [&](double error) {
    const auto run = [=](const std::vector<Tensors>& samples, Runtime::Settings) {
      const RuntimeAnswer::Result result = {{Tensor::of(Floats(9, error)).cast(DType::Float32)},
                                            ""};
      return RuntimeAnswer{RuntimeAnswer::Status::Ran, "1.0", "", {samples.size(), result}};
    };
    checker::Setting setting;
    setting.runtimes.converted = Runtime{"Coarse", run};
    return checker::check_graphs(graph, graph, {}, setting).verdict;
  };
  EXPECT_EQ(verdict_with_error(6e-8), Verdict::Match);
  EXPECT_EQ(verdict_with_error(1e-5), Verdict::Mismatch);
}

TEST(Processes, OneThatHangsIsKilled) {
  const Scratch scratch;
#ifdef _WIN32
  const Strings command = {"ping", "-n", "100", "127.0.0.1"};
#else
  const Strings command = {"sleep", "100"};
#endif
  EXPECT_EQ(support::run_process(command, scratch / "log", std::chrono::seconds(0)),
            support::ProcessEnd::TimedOut);
}

TEST_F(Cli, SurvivesAPythonThatCrashes) {
  if (kIsWindows) GTEST_SKIP() << "its Python is a shell script";
  fs::permissions(scratch_.write("python", "#!/bin/sh\nkill -SEGV $$\n"), fs::perms::owner_all);
  const Outcome outcome = graphferry("convert shapes -o m.onnx --python ./python");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, HasSubstr("nor the converted model in onnxruntime (Python crashed"));
  EXPECT_EQ(graphferry("convert shapes -o m.onnx --python ./missing").exit_code, 2);
}

TEST_F(Cli, UncheckedIsNoSuccess) {
  write_onnx(unary_graph(floats({3}), [](Value x) { return x * NAN; }), scratch_ / "nan.onnx");
  EXPECT_EQ(graphferry("check nan.onnx nan.onnx").exit_code, 4);
  EXPECT_EQ(graphferry("convert nan.onnx -o m.onnx --strict").exit_code, 4);
  EXPECT_THAT(scratch_.listing(), ElementsAre("nan.onnx", "shapes"));
  EXPECT_EQ(graphferry("convert nan.onnx -o m.onnx").exit_code, 0);
  EXPECT_EQ(graphferry("convert shapes -o m.onnx --strict").exit_code, 0);
}

}  // namespace
}  // namespace graphferry::testing
