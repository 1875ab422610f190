#include "passes/layout/transposes.h"

#include <unordered_map>

#include "ir/build/layout.h"
#include "ir/schema.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

class TransposeCanceller {
 public:
  std::optional<Values> replace(const Node& node, const Values& inputs) {
    if (node.op == Op::Transpose) {
      pass_on_name(node.outputs[0], inputs[0], node.attributes["perm"].ints());
      return Values{transposed(inputs[0], node.attributes["perm"].ints())};
    }
    if (!keeps_axes(node.op)) return std::nullopt;
    const Transposed* first = nullptr;
    for (size_t i = 0; first == nullptr && i < inputs.size(); ++i) {
      if (is_data_operand(node.op, i)) first = find(inputs[i]);
    }
    if (first == nullptr) return std::nullopt;
    Ints order = first->order;
    const std::optional<Values> operands = untransposed(node, inputs, order);
    if (!operands) return std::nullopt;

    Attributes attributes = node.attributes;
    const int64_t rank = std::ssize(order);
    const bool is_quantization = node.op == Op::QuantizeLinear || node.op == Op::DequantizeLinear;
    if (attributes.find("axis") != nullptr && !is_quantization)
      attributes.set("axis", order[normalize_axis(attributes["axis"].integer(), rank)]);
    if (attributes.find("axes") != nullptr) {
      const Ints axes = map(normalize_axes(attributes["axes"].ints(), rank),
                            [&](int64_t axis) { return order[axis]; });
      attributes.set("axes", axes);
      if (has_trait(node.op, Trait::Reduction) && !attributes["keepdims"].flag())
        order = without(order, axes.empty() ? order : axes);
    }
    const Values moved = inputs[0].builder().emit(node.op, *operands, attributes);
    for (size_t i = 0; i < moved.size(); ++i) pass_on_name(node.outputs[i], moved[i], order);
    if (node.op != Op::DequantizeLinear)
      return map(moved, [&](Value y) { return transposed(y, order); });
    // A remaining transpose must not separate a Dequantize from its consumer, as runtimes fuse
    // them.
    const Value in_place = emit(node.op, inputs, attributes);
    known_[in_place.id()] = {moved[0], order};
    return Values{in_place};
  }

 private:
  struct Transposed {
    Value source;
    Ints order;
  };

  /// Names the channels-first form of a named tensor, which may be all that is left of it. The
  /// check pairs tensors by their names.
  static void pass_on_name(Value original, Value moved, const Ints& order) {
    const Ints to_last = concatenated(concatenated({0}, iota(2, std::ssize(order))), {1});
    if (order.size() > 3 && order == to_last && !original.name().empty() && !moved.constant())
      moved.name_if_unnamed(original.name() + kChannelsFirstSuffix);
  }

  /// Returns the permutation that is left after removing some of the source's axes.
  static Ints without(Ints order, const Ints& removed) {
    std::erase_if(order, [&](int64_t axis) { return contains(removed, axis); });
    return map(order, [&](int64_t axis) {
      return axis - std::ranges::count_if(removed, [&](int64_t x) { return x < axis; });
    });
  }

  /// Returns the operands in the layout before the transpose, if all are cheaply available.
  std::optional<Values> untransposed(const Node& node, Values operands, const Ints& order) const {
    const int64_t rank = std::ssize(order);
    const Ints back = inverse_permutation(order);
    if ((node.op == Op::QuantizeLinear || node.op == Op::DequantizeLinear) &&
        operands[1].rank() > 0)
      return std::nullopt;
    // The parameters of Pad and Resize have entries for all axes, so they are permuted too.
    Builder& builder = operands[0].builder();
    if (node.op == Op::Pad) {
      const Ints far_side = map(back, [&](int64_t axis) { return axis + rank; });
      operands[1] = gather(operands[1], builder.integers(concatenated(back, far_side)));
    }
    if (node.op == Op::Resize) {
      // Runtimes can resize channels-first or channels-last images, but maybe no other layout.
      if (order != Ints{0, 2, 3, 1} || node.outputs[0].dim(3) != node.inputs[0].dim(3))
        return std::nullopt;
      operands.back() = gather(operands.back(), builder.integers(back));
    }
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!is_data_operand(node.op, i)) continue;
      Value& operand = operands[i];
      if (const Transposed* known = find(operand); known != nullptr && known->order == order) {
        operand = known->source;
      } else if (operand && operand.type() != Type(operand.dtype(), {})) {
        const bool is_cheap =
            operand.constant() ||
            (operand.type().has_rank() &&
             std::ranges::count(operand.shape(), 1) + 2 >= operand.rank() && rank > 3);
        if (!is_cheap || operand.rank() > rank) return std::nullopt;
        operand = transpose(unsqueeze_front(operand, rank), back);
      }
    }
    return operands;
  }

  const Transposed* find(Value value) const {
    const auto found = value ? known_.find(value.id()) : known_.end();
    return found == known_.end() ? nullptr : &found->second;
  }

  Value transposed(Value x, Ints order) {
    if (const Transposed* earlier = find(x)) {
      order = map(order, [&](int64_t axis) { return earlier->order[axis]; });
      x = earlier->source;
    }
    const Value y = transpose(x, order);
    if (y != x && !y.constant()) known_[y.id()] = {x, order};
    return y;
  }

  std::unordered_map<size_t, Transposed> known_;
};

}  // namespace

bool keeps_axes(Op op) {
  return has_trait(op, Trait::Elementwise) || has_trait(op, Trait::AlongAxes);
}

Graph cancel_transposes(const Graph& graph, const Folding& folding) {
  TransposeCanceller canceller;
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    return canceller.replace(node, inputs);
  });
}

}  // namespace graphferry::passes
