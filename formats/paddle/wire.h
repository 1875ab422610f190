#pragma once

#include <string_view>

#include "ir/dtype.h"

// The enumerations of Paddle's files, which its reader and its writer share.
namespace graphferry::paddle_wire {

// The kinds of variable.
inline constexpr int kDenseTensor = 7;
inline constexpr int kFeedList = 9;
inline constexpr int kFetchList = 10;
inline constexpr int kStepScopes = 11;
inline constexpr int kTensorArray = 13;

enum class AttributeKind {
  Int32,
  Float,
  Text,
  Int32s,
  Floats,
  Texts,
  Flag,
  Flags,
  Block,
  Int64,
  Blocks,
  Int64s,
  Doubles,
  Variable,
  Variables,
  Double,
  Scalar,
  Scalars,
};

struct ElementType {
  ir::DType dtype;
  /// The type's number in protobuf graphs and weights files.
  int64_t number;
  /// The type's tag in JSON graphs.
  std::string_view tag;
};

/// These convert between Paddle's element types and the IR's. They refuse a type that either lacks.
ir::DType element_type(int64_t number);
ir::DType element_type(std::string_view tag);
const ElementType& encoding_of(ir::DType dtype);

}  // namespace graphferry::paddle_wire
