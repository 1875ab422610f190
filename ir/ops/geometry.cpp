#include "ir/ops/geometry.h"

#include "support/error.h"

namespace graphferry::ir {
namespace {

Ints per_axis(const Attributes& attributes, const char* name, size_t count, int64_t min_value) {
  const Attribute* given = attributes.find(name);
  Ints values = given == nullptr || given->is_empty_list() ? Ints(count, min_value) : given->ints();
  const auto in_range = [&](int64_t value) { return min_value <= value && value <= INT32_MAX; };
  if (values.size() != count || !std::ranges::all_of(values, in_range)) {
    fail("{} is {}, but must be {} numbers, each at least {}", name, to_string(values), count,
         min_value);
  }
  return values;
}

}  // namespace

SliceRange slice_range(int64_t start, int64_t end, int64_t step, int64_t size) {
  require(step != 0, "a slice's step is 0");
  if (size == 0) return {0, 0};
  if (start < 0) start += size;
  if (end < 0) end += size;
  if (step > 0) {
    start = std::clamp<int64_t>(start, 0, size);
    end = std::clamp<int64_t>(end, 0, size);
    return {start, end > start ? (end - start - 1) / step + 1 : 0};
  }
  start = std::clamp<int64_t>(start, 0, size - 1);
  end = std::clamp<int64_t>(end, -1, size - 1);
  return {start, end < start ? (end - start + 1) / step + 1 : 0};
}

Window::Window(const Attributes& attributes, Ints kernel_shape, const Shape& input)
    : kernel(std::move(kernel_shape)),
      strides(per_axis(attributes, "strides", rank(), 1)),
      dilations(per_axis(attributes, "dilations", rank(), 1)) {
  if (input.size() != rank() + 2 || rank() == 0 || std::ranges::min(kernel) < 1) {
    fail("a window of {} doesn't fit an input of {}", to_string(kernel), to_string(input));
  }
  if (rank() > 3) refuse("windows over {} axes are not supported", rank());
  const Ints pads = per_axis(attributes, "pads", 2 * rank(), 0);
  before = sublist(pads, 0, std::ssize(kernel));
  after = sublist(pads, std::ssize(kernel));

  const Attribute* auto_pad = attributes.find("auto_pad");
  if (auto_pad == nullptr || auto_pad->text() == "NOTSET") return;
  if (auto_pad->text() != "SAME_UPPER") refuse("auto_pad is {}", auto_pad->to_string());
  pads_to_same = true;
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (!input[axis + 2].is_constant()) continue;
    const int64_t total = same_padding(input[axis + 2].value(), span(axis), strides[axis]);
    before[axis] = total / 2;
    after[axis] = total - total / 2;
  }
}

int64_t Window::span(size_t axis) const {
  return checked_multiply(kernel[axis] - 1, dilations[axis]) + 1;
}

Dim Window::output_dim(size_t axis, const Dim& input, bool may_overhang) const {
  if (pads_to_same) return ceil_divide(input, strides[axis]);
  const Dim slack = input + before[axis] + after[axis] - span(axis);
  if (slack.is_constant() && slack.value() < 0) {
    if (may_overhang && slack.value() > -strides[axis]) return 1;
    fail("a window of {} is larger than the padded dimension {}", span(axis),
         slack.value() + span(axis));
  }
  return floor_divide(slack, strides[axis]) + 1;
}

int64_t same_padding(int64_t size, int64_t span, int64_t stride) {
  const int64_t windows = ceil_divide(size, stride).value();
  return std::max<int64_t>((windows - 1) * stride + span - size, 0);
}

}  // namespace graphferry::ir
