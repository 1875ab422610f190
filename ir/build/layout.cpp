#include "ir/build/layout.h"

#include "ir/schema.h"
#include "support/error.h"

namespace graphferry::ir {
namespace {

/// Returns a constant target for a Reshape, if 0 and -1 can stand for its dynamic dimensions.
std::optional<Ints> constant_target(Value x, const Contents& target, bool zero_copies) {
  Ints constants;
  for (const std::optional<Dim>& element : target) {
    const size_t axis = constants.size();
    if (!element || (*element == 0 && !zero_copies)) return std::nullopt;
    const bool kept = x.type().has_rank() && axis < x.shape().size() && x.shape()[axis] == *element;
    constants.push_back(element->is_constant() ? element->value() : kept ? 0 : -1);
  }
  // A -1 would be ambiguous if a copied dimension turns out to be 0.
  const bool made_ambiguous = contains(constants, -1) && contains(constants, 0) &&
                              !contains(target, std::optional<Dim>(-1));
  if (made_ambiguous || std::ranges::count(constants, -1) > 1) return std::nullopt;
  return constants;
}

Value emit_reshape(Value x, Value shape, bool zero_copies) {
  bool allow_zero = !zero_copies;
  if (const std::optional<Contents> target = contents_of(shape.facts())) {
    if (x.type().has_rank() && Contents(x.shape().begin(), x.shape().end()) == *target) return x;
    if (const std::optional<Ints> constants = constant_target(x, *target, zero_copies)) {
      shape = x.builder().integers(*constants);
      allow_zero = false;
    }
    allow_zero &= !contains(*target, std::optional<Dim>(-1));  // ONNX forbids the two together.
  }
  return emit(Op::Reshape, {x, shape}, {{"allowzero", allow_zero}});
}

Ints axes_between(Value x, int64_t begin, int64_t end) {
  return iota(begin, std::min(end, x.rank()));
}

}  // namespace

Value index_vector(Builder& builder, const Terms& terms) {
  Values parts;
  for (const Term& term : terms) {
    const Value part = cast(term.as(builder, DType::Int64), DType::Int64);
    const bool ranked = part.type().has_rank();
    if (ranked && part.shape() == Shape{0}) continue;
    parts.push_back(ranked && part.rank() <= 1 ? unsqueeze_front(part, 1) : reshape(part, {-1}));
  }
  return parts.empty() ? builder.integers({}) : concat(parts, 0);
}

Terms to_terms(const Ints& numbers) { return {numbers.begin(), numbers.end()}; }

Value dim_size(Value x, int64_t axis) {
  if (x.dim(axis).is_constant()) return Term(x.dim(axis).value()).as(x.builder(), DType::Int64);
  return gather(emit(Op::Shape, {x}), normalize_axis(axis, x.rank()));
}

Value shape_of(Value x, int64_t begin, int64_t end) {
  if (begin == 0 && (end == kToEnd || end >= x.rank())) return emit(Op::Shape, {x});
  return gather(emit(Op::Shape, {x}), x.builder().integers(axes_between(x, begin, end)));
}

Value num_elements(Value x, int64_t begin, int64_t end) {
  if (x.type().has_rank() && axes_between(x, begin, end).size() == 1) return dim_size(x, begin);
  return reduce(Op::ReduceProd, shape_of(x, begin, end));
}

Value reshape(Value x, const Terms& shape) {
  return emit_reshape(x, index_vector(x.builder(), shape), false);
}

Value reshape_keeping_zeros(Value x, Value shape) { return emit_reshape(x, shape, true); }

Value flatten(Value x, int64_t begin, int64_t end) {
  if (begin == 0 && end == kToEnd && (!x.type().has_rank() || x.rank() != 1)) {
    return reshape(x, {-1});
  }
  end = std::min(end, x.rank());
  return reshape(x, {shape_of(x, 0, begin), num_elements(x, begin, end), shape_of(x, end)});
}

Value squeeze(Value x, const Ints& axes) {
  return axes.empty() ? x : emit(Op::Squeeze, {x}, {{"axes", axes}});
}

Value unsqueeze(Value x, const Ints& axes) {
  return axes.empty() ? x : emit(Op::Unsqueeze, {x}, {{"axes", axes}});
}

Value unsqueeze_front(Value x, int64_t rank) { return unsqueeze(x, iota(0, rank - x.rank())); }
Value unsqueeze_back(Value x, int64_t rank) { return unsqueeze(x, iota(x.rank(), rank)); }

Value transpose(Value x, const Ints& permutation) {
  return permutation == iota(0, x.rank()) ? x : emit(Op::Transpose, {x}, {{"perm", permutation}});
}

Value move_axis(Value x, int64_t from, int64_t to) {
  from = normalize_axis(from, x.rank());
  Ints permutation = iota(0, x.rank());
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + normalize_axis(to, x.rank()), from);
  return transpose(x, permutation);
}

