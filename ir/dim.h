#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ir/prelude.h"

namespace graphferry::ir {

/// The extent of an axis: a polynomial with integer coefficients over symbols and floored
/// quotients. It is kept in a normal form, so `==` means "equal for every binding of the symbols".
/// Two dimensions that differ may still be equal at run time.
class Dim {
 public:
  Dim(int64_t constant = 0) : constant_(constant) {}
  /// Equal to every other symbol of that name.
  static Dim symbol(const std::string& name);
  /// A dimension of an input that is shown under `name`, if any, but is equal only to its own
  /// copies. No runtime makes two inputs agree because a file gives their dimensions one name.
  static Dim distinct_symbol(const std::string& name = "");
  /// Equal to nothing but its own copies.
  static Dim unknown() { return at_least(0); }
  /// An unknown with that `lower_bound`.
  static Dim at_least(int64_t bound);

  bool is_constant() const { return terms_ == nullptr; }
  /// The value of a constant dimension.
  int64_t value() const { return constant_; }
  /// The name, if this is nothing but a named symbol.
  std::optional<std::string> name() const;
  bool is_provably_nonnegative() const;
  /// A value that the dimension can't go below, provided that no input of the model is empty.
  /// It is INT64_MIN if there is none.
  int64_t lower_bound() const;
  /// An expression that involves an unknown, or is too long to help, is shown as "?".
  std::string to_string() const;

  friend bool operator==(const Dim& a, const Dim& b);
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }
  friend Dim operator*(const Dim& a, const Dim& b);
  /// `divisor` is positive.
  friend Dim floor_divide(const Dim& dividend, int64_t divisor);
  /// The quotient, where the division is known to leave no remainder.
  friend Dim divide_exactly(const Dim& dividend, const Dim& divisor);
  /// The dimension that `a` and `b` broadcast to. Either may turn out to be 1.
  friend Dim broadcast(const Dim& a, const Dim& b);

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

/// Whether both are constants, and not the same one.
inline bool provably_differ(const Dim& a, const Dim& b) {
  return a.is_constant() && b.is_constant() && a != b;
}

}  // namespace graphferry::ir
