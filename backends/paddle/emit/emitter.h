#pragma once

#include "backends/paddle/emptiness.h"
#include "backends/paddle/flow.h"
#include "backends/paddle/program_builder.h"
#include "support/error.h"

namespace graphferry::backends::paddle {

/// Turns a legal graph into a program, node by node.
class Emitter : public ProgramBuilder {
 public:
  Emitter(const ir::Graph& graph, Format format);

  /// Ends the emitter's use.
  Program emit_graph();

  const Flow& flow() const { return flow_; }
  const Emptiness& emptiness() const { return emptiness_; }
  /// The variable that holds a value, or null if the value is absent.
  Var operator[](ir::Value value);
  /// A variable with the value that the caller may overwrite. That is a copy, unless the value is
  /// an array of which this is the last use.
  Var take(ir::Value value, const ir::Type& type);

  /// Writes the node by its row alone, with these arguments over its attributes.
  Vars by_row(const ir::Node& node, const Operands& inputs, const ir::Attributes& arguments = {});
  Vars by_row(const std::string& key, const ir::Node& node, const Operands& inputs,
              const ir::Attributes& arguments = {});

  /// A vector of extents as Paddle's operators take it. Null if it is a constant, for which they
  /// have an attribute.
  Var open_extents(ir::Value vector);
  /// The extents of a tensor: int32 in a protobuf graph, int64 in a JSON one.
  Var shape_of(Var x);

  /// Writes a region's nodes into the current block, and gives its results.
  Vars emit_region(const ir::Region& region, const Vars& arguments);

 private:
  void emit_node(const ir::Node& node);

  const ir::Graph& graph_;
  Flow flow_;
  Emptiness emptiness_;
  Vars variables_;
  /// For each value, the uses that have been written.
  std::vector<int64_t> uses_;
};

/// The elements of a constant vector, or none if it is not constant.
support::Ints fixed_or_none(ir::Value vector);

/// The functions that rows name under `emit`. Each gives the variables of a node's outputs.
using Emissions = std::map<std::string, Vars (*)(Emitter&, const ir::Node&)>;

Emissions control_emissions();
Emissions layer_emissions();
Emissions tensor_emissions();
const Emissions& emissions();

/// Whether the node is the Sigmoid of `x * sigmoid(x)`, which is written as one operator.
bool is_gate_of_swish(const ir::Node& node, const Flow& flow);

}  // namespace graphferry::backends::paddle
