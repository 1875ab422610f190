#include "frontends/cntk/cntk.h"

#include <set>

#include "driver/load.h"
#include "frontends/cntk/translator.h"
#include "tests/support/recordings.h"

namespace graphferry::testing {
namespace {

namespace cntk = frontends::cntk;
using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST(CntkTable, HasEveryIdentifier) {
  for (int64_t id = 0; id <= 97; ++id) EXPECT_NE(cntk::table().find_id(id), nullptr) << id;
}

TEST(CntkTable, EveryRowHasARecordedCase) {
  std::set<const mappings::ImportRow*> covered;
  for (const auto& [name, recording] : recordings("cntk")) {
    const Scratch scratch;
    for (const auto& [op, count] : inspect(recording.stage(scratch)).operators)
      covered.insert(cntk::table().find(op, name.starts_with("v1") ? 1 : 2));
  }
  for (const mappings::ImportRow& row : cntk::table().rows()) {
    const bool is_inlined = row.names[0] == "Block" || row.names[0] == "Combine";
    EXPECT_TRUE(!row.refusal.empty() || is_inlined || covered.contains(&row))
        << row.location << " " << row.names[0];
  }
}

TEST(CntkTable, RowsUseExactlyTheDefinedLowerings) {
  std::set<std::string> named = {"recurrence"};  // The scheduler creates this row.
  for (const mappings::ImportRow& row : cntk::table().rows()) named.insert(row.lowering);
  named.erase("");
  EXPECT_THAT(cntk::lowerings().names(), ::testing::UnorderedElementsAreArray(named));
}

TEST(CntkRecurrence, StandardCellsBecomeOperatorsAndOthersLoops) {
  const std::map<std::string, std::string> op_by_prefix = {
      {"lstm", "LSTM"}, {"gru", "GRU"}, {"rnn", "RNN"}, {"loop", "Loop"}};
  for (const auto& [name, recording] : recordings("cntk")) {
    for (const auto& [prefix, op] : op_by_prefix) {
      if (name.find("/recurrence/" + prefix) == std::string::npos) continue;
      const Scratch scratch;
      const Strings ops =
          ops_of(driver::load(recording.stage(scratch), driver::Purpose::Use).graph);
      EXPECT_THAT(ops, Contains(op)) << name;
      EXPECT_EQ(contains(ops, "Loop"), op == "Loop") << name;
    }
  }
}

class CntkFiles : public ::testing::Test {
 protected:
  /// Returns one of the files that save_files.py writes.
  static Source file(const std::string& name, Strings outputs = {}) {
    return {.path = repository("tests/cntk/files/" + name), .outputs = std::move(outputs)};
  }

  static Strings described(const std::vector<Port>& ports) {
    return map(ports, [](const Port& port) { return port.name + "[" + join(*port.shape) + "]"; });
  }

  static std::string error_in(const Source& source) {
    return error_of([&] { driver::load(source, driver::Purpose::Use); });
  }

