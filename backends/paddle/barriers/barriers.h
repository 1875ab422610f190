#pragma once

#include "backends/paddle/program.h"

// The passes of Paddle's predictor and of Paddle Lite assume the graphs that Paddle's own layers
// export. On others they merge operators that they must not. A copy between two operators keeps a
// pass from seeing them as a pair.
namespace graphferry::backends::paddle {

/// A variable, and the operator that is about to read it in one of its input slots.
struct Use {
  const Variable& variable;
  const Call& user;
  size_t slot;
};

/// Whether some pass would break the model, unless the operator reads a copy of the variable.
bool trips_faulty_pass(Format format, const Use& use);

/// Whether oneDNN may choose another layout for the operator's result than the plain one.
bool returns_blocked_layout(const Call& call);

/// Whether Paddle 3.3 may run the operator in place, on memory that other operators still read. It
/// gives each plain kernel its own view of a oneDNN result, and `inplace_pass` takes that view for
/// a tensor that nothing else uses.
bool is_overwritten_while_shared(const Use& use);

}  // namespace graphferry::backends::paddle
