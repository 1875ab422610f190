#pragma once

#include <vector>

#include "ir/graph.h"

namespace graphferry::backends::paddle {

/// Which extents the data may bring to 0, as when a detector finds nothing. Paddle loses an empty
/// tensor that leaves a block, and many of Paddle 2's kernels fail on one.
class Emptiness {
 public:
  explicit Emptiness(const ir::Graph& graph);

  /// The axes of the value that may turn out empty, though the model's inputs are not.
  const ir::Ints& axes(ir::Value value) const { return values_[value.id()].axes; }

 private:
  struct Entry {
    /// Its shape or its elements come from a search.
    bool follows_search = false;
    ir::Ints axes;
  };

  bool follows_search(ir::Value value) const;
  /// Gives whether that is news. Open extents are at risk, unless they are safe in `sources`.
  bool mark(ir::Value value, const ir::Values& sources = {});
  void visit(const ir::Region& region);
  void visit_loop(const ir::Node& loop);

  std::vector<Entry> values_;
};

/// Whether the node is an Expand that is written as a fill, which can give an empty tensor.
bool expands_one_number(const ir::Node& node);

}  // namespace graphferry::backends::paddle
