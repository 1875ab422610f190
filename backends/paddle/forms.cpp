#include "backends/paddle/forms.h"

#include <cmath>

#include "ir/lazy_tensor.h"

namespace graphferry::backends::paddle {

using ir::Node;
using ir::Op;
using ir::Value;

bool is_scalar_expand(const Node& node) {
  if (node.op != Op::Expand) return false;
  const Value x = node.inputs[0];
  return x.rank() == 0 || (x.constant() && x.constant().size() == 1);
}

bool is_pad3d(const Node& node) {
  if (node.op != Op::Pad || node.inputs[0].rank() != 5) return false;
  const support::Ints pads = node.inputs[1].constant().to_ints();
  return support::all_equal({pads[0], pads[1], pads[5], pads[6]}, 0);
}

bool is_embedding(const Node& node) {
  if (node.op != Op::Gather) return false;
  const Value table = node.inputs[0];
  return table.constant() && table.dtype() == ir::DType::Float32 && table.rank() == 2 &&
         table.constant().size() > 0 && node.inputs[1].rank() > 0 &&
         node.attributes["axis"].integer() % 2 == 0;
}

std::optional<size_t> scalar_operand(const Node& node) {
  if (!support::contains(std::array{Op::Add, Op::Mul, Op::Pow, Op::Sub}, node.op))
    return std::nullopt;
  for (size_t side : {1, 0}) {
    if (side == 0 && node.op == Op::Pow) break;
    const Value y = node.inputs[side];
    if (y.constant() && y.rank() == 0 && is_float(y.dtype()) && y.dtype() != ir::DType::Float16 &&
        casts_exactly(y.constant(), ir::DType::Float32) &&
        std::isfinite(y.constant().to_floats()[0]))
      return side;
  }
  return std::nullopt;
}

}  // namespace graphferry::backends::paddle
