#pragma once

#include "support/lists.h"

namespace graphferry::frontends::android {

/// How a sparse tensor is stored: as a tree with a level for each axis, and then one for each axis
/// of its blocks.
struct SparseLayout {
  struct Level {
    bool is_dense;
    int64_t size;
    /// In a compressed level, node i has the `indices` from `segments[i]` up to `segments[i + 1]`.
    support::Ints segments = {};
    support::Ints indices = {};
  };

  /// The axis of each level. Those past the tensor's rank are block axes.
  support::Ints order;
  /// For each block axis, the tensor's axis that it divides.
  support::Ints block_map;
  std::vector<Level> levels;
};

struct DensePositions {
  support::Ints shape;
  /// The index of each stored value in the flattened dense tensor.
  support::Ints indices;
};

/// Fails unless the layout is consistent, and has `value_count` values.
DensePositions dense_positions(const SparseLayout& layout, int64_t value_count);

}  // namespace graphferry::frontends::android
