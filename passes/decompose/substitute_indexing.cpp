// Substitutes for the operators that move data. Most need static shapes.

#include "ir/build/layout.h"
#include "ir/ops/geometry.h"
#include "passes/decompose/substitutes.h"

namespace graphferry::passes {
namespace {

/// The most parts that a Gather or a Tile is built from.
constexpr int64_t kMaxParts = 512;

/// Builds a Gather with constant indices from a Slice for each run of consecutive ones.
Value gather_by_slices(Value x, const Tensor& indices, int64_t axis) {
  if (!indices || indices.size() == 0 || !x.dim(axis).is_constant()) return {};
  std::vector<SliceRange> runs;
  for (int64_t index : indices.to_ints()) {
    if (index < 0) index += x.dim(axis).value();
    if (runs.empty() || runs.back().first + runs.back().count != index) runs.push_back({index, 0});
    ++runs.back().count;
  }
  if (std::ssize(runs) > kMaxParts) return {};
  const Values parts = map(runs, [&](const SliceRange& run) {
    return slice(x, axis, run.first, run.first + run.count);
  });
  return reshape(concat(parts, axis), {shape_of(x, 0, axis), x.builder().integers(indices.shape()),
                                       shape_of(x, axis + 1)});
}

/// Takes every `step`-th element by making the steps an axis of their own.
Value every_nth(Value x, int64_t axis, const SliceRange& range, int64_t step) {
  const int64_t size = x.dim(axis).value(), length = range.count * step;
  // The last group may reach past the end, so the groups start earlier where they can.
  const int64_t lead = std::clamp<int64_t>(range.first + length - size, 0, range.first);
  const int64_t start = range.first - lead, missing = std::max<int64_t>(start + length - size, 0);
  const Value whole = pad_axis(slice(x, axis, start, start + length), axis, 0, missing);
  const Value groups =
      reshape(whole, {shape_of(x, 0, axis), range.count, step, shape_of(x, axis + 1)});
  return squeeze(slice(groups, axis + 1, lead, lead + 1), {axis + 1});
}

Value slice_without_steps(const Values& inputs, const Ints& axes) {
  Value x = inputs[0];
  const auto is_constant = [](Value operand) { return bool(operand.constant()); };
  if (inputs.size() < 4 || !std::ranges::all_of(sublist(inputs, 1), is_constant)) return {};
  const Ints starts = inputs[1].constant().to_ints(), ends = inputs[2].constant().to_ints();
  const Ints steps = inputs[3].constant().to_ints();
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = normalize_axis(axes[i], x.rank());
    if (steps[i] == 1) {
      x = slice(x, axis, starts[i], ends[i]);
      continue;
    }
    if (steps[i] == -1 && starts[i] == -1 && ends[i] <= INT32_MIN) {
      x = gather(x, dim_size(x, axis) - 1 - positions(dim_size(x, axis)), axis);
      continue;
    }
    if (!x.dim(axis).is_constant()) return {};
    const SliceRange range = slice_range(starts[i], ends[i], steps[i], x.dim(axis).value());
    const auto picked = [&](int64_t k) { return range.first + k * steps[i]; };
    x = range.count <= 1 ? slice(x, axis, range.first, range.first + range.count)
        : steps[i] > 0   ? every_nth(x, axis, range, steps[i])
                         : gather(x, x.builder().integers(map(iota(0, range.count), picked)), axis);
  }
  return x;
}

/// Crops by Slice, and builds padding that repeats the data by Gather.
Value pad_by_indexing(const Values& inputs, const std::string& mode) {
  Value x = inputs[0];
  if (!inputs[1].constant()) return {};
  Ints pads = inputs[1].constant().to_ints();
  const int64_t rank = x.rank();
  if (rank > 0 && std::ranges::min(pads) < 0) {
    for (int64_t axis = 0; axis < rank; ++axis) {
      int64_t &before = pads[axis], &after = pads[rank + axis];
      if (before < 0 || after < 0)
        x = slice(x, axis, std::max<int64_t>(-before, 0), after < 0 ? after : kToEnd);
      before = std::max<int64_t>(before, 0);
      after = std::max<int64_t>(after, 0);
    }
    return pad(x, to_terms(pads), inputs.size() > 2 ? Term(inputs[2]) : Term(0), mode);
  }
  if (mode != "edge" && mode != "reflect") return {};
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (pads[axis] == 0 && pads[rank + axis] == 0) continue;
    if (!x.dim(axis).is_constant()) return {};
    const int64_t last = x.dim(axis).value() - 1;
    const auto source = [&](int64_t place) {
      if (mode == "edge" || last <= 0)
        return std::clamp<int64_t>(place, 0, std::max<int64_t>(last, 0));
      return last - std::abs(std::abs(place) % (2 * last) - last);
    };
    x = gather(x,
               x.builder().integers(map(iota(-pads[axis], last + 1 + pads[rank + axis]), source)),
               axis);
  }
  return x;
}

