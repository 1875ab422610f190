#include "passes/formula.h"

#include <cmath>

#include "ir/analysis/use_def.h"
#include "ir/build/math.h"
#include "passes/rewrite.h"

namespace graphferry::passes {

struct Formula::Term {
  enum class Kind { AnyValue, AnyConstant, Number, Operator, Product };

  Kind kind;
  /// The value of a number, or the coefficient of a product.
  double number = 1;
  Op op = Op::Identity;
  /// The operands of an operator, or the factors of a product.
  std::vector<Formula> parts = {};
  std::function<bool(const Node&)> condition = {};
  bool needs_one_use = false;
};

namespace {

using Kind = Formula::Term::Kind;
using Entries = std::vector<Bindings::Entry>;
using Solutions = std::vector<Entries>;

/// Returns the formula as a coefficient times factors.
Formula::Term as_product(const Formula& formula) {
  const Formula::Term& term = formula.term();
  if (term.kind == Kind::Product) return term;
  if (term.kind == Kind::Number) return {.kind = Kind::Product, .number = term.number};
  return {.kind = Kind::Product, .parts = {formula}};
}

/// A value of the graph, as a coefficient times other values.
struct Product {
  double coefficient = 1;
  Values factors = {};
};

/// Matches formulas by backtracking.
class Matcher {
 public:
  explicit Matcher(const Graph& graph) : uses_(graph) {}

  /// Returns every way in which `value` matches, each as an extension of `known`.
  Solutions match(const Formula& formula, Value value, const Entries& known) const {
    const Formula::Term& term = formula.term();
    if (!value) return {};
    if (term.kind == Kind::Number) {
      const std::optional<double> number = number_in(value);
      return number && is_near(*number, term.number) ? Solutions{known} : Solutions();
    }
    if (const auto bound = std::ranges::find(known, &term, &Bindings::Entry::term);
        bound != known.end())
      return bound->value == value ? Solutions{known} : Solutions();

    const Node* node = uses_.producer(value);
    if (term.kind == Kind::AnyConstant && !value.constant()) return {};
    if (term.kind == Kind::Operator &&
        (node == nullptr || node->op != term.op || node->outputs[0] != value))
      return {};
    if (term.needs_one_use && !uses_.has_one_use(value)) return {};
    if (term.condition && (node == nullptr || !term.condition(*node))) return {};

    const Entries extended = concatenated(known, {{&term, value, node}});
    if (term.kind == Kind::Operator)
      return match_all(term.parts, node->inputs, has_trait(term.op, Trait::Commutative), extended);
    if (term.kind != Kind::Product) return {extended};
    const Product product = factorize(value);
    if (!is_near(product.coefficient, term.number)) return {};
    return match_all(term.parts, product.factors, true, extended);
  }

 private:
  Solutions match_all(std::span<const Formula> parts, const Values& values, bool in_any_order,
                      const Entries& known) const {
    if (parts.size() != values.size()) return {};
    if (parts.empty()) return {known};
    Solutions solutions;
    for (size_t i = 0; i < (in_any_order ? values.size() : 1); ++i) {
      for (const Entries& partial : match(parts[0], values[i], known)) {
        Values rest = values;
        rest.erase(rest.begin() + static_cast<int64_t>(i));
        solutions =
            concatenated(solutions, match_all(parts.subspan(1), rest, in_any_order, partial));
      }
    }
    return solutions;
  }

  /// Splits a value into factors. An inner product that has other users stays whole.
  Product factorize(Value whole) const {
    constexpr size_t kMaxFactors = 4;
    Product product;
    for (Values pending = {whole}; !pending.empty();) {
      if (product.factors.size() + pending.size() > kMaxFactors) return {1, {whole}};
      const Value x = pending.back();
      pending.pop_back();
      const Node* node = x == whole || uses_.has_one_use(x) ? uses_.producer(x) : nullptr;
      const auto number_after = [&](Op op) {
        return node != nullptr && node->op == op ? number_in(node->inputs[1]) : std::nullopt;
      };
      if (const std::optional<double> number = number_in(x)) {
        product.coefficient *= *number;
      } else if (node != nullptr && node->op == Op::Mul) {
        pending.insert(pending.end(), node->inputs.begin(), node->inputs.end());
      } else if (const std::optional<double> divisor = number_after(Op::Div)) {
        product.coefficient /= *divisor;
        pending.push_back(node->inputs[0]);
      } else if (const std::optional<double> exponent = number_after(Op::Pow);
                 exponent == 2 || exponent == 3) {
        pending.insert(pending.end(), static_cast<size_t>(*exponent), node->inputs[0]);
      } else {
        product.factors.push_back(x);
      }
    }
    return product;
  }

