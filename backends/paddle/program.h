#pragma once

#include <deque>
#include <string>
#include <vector>

#include "backends/paddle/format.h"
#include "ir/graph.h"
#include "support/os/staged_file.h"

// The in-memory Paddle program that the emitter builds and the two writers serialize. Its operators
// and attributes are already specific to one format.
namespace graphferry::backends::paddle {

struct Call;

struct Variable {
  enum class Role { Local, Input, Parameter, Scopes };

  /// A sequence type stands for a Paddle tensor array.
  ir::Type type;
  Role role = Role::Local;
  /// The nesting depth of the block that declares the variable.
  int depth = 0;
  /// Starts as the name in the source model, if any. `name_variables` makes it unique.
  std::string name = {};
  /// A parameter's value.
  ir::Tensor data = {};
  /// Whether training computes its gradient. A parameter with one is trainable.
  bool has_gradient = false;
  /// The operator that last wrote the variable, if any.
  const Call* producer = nullptr;
  /// Whether several operands or results read it.
  bool is_shared = false;
  /// Whether it is computed from the model's inputs. Paddle's passes fold any other variable.
  bool is_dynamic = false;
  /// Whether oneDNN may keep it in a layout of its own, with the channels last or in blocks.
  bool may_be_blocked = false;

  /// Returns the shape, with -1 for a dynamic dimension. If the rank is dynamic, it is a guess.
  support::Ints dims() const;
};

/// A variable, or null for an absent optional operand.
using Var = Variable*;
using Vars = std::vector<Var>;

/// An operator as the emitter asked for it, which is the same in every format.
struct Call {
  /// Returns the first variable of an input slot, or null if there is none.
  Var input(size_t slot) const {
    return slot < inputs.size() && !inputs[slot].empty() ? inputs[slot][0] : nullptr;
  }

  /// Its key in the export table.
  std::string key;
  std::vector<Vars> inputs;
  Vars outputs;
  ir::Attributes arguments;
};

/// The type of a Paddle attribute. `Place` is Paddle's word for a device.
enum class Kind {
  Flag,
  Int,
  Long,
  Float,
  Double,
  Text,
  Ints,
  Longs,
  Floats,
  Doubles,
  ElementType,
  Shape,
  Place,
};

/// An attribute of a Paddle operator, with the exact type that Paddle requires.
struct Setting {
  std::string name;
  Kind kind;
  ir::Attribute value;
};

/// A named input or output of an operator.
struct Slot {
  std::string name;
  Vars variables;
  /// Whether a JSON graph packs the variables into one list value.
  bool is_list = false;
};

struct Operation;

/// A list of operators. Only the blocks of a JSON graph have arguments and results; those of a
/// protobuf graph write to outer variables.
struct Block {
  Vars arguments;
  Vars locals;
  std::vector<Operation> ops;
  Vars results;
};

struct Operation {
  std::string type;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  std::vector<Setting> settings;
  std::vector<Block> blocks;
};

struct Program {
  std::deque<Variable> variables;  // A deque keeps pointers to its elements valid.
  std::deque<Call> calls;
  Vars inputs;
  Vars parameters;
  Vars outputs;
  Block main;
};

/// Removes the shape arithmetic that nothing reads, with its variables and parameters.
void remove_dead_code(Program& program);

/// Gives each variable a unique name, keeping the names of `source` where possible. Returns a
/// warning for each input or output that had to be renamed.
support::Strings name_variables(Program& program, const ir::Graph& source, Format format);

std::string to_protobuf(const Program& program);
std::string to_json(const Program& program);
void write_weights(const Program& program, support::StagedFile& file);

}  // namespace graphferry::backends::paddle
