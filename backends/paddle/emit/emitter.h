#pragma once

#include "backends/paddle/emptiness.h"
#include "backends/paddle/forms.h"
#include "backends/paddle/program_builder.h"
#include "backends/paddle/weights.h"
#include "ir/analysis/use_def.h"
#include "support/error.h"

namespace graphferry::backends::paddle {

/// Converts a legalized graph to a Paddle program, node by node.
class Emitter : public ProgramBuilder {
 public:
  /// With `stores_fp16`, weights are stored in fp16, and cast back when the model is loaded.
  Emitter(const ir::Graph& graph, Format format, bool stores_fp16);

  /// Emits the whole graph. The emitter can't be used afterwards.
  Program emit_graph();

  const ir::UseDef& use_def() const { return use_def_; }
  const Emptiness& emptiness() const { return emptiness_; }
  /// The variable that holds a value, or null if the value is absent.
  Var operator[](ir::Value value);
  /// Returns a new parameter with `data`, which is `constant` in another layout, or a part of it.
  Var parameter_for(ir::Value constant, const ir::Tensor& data);
  /// Returns a variable with the value that the caller may overwrite. It is a copy, unless the
  /// value is an array and this is its last use.
  Var take(ir::Value value, const ir::Type& type);

  /// Emits the node as its export table row describes. `arguments` override the node's attributes.
  Vars emit_from_table(const ir::Node& node, const Operands& inputs,
                       const ir::Attributes& arguments = {});
  Vars emit_from_table(const std::string& key, const ir::Node& node, const Operands& inputs,
                       const ir::Attributes& arguments = {});

  /// Returns a vector of sizes in the integer type that Paddle's operators take. Returns null for a
  /// constant, which they take as an attribute.
  Var dynamic_sizes(ir::Value vector);
  /// Returns the shape of a tensor: int32 in a protobuf graph, int64 in a JSON graph.
  Var shape_of(Var x);

  /// Emits a region's nodes into the current block, and returns its results.
  Vars emit_region(const ir::Region& region, const Vars& arguments);

 private:
  Vars emit_outputs(const ir::Node& node);
  void emit_node(const ir::Node& node);

  const ir::Graph& graph_;
  ir::UseDef use_def_;
  Emptiness emptiness_;
  Weights weights_;
  bool stores_fp16_;
  Vars variables_;
  /// Counts, for each value, the uses that have been emitted so far.
  std::vector<int64_t> uses_;
};

/// Returns the elements of a constant vector, or an empty list if it is not constant.
support::Ints constant_ints_or_empty(ir::Value vector);

/// The functions that export table rows name under `emit`. Each returns a node's output variables.
using Emissions = std::map<std::string, Vars (*)(Emitter&, const ir::Node&)>;

Emissions control_emissions();
Emissions layer_emissions();
Emissions tensor_emissions();
const Emissions& emissions();

/// Whether the node is the Sigmoid of `x * sigmoid(x)`, which is written as one operator.
bool is_silu_sigmoid(const ir::Node& node, const ir::UseDef& use_def);

}  // namespace graphferry::backends::paddle
