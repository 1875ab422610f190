#include "frontends/android/lowerings.h"

namespace graphferry::frontends::android {
namespace {

Values lower_not_equal(const Context& op) { return {~equal(op.real("a"), op.real("b"))}; }

/// Lowers PRELU. Unlike ONNX's PRelu, it also broadcasts the input to the shape of the slopes.
Values lower_prelu(const Context& op) {
  const Value alpha = op.real("alpha");
  return {emit(Op::PRelu, {expand(op.real("x"), {shape_of(alpha)}), alpha})};
}

Values lower_rsqrt(const Context& op) { return {emit(Op::Reciprocal, {sqrt(op.real("x"))})}; }

Values lower_select(const Context& op) {
  return {where(op.stored("condition"), op.in_output_type("a"), op.in_output_type("b"))};
}

}  // namespace

Lowerings elementwise_lowerings() {
  return {
      {"not_equal", lower_not_equal},
      {"prelu", lower_prelu},
      {"rsqrt", lower_rsqrt},
      {"select", lower_select},
  };
}

}  // namespace graphferry::frontends::android
