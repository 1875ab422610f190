#include <cmath>

#include "ir/build/boxes.h"
#include "passes/decompose/composites.h"

namespace graphferry::passes {

/// Builds NMS as a loop. Each iteration keeps the best remaining box of every class.
Value decompose_non_max_suppression(Values inputs) {
  inputs.resize(5);
  const Value scores = inputs[1];
  const auto setting = [&](size_t input, DType dtype, double otherwise) {
    return inputs[input] ? cast(reshape(inputs[input], {}), dtype)
                         : scores.builder().scalar(dtype, otherwise);
  };
  const Boxes given = Boxes::unpack(expand(unsqueeze(inputs[0], {1}), {shape_of(scores), 4}));
  const Boxes boxes = {minimum(given.x1, given.x2), minimum(given.y1, given.y2),
                       maximum(given.x1, given.x2), maximum(given.y1, given.y2)};
  const Value threshold = setting(3, scores.dtype(), 0);
  const auto keep_best = [&](Value /*iteration*/, const Values& state) -> Iteration {
    const Value remaining = state[0];
    const Value best = argmax(where(remaining, scores, -HUGE_VAL), 2, true);
    const auto of_best = [&](Value all) { return gather_elements(all, best, 2); };
    const Boxes winner = {of_best(boxes.x1), of_best(boxes.y1), of_best(boxes.x2),
                          of_best(boxes.y2)};
    const Value next = remaining & ~equal(positions_along(scores, 2), best) &
                       ~(overlap(boxes, winner, false) > threshold);
    return {{next}, {where(of_best(remaining), best, -1)}, any(next)};
  };
  const Value eligible = scores > setting(4, scores.dtype(), -HUGE_VAL);
  const Value selected =
      scores.builder().loop(setting(2, DType::Int64, 0), any(eligible), {eligible}, keep_best)[1];
  const auto rows = [&] {
    const Value kept =
        move_axis(reshape(selected, {dim_size(selected, 0), shape_of(scores, 0, 2)}), 0, 2);
    const Value indices = true_indices(kept >= 0);
    return Values{concat({slice(indices, 1, 0, 2), unsqueeze(gather_nd(kept, indices), {1})}, 1)};
  };
  const auto no_rows = [&] {
    return Values{scores.builder().constant(Tensor::zeros(DType::Int64, {0, 3}))};
  };
  return scores.builder().if_else(dim_size(selected, 0) > 0, rows, no_rows)[0];
}

}  // namespace graphferry::passes