  Scratch scratch_;
};

TEST_F(CntkFiles, ACheckpointGivesItsPredictionAndSaysWhatWasDropped) {
  const ModelInfo model = inspect(file("checkpoint"));
  EXPECT_THAT(described(model.inputs), ElementsAre("features[batch, 3]"));
  EXPECT_THAT(described(model.outputs), ElementsAre("scores[batch, 2]"));
  EXPECT_THAT(model.warnings, ElementsAre(AllOf(HasSubstr("loss"), HasSubstr("error"),
                                                HasSubstr("the input labels"))));
}

TEST_F(CntkFiles, AHandWrittenLossIsDroppedToo) {
  EXPECT_THAT(described(inspect(file("checkpoint_with_own_loss")).outputs),
              ElementsAre("scores[batch, 2]"));
}

TEST_F(CntkFiles, CriteriaFromBeforeBlocksAreDroppedToo) {
  const ModelInfo model = inspect(file("criteria_spelled_out"));
  EXPECT_THAT(described(concatenated(model.inputs, model.outputs)),
              ElementsAre("x[batch, 3]", "z[batch, 2]"));
}

TEST_F(CntkFiles, OutputsPicksAnyNamedNode) {
  const ModelInfo model = inspect(file("checkpoint", {"loss", "hidden"}));
  EXPECT_THAT(described(model.inputs),
              ::testing::UnorderedElementsAre("features[batch, 3]", "labels[batch, 2]"));
  EXPECT_THAT(described(model.outputs), ElementsAre("loss[batch, 1]", "hidden[batch, 4]"));
  EXPECT_THAT(model.warnings, IsEmpty());
  EXPECT_THAT(error_in(file("checkpoint", {"hiden"})),
              HasSubstr("no tensor 'hiden'; the nearest are hidden"));
}

TEST_F(CntkFiles, StartAtMakesAnInputOfANamedNode) {
  Source source = file("checkpoint");
  source.start_at = {"hidden"};
  const ModelInfo model = inspect(source);
  EXPECT_THAT(described(concatenated(model.inputs, model.outputs)),
              ElementsAre("hidden[batch, 4]", "scores[batch, 2]"));
}

TEST_F(CntkFiles, TrainerStateIsExplained) {
  EXPECT_THAT(error_in(file("checkpoint.ckp")),
              AllOf(StartsWith("bad input"), HasSubstr("without .ckp")));
}

TEST_F(CntkFiles, AUserFunctionBlocksOnlyWhatFollowsIt) {
  EXPECT_THAT(error_in(file("user_function")),
              AllOf(StartsWith("unsupported"), HasSubstr("user-defined function")));
  EXPECT_EQ(error_in(file("user_function", {"before"})), "no error");
}

TEST_F(CntkFiles, OnlySequenceAxesThatAreUsedStay) {
  const ModelInfo model = inspect(file("three_axes"));
  EXPECT_THAT(described(model.inputs),
              ElementsAre("a[batch, sequence, 2]", "b[batch, sequence2, 2]", "c[batch, 2]"));
}

TEST_F(CntkFiles, AnAssignmentThatTheNextRunWouldSeeIsRefused) {
  Source source = recordings("cntk").at("v2/arithmetic/assign").stage(scratch_);
  EXPECT_THAT(inspect(source).warnings, IsEmpty());
  const Graph graph = driver::load(source, driver::Purpose::Use).graph;
  source.outputs = {graph.outputs[0].name, "Parameter1255"};  // The target of its Assign.
  EXPECT_THAT(error_in(source), AllOf(StartsWith("unsupported"), HasSubstr("the next run reads")));
}

TEST_F(CntkFiles, AGroupedConvolutionThatCntkMiscomputesIsRefused) {
  std::string model(recordings("cntk").at("v2/windows/conv_groups").arrays.at("graph").bytes());
  // The same weights, as a filter of [6, 3, 1, 4] in CNTK's order, whose even width pads unevenly.
  for (size_t at = 0; (at = model.find("\3\3\2\4", at)) != std::string::npos;)
    model.replace(at, 4, "\6\3\1\4");
  Source source = {scratch_.write("model", model)};
  source.input_shapes[inspect(source).inputs.at(0).name] = {"N", "2", "5", "6"};
  EXPECT_THAT(error_in(source), AllOf(StartsWith("unsupported"), HasSubstr("more padding after")));
}

TEST_F(CntkFiles, TheContainerForLargeModelsReadsTheSame) {
  const Graph regular = driver::load(file("checkpoint"), driver::Purpose::Use).graph;
  const Graph contained = driver::load(file("checkpoint_in_container"), driver::Purpose::Use).graph;
  std::mt19937 engine = seeded_engine();
  const Tensors x = {random_floats({2, 3}, engine)};
  EXPECT_TRUE(close(evaluator::evaluate(regular, x)[0], evaluator::evaluate(contained, x)[0]));
}

TEST_F(CntkFiles, TruncatedFilesAreBadInputAndChangedBytesNeverCrash) {
  std::mt19937 engine = seeded_engine();
  for (const char* name : {"v2/recurrence/lstm_spliced", "v2/windows/conv_k3_s2_padded",
                           "v1/old_versions/image_v20", "v1/old_versions/sequence_v27"}) {
    const std::string whole(recordings("cntk").at(name).arrays.at("graph").bytes());
    for (int run_index = 0; run_index < 150; ++run_index) {
      const int64_t offset = random_between(0, std::ssize(whole) - 1, engine);
      EXPECT_THAT(error_in({scratch_.write("cut", whole.substr(0, offset))}),
                  StartsWith("bad input"))
          << name << " " << offset;
      std::string changed = whole;
      changed[offset] = static_cast<char>(random_between(0, 255, engine));
      EXPECT_THAT(error_in({scratch_.write("changed", changed)}),
                  AnyOf("no error", HasSubstr("changed: ")));
    }
  }
}

}  // namespace
}  // namespace graphferry::testing
