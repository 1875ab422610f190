#pragma once

#include <onnx/onnx_pb.h>

#include "ir/graph.h"

namespace graphferry::backends::onnx {

/// An ONNX model whose large initializers are kept separately, so that their data isn't copied.
struct Encoded {
  ::onnx::ModelProto model;
  /// The data of each initializer. An entry is absent if the initializer already holds its data.
  ir::Tensors payloads;
  int64_t node_count = 0;
  support::Strings warnings;
  /// The quantization step of each computed tensor that has one.
  std::map<std::string, float> steps;
};

/// Encodes a graph that is legal for the opset. Each node becomes one ONNX node.
Encoded encode(const ir::Graph& graph, int64_t opset);

}  // namespace graphferry::backends::onnx
