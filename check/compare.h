#pragma once

#include <cmath>

#include "graphferry/graphferry.h"
#include "ir/tensor.h"

namespace graphferry::checker {

/// An element passes within atol + rtol * |reference|. docs/check.md has the defaults.
struct Tolerance {
  std::optional<double> atol = {};
  std::optional<double> rtol = {};
  /// The integers count steps of a scale, and may be one apart.
  bool in_steps = false;
  /// Errors of half precision follow a tensor's largest values, and flip the few elements that lie
  /// near a threshold.
  bool is_fp16 = false;
  /// Bounds the default of `atol`.
  double largest_atol = HUGE_VAL;
};

struct Comparison {
  Difference difference;
  /// The largest error, in multiples of what the tolerance allows there. It may be infinite.
  double severity = 0;
  /// Of the elements, those outside the tolerance. All of them, if the shapes differ.
  double failing_share = 0;
};

/// NaN matches only NaN. Integers must be equal unless they count steps, but may be of a wider type
/// than the reference's.
Comparison compare(const std::string& name, const ir::Tensor& reference, const ir::Tensor& actual,
                   const Tolerance& tolerance);

/// How much a match of this tensor says about what computed it.
enum class Informativeness {
  Nothing,  ///< It is empty, constant or not a number.
  Little,   ///< It is saturated or tiny, or has whole numbers, so it can hide a fault.
  Much,
};

struct Summary {
  Informativeness worth = Informativeness::Nothing;
  /// The mean of the finite elements' magnitudes. Rearranging a tensor doesn't change it.
  double magnitude = 0;
};

Summary summarize(const ir::Tensor& tensor);

/// Whether `wide` is an integer type that has every value of the integer type `narrow`.
inline bool widens(ir::DType wide, ir::DType narrow) {
  return is_integer(wide) && is_integer(narrow) && holds(wide, narrow);
}

}  // namespace graphferry::checker
