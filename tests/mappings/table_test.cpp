#include "frontends/common/op_view.h"
#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

using frontends::common::SourceOp;

mappings::ImportTable table_of(const std::string& rows) {
  const std::string text =
      "defaults: {inputs: [X], outputs: [Y]}\nneutral: {fused: false}\nops:\n" + rows;
  return mappings::ImportTable({mappings::Document::parse({"rows.yaml", text})});
}

class RowsOnly : public frontends::common::Translator {
 public:
  using Translator::Translator;

 private:
  void lower(const SourceOp& op) override {
    frontends::common::OpView view(op, *this);
    view.finish(view.emit_row());
  }
};

/// Translates a chain of operators, each given by its type and its attributes.
frontends::common::Imported translate(
    const std::string& rows, const std::vector<std::pair<std::string, Attributes>>& chain) {
  const mappings::ImportTable table = table_of(rows);
  frontends::common::SourceBlock block = {
      .arguments = {}, .ops = {}, .results = {"x"}, .outer_writes = {}};
  for (const auto& [type, attributes] : chain) {
    block.ops.push_back({type,
                         fmt::format("op {}", block.ops.size()),
                         table.find(type),
                         "",
                         {{"X", {"x"}}},
                         {{"Y", {"x"}}},
                         attributes,
                         {}});
  }
  frontends::common::Imported result;
  {
    const frontends::common::ImportOptions options;
    RowsOnly translator(table, options, result);
    translator.add_input("x", floats({}));
    translator.translate(block, {"y"});
  }
  return result;
}

double output_for(const frontends::common::Imported& model, float x) {
  return evaluator::evaluate(model.graph, {Tensor::of(std::vector{x}, {})})[0].to_floats()[0];
}

Strings reasons(const frontends::common::Imported& model) {
  return map(model.obstacles, [](const frontends::common::Obstacle& found) {
    return fmt::format("{} x{}: {}", found.op, found.count, found.reason);
  });
}

constexpr const char* kLeaky =
    "- {op: leaky, ir: LeakyRelu, attrs: {alpha: {from: slope, default: 0.5}, mode: plain}}\n";

TEST(Rows, RenameAndDefaultAttributes) {
  EXPECT_EQ(output_for(translate(kLeaky, {{"leaky", {}}}), -8), -4);
  EXPECT_EQ(output_for(translate(kLeaky, {{"leaky", {{"slope", 0.25}}}}), -8), -2);
}

TEST(Rows, SupplyOperands) {
  const std::string row =
      "- {op: cap, ir: Clip, operands: [X, {const: 1}, top], attrs: {top: 3}}\n";
  EXPECT_EQ(output_for(translate(row, {{"cap", {}}}), 9), 3);
  EXPECT_EQ(output_for(translate(row, {{"cap", {}}}), -9), 1);
}

TEST(Rows, RefuseAnAttributeThatNothingConsumes) {
  EXPECT_THAT(reasons(translate(kLeaky, {{"leaky", {{"bias", 2}}}})),
              ElementsAre("leaky x1: the attribute bias = 2 is not supported"));
  EXPECT_THAT(reasons(translate(kLeaky, {{"leaky", {{"mode", "odd"}}}})),
              ElementsAre("leaky x1: the attribute mode = 'odd' is not supported"));
  EXPECT_THAT(reasons(translate(kLeaky, {{"leaky", {{"fused", true}}}})),
              ElementsAre("leaky x1: the attribute fused = 1 is not supported"));
  EXPECT_THAT(reasons(translate(kLeaky, {{"leaky", {{"mode", "plain"}, {"fused", false}}}})),
              ElementsAre());
}

TEST(Translator, ListsEveryObstacleWithItsCount) {
  const std::string rows = std::string(kLeaky) + "- {op: train, refuse: it only trains}\n";
  EXPECT_THAT(reasons(translate(rows, {{"odd", {}}, {"leaky", {}}, {"train", {}}, {"odd", {}}})),
              ElementsAre("odd x2: this operator is not supported", "train x1: it only trains"));
}

TEST(Tables, NameTheLineOfAMistake) {
  const auto error_in = [](const char* row) {
    return error_of([&] { table_of(std::string(kLeaky) + row); });
  };
  EXPECT_THAT(error_in("- {op: a, ir: Nope}"),
              HasSubstr("rows.yaml:5: the IR has no operator Nope"));
  EXPECT_THAT(error_in("- {op: a, ir: Relu, atrs: {}}"),
              HasSubstr("rows.yaml:5: the key 'atrs' is not one of"));
  EXPECT_THAT(error_in("- {op: a, ir: Add}"),
              HasSubstr("rows.yaml:5: Add has the wrong number of operands"));
  EXPECT_THAT(error_in("- {op: a}"), HasSubstr("rows.yaml:5: a row needs exactly one of"));
  EXPECT_THAT(error_in("- {op: leaky, ir: Relu}"),
              HasSubstr("rows.yaml:5: leaky already has a row"));
  EXPECT_THAT(error_in("- {op: a, ir: Relu, ignore: [b]}"),
              HasSubstr("rows.yaml:5: ignore needs a reason"));
}

}  // namespace
}  // namespace graphferry::testing
