#pragma once

#include "frontends/android/lowerings.h"

// The lowerings that only TFLite has. The others are in frontends/android.
namespace graphferry::frontends::tflite {

// NOLINTBEGIN(google-build-using-namespace): these two are a lowering's vocabulary.
using namespace ir;
using namespace android;
// NOLINTEND(google-build-using-namespace)

Lowerings arithmetic_lowerings();
Lowerings convolution_lowerings();
Lowerings detection_lowerings();
Lowerings gather_lowerings();
Lowerings mediapipe_lowerings();
Lowerings scatter_lowerings();
Lowerings shape_lowerings();
Lowerings signal_lowerings();
Lowerings stablehlo_lowerings();
Lowerings cell_and_call_lowerings();

/// Returns an operand as int64.
inline Value indices_in(const Context& op, const std::string& name) {
  return cast(op.stored(name), DType::Int64);
}

/// Returns an operand of one element as a scalar.
inline Value scalar_in(const Context& op, const std::string& name, DType dtype) {
  return cast(reshape(op.stored(name), {}), dtype);
}

/// Returns the angle of the point (x, y), from -pi to pi.
Value arctangent(Value y, Value x);

}  // namespace graphferry::frontends::tflite
