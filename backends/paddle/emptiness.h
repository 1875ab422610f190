#pragma once

#include <vector>

#include "ir/graph.h"

namespace graphferry::backends::paddle {

/// Finds the dimensions that may be 0 at run time and are worth a guard. Paddle loses an empty
/// tensor that leaves a block, and many of Paddle 2's kernels raise an error on one.
///
/// A data-dependent shape, as that of NMS or NonZero, is always guarded. So is any other dimension
/// that can be 0, unless its tensor goes on into a layer such as a convolution. Paddle's own
/// networks can't run on an empty tensor either, and guarding their layers would slow down every
/// run.
class Emptiness {
 public:
  explicit Emptiness(const ir::Graph& graph);

  /// Returns the axes of the value that may be empty and need a guard.
  const support::Ints& axes(ir::Value value) const { return values_[value.id()].axes; }

 private:
  struct Entry {
    bool feeds_layer = false;
    /// Whether the value's shape or elements come from a tensor that may be empty.
    bool is_affected = false;
    support::Ints axes;
    /// The value's dimensions that only a guard's padding row keeps from being 0.
    std::vector<ir::Dim> padded_dims;
  };

  /// Marks the values that flow into a layer. Returns whether the region contains a layer.
  bool mark_layer_inputs(const ir::Region& region);
  bool is_affected(ir::Value value) const;
  bool can_be_zero(const ir::Dim& dim) const;
  /// Whether the node may return an empty tensor even if no input is empty.
  bool is_source(const ir::Node& node) const;
  /// Marks a value as affected, and returns true if it wasn't yet. Each dimension that can be 0
  /// gets a guard, unless one of `sources` has the same dimension unguarded.
  bool mark(ir::Value value, const ir::Values& sources = {});
  /// Passes the padded dimensions of a node's inputs on to its outputs. Returns whether the node
  /// removes the padding, so that its result may be empty again.
  bool follow_padding(const ir::Node& node);
  void visit(const ir::Region& region);
  void visit_loop(const ir::Node& loop);

  std::vector<Entry> values_;
  bool inputs_may_be_empty_;
};

}  // namespace graphferry::backends::paddle