Value expand(Value x, const Terms& shape) {
  const Value expanded = emit(Op::Expand, {x, index_vector(x.builder(), shape)});
  return x.type().has_rank() && expanded.type() == x.type() ? x : expanded;
}

Value filled_like(Value model, Term number) {
  return expand(scalar_like(model, number), {shape_of(model)});
}

Value concat(const Values& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : emit(Op::Concat, parts, {{"axis", axis}});
}

Value stack(const Values& parts, int64_t axis) {
  return concat(map(parts, [&](Value part) { return unsqueeze(part, {axis}); }), axis);
}

Values split(Value x, const Terms& sizes, int64_t axis) {
  return x.builder().emit(Op::Split, {x, index_vector(x.builder(), sizes)}, {{"axis", axis}});
}

Values unstack(Value x, int64_t count, int64_t axis) {
  return map(split(x, Terms(count, 1), axis), [&](Value part) { return squeeze(part, {axis}); });
}

Value pad(Value x, const Terms& pads, Term fill, const std::string& mode) {
  const Value amounts = index_vector(x.builder(), pads);
  if (amounts.constant() && amounts.constant().to_ints() == Ints(2 * x.rank(), 0)) return x;
  const Value value = mode == "constant" ? scalar_like(x, fill) : Value();
  return emit(Op::Pad, {x, amounts, value}, {{"mode", mode}});
}

Value pad_axis(Value x, int64_t axis, Term before, Term after, Term fill) {
  axis = normalize_axis(axis, x.rank());
  Terms pads(2 * x.rank(), 0);
  pads[axis] = before;
  pads[x.rank() + axis] = after;
  return pad(x, pads, fill);
}

Value positions(Value count) {
  count = cast(count, DType::Int64);
  return emit(Op::Range, {scalar_like(count, 0), count, scalar_like(count, 1)});
}

Value positions_along(Value x, int64_t axis) {
  return unsqueeze_back(positions(dim_size(x, axis)), x.rank() - normalize_axis(axis, x.rank()));
}

Value slice(Value x, int64_t axis, Term start, Term end, Term step) {
  const auto vector = [&](Term term) { return index_vector(x.builder(), {term}); };
  return emit(Op::Slice,
              {x, vector(start), vector(end), step.is_number(1) ? Value() : vector(step)},
              {{"axes", Ints{axis}}});
}

Value reverse(Value x, int64_t axis) { return slice(x, axis, -1, kToStart, -1); }

Value gather(Value x, Term indices, int64_t axis) {
  return emit(Op::Gather, {x, indices.as(x.builder(), DType::Int64)}, {{"axis", axis}});
}

Value gather_elements(Value x, Value indices, int64_t axis) {
  return emit(Op::GatherElements, {x, indices}, {{"axis", axis}});
}

Value gather_nd(Value x, Value indices) {
  return emit(Op::GatherND, {x, cast(indices, DType::Int64)});
}

Value scatter_elements(Value x, Value indices, Value updates, int64_t axis,
                       const std::string& reduction) {
  return emit(Op::ScatterElements, {x, indices, updates},
              {{"axis", axis}, {"reduction", reduction}});
}

Value scatter_nd(Value x, Value indices, Value updates, const std::string& reduction) {
  return emit(Op::ScatterND, {x, cast(indices, DType::Int64), updates}, {{"reduction", reduction}});
}

Value true_indices(Value mask) { return transpose(emit(Op::NonZero, {mask}), {1, 0}); }
Value true_positions(Value mask) { return squeeze(emit(Op::NonZero, {mask}), {0}); }

Value one_hot(Value indices, Term depth) {
  return equal(unsqueeze(cast(indices, DType::Int64), {-1}),
               positions(depth.as(indices.builder(), DType::Int64)));
}

Value run_numbers(Value lengths) {
  lengths = cast(lengths, DType::Int64);
  // Build a mask whose row i starts with `lengths[i]` true elements, and take their row indices.
  const Value longest =
      reduce(Op::ReduceMax, concat({lengths, lengths.builder().integers({0})}, 0));
  return gather(emit(Op::NonZero, {positions(longest) < unsqueeze(lengths, {1})}), 0);
}

}  // namespace graphferry::ir
