#pragma once

#include "ir/graph.h"

namespace graphferry::checker {

/// What a model uses an input for. Unsuitable values would make the model fail, or test nothing.
struct InputRole {
  enum class Kind {
    Data,
    Index,        ///< Such as token ids: below every one of the `bounds`.
    Length,       ///< Of sequences: from 1 to the `bounds`.
    Count,        ///< A size or a number of repeats: small, and at least the `bounds`.
    Boxes,        ///< Rows of two corners, which overlap more or less.
    Divisor,      ///< Never 0.
    Mask,         ///< 1 for most elements, and else 0.
    ImageSize,    ///< Rows of the `bounds`, which are a height and a width, and then ones.
    ScaleFactor,  ///< Near 1.
  };

  Kind kind = Kind::Data;
  ir::Shape bounds = {};
};

/// Infers each input's role from the operators that read it, or else from its name.
std::vector<InputRole> roles_of_inputs(const ir::Graph& graph);

}  // namespace graphferry::checker
