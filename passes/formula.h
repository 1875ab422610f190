#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "passes/prelude.h"

// A pattern matcher for fusions. A pattern is written as the formula that it finds:
//
//   const Formula x = any_value();
//   const Fusion swish = {x * clip(x + 3, 0, 6) / 6,
//                         [=](const Bindings& found) { return emit(Op::HardSwish, {found[x]}); }};
//
// A formula that occurs twice in a pattern must match the same value in both places. A commutative
// operator matches in either order. A product matches however its factors and constants are ordered
// and grouped, and whether they are written with Mul, with Div by a number, or with Pow.
namespace graphferry::passes {

class Formula {
 public:
  /// One node of the formula's tree.
  struct Term;

  /// Matches a constant with one element that is near `number`. Exporters round their constants to
  /// six or seven digits.
  Formula(double number);
  explicit Formula(Term term);

  /// Returns a formula that also requires `condition` of the node that computes the value.
  Formula where(std::function<bool(const Node&)> condition) const;
  /// Returns a formula that also requires the value to have no other use.
  Formula with_one_use() const;

  const Term& term() const { return *term_; }

 private:
  std::shared_ptr<const Term> term_;
};

Formula any_value();
Formula any_constant();
/// Matches the first output of an `op` with exactly these operands.
Formula result_of(Op op, std::vector<Formula> operands);

Formula operator+(const Formula& a, const Formula& b);
Formula operator-(const Formula& a, const Formula& b);
Formula operator*(const Formula& a, const Formula& b);
Formula operator/(const Formula& a, const Formula& b);

/// Whether two numbers are equal, up to the rounding of an exported constant.
bool is_near(double value, double wanted);

/// What the parts of a pattern have matched.
class Bindings {
 public:
  struct Entry {
    const Formula::Term* term;
    Value value;
    const Node* node;
  };

  explicit Bindings(std::vector<Entry> entries) : entries_(std::move(entries)) {}

  /// Returns the matched operand, as a value of the graph that is being built.
  Value operator[](const Formula& part) const { return find(part).value; }
  /// Returns the matched node, which belongs to the old graph.
  const Node& node(const Formula& part) const { return *find(part).node; }

 private:
  const Entry& find(const Formula& part) const;

  std::vector<Entry> entries_;
};

struct Fusion {
  Formula pattern;
  /// Builds the replacement. It may return an absent value to reject the match.
  std::function<Value(const Bindings&)> build;
};

/// Replaces each value that matches a pattern, by the first fusion that accepts it.
Graph fuse(const Graph& graph, const Folding& folding, const std::vector<Fusion>& fusions);

/// Whether any value matches a pattern. This is much quicker than rebuilding the graph.
bool has_match(const Graph& graph, const std::vector<Fusion>& fusions);

}  // namespace graphferry::passes