Value from_front(Value indices, Value size) {
  indices = cast(indices, DType::Int64);
  return indices + cast(indices < 0, DType::Int64) * size;
}

/// Returns the position in the flattened x of each element that GatherElements would pick.
Value flat_positions(Value x, Value indices, int64_t axis) {
  Value flat = from_front(indices, dim_size(x, axis)) * num_elements(x, axis + 1);
  for (int64_t other = 0; other < x.rank(); ++other) {
    if (other != axis && indices.dim(other) != 1)
      flat = flat + positions_along(indices, other) * num_elements(x, other + 1);
  }
  return flat;
}

Value gather_nd_by_rows(Value x, Value indices) {
  const int64_t depth = indices.dim(-1).value();
  if (depth == 0) return {};
  Value row;
  for (int64_t axis = 0; axis < depth; ++axis) {
    const Value index = from_front(gather(indices, axis, indices.rank() - 1), dim_size(x, axis));
    row = row ? row * dim_size(x, axis) + index : index;
  }
  return gather(flatten(x, 0, depth), row);
}

Value tile_by_concat(Value x, const Tensor& repeats) {
  if (!repeats) return {};
  const Ints counts = repeats.to_ints();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (counts[axis] < 1 || counts[axis] > kMaxParts) return {};
    x = concat(Values(counts[axis], x), axis);
  }
  return x;
}

/// Adds zeros that are as small as they can be, with size 1 where x has the full size.
Value expand_by_adding(Value x, Value shape) {
  const std::optional<Ints> sizes = static_shape(emit(Op::Expand, {x, shape}).shape());
  if (!sizes || x.dtype() == DType::Bool) return {};
  x = unsqueeze_front(x, std::ssize(*sizes));
  const Ints grown =
      map(iota(0, x.rank()), [&](int64_t axis) { return x.dim(axis) == 1 ? (*sizes)[axis] : 1; });
  return all_equal(grown, 1) ? x : x + x.builder().constant(Tensor::zeros(x.dtype(), grown));
}

Value substitute_one(Op op, const Values& inputs, const Attributes& attributes) {
  const Value x = inputs[0];
  const auto axis = [&] { return normalize_axis(attributes["axis"].integer(), x.rank()); };
  switch (op) {
    case Op::Expand:
      return expand_by_adding(x, inputs[1]);
    case Op::Gather:
      return gather_by_slices(x, inputs[1].constant(), axis());
    case Op::GatherElements:
      return gather(flatten(x), flat_positions(x, inputs[1], axis()));
    case Op::GatherND:
      return gather_nd_by_rows(x, inputs[1]);
    case Op::Pad:
      return pad_by_indexing(inputs, attributes["mode"].text());
    case Op::ScatterElements: {
      const Value places = reshape(flat_positions(x, inputs[1], axis()), {-1, 1});
      return reshape(
          scatter_nd(flatten(x), places, flatten(inputs[2]), attributes["reduction"].text()),
          {shape_of(x)});
    }
    case Op::Slice:
      return slice_without_steps(inputs, attributes["axes"].ints());
    case Op::Tile:
      return tile_by_concat(x, inputs[1].constant());
    default:
      return {};
  }
}

}  // namespace

Values substitute_indexing(Op op, const Values& inputs, const Attributes& attributes) {
  const Value result = substitute_one(op, inputs, attributes);
  return result ? Values{result} : Values();
}

}  // namespace graphferry::passes
