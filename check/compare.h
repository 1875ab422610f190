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
  /// Selects fp16 tolerances, which are absolute and scale with a tensor's largest values.
  bool is_fp16 = false;
  /// An upper limit on the default `atol`.
  double largest_atol = HUGE_VAL;
  /// For fp16, the error that rounding every tensor of the source to fp16 causes in this one.
  std::optional<double> fp16_error = {};
  /// For fp16, whether the tensor is a result, whose error is limited whatever `fp16_error` is.
  bool is_result = true;
  /// The smallest magnitude that the limit on an fp16 result refers to.
  double least_scale = 0;
  /// A lower limit on the default `atol`, as a fraction of the tensor's largest magnitude.
  double least_fraction_of_largest = 0;
  /// Another lower limit on the default `atol`.
  double least_atol = 0;
};

/// The largest error of an fp16 result, as a fraction of its largest magnitude.
inline constexpr double kMaxFp16Error = 0.02;

struct Comparison {
  double severity() const { return difference.error_over_tolerance; }

  Difference difference;
  /// The fraction of elements outside the tolerance. It is 1 if the shapes differ.
  double failing_fraction = 0;
};

/// Compares a tensor with its reference. NaN matches only NaN. Integers must be equal unless they
/// are quantized, but may have a wider type than the reference.
Comparison compare(const std::string& name, const ir::Tensor& reference, const ir::Tensor& actual,
                   const Tolerance& tolerance);

/// Returns the absolute part of the tolerance for this tensor.
double absolute_tolerance(const ir::Tensor& reference, const Tolerance& tolerance);
/// Returns a comparison that failed for a reason other than the elements.
Comparison failure(const std::string& name, const std::string& detail);
/// Returns the cosine of the angle between two tensors, or nothing if they have none. Quantized
/// values are first centred, since their zero point is arbitrary.
std::optional<double> cosine_similarity(const ir::Tensor& a, const ir::Tensor& b);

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
  double largest_magnitude = 0;
};

Summary summarize(const ir::Tensor& tensor);

/// Whether `wide` is an integer type that has every value of the integer type `narrow`.
inline bool widens(ir::DType wide, ir::DType narrow) {
  return is_integer(wide) && is_integer(narrow) && holds(wide, narrow);
}

}  // namespace graphferry::checker
