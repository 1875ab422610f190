#pragma once

#include "backends/common/target.h"

// OpenCV 4 stores a vector as a column, which then broadcasts, concatenates and indexes as one.
namespace graphferry::backends::onnx {

/// Rebuilds a node with operands of rank 2 or more, between Reshapes.
ir::Values in_matrices(const common::Match& match);
/// Merges each chain of those Reshapes into one.
ir::Graph without_vectors_between(const ir::Graph& graph, const ir::Folding& folding);

}  // namespace graphferry::backends::onnx
