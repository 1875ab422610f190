#pragma once

#include <onnx/onnx_pb.h>

#include "backends/onnx/legalize.h"

namespace graphferry::backends::onnx {

/// A model whose large initializers have no data yet, so that it needn't be copied.
struct Encoded {
  ::onnx::ModelProto model;
  /// The data for each of the graph's initializers. Absent where the initializer holds it already.
  ir::Tensors payloads;
  int64_t node_count = 0;
  support::Strings warnings;
};

/// With `uses_gemm`, a product of two matrices and its bias become one node.
Encoded encode(const Legal& legal, bool uses_gemm);

}  // namespace graphferry::backends::onnx
