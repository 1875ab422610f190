#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ir/prelude.h"

namespace graphferry::ir {

/// A symbolic dimension: a polynomial with integer coefficients over symbols and floored quotients.
/// It is kept in a normal form, so `==` means "equal for every binding of the symbols". Two
/// dimensions that differ may still be equal at run time.
class Dim {
 public:
  Dim(int64_t constant = 0) : constant_(constant) {}
  /// Creates a symbol that equals every other symbol of that name.
  static Dim symbol(const std::string& name);
  /// Creates an input dimension that is printed as `name`, but equals only its own copies. Runtimes
  /// don't force two input dimensions to be equal just because a file gives them the same name.
  static Dim distinct_symbol(const std::string& name = "");
  /// Creates an unknown dimension, which equals only its own copies.
  static Dim unknown() { return at_least(0); }
  /// Creates an unknown dimension whose `lower_bound` is `bound`.
  static Dim at_least(int64_t bound);

  bool is_constant() const { return terms_ == nullptr; }
  /// The value of a constant dimension.
  int64_t value() const { return constant_; }
  /// Returns the name if the dimension is a single named symbol.
  std::optional<std::string> name() const;
  bool is_provably_nonnegative() const;
  /// Returns a lower bound, assuming that no model input is empty, or INT64_MIN if there is none.
  int64_t lower_bound() const;
  /// Whether the expression has a part that is not a function of the inputs' named dimensions.
  bool involves_unknown() const;
  /// Formats the expression. One that involves an unknown, or is too long to help, becomes "?".
  std::string to_string() const;

  friend bool operator==(const Dim& a, const Dim& b);
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }
  friend Dim operator*(const Dim& a, const Dim& b);
  /// Divides and rounds down. `divisor` must be positive.
  friend Dim floor_divide(const Dim& dividend, int64_t divisor);
  /// Divides two dimensions. The caller must know that there is no remainder.
  friend Dim divide_exactly(const Dim& dividend, const Dim& divisor);
  /// The dimension that `a` and `b` broadcast to. Either may turn out to be 1.
  friend Dim broadcast(const Dim& a, const Dim& b);
  /// Whether `dim` is 0 for every binding of the symbols that makes `cause` 0.
  friend bool vanishes_with(const Dim& dim, const Dim& cause);
  /// The dimension that is `size`, or `fallback` where `size` turns out to be 0.
  friend Dim nonzero_or(const Dim& size, const Dim& fallback);

 private:
  struct Terms;
  explicit Dim(Terms terms);
  Terms terms() const;

  int64_t constant_ = 0;
  std::shared_ptr<const Terms> terms_;
};

inline Dim ceil_divide(const Dim& dividend, int64_t divisor) {
  return floor_divide(dividend + divisor - 1, divisor);
}

/// Whether both dimensions are static and unequal.
inline bool provably_differ(const Dim& a, const Dim& b) {
  return a.is_constant() && b.is_constant() && a != b;
}

}  // namespace graphferry::ir
