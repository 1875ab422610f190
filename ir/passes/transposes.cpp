#include "ir/passes/transposes.h"

#include <unordered_map>

#include "ir/build/layout.h"
#include "ir/passes/rewrite.h"

namespace graphferry::ir {
namespace {

bool commutes_with_transposes(Op op, const Values& inputs) {
  using enum Op;
  static constexpr std::array kOps = {Abs, Add, Cast,  Clip, Concat,  Div,  Elu, HardSwish, Max,
                                      Min, Mul, PRelu, Relu, Sigmoid, Sqrt, Sub, Tanh};
  if (op == QuantizeLinear || op == DequantizeLinear) return inputs[1].rank() == 0;
  return contains(kOps, op);
}

class Canceller {
 public:
  std::optional<Values> replace(const Node& node, const Values& inputs) {
    if (node.op == Op::Transpose)
      return Values{transposed(inputs[0], node.attributes["perm"].ints())};
    if (!commutes_with_transposes(node.op, inputs)) return std::nullopt;
    const auto first = std::ranges::find_if(inputs, [&](Value x) { return find(x) != nullptr; });
    if (first == inputs.end()) return std::nullopt;
    const Ints order = find(*first)->order;
    const int64_t rank = std::ssize(order);

    Values operands;
    for (Value input : inputs) {
      const Transposed* known = find(input);
      if (known != nullptr && known->order == order) {
        operands.push_back(known->source);
      } else if (!input || input.type() == Type(input.dtype(), {})) {
        operands.push_back(input);
      } else if (input.constant() && input.rank() <= rank) {
        operands.push_back(transpose(widen_front(input, rank), inverse_permutation(order)));
      } else {
        return std::nullopt;
      }
    }
    Attributes attributes = node.attributes;
    if (node.op == Op::Concat)
      attributes.set("axis", order[normalize_axis(attributes["axis"].integer(), rank)]);
    const Value moved = emit(node.op, operands, attributes);
    if (node.op != Op::DequantizeLinear) return Values{transposed(moved, order)};
    // A transpose that stays must not part a Dequantize from its reader, which runtimes fuse.
    const Value in_place = emit(node.op, inputs, attributes);
    known_[in_place.id()] = {moved, order};
    return Values{in_place};
  }

 private:
  struct Transposed {
    Value source;
    Ints order;
  };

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
    if (y != x && !x.constant()) known_[y.id()] = {x, order};
    return y;
  }

  std::unordered_map<size_t, Transposed> known_;
};

}  // namespace

Graph cancel_transposes(const Graph& graph, const Folding& folding) {
  Canceller canceller;
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    return canceller.replace(node, inputs);
  });
}

}  // namespace graphferry::ir
