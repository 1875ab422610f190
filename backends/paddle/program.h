#pragma once

#include <deque>
#include <string>
#include <vector>

#include "backends/paddle/paddle.h"

// A Paddle program as the emitter builds it, and as the two writers take it. Its operators and
// attributes are already those of one format.
namespace graphferry::backends::paddle {

struct Variable {
  enum class Role { Local, Input, Parameter, Scopes };

  /// A sequence is a tensor array.
  ir::Type type;
  Role role = Role::Local;
  /// How many blocks enclose the one that declares it.
  int depth = 0;
  /// At first the source's name, if there is one. `name_variables` makes it unique.
  std::string name = {};
  /// A parameter's value.
  ir::Tensor data = {};

  /// -1 stands for an open extent. Where the rank is open too, this is a guess.
  support::Ints extents() const;
};

/// Null where an optional operand is absent.
using Var = Variable*;
using Vars = std::vector<Var>;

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

/// An attribute, with the exact kind that Paddle demands of it.
struct Setting {
  std::string name;
  Kind kind;
  ir::Attribute value;
};

struct Slot {
  std::string name;
  Vars variables;
  /// A JSON graph packs these into one value.
  bool is_list = false;
};

struct Operation;

/// Only those of a JSON graph have arguments and results. The others write to outer variables.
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
  std::deque<Variable> variables;  // A deque never moves what it holds.
  Vars inputs;
  Vars parameters;
  Vars outputs;
  Block main;
};

/// Gives each variable a name of its own, keeping those of `source` where it can. Tells of each
/// output that had to be renamed.
support::Strings name_variables(Program& program, const ir::Graph& source, Format format);

std::string to_protobuf(const Program& program);
std::string to_json(const Program& program);
void write_weights(const Program& program, support::StagedFile& file);

}  // namespace graphferry::backends::paddle
