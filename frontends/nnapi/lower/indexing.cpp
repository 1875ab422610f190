#include "frontends/nnapi/context.h"

namespace graphferry::frontends::nnapi {
namespace {

Values lower_gather(const Context& op) {
  return {gather(op.in_output_type("x"), op.stored("indices"), op.integer_or("axis", 0))};
}

/// Lowers SLICE. A size of -1 extends to the end of the axis.
Values lower_slice(const Context& op) {
  const Value x = op.in_output_type("x");
  const Value begin = index_vector(x.builder(), {op.stored("begin")});
  const Value size = index_vector(x.builder(), {op.stored("size")});
  const Value end = where(size < 0, shape_of(x), begin + size);
  return {op.as_declared(emit(Op::Slice, {x, begin, end}, {{"axes", iota(0, x.rank())}}))};
}

Values lower_strided_slice(const Context& op) {
  Value x = op.in_output_type("x");
  const Ints begin = op.integers("begin");
  const Ints end = op.integers("end");
  const Ints strides = op.integers("strides");
  require(all_equal({std::ssize(begin), std::ssize(end), std::ssize(strides)}, x.rank()),
          "begin, end and strides need an entry for each of {} axes", x.rank());
  Ints shrunk;
  for (int64_t axis = 0; axis < std::ssize(strides); ++axis) {
    const auto is_masked = [&](const char* mask) { return (op.integer(mask) >> axis & 1) != 0; };
    const int64_t step = strides[axis];
    const int64_t first = !is_masked("begin_mask") ? begin[axis] : step > 0 ? 0 : -1;
    const int64_t last = !is_masked("end_mask") ? end[axis] : step > 0 ? kToEnd : kToStart;
    // A backward slice that starts before the first element is empty, while ONNX would return the
    // first element.
    const bool misses = step < 0 && x.dim(axis).is_constant() && first < -x.dim(axis).value();
    x = misses ? slice(x, axis, 0, 0) : slice(x, axis, first, last, step);
    if (!is_masked("shrink_mask")) continue;
    require(step > 0 && !provably_differ(x.dim(axis), 1),
            "axis {} is to be dropped, so its slice must go forwards over one element", axis);
    shrunk.push_back(axis);
  }
  return {squeeze(x, shrunk)};
}

/// Lowers HASHTABLE_LOOKUP. A missing key gives a row of zero bytes and a hit flag of 0.
Values lower_hashtable_lookup(const Context& op) {
  const Value values = op.in_output_type("values");
  const Value found = equal(unsqueeze(op.stored("lookups", 1), {1}), op.stored("keys", 1));
  require(!provably_differ(found.dim(1), values.dim(0)),
          "there must be a row of values for each key");
  const Value rows = argmax(pad_axis(cast(found, DType::Int32), 1, 0, 1, 1), 1);
  return {gather(pad_axis(values, 0, 0, 1), rows), cast(any(found, {1}), DType::UInt8)};
}

/// Lowers LSH_PROJECTION. Each seed gives one bit: the sign of the weighted sum of the items'
/// hashes with that seed.
Values lower_lsh_projection(const Context& op) {
  enum Kind { kSparseWithoutOffsets = 1, kDense = 2, kSparse = 3 };
  const int64_t kind = op.integer("kind");
  require(kind >= kSparseWithoutOffsets && kind <= kSparse, "there is no projection of type {}",
          kind);
  const Value seeds = op.as_float32("seeds", 2);
  Value hashes = cast(emit(Op::Fingerprint, {flatten(seeds), op.stored("items")}), DType::Float64);
  if (op.has_operand("weights"))
    hashes = hashes * cast(op.as_float32("weights", 1), DType::Float64);
  const Value bits = cast(sum(hashes, {1}) > 0, DType::Int64);
  if (kind == kDense) return {cast(bits, DType::Int32)};

  const Dim& width = seeds.dim(1);
  require(width.is_constant() && width.value() <= 32, "a hash has {} bits, but can have at most 32",
          width.to_string());
  const Ints bit_values = map(iota(0, width.value()),
                              [&](int64_t bit) { return int64_t{1} << (width.value() - 1 - bit); });
  const Value codes = matmul(reshape(bits, {shape_of(seeds)}), bits.builder().integers(bit_values));
  return {cast(kind == kSparse ? codes + positions_along(codes, 0) * (2 * bit_values[0]) : codes,
               DType::Int32)};
}

/// The levels of a sparse tensor, which is a tree with one level per axis, followed by one per
/// block axis.
struct SparseLevels {
  explicit SparseLevels(const Context& op) : dims(op.integers("dimensions")), strides(dims.size()) {
    const Ints order = op.integers("order");
    const Ints block_map = op.integers("block_map");
    const int64_t levels = std::ssize(dims);
    const int64_t rank = levels - std::ssize(block_map);
    require(rank > 0 && std::ranges::is_permutation(order, iota(0, levels)) &&
                std::ranges::max(sublist(order, 0, rank)) < rank && std::ranges::min(dims) > 0,
            "the traversal order and the dimensions don't fit together");
    const Ints axes = map(order, [&](int64_t axis) {
      return axis < rank ? axis : normalize_axis(block_map[axis - rank], rank);
    });
    shape.resize(rank, 1);
    for (int64_t level = levels - 1; level >= 0; --level) {
      strides[level] = shape[axes[level]];
      shape[axes[level]] = checked_multiply(strides[level], dims[level]);
    }
    byte_size(DType::Float32, shape);  // Checks the total size, so that no stride can overflow.
    for (int64_t level = 0; level < levels; ++level)
      strides[level] *= product(sublist(shape, axes[level] + 1));
  }

