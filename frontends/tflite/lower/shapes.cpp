#include "frontends/tflite/lowerings.h"

namespace graphferry::frontends::tflite {
namespace {

Values lower_shape(const Context& op) {
  return {cast(shape_of(op.stored("x")), op.output_type().dtype)};
}

Values lower_zeros_like(const Context& op) { return {filled_like(op.stored("x"), 0)}; }

Values lower_broadcast_to(const Context& op) {
  return {expand(op.in_output_type("x"), {op.stored("shape")})};
}

Values lower_broadcast_shapes(const Context& op) {
  const Value a = op.stored("a", 1), b = op.stored("b", 1);
  const Value rank = maximum(dim_size(a, 0), dim_size(b, 0));
  const auto padded = [&](Value shape) {
    return pad_axis(shape, 0, rank - dim_size(shape, 0), 0, 1);
  };
  return {where(equal(padded(a), 1), padded(b), padded(a))};
}

/// Lowers RANGE. LiteRT counts a range of floats in their own precision.
Values lower_range(const Context& op) {
  const DType dtype = op.output_type().dtype;
  const Value start = scalar_in(op, "start", dtype), limit = scalar_in(op, "limit", dtype),
              step = scalar_in(op, "step", dtype);
  if (!is_float(dtype)) return {emit(Op::Range, {start, limit, step})};
  return {start + cast(positions(ceil((limit - start) / step)), dtype) * step};
}

int64_t checked_part_count(const Context& op) {
  const int64_t count = op.positive("count");
  require(count == static_cast<int64_t>(op.result_count()), "{} parts don't make {} outputs", count,
          op.result_count());
  return checked_count(count, "parts");
}

Values lower_unpack(const Context& op) {
  return unstack(op.in_output_type("x"), checked_part_count(op), op.integer("axis"));
}

/// Lowers SPLIT_V. A size of -1 takes what the others leave.
Values lower_split_by_sizes(const Context& op) {
  const Value x = op.in_output_type("x");
  const int64_t axis = op.integer("axis"), count = checked_part_count(op);
  const Value sizes = reshape(indices_in(op, "sizes"), {count});
  const Value rest = dim_size(x, axis) - sum(maximum(sizes, 0));
  return split(x,
               map(iota(0, count),
                   [&](int64_t i) -> Term {
                     const Value size = gather(sizes, i);
                     return !size.constant()      ? where(size < 0, rest, size)
                            : number_in(size) < 0 ? rest
                                                  : size;
                   }),
               axis);
}

Values lower_reverse_sequence(const Context& op) {
  const Value x = op.in_output_type("x");
  const int64_t time = op.integer("time_axis"),
                batch = normalize_axis(op.integer("batch_axis"), x.rank());
  const Value lengths = unsqueeze_back(flatten(indices_in(op, "lengths")), x.rank() - batch);
  const Value steps = positions_along(x, time);
  return {gather_elements(
      x, expand(where(steps < lengths, lengths - 1 - steps, steps), {shape_of(x)}), time)};
}

/// One entry of STRIDED_SLICE's operands.
class SliceEntry {
 public:
  SliceEntry(const Context& op, int64_t index) : op_(op), index_(index) {}

  bool has(const char* mask) const { return (op_.integer(mask) >> index_ & 1) != 0; }
  bool adds_axis() const { return has("new_axis_mask") && !has("ellipsis_mask"); }

  /// Slices an axis, and leaves it in place even if it is to be dropped.
  Value apply(Value x, int64_t axis) const {
    const Value step = bound("strides"), size = dim_size(x, axis);
    const auto by_direction = [&](Term forwards, Term backwards) {
      const Value ahead = scalar_like(step, forwards), back = scalar_like(step, backwards);
      return !step.constant() ? where(step > 0, ahead, back) : number_in(step) > 0 ? ahead : back;
    };
    const Value begin = has("begin_mask") ? by_direction(0, -1) : bound("begin");
    if (has("shrink_mask")) return gather(x, unsqueeze(begin, {0}), axis);

    Value end = has("end_mask") ? by_direction(kToEnd, kToStart) : bound("end");
    if (op_.flag("end_is_offset") && !has("end_mask")) {
      end = end + where(begin < 0, begin + size, begin);
      end = where(end < 0, kToStart, end);
    }
    if (number_in(step) == 1 && number_in(begin) == 0 && has("end_mask")) return x;
    // A backward slice that starts before the first element is empty, while ONNX would return the
    // first element.
    if (!(number_in(step) > 0) && !(number_in(begin) >= -1))
      end = where((step < 0) & (begin < -size), 0, end);
    return slice(x, axis, begin, end, number_in(step) == 1 ? Term(1) : Term(step));
  }

 private:
  Value bound(const char* name) const {
    return gather(cast(op_.stored(name, 1), DType::Int64), index_);
  }

  const Context& op_;
  int64_t index_;
};

/// Lowers STRIDED_SLICE, which is NumPy's indexing by slices, integers, None and an ellipsis.
Values lower_strided_slice(const Context& op) {
  Value x = op.in_output_type("x");
  const Dim count = op.stored("begin", 1).dim(0);
  if (!count.is_constant()) refuse("the number of its bounds must be static");
  require(count.value() <= limits::kRank, "it has {} bounds", count.value());
  // Not every model needs these, but none is an option that we ignore.
  for (const char* name :
       {"end", "strides", "begin_mask", "end_mask", "shrink_mask", "end_is_offset"})
    op.skip(name);
  const std::vector<SliceEntry> entries =
      map(iota(0, count.value()), [&](int64_t i) { return SliceEntry(op, i); });
  const auto is_ellipsis = [](const SliceEntry& entry) { return entry.has("ellipsis_mask"); };
  const int64_t ellipses = std::ranges::count_if(entries, is_ellipsis);
  const int64_t sliced =
      count.value() - ellipses - std::ranges::count_if(entries, &SliceEntry::adds_axis);
  require(ellipses <= 1 && sliced <= x.rank(), "its {} bounds don't fit {} axes", count.value(),
          x.rank());

  const int64_t skipped = x.rank() - sliced;
  int64_t axis = 0;
  Ints dropped;
  for (const SliceEntry& entry : entries) {
    if (is_ellipsis(entry)) {
      axis += skipped;
      continue;
    }
    if (!entry.adds_axis() && entry.has("shrink_mask")) dropped.push_back(axis);
    x = entry.adds_axis() ? unsqueeze(x, {axis}) : entry.apply(x, axis);
    ++axis;
  }
  return {squeeze(x, dropped)};
}

}  // namespace

Lowerings shape_lowerings() {
  return {
      {"broadcast_shapes", lower_broadcast_shapes},
      {"broadcast_to", lower_broadcast_to},
      {"range", lower_range},
      {"reverse_sequence", lower_reverse_sequence},
      {"shape", lower_shape},
      {"split_by_sizes", lower_split_by_sizes},
      {"strided_slice", lower_strided_slice},
      {"unpack", lower_unpack},
      {"zeros_like", lower_zeros_like},
  };
}

}  // namespace graphferry::frontends::tflite
