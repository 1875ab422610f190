#pragma once

#include "frontends/nnapi/model.h"

namespace graphferry::frontends::nnapi::spec {

enum class Role { Input, Output, IgnoredOutput, Parameter, Internal };

struct Draft;

struct DraftOperand {
  bool is_output() const { return role == Role::Output || role == Role::IgnoredOutput; }

  std::string name;
  OperandType type;
  Role role = Role::Internal;
  /// A parameter's value, or the example's data for an input or an output. Null if there is none.
  std::shared_ptr<const support::Floats> data = {};
  std::shared_ptr<const Draft> subgraph = {};
  bool may_be_internal = true;
  /// Whether the operand was declared with `Parameter`, rather than with a shorthand.
  bool may_be_input = false;
};

/// A model with the data of one example, in the form that variations rewrite. Copies share data.
struct Draft {
  /// The operands. The model's inputs and outputs are in this order too.
  std::vector<DraftOperand> operands;
  std::vector<Operation> operations;
  bool is_relaxed = false;
};

}  // namespace graphferry::frontends::nnapi::spec
