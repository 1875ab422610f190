#include "frontends/android/lowerings.h"

namespace graphferry::frontends::android {
namespace {

/// Lowers SLICE. A size of -1 extends to the end of the axis. Axes that are known to stay whole are
/// left out, so that their sizes stay known.
Values lower_slice(const Context& op) {
  const Value x = op.in_output_type("x");
  const auto per_axis = [&](const char* name) {
    return reshape(cast(op.stored(name), DType::Int64), {x.rank()});
  };
  const Value begins = per_axis("begin"), sizes = per_axis("size");
  Ints axes;
  Terms starts, ends;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Value begin = gather(begins, axis), size = gather(sizes, axis);
    const std::optional<double> count = number_in(size);
    if (number_in(begin) == 0 && count &&
        (count < 0 || x.dim(axis) == static_cast<int64_t>(*count)))
      continue;
    axes.push_back(axis);
    starts.emplace_back(begin);
    ends.emplace_back(!count      ? Term(where(size < 0, dim_size(x, axis), begin + size))
                      : count < 0 ? Term(kToEnd)
                                  : Term(begin + size));
  }
  if (axes.empty()) return {x};
  return {op.as_declared(
      emit(Op::Slice, {x, index_vector(op.builder(), starts), index_vector(op.builder(), ends)},
           {{"axes", axes}}))};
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

}  // namespace

Lowerings indexing_lowerings() {
  return {
      {"hashtable_lookup", lower_hashtable_lookup},
      {"lsh_projection", lower_lsh_projection},
      {"slice", lower_slice},
  };
}

}  // namespace graphferry::frontends::android
