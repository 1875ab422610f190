#include "passes/formula.h"

#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

using passes::any_constant;
using passes::any_value;
using passes::Formula;
using passes::result_of;

/// Whether the pattern matches a value that `body` computes from two inputs.
bool finds(const Formula& pattern, const std::function<Values(Value, Value)>& body) {
  const Graph graph =
      make_graph({floats({3}), floats({3})}, [&](const Values& in) { return body(in[0], in[1]); });
  bool is_found = false;
  const auto note = [&](const passes::Bindings&) {
    is_found = true;
    return Value();
  };
  passes::fuse(graph, {}, {{pattern, note}});
  return is_found;
}

TEST(Formula, MatchesAProductHoweverItIsWritten) {
  const Formula x = any_value();
  const Formula pattern = 0.25 * x * x * result_of(Op::Exp, {x});
  EXPECT_TRUE(finds(pattern, [](Value a, Value) { return Values{exp(a) / 4 * (a * a)}; }));
  EXPECT_TRUE(finds(pattern, [](Value a, Value) {
    return Values{emit(Op::Pow, {a, scalar_like(a, 2)}) * (exp(a) * 0.25)};
  }));
  EXPECT_FALSE(finds(pattern, [](Value a, Value) { return Values{exp(a) * 0.2501 * (a * a)}; }));
}

TEST(Formula, BindsARepeatedPartToOneValue) {
  const Formula x = any_value();
  const Formula pattern = x + result_of(Op::Exp, {x});
  EXPECT_TRUE(finds(pattern, [](Value a, Value) { return Values{a + exp(a)}; }));
  EXPECT_FALSE(finds(pattern, [](Value a, Value b) { return Values{a + exp(b)}; }));
}

TEST(Formula, SwapsOnlyTheOperandsOfCommutativeOperators) {
  EXPECT_TRUE(finds(any_constant() + any_value(), [](Value a, Value) { return Values{a + 2}; }));
  EXPECT_FALSE(finds(any_constant() - any_value(), [](Value a, Value) { return Values{a - 2}; }));
}

TEST(Formula, CanRequireASingleUse) {
  const Formula pattern = result_of(Op::Exp, {any_value()}).with_one_use() + 1;
  EXPECT_TRUE(finds(pattern, [](Value a, Value) { return Values{exp(a) + 1}; }));
  EXPECT_FALSE(finds(pattern, [](Value a, Value) {
    const Value shared = exp(a);
    return Values{shared + 1, shared};
  }));
}

}  // namespace
}  // namespace graphferry::testing
