#include "check/npz.h"
#include "graphferry/round_trip.h"
#include "tests/support/platform.h"

namespace graphferry::testing {
namespace {

class Harness : public ::testing::Test {
 protected:
  /// A model that doubles its input.
  fs::path add_model(const std::string& name) const {
    return write_onnx(make_graph({floats({2})}, [](const Values& x) { return Values{x[0] * 2}; }),
                      scratch_ / name);
  }

  /// A model that only ONNX can express.
  void add_unsupported(const std::string& name) const {
    write_onnx(make_graph({{DType::UInt64, {2}}},
                          [](const Values& x) {
                            return Values{concat({x[0], x[0]}, 0)};
                          }),
               scratch_ / name);
  }

  void record(const std::string& stem, float second) const {
    checker::write_npz(scratch_ / (stem + ".inputs.npz"),
                       {{"x0", Tensor::of(std::vector{1.F, 2.F})}});
    checker::write_npz(scratch_ / (stem + ".outputs.npz"),
                       {{"y0", Tensor::of(std::vector{2.F, second})}});
  }

  ProgramRun run_harness(const std::string& flags) const {
    return run_program("graphferry-round-trip", scratch_.path(), flags);
  }

  Scratch scratch_;
};

TEST_F(Harness, TakesTheExampleThroughEveryFormatAndItsRecording) {
  const std::vector<RoundTrip> results = round_trip({repository("examples/shapes")});
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].recordings, 1);
  EXPECT_EQ(results[0].outcome(), Outcome::Match);
  EXPECT_THAT(map(results[0].hops, std::mem_fn(&Hop::format)),
              ElementsAre("pdmodel", "json", "onnx"));
}

TEST_F(Harness, TellsEachModelsOwnOutcome) {
  add_model("a.onnx");
  add_model("b.onnx");
  record("a", 4);
  record("b", 5);
  add_unsupported("c.onnx");
  scratch_.write("deep/d.onnx", "not a model");
  scratch_.write("notes.txt", "not a model");
  const std::vector<RoundTrip> results = round_trip({scratch_.path()}, {{"onnx", "json"}});
  using enum Outcome;
  ASSERT_THAT(map(results, std::mem_fn(&RoundTrip::outcome)),
              ElementsAre(Match, Mismatch, Unsupported, BadInput));
  EXPECT_THAT(results[1].hops.at(0).detail,
              AllOf(HasSubstr("b.outputs.npz"), HasSubstr("is 4, expected 5")));
  EXPECT_EQ(results[2].hops.at(0).outcome, Match);
  EXPECT_THAT(results[2].hops.at(1).detail, HasSubstr("uint64"));
}

TEST_F(Harness, ReadsABundleOfRecordingsWithItsTolerances) {
  const fs::path model = add_model("m.onnx");
  const auto outcome_within = [&](double atol) {
    const std::string manifest = fmt::format(
        R"({{"examples": [{{"name": "e", "inputs": [{{"name": "x0"}}], "outputs": [{{"atol": {}, "rtol": 0}}]}}]}})",
        atol);
    checker::write_npz(scratch_ / "m.expected.npz",
                       {{"manifest", Tensor::of(Ints(manifest.begin(), manifest.end()))},
                        {"e/in/0", Tensor::of(std::vector{1.F, 2.F})},
                        {"e/out/0", Tensor::of(std::vector{2.F, 4.5F})}});
    return round_trip({model}).at(0).outcome();
  };
  EXPECT_EQ(outcome_within(0.6), Outcome::Match);
  EXPECT_EQ(outcome_within(0.4), Outcome::Mismatch);
}

TEST_F(Harness, RejectsAnUnknownFormatAndAFolderWithoutModels) {
  EXPECT_THAT(error_of([&] { round_trip({scratch_.path()}); }), HasSubstr("holds no model"));
  EXPECT_THAT(error_of([&] { round_trip({add_model("m.onnx")}, {{"tflite"}}); }),
              HasSubstr("invalid format 'tflite'"));
}

TEST_F(Harness, SetsItsExitCodeAndWritesJunit) {
  add_model(kIsWindows ? "a&.onnx" : "<a&\x01>.onnx");  // Windows forbids the other characters.
  EXPECT_EQ(run_harness(".").exit_code, 0);
  EXPECT_THAT(run_harness(".").out, HasSubstr("1 model, 1 match"));
  add_unsupported("b.onnx");
  EXPECT_EQ(run_harness(".").exit_code, 3);
  EXPECT_EQ(run_harness(". --allow-unsupported").exit_code, 0);
  EXPECT_EQ(run_harness("missing").exit_code, 2);
  add_model("c.onnx");
  record("c", 5);
  EXPECT_EQ(run_harness("--chain json,onnx . --junit r.xml").exit_code, 1);
  EXPECT_THAT(
      read_file(scratch_ / "r.xml"),
      AllOf(HasSubstr(R"(tests="4" failures="1" errors="0" skipped="1")"),
            HasSubstr(kIsWindows ? R"(a&#38;.onnx" name="2 onnx")"
                                 : R"(classname="./&#60;a&#38;\x01&#62;.onnx" name="2 onnx")")));
}

}  // namespace
}  // namespace graphferry::testing
