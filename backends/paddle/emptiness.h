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

  /// The axes of the value that are at risk.
  const support::Ints& axes(ir::Value value) const { return values_[value.id()].axes; }

 private:
  struct Entry {
    bool feeds_layer = false;
    /// Its shape or its elements come from a tensor that may be empty.
    bool is_affected = false;
    support::Ints axes;
  };

  /// Gives whether the region has a layer.
  bool find_what_feeds_layers(const ir::Region& region);
  bool is_affected(ir::Value value) const;
  bool can_be_zero(const ir::Dim& dim) const;
  /// Whether the node may give an empty tensor though it takes none.
  bool is_source(const ir::Node& node) const;
  /// Marks a value as affected, and gives whether that is news. Its dimensions that can be 0 are at
  /// risk, unless they are safe in `sources`.
  bool mark(ir::Value value, const ir::Values& sources = {});
  void visit(const ir::Region& region);
  void visit_loop(const ir::Node& loop);

  std::vector<Entry> values_;
  bool inputs_may_be_empty_;
};

/// Whether the node is an Expand that is written as a fill, which can give an empty tensor.
bool expands_one_number(const ir::Node& node);
/// For an Add or a Mul that is written as `scale`, which takes an empty tensor: the position of the
/// operand that is a number.
std::optional<size_t> scalar_operand(const ir::Node& node);

}  // namespace graphferry::backends::paddle
