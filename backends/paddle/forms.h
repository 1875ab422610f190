#pragma once

#include "ir/graph.h"

// The forms of IR operators that are written with a Paddle operator of their own. The legalizer and
// the emitter have to agree on them.
namespace graphferry::backends::paddle {

/// Whether the node is an Expand of one number. It is written as a fill, whose result may be empty.
bool is_scalar_expand(const ir::Node& node);
/// Whether the node is a Pad of the last three of five axes, which is written as `pad3d`.
bool is_pad3d(const ir::Node& node);
/// Whether the node is a Gather of rows from a constant table, which is written as an embedding.
bool is_embedding(const ir::Node& node);
/// Returns the index of the scalar operand of an arithmetic operator that is written as `scale` or
/// `pow`. Those accept an empty tensor.
std::optional<size_t> scalar_operand(const ir::Node& node);

}  // namespace graphferry::backends::paddle
