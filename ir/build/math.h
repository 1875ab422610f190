#pragma once

#include <concepts>

#include "ir/build/builder.h"

// Elementwise operators and reductions as functions, so that a lowering reads as mathematics.
// Each builds in the graph of its operands.
namespace graphferry::ir {

/// An arithmetic operand: a value, or a number that takes the element type of the other operand.
class Term {
 public:
  Term(Value value) : value_(value) {}
  Term(double number) : real_(number) {}
  template <std::integral T>
  Term(T number) : integer_(static_cast<int64_t>(number)) {}

  /// Returns the value, which is absent if the term is a number.
  Value value() const { return value_; }
  /// Returns the value (even an absent one), or the number as a scalar of `dtype`.
  Value as(Builder& builder, DType dtype) const;
  bool is_number(double number) const;

 private:
  Value value_;
  std::optional<double> real_;
  std::optional<int64_t> integer_;
};

/// Builds `op` and returns its first output. At least one input must be present.
Value emit(Op op, const Values& inputs, const Attributes& attributes = {});
/// A scalar of the same element type as `model`.
Value scalar_like(Value model, Term number);
Value cast(Value x, DType dtype);
/// Returns the number in a one-element constant, or nullopt for any other or absent value.
std::optional<double> number_in(Value x);

// Adding the number 0, or multiplying or dividing by the number 1, builds nothing.
Value operator+(Term a, Term b);
Value operator-(Term a, Term b);
Value operator*(Term a, Term b);
/// Integer division rounds toward zero.
Value operator/(Term a, Term b);
Value operator-(Value x);
/// The result has the sign of the divisor.
Value floored_remainder(Term a, Term b);
Value floored_quotient(Term a, Term b);
Value power(Term base, Term exponent);
Value minimum(Term a, Term b);
Value maximum(Term a, Term b);
/// Clamps `x` to a range. Either bound may be an absent value.
Value clip(Value x, Term low, Term high);

Value operator<(Term a, Term b);
Value operator<=(Term a, Term b);
Value operator>(Term a, Term b);
Value operator>=(Term a, Term b);
Value equal(Term a, Term b);
Value operator&(Value a, Value b);
Value operator|(Value a, Value b);
Value operator~(Value x);
Value where(Value condition, Term a, Term b);

inline Value abs(Value x) { return emit(Op::Abs, {x}); }
inline Value ceil(Value x) { return emit(Op::Ceil, {x}); }
inline Value exp(Value x) { return emit(Op::Exp, {x}); }
inline Value floor(Value x) { return emit(Op::Floor, {x}); }
inline Value log(Value x) { return emit(Op::Log, {x}); }
inline Value sigmoid(Value x) { return emit(Op::Sigmoid, {x}); }
inline Value sqrt(Value x) { return emit(Op::Sqrt, {x}); }
inline Value tanh(Value x) { return emit(Op::Tanh, {x}); }
/// Rounds ties away from zero, as in C. `Op::Round` rounds them to even.
Value round_half_away(Value x);

inline Value matmul(Value a, Value b) { return emit(Op::MatMul, {a, b}); }
/// Builds an Einstein summation, given in NumPy's notation, from transposes and matmuls.
Value einsum(const std::string& equation, const Values& operands);

/// Reduces `x` over `axes`. An empty list means all axes.
Value reduce(Op op, Value x, const Ints& axes = {}, bool keep_axes = false);
Value sum(Value x, const Ints& axes = {}, bool keep_axes = false);
Value mean(Value x, const Ints& axes = {}, bool keep_axes = false);
Value any(Value x, const Ints& axes = {}, bool keep_axes = false);
/// How many of the booleans are true, as int64.
Value count(Value x, const Ints& axes = {}, bool keep_axes = false);
Value argmax(Value x, int64_t axis, bool keep_axis = false);
Value cumulative_sum(Value x, int64_t axis, bool exclusive = false);

struct Ranked {
  Value values;
  Value indices;
};

/// Returns the `k` largest or smallest elements, sorted. Ties keep their original order.
Ranked top_k(Value x, Term k, int64_t axis, bool largest = true);

}  // namespace graphferry::ir
