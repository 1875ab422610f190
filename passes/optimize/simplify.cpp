#include <unordered_map>

#include "ir/build/layout.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

bool is_all(Value x, double number) {
  constexpr int64_t kMaxElements = 4096;
  return x && x.constant() && x.constant().size() <= kMaxElements &&
         std::ranges::all_of(x.constant().to_floats(),
                             [&](double value) { return value == number; });
}

/// Returns the operand that the node passes through unchanged if its result has the same type.
Value neutral_operand(const Node& node, const Values& in) {
  switch (node.op) {
    case Op::Add:
    case Op::Mul: {
      const double neutral = node.op == Op::Mul ? 1 : 0;
      return is_all(in[1], neutral) ? in[0] : is_all(in[0], neutral) ? in[1] : Value();
    }
    case Op::Sub:
    case Op::Pad:
      return is_all(in[1], 0) ? in[0] : Value();
    case Op::Div:
    case Op::Pow:
    case Op::Tile:
      return is_all(in[1], 1) ? in[0] : Value();
    case Op::Where:
      return is_all(in[0], 1) ? in[1] : is_all(in[0], 0) ? in[2] : Value();
    case Op::Slice:
      return in.size() < 4 || is_all(in[3], 1) ? in[0] : Value();
    case Op::Cast:
    case Op::Concat:
    case Op::Expand:
      return in.size() == 1 || node.op == Op::Expand ? in[0] : Value();
    default:
      return {};
  }
}

/// Whether the node changes only the shape, and keeps the elements in order.
bool is_reshape_like(const Node& node, Value x) {
  if (node.op != Op::Transpose) return has_trait(node.op, Trait::Reshapes);
  Ints order = node.attributes["perm"].ints();
  std::erase_if(order, [&](int64_t axis) { return x.dim(axis) == 1; });
  return std::ranges::is_sorted(order);
}

/// Returns a constant target that reshapes `x` to `shape` for any size of the dynamic dimensions.
std::optional<Ints> constant_target(Value x, const Shape& shape) {
  if (contains(shape, 0)) return std::nullopt;
  Ints kept, inferred;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool stays =
        x.type().has_rank() && axis < x.shape().size() && x.shape()[axis] == shape[axis];
    inferred.push_back(shape[axis].is_constant() ? shape[axis].value() : -1);
    kept.push_back(inferred.back() == -1 && stays ? 0 : inferred.back());
  }
  // A -1 would be ambiguous if a copied dimension turns out to be 0.
  if (!contains(kept, -1)) return kept;
  return std::ranges::count(inferred, -1) == 1 ? std::optional(inferred) : std::nullopt;
}

class Simplifier {
 public:
  std::optional<Values> replace(const Node& node, const Values& inputs) {
    if (node.op == Op::Identity) return inputs;
    if (node.op == Op::Custom) return std::nullopt;
    if (!node.regions.empty() || inputs.empty() || inputs[0].constant())
      return remove_no_op(node, inputs);
    if (const Value shuffled = merge_shuffles(node, inputs)) return Values{shuffled};
    if (is_reshape_like(node, inputs[0])) return Values{merge_reshapes(node, inputs)};
    if (node.op == Op::Cast) return Values{merge_casts(inputs[0], node.attributes["to"].dtype())};
    return remove_no_op(node, inputs);
  }

 private:
  static std::optional<Values> remove_no_op(const Node& node, const Values& inputs) {
    const Value x = neutral_operand(node, inputs);
    if (!x) return std::nullopt;
    const Value y = emit(node.op, inputs, node.attributes);
    return Values{x.type().has_rank() && x.type() == y.type() ? x : y};
  }

  /// Follows the sizes of a shape through reshapes, slices and transposes, as PyTorch orders the
  /// amounts of a Pad. Once they are a vector again, they are one Gather, which inference can read.
  Value merge_shuffles(const Node& node, const Values& inputs) {
    const Value x = inputs[0];
    const bool shuffles =
        has_trait(node.op, Trait::Reshapes) || node.op == Op::Slice || node.op == Op::Transpose;
    const auto is_fixed = [](Value parameter) { return !parameter || parameter.constant(); };
    if (!shuffles || !std::ranges::all_of(sublist(inputs, 1), is_fixed)) return {};
    const auto earlier = shuffles_.find(x.id());
    const bool starts = x.facts().contents && x.rank() == 1 && node.outputs[0].type().has_rank() &&
                        node.outputs[0].rank() > 1;
    if (earlier == shuffles_.end() && !starts) return {};
    Shuffle shuffle =
        starts ? Shuffle{x, x.builder().integers(iota(0, x.dim(0).value()))} : earlier->second;
    shuffle.positions =
        emit(node.op, concatenated({shuffle.positions}, sublist(inputs, 1)), node.attributes);
    if (!shuffle.positions.constant()) return {};
    if (shuffle.positions.rank() <= 1) return gather(shuffle.vector, shuffle.positions);
    const Value y = emit(node.op, inputs, node.attributes);
    shuffles_.emplace(y.id(), shuffle);
    return y;
  }

  Value merge_reshapes(const Node& node, const Values& inputs) {
    const Value y = emit(node.op, inputs, node.attributes);
    if (!y.type().has_rank() || y.constant()) return y;
    const auto earlier = reshape_sources_.find(inputs[0].id());
    const Value source = earlier == reshape_sources_.end() ? inputs[0] : earlier->second;
    if (source.type() == y.type()) return source;
    Value result = y;
    // A lone transpose is kept, so that another one can cancel it.
    if (source != inputs[0] || (node.op == Op::Reshape && !inputs[1].constant())) {
      if (const std::optional<Ints> target = constant_target(source, y.shape())) {
        const Value direct = emit(Op::Reshape, {source, y.builder().integers(*target)});
        if (direct.type() == y.type()) result = direct;
      }
    }
    reshape_sources_[result.id()] = source;
    return result;
  }

  Value merge_casts(Value x, DType dtype) {
    if (const auto earlier = upcast_sources_.find(x.id()); earlier != upcast_sources_.end())
      x = earlier->second;
    const Value y = cast(x, dtype);
    if (y != x && !y.constant() && holds(dtype, x.dtype())) upcast_sources_[y.id()] = x;
    return y;
  }

  /// A tensor whose elements are those of `vector` at the constant `positions`.
  struct Shuffle {
    Value vector, positions;
  };

  std::unordered_map<size_t, Shuffle> shuffles_;
  /// Maps the last value of a reshape chain to the chain's input.
  std::unordered_map<size_t, Value> reshape_sources_;
  std::unordered_map<size_t, Value> upcast_sources_;
};

}  // namespace

Graph simplify(const Graph& graph, const Folding& folding) {
  Simplifier simplifier;
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    return simplifier.replace(node, inputs);
  });
}

}  // namespace graphferry::passes
