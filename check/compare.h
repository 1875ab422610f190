#pragma once

#include <cmath>

#include "graphferry/graphferry.h"
#include "ir/tensor.h"

namespace graphferry::checker {

/// An element passes within atol + rtol * |reference|. docs/check.md has the defaults.
struct Tolerance {
  std::optional<double> atol = {};
  std::optional<double> rtol = {};
  /// Whether the integers are quantized values, which may differ by one quantization step.
  bool in_steps = false;
  /// Selects fp16 tolerances. fp16 errors scale with a tensor's largest values, and can flip the
  /// few elements that are near a threshold.
  bool is_fp16 = false;
  /// An upper limit on the default `atol`.
  double largest_atol = HUGE_VAL;
};

struct Comparison {
  Difference difference;
  /// The largest error, in multiples of what the tolerance allows there. It may be infinite.
  double severity = 0;
  /// The fraction of elements outside the tolerance. It is 1 if the shapes differ.
  double failing_fraction = 0;
};

/// Compares a tensor with its reference. NaN matches only NaN. Integers must be equal unless they
/// are quantized, but may have a wider type than the reference.
Comparison compare(const std::string& name, const ir::Tensor& reference, const ir::Tensor& actual,
                   const Tolerance& tolerance);

/// How much a match of a tensor proves about the operators that computed it.
enum class Informativeness {
  Nothing,  ///< It is empty, constant or not a number.
  Little,   ///< It is saturated or tiny, or has whole numbers, so it can hide a fault.
  Much,
};

struct Summary {
  Informativeness informativeness = Informativeness::Nothing;
  /// The mean of the finite elements' magnitudes. Rearranging a tensor doesn't change it.
  double magnitude = 0;
};

Summary summarize(const ir::Tensor& tensor);

/// Whether `wide` is an integer type that has every value of the integer type `narrow`.
inline bool widens(ir::DType wide, ir::DType narrow) {
  return is_integer(wide) && is_integer(narrow) && holds(wide, narrow);
}

}  // namespace graphferry::checker
