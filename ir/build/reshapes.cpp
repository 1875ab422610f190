#include "ir/build/reshapes.h"

#include "ir/schema.h"

namespace graphferry::ir {
namespace {

bool is_nonzero(const std::optional<Dim>& entry) {
  return entry && (entry->is_constant() ? *entry != 0 : (*entry - 1).is_provably_nonnegative());
}

Value indicator(Value condition) { return cast(condition, DType::Int64); }

/// The product of a vector's entries, without those that are 0 or -1.
Value product_of_positive(Value entries) { return reduce(Op::ReduceProd, maximum(entries, 1)); }

}  // namespace

bool zero_copy_changes_shape(Value x, Value target) {
  const std::optional<Contents> entries = contents_of(target.facts());
  if (!entries) return true;
  return std::ranges::any_of(iota(0, std::ssize(*entries)), [&](int64_t axis) {
    const std::optional<Dim>& entry = (*entries)[axis];
    if (is_nonzero(entry)) return false;
    if (!entry || !x.type().has_rank() || axis >= x.rank()) return true;
    return !vanishes_with(x.dim(axis), *entry);
  });
}

Value resolve_copied_dims(Value x, Value target) {
  const std::optional<Contents> entries = contents_of(target.facts());
  if (!entries || !x.type().has_rank() || !zero_copy_changes_shape(x, target)) return target;
  target = cast(target, DType::Int64);
  Terms written;
  for (int64_t axis = 0; axis < std::ssize(*entries); ++axis) {
    const std::optional<Dim>& known = (*entries)[axis];
    const Value entry = gather(target, axis);
    if (axis >= x.rank() || is_nonzero(known) || known == x.dim(axis)) {
      written.emplace_back(entry);
    } else if (known == 0) {
      written.emplace_back(dim_size(x, axis));
    } else {
      written.emplace_back(entry + indicator(equal(entry, 0)) * dim_size(x, axis));
    }
  }
  return index_vector(x.builder(), written);
}

Value resolve_inferred_dim(Value x, Value target) {
  const std::optional<Contents> entries = contents_of(target.facts());
  if (!entries || !contains(*entries, Dim(-1)) || std::ranges::all_of(*entries, is_nonzero))
    return target;
  target = cast(target, DType::Int64);
  const int64_t axis = std::ranges::find(*entries, Dim(-1)) - entries->begin();
  const Dim known = emit(Op::Reshape, {x, target}, {{"allowzero", 1}}).dim(axis);
  Value remainder = scalar_like(target, known.value());
  if (!known.is_constant()) {
    const Value has_zero = indicator(equal(reduce(Op::ReduceProd, target), 0));
    remainder = maximum(num_elements(x), product_of_positive(shape_of(x)) * has_zero) /
                product_of_positive(target);
  }
  return index_vector(x.builder(),
                      {slice(target, 0, 0, axis), remainder, slice(target, 0, axis + 1, kToEnd)});
}

}  // namespace graphferry::ir
