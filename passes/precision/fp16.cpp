#include <cmath>
#include <unordered_map>

#include "ir/build/math.h"
#include "ir/lazy_tensor.h"
#include "ir/schema.h"
#include "passes/precision/precision.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

constexpr double kMaxFp16 = 65504;
constexpr double kMinNormalFp16 = 0x1p-14;

bool may_run_in_fp16(Op op) {
  return has_trait(op, Trait::Fp16Safe) || has_trait(op, Trait::MovesData);
}

/// Whether fp16 conversion starts at this operator. These hold a network's weights and run time.
bool starts_fp16(Op op) { return has_trait(op, Trait::Weighted) || op == Op::Gather; }

/// Propagates fp16 from the layers with weights to their consumers. Boxes, counts and other
/// arithmetic on a model's settings therefore stay in float32.
class Fp16Converter {
 public:
  explicit Fp16Converter(const std::function<bool(Value)>& needs_float32)
      : needs_float32_(needs_float32) {}

  std::optional<Values> replace(const Node& node, const Values& inputs) {
    const auto is_data = [&](size_t i) {
      return inputs[i] && inputs[i].dtype() == DType::Float32 && is_data_operand(node.op, i);
    };
    const bool is_square = node.op == Op::Mul && inputs[0] == inputs[1];
    if (is_square || !may_run_in_fp16(node.op)) return std::nullopt;
    bool has_fp16_input = false, has_weights = false, has_fp32_input = false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!is_data(i)) continue;
      const Tensor& constant = inputs[i].constant();
      if (constant ? !fits_fp16(constant) : needs_float32_(node.inputs[i])) return std::nullopt;
      has_weights |= constant && constant.rank() > 1;
      if (!constant)
        (fp16_values_.contains(inputs[i].id()) ? has_fp16_input : has_fp32_input) = true;
    }
    const bool starts = has_weights && starts_fp16(node.op) &&
                        (node.op != Op::Gather || inputs[0].constant().size() > Folding::kSmall);
    if ((!starts && (!has_fp16_input || has_fp32_input)) ||
        std::ranges::any_of(node.outputs, needs_float32_))
      return std::nullopt;

    Values operands = inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (is_data(i)) operands[i] = to_fp16(inputs[i]);
    }
    return map(inputs[0].builder().emit(node.op, operands, node.attributes), [&](Value y) {
      if (y.dtype() != DType::Float16) return y;
      const Value wide = cast(y, DType::Float32);
      fp16_values_[wide.id()] = y;
      return wide;
    });
  }

 private:
  Value to_fp16(Value x) {
    if (const auto known = fp16_values_.find(x.id()); known != fp16_values_.end())
      return known->second;
    if (!x.constant()) return cast(x, DType::Float16);
    return fp16_values_[x.id()] =
               x.builder().weight(x.name(), lazy_cast(x.constant(), DType::Float16));
  }

  const std::function<bool(Value)>& needs_float32_;
  std::unordered_map<size_t, Value> fp16_values_;
};

}  // namespace

bool fits_fp16(const Tensor& constant) {
  float largest = 0;
  for_each_chunk(constant, [&](const Tensor& chunk) {
    const Tensor aligned = chunk.aligned();
    for (float x : aligned.elements<float>()) {
      if (std::abs(x) > largest && !std::isinf(x)) largest = std::abs(x);
    }
  });
  return largest <= kMaxFp16 && (largest == 0 || largest >= kMinNormalFp16);
}

Graph convert_to_fp16(const Graph& graph, const Folding& folding,
                      const std::function<bool(Value)>& needs_float32) {
  Fp16Converter converter(needs_float32);
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    return converter.replace(node, inputs);
  });
}

}  // namespace graphferry::passes
