#include "frontends/common/lowering_registry.h"
#include "frontends/common/op_view.h"
#include "frontends/common/positional_operands.h"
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

constexpr const char* kSwitches = "switches: {negated: Whether the result is inverted.}\n";

TEST(Switches, AreOnOnlyWhereARowSetsThem) {
  const mappings::ImportTable table =
      table_of(std::string("- {op: a, lower: f, with: {negated: true}}\n"
                           "- {op: b, lower: f, with: {negated: false}}\n"
                           "- {op: c, lower: f}\n") +
               kSwitches);
  EXPECT_TRUE(table.find("a")->is_on("negated"));
  EXPECT_FALSE(table.find("b")->is_on("negated"));
  EXPECT_FALSE(table.find("c")->is_on("negated"));
}

TEST(Switches, MustBeDeclared) {
  EXPECT_THAT(error_of([] {
                table_of(std::string("- {op: a, lower: f, with: {negatd: true}}\n") + kSwitches);
              }),
              HasSubstr("rows.yaml:4: the switch 'negatd' is not declared"));
  const mappings::ImportTable table = table_of(std::string("- {op: a, lower: f}\n") + kSwitches);
  EXPECT_THAT(internal_error_of([&] { table.find("a")->is_on("negatd"); }),
              HasSubstr("the table declares no switch 'negatd'"));
}

TEST(Rows, MayFixAnAttributeThatAnotherRowReads) {
  const std::string rows =
      std::string(kLeaky) + "- {op: half, ir: LeakyRelu, with: {alpha: 0.25}}\n";
  EXPECT_EQ(output_for(translate(rows, {{"half", {}}}), -8), -2);
}

/// Returns the name of the parameter that each operand gets, given the operands' types.
Strings matched(const std::string& signatures, const std::vector<std::string_view>& types) {
  const mappings::ImportTable table =
      table_of("- {op: a, lower: f, signatures: [" + signatures + "]}");
  return map(frontends::common::match_signature(*table.find("a"), types),
             [](const mappings::Parameter* parameter) { return parameter->name; });
}

TEST(Signatures, SpliceGroupsAndRepeatVariadicParameters) {
  EXPECT_THAT(matched("[&pair [w, b], {group: *pair, prefix: bw_}]", {"F", "F", "F", "F"}),
              ElementsAre("w", "b", "bw_w", "bw_b"));
  EXPECT_THAT(matched("[{name: x, variadic: true}, axis]", {"F", "F", "I"}),
              ElementsAre("x", "x", "axis"));
}

TEST(Signatures, AreChosenByTheCountAndTypesOfOperands) {
  const std::string both = "[x, {name: nchw, type: BOOL, trailing: true}], [x, pad]";
  EXPECT_THAT(matched(both, {"F"}), ElementsAre("x"));
  EXPECT_THAT(matched(both, {"F", "BOOL"}), ElementsAre("x", "nchw"));
  EXPECT_THAT(matched(both, {"F", "I"}), ElementsAre("x", "pad"));
  EXPECT_THAT(error_of([&] {
                matched(both, {"F", "I", "I"});
              }),
              HasSubstr("its 3 operands don't fit (x, [nchw]) or (x, pad)"));
}

TEST(Signatures, MustBeWellFormed) {
  const auto error_in = [](const char* signature) {
    return error_of([&] { matched(signature, {}); });
  };
  EXPECT_THAT(error_in("[x, x]"), HasSubstr("two parameters named x"));
  EXPECT_THAT(error_in("[{name: x, optinal: true}]"), HasSubstr("the key 'optinal' is not one of"));
  EXPECT_THAT(error_in("[{optional: true}]"), HasSubstr("exactly one of name and group"));
  EXPECT_THAT(error_in("[{group: [x, y], variadic: true}]"), HasSubstr("only one parameter"));
  EXPECT_THAT(error_in("[{name: x, trailing: true}, y]"), HasSubstr("must come last"));
}

TEST(LoweringRegistry, RejectsDuplicateAndMissingNames) {
  using Registry = frontends::common::LoweringRegistry<int()>;
  using Family = frontends::common::LoweringFamily<int()>;
  const mappings::ImportTable table = table_of("- {op: a, lower: two}\n");
  const Family first = {{"one", [] { return 1; }}};
  const Family second = {{"two", [] { return 2; }}};
  EXPECT_EQ(Registry(table, {first, second}).of(*table.find("a"))(), 2);
  EXPECT_THAT(internal_error_of([&] {
                Registry(table, {first, second, first}).names();
              }),
              HasSubstr("two lowerings are named 'one'"));
  EXPECT_THAT(internal_error_of([&] { Registry(table, {first}).names(); }),
              HasSubstr("rows.yaml:4: there is no lowering 'two'"));
}

}  // namespace
}  // namespace graphferry::testing
