#include "ir/dim.h"

#include <atomic>
#include <functional>
#include <iterator>
#include <map>
#include <set>

#include "support/error.h"
#include "support/lists.h"

namespace graphferry::ir {
namespace {

// An expression beyond these limits is replaced by an unknown, which keeps inference linear.
constexpr size_t kMaxTerms = 8;
constexpr size_t kMaxFactors = 8;
constexpr size_t kMaxQuotientLength = 200;
constexpr size_t kMaxBroadcastOperands = 16;

constexpr size_t kMaxPrintedLength = 24;

/// An indivisible factor of an expression. It stands for a nonnegative integer.
struct Atom {
  enum class Kind { Named, Quotient, Opaque };
  Kind kind;
  /// Identifies the atom.
  std::string key;
  /// The printed form, unless the atom is opaque.
  std::string text;
  int64_t lower_bound;
  /// For the result of a broadcast, the keys of its operands.
  std::set<std::string> operands = {};

  bool operator==(const Atom& other) const { return kind == other.kind && key == other.key; }
  bool operator<(const Atom& other) const {
    return std::tie(kind, key) < std::tie(other.kind, other.key);
  }
};

std::string unique_key(const std::string& name) {
  static std::atomic<uint64_t> count = 0;
  return fmt::format("{}?{}", name, ++count);
}

/// A sorted product of atoms. The empty one stands for 1.
using Monomial = std::vector<Atom>;

int64_t floored_quotient(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

}  // namespace

struct Dim::Terms : std::map<Monomial, int64_t> {
  static Terms of(Atom atom) {
    Terms terms;
    terms[{std::move(atom)}] = 1;
    return terms;
  }

  void add(const Monomial& monomial, int64_t coefficient) {
    int64_t& sum = (*this)[monomial];
    sum = checked_add(sum, coefficient);
    if (sum == 0) erase(monomial);
  }

  bool involves_unknown() const {
    return std::ranges::any_of(*this, [](const auto& term) {
      return !term.first.empty() && term.first.back().kind == Atom::Kind::Opaque;
    });
  }

  /// Formats the expression, using the given field of each atom.
  std::string format_with(std::string Atom::*field) const {
    Strings parts;
    for (auto term = rbegin(); term != rend(); ++term) {
      Strings factors = support::map(term->first, [&](const Atom& atom) { return atom.*field; });
      if (term->second != 1 || factors.empty()) {
        factors.insert(factors.begin(), std::to_string(term->second));
      }
      parts.push_back((parts.empty() || term->second < 0 ? "" : "+") + join(factors, "*"));
    }
    return join(parts, "");
  }

  /// Returns the atom if the expression is a single atom, and otherwise null.
  const Atom* only_atom() const {
    if (size() != 1) return nullptr;
    const auto& [monomial, coefficient] = *begin();
    return coefficient == 1 && monomial.size() == 1 ? monomial.data() : nullptr;
  }

