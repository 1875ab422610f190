#include "ir/schema.h"

#include <fstream>

#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

struct TraitInfo {
  Trait trait;
  std::string_view name;
  std::string_view meaning;
};

constexpr auto kTraits = std::to_array<TraitInfo>({
#define GRAPHFERRY_TRAIT(name, meaning) {Trait::name, #name, meaning},
#include "ir/traits.def"
});

constexpr const char* kIntroduction = R"(# The operators of the IR

This page is generated from the schemas in `ir/ops/`. After changing one, run
`GRAPHFERRY_UPDATE_DOCS=1 build/bin/graphferry_tests --gtest_filter='Schemas.*'`.

An operator that has an ONNX operator's name means the same, except where its definition says otherwise. Operands in
*italics* are parameters, which say how to treat the data. `?` marks what is optional, and `...` what repeats. An
attribute is shown with its default, if it has one. A hint never changes what an operator computes.
)";

std::string describe_operand(const OperandSpec& spec) {
  using enum OperandSpec::Arity;
  const char* emphasis = spec.role == OperandSpec::Role::Parameter ? "*" : "";
  const char* suffix = spec.arity == Required ? "" : spec.arity == Optional ? "?" : "...";
  return fmt::format("{0}{1}{0}{2}", emphasis, spec.name, suffix);
}

std::string describe_attribute(const AttributeSpec& spec) {
  using enum AttributeSpec::Presence;
  if (spec.presence == Defaulted) return fmt::format("{} = {}", spec.name, spec.value.to_string());
  return std::string(spec.name) + (spec.presence == Required ? ""
                                   : spec.presence == Hint   ? " (hint)"
                                                             : "?");
}

std::string reference_page() {
  std::string page = std::string(kIntroduction) + "\n## Traits\n\n| Trait | Meaning |\n|---|---|\n";
  for (const TraitInfo& info : kTraits)
    page += fmt::format("| {} | {} |\n", info.name, info.meaning);
  page +=
      "\n## Operators\n\n| Operator | Operands | Attributes | Traits | Definition "
      "|\n|---|---|---|---|---|\n";
  std::vector<Op> ops = all_ops();
  std::ranges::sort(ops, {}, [](Op op) { return name_of(op); });
  for (Op op : ops) {
    const Schema& schema = schema_of(op);
    Strings traits;
    for (const TraitInfo& info : kTraits) {
      if (has_trait(op, info.trait)) traits.emplace_back(info.name);
    }
    page += fmt::format(
        "| {} | {} | {} | {} | {} |\n", name_of(op), join(map(schema.operands, describe_operand)),
        join(map(schema.attributes, describe_attribute)), join(traits), schema.definition);
  }
  return page;
}

TEST(Schemas, AgreeWithTheReferencePage) {
  const fs::path path = repository("docs/ir-operators.md");
  if (std::getenv("GRAPHFERRY_UPDATE_DOCS") != nullptr) std::ofstream(path) << reference_page();
  EXPECT_EQ(read_file(path), reference_page()) << kIntroduction;
}

TEST(Schemas, ListRequiredOperandsFirst) {
  for (Op op : all_ops()) {
    const Schema& schema = schema_of(op);
    for (size_t i = 0; i < schema.min_inputs(); ++i)
      EXPECT_NE(schema.operand(i).arity, OperandSpec::Arity::Optional) << name_of(op);
  }
}

TEST(Schemas, NameTheOperandThatIsWrong) {
  const auto build = [] {
    unary_graph(floats({2}), [](Value x) { return emit(Op::Clip, {x, x}); });
  };
  EXPECT_THAT(error_of(build), HasSubstr("the operand 'low' has shape [2]"));
}

/// The operators with a trait that take `count` float32 operands and need no attribute.
std::vector<Op> float_ops_with(Trait trait, size_t count) {
  std::vector<Op> ops = all_ops();
  std::erase_if(ops, [&](Op op) {
    const auto build = [&] {
      unary_graph(floats({2}), [&](Value x) { return emit(op, Values(count, x)); });
    };
    return !has_trait(op, trait) || error_of(build) != "no error";
  });
  return ops;
}

TEST(Traits, CommutativeOperatorsGiveTheSameInEitherOrder) {
  std::mt19937 engine = seeded_engine();
  const Tensor a = random_floats({9}, engine), b = random_floats({9}, engine);
  const std::vector<Op> ops = float_ops_with(Trait::Commutative, 2);
  ASSERT_THAT(ops, ::testing::Contains(Op::Max));
  for (Op op : ops) {
    EXPECT_EQ(evaluator::evaluate(op, {}, {a, b})[0].bytes(),
              evaluator::evaluate(op, {}, {b, a})[0].bytes())
        << name_of(op);
  }
}

TEST(Traits, TransposesCancelAcrossEveryElementwiseOperator) {
  std::mt19937 engine = seeded_engine();
  const Tensor input = random_floats({2, 3}, engine);
  const std::vector<Op> ops = float_ops_with(Trait::Elementwise, 1);
  ASSERT_THAT(ops, ::testing::IsSupersetOf({Op::Sin, Op::Tan, Op::IsNaN}));
  for (Op op : ops) {
    SCOPED_TRACE(name_of(op));
    const Graph graph = unary_graph(floats({2, 3}), [&](Value x) {
      return transpose(emit(op, {transpose(x, {1, 0})}), {1, 0});
    });
    const Graph fewer = optimized(graph);
    EXPECT_EQ(count_nodes(fewer, Op::Transpose), 0);
    EXPECT_TRUE(
        close(evaluator::evaluate(graph, {input})[0], evaluator::evaluate(fewer, {input})[0]));
  }
}

}  // namespace
}  // namespace graphferry::testing
