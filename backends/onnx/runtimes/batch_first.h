#pragma once

#include "ir/build/builder.h"

namespace graphferry::backends::onnx {

/// Rebuilds a graph so that every computed tensor has the batch as its first axis, no operator
/// touches that axis, and a sample has at most four axes. ncnn runs one sample without that axis,
/// and pnnx silently writes a wrong model if it loses track of it. The graph must be legal for
/// ncnn. Throws `common::Blocked` if an operator mixes the samples.
ir::Graph with_batch_first(const ir::Graph& graph, const ir::Folding& folding);

}  // namespace graphferry::backends::onnx
