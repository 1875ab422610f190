#include <set>

#include "api/load.h"
#include "frontends/paddle/paddle.h"
#include "frontends/paddle/translator.h"
#include "ir/base/error.h"
#include "tests/paddle/recordings.h"

namespace graphferry::testing {
namespace {

class RecordedCase : public ::testing::TestWithParam<std::string> {
 protected:
  void expect_recorded_outputs(const Graph& graph) const {
    const Tensors inputs = map(
        graph.inputs(), [&](Value input) { return recording_.arrays.at("in/" + input.name()); });
    const Tensors outputs = evaluator::evaluate(graph, inputs);
    EXPECT_FALSE(recording_.arrays.contains(fmt::format("out/{}", outputs.size())));
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_TRUE(close(recording_.arrays.at(fmt::format("out/{}", i)), outputs[i]))
          << "output " << i;
    }
  }

  void expect_recorded_outputs_from_onnx(const Graph& graph,
                                         std::optional<int64_t> opset = std::nullopt) const {
    expect_recorded_outputs(read_onnx(write_onnx(graph, scratch_ / "model.onnx", opset)));
  }

  Graph load() const { return api::load(source_, api::Purpose::Use).graph; }

  Scratch scratch_;
  const Recording& recording_ = recordings().at(GetParam());
  Source source_ = {recording_.stage(scratch_)};
};

TEST_P(RecordedCase, EvaluatesAsPaddleDid) { expect_recorded_outputs(load()); }

TEST_P(RecordedCase, SurvivesOnnx) { expect_recorded_outputs_from_onnx(load()); }

TEST_P(RecordedCase, IsRightOrRefusedInOtherOpsets) {
  const Graph graph = load();
  expect_recorded_outputs_from_onnx(graph, 21);
  for (int64_t opset : {7, 9, 10, 11, 13}) {
    SCOPED_TRACE(opset);
    EXPECT_THAT(error_of([&] { expect_recorded_outputs_from_onnx(graph, opset); }),
                ::testing::AnyOf("no error", HasSubstr("the lowest that can is")));
  }
}

TEST_P(RecordedCase, IsRightOrRefusedWithOpenExtents) {
  // Extents of 1 stay, since Paddle too treats an axis differently when it is declared to be 1.
  for (const Port& input : inspect(source_).inputs) {
    Strings& extents = source_.input_shapes[input.name] = *input.shape;
    std::ranges::replace_if(
        extents, [](const std::string& extent) { return extent != "1"; }, "?");
  }
  EXPECT_THAT(error_of([&] {
                const Graph graph = load();
                expect_recorded_outputs(graph);
                expect_recorded_outputs_from_onnx(graph);
              }),
              ::testing::AnyOf("no error", ::testing::StartsWith("unsupported")));
}

INSTANTIATE_TEST_SUITE_P(Paddle, RecordedCase,
                         ::testing::ValuesIn(map(recordings(),
                                                 [](const auto& entry) { return entry.first; })),
                         [](const auto& test) {
                           std::string name = test.param;
                           std::ranges::replace_if(
                               name, [](char c) { return c == '/' || c == '.'; }, '_');
                           return name;
                         });

TEST(PaddleTable, EveryRowHasARecordedCase) {
  const mappings::ImportTable& table = frontends::paddle::table();
  std::set<const mappings::ImportRow*> covered;
  for (const auto& [name, recording] : recordings()) {
    const Scratch scratch;
    for (const auto& [op, count] : inspect({recording.stage(scratch)}).operators) {
      const mappings::ImportRow* row = recording.is_json() ? table.find_pir(op) : table.find(op);
      covered.insert(row != nullptr ? row : table.find_pir(op.substr(0, op.size() - 1)));
    }
  }
  for (const mappings::ImportRow& row : table.rows()) {
    EXPECT_TRUE(!row.refusal.empty() || covered.contains(&row))
        << row.place << " " << join(concatenated(row.names, row.pir.names));
  }
}

TEST(PaddleTable, RowsAndLoweringsNameEachOther) {
  std::set<std::string> named;
  for (const mappings::ImportRow& row : frontends::paddle::table().rows())
    named.insert(row.lowering);
  named.erase("");
  EXPECT_THAT(map(frontends::paddle::lowerings(), [](const auto& entry) { return entry.first; }),
              ::testing::UnorderedElementsAreArray(named));
}

}  // namespace
}  // namespace graphferry::testing
