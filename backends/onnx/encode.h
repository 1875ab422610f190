#pragma once

#include <onnx/onnx_pb.h>

#include "backends/onnx/legalize.h"

namespace graphferry::backends::onnx {

/// An ONNX model whose large initializers are kept separately, so that their data isn't copied.
struct Encoded {
  ::onnx::ModelProto model;
  /// The data of each initializer. An entry is absent if the initializer already holds its data.
  ir::Tensors payloads;
  int64_t node_count = 0;
  support::Strings warnings;
};

/// Encodes a legalized graph as ONNX. With `uses_gemm`, a 2-D MatMul and its bias become one Gemm.
Encoded encode(const Legal& legal, bool uses_gemm);

}  // namespace graphferry::backends::onnx
