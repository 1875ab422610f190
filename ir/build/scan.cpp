#include "ir/build/scan.h"

namespace graphferry::ir {

Values scan_along(const Values& tensors, int64_t axis,
                  const std::function<Values(const Values&, const Values&)>& combine) {
  const Value model = tensors.at(0), size = dim_size(model, axis),
              index = positions_along(model, axis);
  // After this, each element covers twice as many of those before it.
  const auto doubled = [&](const Values& current, Value distance) {
    const Value sources = maximum(flatten(index) - distance, 0);
    Values next = combine(map(current, [&](Value x) { return gather(x, sources, axis); }), current);
    for (size_t i = 0; i < next.size(); ++i)
      next[i] = reshape(where(index >= distance, next[i], current[i]), {shape_of(model)});
    return next;
  };
  Values current = tensors;
  if (model.dim(axis).is_constant()) {
    for (int64_t distance = 1; distance < model.dim(axis).value(); distance *= 2)
      current = doubled(current, scalar_like(size, distance));
    return current;
  }
  current = model.builder().loop(
      {}, size > 1, concatenated({scalar_like(size, 1)}, tensors), [&](Value, const Values& state) {
        const Value distance = state[0] * 2;
        return Iteration{
            concatenated({distance}, doubled(sublist(state, 1), state[0])), {}, distance < size};
      });
  return map(sublist(current, 1), [&](Value y) { return reshape(y, {shape_of(model)}); });
}

Value scan_along(Value x, int64_t axis, Op op, Term identity, bool is_exclusive) {
  if (is_exclusive) x = slice(pad_axis(x, axis, 1, 0, identity), axis, 0, -1);
  return scan_along({x}, axis, [&](const Values& earlier, const Values& later) {
    return Values{emit(op, {earlier[0], later[0]})};
  })[0];
}

Value log_add_exp(Value a, Value b) {
  // The difference of two equal infinities would be NaN.
  return maximum(a, b) + log(exp(where(equal(a, b), 0, -abs(a - b))) + 1);
}

Value cumulative_log_sum_exp(Value x, int64_t axis) {
  return scan_along({x}, axis, [](const Values& earlier, const Values& later) {
    return Values{log_add_exp(earlier[0], later[0])};
  })[0];
}

}  // namespace graphferry::ir