  int64_t lower_bound() const {
    double bound = 0;  // A double can't overflow here.
    for (const auto& [monomial, coefficient] : *this) {
      if (coefficient < 0 && !monomial.empty()) return INT64_MIN;
      auto term = static_cast<double>(coefficient);
      for (const Atom& atom : monomial) term *= static_cast<double>(atom.lower_bound);
      bound += term;
    }
    return bound < -0x1p53 ? INT64_MIN : static_cast<int64_t>(std::min(bound, 0x1p53));
  }
};

Dim::Dim(Terms terms) {
  const auto too_long = [](const auto& term) { return term.first.size() > kMaxFactors; };
  if (terms.size() > kMaxTerms || std::ranges::any_of(terms, too_long)) {
    *this = unknown();
  } else if (terms.size() == terms.count({})) {
    constant_ = terms[{}];
  } else {
    terms_ = std::make_shared<const Terms>(std::move(terms));
  }
}

Dim::Terms Dim::terms() const {
  if (terms_) return *terms_;
  Terms terms;
  terms.add({}, constant_);
  return terms;
}

Dim Dim::symbol(const std::string& name) {
  return Dim(Terms::of({Atom::Kind::Named, name, name, 1}));
}

Dim Dim::distinct_symbol(const std::string& name) {
  return name.empty() ? at_least(1)
                      : Dim(Terms::of({Atom::Kind::Named, unique_key(name), name, 1}));
}

Dim Dim::at_least(int64_t bound) {
  return Dim(Terms::of({Atom::Kind::Opaque, unique_key(""), "", std::max<int64_t>(bound, 0)}));
}

std::optional<std::string> Dim::name() const {
  const Atom* atom = terms_ ? terms_->only_atom() : nullptr;
  if (atom == nullptr || atom->kind != Atom::Kind::Named) return std::nullopt;
  return atom->text;
}

int64_t Dim::lower_bound() const { return terms_ ? terms_->lower_bound() : constant_; }

bool Dim::is_provably_nonnegative() const {
  return std::ranges::all_of(terms(), [](const auto& term) { return term.second >= 0; });
}

bool Dim::involves_unknown() const { return terms_ && terms_->involves_unknown(); }

std::string Dim::to_string() const {
  if (is_constant()) return std::to_string(constant_);
  const std::string text = terms_->format_with(&Atom::text);
  return terms_->involves_unknown() || (!name() && text.size() > kMaxPrintedLength) ? "?" : text;
}

bool operator==(const Dim& a, const Dim& b) {
  if (a.terms_ && b.terms_) return a.terms_ == b.terms_ || *a.terms_ == *b.terms_;
  return a.is_constant() && b.is_constant() && a.constant_ == b.constant_;
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return checked_add(a.constant_, b.constant_);
  Dim::Terms sum = a.terms();
  for (const auto& [monomial, coefficient] : b.terms()) sum.add(monomial, coefficient);
  return Dim(std::move(sum));
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return checked_multiply(a.constant_, b.constant_);
  Dim::Terms result;
  for (const auto& [left, left_coefficient] : a.terms()) {
    for (const auto& [right, right_coefficient] : b.terms()) {
      Monomial merged;
      std::ranges::merge(left, right, std::back_inserter(merged), std::less());
      result.add(merged, checked_multiply(left_coefficient, right_coefficient));
    }
  }
  return Dim(std::move(result));
}

Dim floor_divide(const Dim& dividend, int64_t divisor) {
  require(divisor > 0, "a dimension can't be divided by {}", divisor);
  if (dividend.is_constant()) return floored_quotient(dividend.constant_, divisor);
  // Move whole multiples out of the quotient, leaving a remainder with nonnegative coefficients.
  Dim::Terms whole;
  Dim::Terms rest;
  for (const auto& [monomial, coefficient] : *dividend.terms_) {
    const int64_t quotient = floored_quotient(coefficient, divisor);
    whole.add(monomial, quotient);
    rest.add(monomial, coefficient % divisor + (coefficient % divisor < 0 ? divisor : 0));
  }
  if (rest.size() > rest.count({})) {
    const auto format_with = [&](std::string Atom::*field) {
      return fmt::format("(({})/{})", rest.format_with(field), divisor);
    };
    const Atom quotient = {rest.involves_unknown() ? Atom::Kind::Opaque : Atom::Kind::Quotient,
                           format_with(&Atom::key), format_with(&Atom::text),
                           rest.lower_bound() / divisor};
    if (quotient.key.size() > kMaxQuotientLength)
      return Dim::at_least(std::max<int64_t>(dividend.lower_bound(), 0) / divisor);
    whole.add({quotient}, 1);
  }
  return Dim(std::move(whole));
}

Dim divide_exactly(const Dim& dividend, const Dim& divisor) {
  const Dim::Terms divisor_terms = divisor.terms();
  if (divisor_terms.size() != 1 || divisor_terms.begin()->second < 0) return Dim::unknown();
  const auto& [factors, scale] = *divisor_terms.begin();
  Dim::Terms quotient;
  for (const auto& [monomial, coefficient] : dividend.terms()) {
    if (!std::ranges::includes(monomial, factors, std::less())) return Dim::unknown();
    Monomial left;
    std::ranges::set_difference(monomial, factors, std::back_inserter(left), std::less());
    quotient.add(left, coefficient);
  }
  return floor_divide(Dim(std::move(quotient)), scale);
}

Dim broadcast(const Dim& a, const Dim& b) {
  if (a == b || b == 1 || (a.is_constant() && a != 1)) return a;
  if (b.is_constant() || a == 1) return b;
  // The result depends only on the set of operands. So broadcasting it again with one of them, as
  // when a mask is added in each layer, gives the same expression.
  const int64_t bound = std::max<int64_t>(std::min(a.lower_bound(), b.lower_bound()), 0);
  Atom result = {Atom::Kind::Opaque, "", "", bound};
  for (const Dim* side : {&a, &b}) {
    const Atom* atom = side->terms_->only_atom();
    if (atom != nullptr && !atom->operands.empty()) {
      result.operands.insert(atom->operands.begin(), atom->operands.end());
    } else {
      result.operands.insert(side->terms_->format_with(&Atom::key));
    }
  }
  result.key = "{" + join({result.operands.begin(), result.operands.end()}, "|") + "}";
  if (result.operands.size() > kMaxBroadcastOperands || result.key.size() > 4 * kMaxQuotientLength)
    return Dim::at_least(result.lower_bound);
  return Dim(Dim::Terms::of(std::move(result)));
}

bool vanishes_with(const Dim& dim, const Dim& cause) {
  if (dim == cause || dim == 0 || (cause - 1).is_provably_nonnegative()) return true;
  const Dim::Terms causes = cause.terms();
  if (causes.size() != 1 || cause.is_constant()) return false;
  // A product is 0 if one of its atoms is, and a broadcast is 0 if one of its operands is.
  const auto follows = [](const Atom& zero, const Atom& atom) {
    return atom == zero || atom.operands.contains(zero.key) ||
           (!zero.operands.empty() && std::ranges::includes(atom.operands, zero.operands));
  };
  return std::ranges::all_of(causes.begin()->first, [&](const Atom& zero) {
    return std::ranges::all_of(dim.terms(), [&](const auto& term) {
      return std::ranges::any_of(term.first, std::bind_front(follows, zero));
    });
  });
}

Dim nonzero_or(const Dim& size, const Dim& fallback) {
  if (size == 0) return fallback;
  if (size.is_constant() || vanishes_with(fallback, size)) return size;
  const Atom result = {Atom::Kind::Opaque,
                       fmt::format("<{}:{}>", size.terms().format_with(&Atom::key),
                                   fallback.terms().format_with(&Atom::key)),
                       "", std::max<int64_t>(size.lower_bound(), 0)};
  return result.key.size() > 4 * kMaxQuotientLength ? Dim::at_least(result.lower_bound)
                                                    : Dim(Dim::Terms::of(result));
}

}  // namespace graphferry::ir
