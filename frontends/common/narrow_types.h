#pragma once

#include <optional>

#include "ir/build/builder.h"

// The element types that the IR lacks: bfloat16, 8-bit and 4-bit floats, and integers of 4
// and 2 bits. They only store weights and quantized tensors, so they are read as wider types.
namespace graphferry::frontends::common {

struct NarrowType {
  /// Returns the type with this number in ONNX's `TensorProto.DataType`, or null.
  static const NarrowType* find(int64_t number);

  bool is_float() const { return mantissa_bits >= 0; }
  ir::DType wide() const;
  int64_t byte_size(const support::Ints& shape) const;
  /// Returns a lazy tensor of the wide type. `bytes` has the elements with the lowest bits first.
  ir::Tensor unpack(const ir::Tensor& bytes, const support::Ints& shape) const;
  /// Rounds floats to the nearest value of this type, and saturates them. The result is `wide`.
  ir::Value round(ir::Value x) const;

  int64_t number;
  const char* name;
  int bits;
  bool is_signed;
  /// For floats: the layout, the largest finite value, and whether the code of -0 means NaN.
  int mantissa_bits = -1;
  int bias = 0;
  double largest = 0;
  bool has_nan_for_negative_zero = false;
};

/// Returns the unsigned type of 2, 4 or 8 bits, for operators that pack weights into bytes.
NarrowType unsigned_type_of(int64_t bits);

}  // namespace graphferry::frontends::common
