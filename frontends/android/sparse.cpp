#include "frontends/android/sparse.h"

#include "ir/tensor.h"

namespace graphferry::frontends::android {
namespace {

using namespace support;  // NOLINT(google-build-using-namespace): this file is all about lists.

/// The shape of the dense tensor, and the stride of each level in it.
struct Geometry {
  explicit Geometry(const SparseLayout& layout) : strides(layout.levels.size()) {
    const Ints sizes = map(layout.levels, [](const auto& level) { return level.size; });
    const int64_t levels = std::ssize(sizes);
    const int64_t rank = levels - std::ssize(layout.block_map);
    require(rank > 0 && levels <= 2 * limits::kRank &&
                std::ranges::is_permutation(layout.order, iota(0, levels)) &&
                std::ranges::max(sublist(layout.order, 0, rank)) < rank &&
                std::ranges::min(sizes) > 0,
            "the traversal order and the dimensions don't fit together");
    const Ints axes = map(layout.order, [&](int64_t axis) {
      return axis < rank ? axis : normalize_axis(layout.block_map[axis - rank], rank);
    });
    shape.resize(rank, 1);
    for (int64_t level = levels - 1; level >= 0; --level) {
      strides[level] = shape[axes[level]];
      shape[axes[level]] = checked_multiply(strides[level], sizes[level]);
    }
    ir::byte_size(ir::DType::Float32, shape);  // Checks the size, so that no stride can overflow.
    for (int64_t level = 0; level < levels; ++level)
      strides[level] *= product(sublist(shape, axes[level] + 1));
  }

  Ints strides;
  Ints shape;
};

}  // namespace

DensePositions dense_positions(const SparseLayout& layout, int64_t value_count) {
  const Geometry geometry(layout);
  int64_t max_nodes = value_count;
  for (const SparseLayout::Level& level : layout.levels)
    max_nodes =
        std::max<int64_t>({max_nodes, std::ssize(level.segments), std::ssize(level.indices)});

  Ints nodes = {0};
  for (size_t depth = 0; depth < layout.levels.size(); ++depth) {
    const auto& [is_dense, size, segments, indices] = layout.levels[depth];
    require(is_dense ? nodes.empty() || size <= max_nodes / std::ssize(nodes)
                     : segments.size() == nodes.size() + 1 && segments[0] == 0 &&
                           std::ranges::is_sorted(segments),
            "dimension {} doesn't fit those before it", depth);
    Ints children;
    for (size_t node = 0; node < nodes.size(); ++node) {
      for (int64_t index :
           is_dense ? iota(0, size) : sublist(indices, segments[node], segments[node + 1])) {
        require(index >= 0 && index < size, "index {} is outside dimension {}", index, depth);
        children.push_back(nodes[node] + index * geometry.strides[depth]);
      }
    }
    nodes = std::move(children);
  }
  require(std::ssize(nodes) == value_count, "there are {} values for {} positions", value_count,
          nodes.size());
  return {geometry.shape, nodes};
}

}  // namespace graphferry::frontends::android
