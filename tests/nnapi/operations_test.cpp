#include <set>

#include "check/check.h"
#include "driver/conversion.h"
#include "tests/support/support.h"

// Runs every case in tests/nnapi/cases/, both in the evaluator and after conversion to ONNX.
namespace graphferry::testing {
namespace {

Strings families() {
  return {"control", "detection", "elementwise", "layers", "layout", "recurrent"};
}

void for_each_case(const std::string& family,
                   const std::function<void(const driver::Loaded&)>& visit) {
  const Scratch scratch;
  const fs::path cases = repository("tests/nnapi/cases");
  const fs::path spec = scratch.write(
      family + ".mod.py", read_file(cases / "kit.py") + read_file(cases / (family + ".py")));
  driver::for_each_example({spec}, [&](const std::string& name, const driver::Loaded& model) {
    SCOPED_TRACE(name);
    visit(model);
  });
}

void expect_match(const CheckResult& result) {
  EXPECT_EQ(result.verdict, Verdict::Match)
      << result.reason
      << join(map(result.outputs, [](const Difference& output) { return output.detail; }));
  EXPECT_THAT(result.recording, HasSubstr("example"));
}

class NnapiFamily : public ::testing::TestWithParam<std::string> {};

TEST_P(NnapiFamily, Evaluates) {
  for_each_case(GetParam(), [](const driver::Loaded& model) {
    expect_match(checker::check_graphs(model.graph, model.graph, {}, {model.reference_data}));
  });
}

TEST_P(NnapiFamily, ConvertsToOnnx) {
  for_each_case(GetParam(), [](const driver::Loaded& model) {
    for (int opset : {14, 17, 21}) {
      const Scratch scratch;
      const ConvertOptions options = {opset};
      driver::StagedModel staged(scratch / "m.onnx", options);
      const auto convert = [&] { return driver::write_and_check(model, "", staged, options); };
      if (model.op_counts.contains("LSH_PROJECTION")) {
        EXPECT_THAT(error_of(convert),
                    AllOf(HasSubstr("unsupported"), HasSubstr("LSH_PROJECTION x1")));
      } else {
        expect_match(convert().check);
      }
    }
  });
}

INSTANTIATE_TEST_SUITE_P(All, NnapiFamily, ::testing::ValuesIn(families()),
                         [](const auto& info) { return info.param; });

TEST(NnapiQuantizedLstm, IsRefusedWithBiasesThatAndroidWouldDrop) {
  const fs::path cases = repository("tests/nnapi/cases");
  std::string spec = read_file(cases / "kit.py") + read_file(cases / "recurrent.py");
  const std::string unbiased = "\"bare\": unbiased";
  spec.replace(spec.find(unbiased), unbiased.size(), "\"bare\": bare");
  const Scratch scratch;
  EXPECT_THAT(error_of([&] { run_examples({scratch.write("a.mod.py", spec)}, scratch / "out"); }),
              AllOf(HasSubstr("unsupported"), HasSubstr("biases must be constant zeros")));
}

TEST(NnapiWindows, NeverLeaveANegativePaddingToTheRuntime) {
  const Scratch scratch;
  const auto pooling = [&](int window) {
    const std::string spec = fmt::format(R"(
x, y = Input("x", "TENSOR_FLOAT32", "{{1, 4, 4, 1}}"), Output("y", "TENSOR_FLOAT32", "{{1, 1, 1, 1}}")
Model().Operation("AVERAGE_POOL_2D", x, 1, 4, 4, {0}, {0}, 0).To(y)
Example({{x: list(range(1, 17)), y: [1]}})
)",
                                         window);
    return Source{.path = scratch.write("a.mod.py", spec),
                  .input_shapes = {{"x", {"1", "H", "W", "1"}}}};
  };
  expect_match(convert(pooling(1), scratch / "m.onnx").check);
  EXPECT_THAT(error_of([&] { convert(pooling(2), scratch / "m.onnx"); }),
              AllOf(HasSubstr("unsupported"), HasSubstr("wider than the window")));
}

TEST(NnapiTable, HasACaseForEveryRow) {
  std::set<std::string> rows;
  for (const OperatorInfo& op : operators()) {
    if (op.format == "nnapi") rows.insert(op.name);
  }
  EXPECT_EQ(rows.size(), 107);
  for (const std::string& family : families()) {
    for_each_case(family, [&](const driver::Loaded& model) {
      for (const auto& [name, count] : model.op_counts) rows.erase(name);
    });
  }
  EXPECT_THAT(rows, ::testing::IsEmpty());
}

}  // namespace
}  // namespace graphferry::testing
