#include "ir/dim.h"

#include <atomic>
#include <iterator>
#include <map>

#include "ir/base/error.h"
#include "ir/base/lists.h"

namespace graphferry::ir {
namespace {

// Past these sizes an expression gives way to an unknown, which keeps inference linear.
constexpr size_t kMostTerms = 8;
constexpr size_t kMostFactors = 8;
constexpr size_t kLongestQuotient = 200;

constexpr size_t kLongestShown = 24;

/// A nonnegative integer that we don't look into. Its text identifies it.
struct Atom {
  enum class Kind { Named, Quotient, Opaque };
  Kind kind;
  std::string text;
  auto operator<=>(const Atom&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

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

  std::string text() const {
    Strings parts;
    for (auto term = rbegin(); term != rend(); ++term) {
      Strings factors = ir::map(term->first, [](const Atom& atom) { return atom.text; });
      if (term->second != 1 || factors.empty()) {
        factors.insert(factors.begin(), std::to_string(term->second));
      }
      parts.push_back((parts.empty() || term->second < 0 ? "" : "+") + join(factors, "*"));
    }
    return join(parts, "");
  }
};

Dim::Dim(Terms terms) {
  const auto too_long = [](const auto& term) { return term.first.size() > kMostFactors; };
  if (terms.size() > kMostTerms || std::ranges::any_of(terms, too_long)) {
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

Dim Dim::symbol(const std::string& name) { return Dim(Terms::of({Atom::Kind::Named, name})); }

Dim Dim::unknown() {
  static std::atomic<uint64_t> count = 0;
  return Dim(Terms::of({Atom::Kind::Opaque, fmt::format("?{}", ++count)}));
}

std::optional<std::string> Dim::name() const {
  if (!terms_ || terms_->size() != 1) return std::nullopt;
  const auto& [monomial, coefficient] = *terms_->begin();
  const bool named =
      coefficient == 1 && monomial.size() == 1 && monomial[0].kind == Atom::Kind::Named;
  return named ? std::optional(monomial[0].text) : std::nullopt;
}

bool Dim::is_provably_nonnegative() const {
  return std::ranges::all_of(terms(), [](const auto& term) { return term.second >= 0; });
}

std::string Dim::to_string() const {
  if (is_constant()) return std::to_string(constant_);
  const std::string text = terms_->text();
  return terms_->involves_unknown() || (!name() && text.size() > kLongestShown) ? "?" : text;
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
      std::ranges::merge(left, right, std::back_inserter(merged));
      result.add(merged, checked_multiply(left_coefficient, right_coefficient));
    }
  }
  return Dim(std::move(result));
}

Dim floor_divide(const Dim& dividend, int64_t divisor) {
  require(divisor > 0, "an extent can't be divided by {}", divisor);
  if (dividend.is_constant()) return floored_quotient(dividend.constant_, divisor);
  // Whole multiples move out, which leaves a remainder with nonnegative coefficients.
  Dim::Terms whole;
  Dim::Terms rest;
  for (const auto& [monomial, coefficient] : *dividend.terms_) {
    const int64_t quotient = floored_quotient(coefficient, divisor);
    whole.add(monomial, quotient);
    rest.add(monomial, coefficient % divisor + (coefficient % divisor < 0 ? divisor : 0));
  }
  if (rest.size() > rest.count({})) {
    const std::string text = fmt::format("(({})/{})", rest.text(), divisor);
    if (text.size() > kLongestQuotient) return Dim::unknown();
    whole.add({{rest.involves_unknown() ? Atom::Kind::Opaque : Atom::Kind::Quotient, text}}, 1);
  }
  return Dim(std::move(whole));
}

Dim divide_exactly(const Dim& dividend, const Dim& divisor) {
  const Dim::Terms divisor_terms = divisor.terms();
  if (divisor_terms.size() != 1 || divisor_terms.begin()->second < 0) return Dim::unknown();
  const auto& [factors, scale] = *divisor_terms.begin();
  Dim::Terms quotient;
  for (const auto& [monomial, coefficient] : dividend.terms()) {
    if (!std::ranges::includes(monomial, factors)) return Dim::unknown();
    Monomial left;
    std::ranges::set_difference(monomial, factors, std::back_inserter(left));
    quotient.add(left, coefficient);
  }
  return floor_divide(Dim(std::move(quotient)), scale);
}

}  // namespace graphferry::ir
