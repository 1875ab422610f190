// The forms of a quantized model. See passes/precision/precision.h.

#include "backends/onnx/runtimes/rewrites.h"
#include "passes/precision/precision.h"

namespace graphferry::backends::onnx {
namespace {

template <passes::Levels kLevels>
ir::Graph store_levels(const ir::Graph& graph, const ir::Folding& folding) {
  return passes::store_levels_as(kLevels, graph, folding);
}

}  // namespace

Rewrites int8_rewrites() {
  using enum passes::Levels;
  constexpr ir::Op kDequantize = ir::Op::DequantizeLinear;
  return {.before_legalizing = {{"plain-quantization", kDequantize, passes::simplify_quantization},
                                {"quantization-in-floats", kDequantize, store_levels<Floats>},
                                {"symmetric-quantization", kDequantize, store_levels<Symmetric>},
                                {"unsigned-quantization", kDequantize, store_levels<Unsigned>}}};
}

}  // namespace graphferry::backends::onnx