  Ints dims;
  /// The stride of each level in the dense tensor.
  Ints strides;
  Ints shape;
};

/// Returns the index of each stored value in the flattened dense tensor.
Ints dense_positions(const Context& op, const SparseLevels& tree, int64_t value_count) {
  const Ints formats = op.integers("formats");
  std::vector<Ints> arrays(op.count("arrays"));
  for (size_t i = 0; i < arrays.size(); ++i) arrays[i] = op.integers("arrays", i);
  require(formats.size() == tree.dims.size() && arrays.size() == 2 * formats.size(),
          "each dimension needs a format, segments and indices");
  int64_t max_nodes = value_count;
  for (const Ints& array : arrays) max_nodes = std::max(max_nodes, std::ssize(array));

  Ints nodes = {0};
  for (size_t level = 0; level < formats.size(); ++level) {
    const Ints& segments = arrays[2 * level];
    const bool is_dense = formats[level] == 0;
    require(is_dense ? tree.dims[level] <= max_nodes / std::max<int64_t>(std::ssize(nodes), 1)
                     : segments.size() == nodes.size() + 1 && segments[0] == 0 &&
                           std::ranges::is_sorted(segments),
            "dimension {} doesn't fit those before it", level);
    Ints children;
    for (size_t node = 0; node < nodes.size(); ++node) {
      for (int64_t index :
           is_dense ? iota(0, tree.dims[level])
                    : sublist(arrays[2 * level + 1], segments[node], segments[node + 1])) {
        require(index >= 0 && index < tree.dims[level], "index {} is outside dimension {}", index,
                level);
        children.push_back(nodes[node] + index * tree.strides[level]);
      }
    }
    nodes = std::move(children);
  }
  require(std::ssize(nodes) == value_count, "there are {} values for {} positions", value_count,
          nodes.size());
  return nodes;
}

Values lower_densify(const Context& op) {
  const Value values = flatten(op.in_output_type("values"));
  if (!values.dim(0).is_constant()) refuse("the number of values must be known");
  const SparseLevels tree(op);
  const Value indices = values.builder().integers(dense_positions(op, tree, values.dim(0).value()));
  const Value zeros =
      expand(scalar_like(values, op.output_type().zero_point), {product(tree.shape)});
  return {reshape(scatter_elements(zeros, indices, values, 0), to_terms(tree.shape))};
}

}  // namespace

Lowerings indexing_lowerings() {
  return {
      {"densify", lower_densify},
      {"gather", lower_gather},
      {"hashtable_lookup", lower_hashtable_lookup},
      {"lsh_projection", lower_lsh_projection},
      {"slice", lower_slice},
      {"strided_slice", lower_strided_slice},
  };
}

}  // namespace graphferry::frontends::nnapi
