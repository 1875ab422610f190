#pragma once

#include "backends/common/backend.h"

namespace graphferry::backends::onnx {

/// Encodes a graph that is legal for the opset, runs ONNX's checker, and writes the files.
common::Written write_model(const ir::Graph& legal, int64_t opset, const common::Options& options,
                            const common::Files& files);

}  // namespace graphferry::backends::onnx