  UseDef uses_;
};

/// Whether a node of this operator can be the root of the pattern.
bool can_be_root(Op op, const Formula::Term& pattern) {
  return pattern.kind == Kind::Product ? op == Op::Mul || op == Op::Div : op == pattern.op;
}

bool may_fuse(const Node& node, const Fusion& fusion) {
  return can_be_root(node.op, fusion.pattern.term()) && node.outputs[0].type().has_rank();
}

}  // namespace

Formula::Formula(double number) : Formula(Term{.kind = Kind::Number, .number = number}) {}

Formula::Formula(Term term) : term_(std::make_shared<const Term>(std::move(term))) {}

Formula Formula::where(std::function<bool(const Node&)> condition) const {
  Term term = *term_;
  term.condition = std::move(condition);
  return Formula(std::move(term));
}

Formula Formula::with_one_use() const {
  Term term = *term_;
  term.needs_one_use = true;
  return Formula(std::move(term));
}

Formula any_value() { return Formula(Formula::Term{.kind = Kind::AnyValue}); }

Formula any_constant() { return Formula(Formula::Term{.kind = Kind::AnyConstant}); }

Formula result_of(Op op, std::vector<Formula> operands) {
  return Formula(Formula::Term{.kind = Kind::Operator, .op = op, .parts = std::move(operands)});
}

Formula operator+(const Formula& a, const Formula& b) { return result_of(Op::Add, {a, b}); }

Formula operator-(const Formula& a, const Formula& b) { return result_of(Op::Sub, {a, b}); }

Formula operator*(const Formula& a, const Formula& b) {
  Formula::Term product = as_product(a);
  const Formula::Term other = as_product(b);
  product.number *= other.number;
  product.parts = concatenated(product.parts, other.parts);
  return Formula(std::move(product));
}

Formula operator/(const Formula& a, const Formula& b) {
  return b.term().kind == Kind::Number ? a * (1 / b.term().number) : result_of(Op::Div, {a, b});
}

bool is_near(double value, double wanted) {
  return std::abs(value - wanted) <= 2e-6 * std::abs(wanted);
}

const Bindings::Entry& Bindings::find(const Formula& part) const {
  const auto found = std::ranges::find(entries_, &part.term(), &Entry::term);
  if (found == entries_.end())
    internal_error("a fusion reads a formula that is not in its pattern");
  return *found;
}

bool has_match(const Graph& graph, const std::vector<Fusion>& fusions) {
  const Matcher matcher(graph);
  bool found = false;
  for_each_node(graph.body, [&](const Node& node) {
    for (const Fusion& fusion : fusions) {
      found = found || (may_fuse(node, fusion) &&
                        !matcher.match(fusion.pattern, node.outputs[0], {}).empty());
    }
  });
  return found;
}

Graph fuse(const Graph& graph, const Folding& folding, const std::vector<Fusion>& fusions) {
  const Matcher matcher(graph);
  Values new_values(graph.value_count());
  return rewrite(
      graph, folding, [&](const Node& node, const Values& inputs) -> std::optional<Values> {
        for (size_t i = 0; i < inputs.size(); ++i) {
          if (inputs[i]) new_values[node.inputs[i].id()] = inputs[i];
        }
        for (const Fusion& fusion : fusions) {
          if (!may_fuse(node, fusion)) continue;
          for (Entries& entries : matcher.match(fusion.pattern, node.outputs[0], {})) {
            for (Bindings::Entry& entry : entries) entry.value = new_values[entry.value.id()];
            const Value fused = fusion.build(Bindings(entries));
            // A constant with one element may have added axes by broadcasting.
            if (fused && fused.type().has_rank() && fused.rank() == node.outputs[0].rank())
              return Values{fused};
          }
        }
        return std::nullopt;
      });
}

}  // namespace graphferry::passes
