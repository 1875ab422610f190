#include <unordered_map>

#include "ir/build/layout.h"
#include "passes/precision/precision.h"
#include "passes/rewrite.h"

namespace graphferry::passes {
namespace {

/// Quantization parameters, shaped to broadcast: real = (integer - zero) * scale.
struct QuantParams {
  QuantParams(Value given_scale, Value given_zero, int64_t rank, int64_t axis) {
    const auto shaped = [&](Value x) {
      return element_count(x.shape()) == 1 ? reshape(x, {})
                                           : unsqueeze_back(x, rank - normalize_axis(axis, rank));
    };
    scale = shaped(given_scale);
    zero = given_zero ? shaped(cast(given_zero, scale.dtype())) : scalar_like(scale, 0);
  }

  Value decode(Value integers) const {
    const Value level = cast(integers, scale.dtype());
    return (number_in(zero) == 0 ? level : level - zero) * scale;
  }

  bool operator==(const QuantParams& other) const {
    const auto same = [](Value a, Value b) {
      return a == b || (a.constant() && b.constant() && a.type() == b.type() &&
                        a.constant().bytes() == b.constant().bytes());
    };
    return same(scale, other.scale) && same(zero, other.zero);
  }

  Value scale, zero;
};

class Dequantizer {
 public:
  std::optional<Values> replace(const Node& node, Values in) {
    const auto params = [&](size_t data, int64_t axis) {
      in.resize(std::max(in.size(), data + 3));
      return QuantParams(in[data + 1], in[data + 2], in[data].rank(), axis);
    };
    switch (node.op) {
      case Op::QuantizeLinear: {
        const QuantParams to = params(0, node.attributes["axis"].integer());
        return Values{encode(in[0], to, node.outputs[0].dtype())};
      }
      case Op::DequantizeLinear: {
        const QuantParams from = params(0, node.attributes["axis"].integer());
        return Values{real_of(in[0], from)};
      }
      case Op::QLinearConv: {
        const QuantParams input = params(0, 1), filter = params(3, 0);
        const Value bias = in.size() > 8
                               ? cast(in[8], DType::Float32) * flatten(filter.scale) * input.scale
                               : Value();
        Attributes conv_attributes = node.attributes;
        conv_attributes.erase("fixed_point");
        const Value y =
            emit(Op::Conv, {real_of(in[0], input), real_of(in[3], filter), bias}, conv_attributes);
        return Values{encode(y, QuantParams(in[6], in[7], y.rank(), 1), node.outputs[0].dtype())};
      }
      default:
        if (node.op != Op::Transpose && !has_trait(node.op, Trait::Reshapes)) return std::nullopt;
        return moved(node, in);
    }
  }

 private:
  struct Encoded {
    Value real;
    QuantParams params;
  };

  /// Builds the quantized integers, and records their clipped but unrounded float value. The
  /// integers become dead code unless they are an output or are used in integer arithmetic.
  Value encode(Value x, const QuantParams& params, DType dtype) {
    const auto bound = [&](int level) {
      return params.decode(scalar_like(x, dtype == DType::Int8 ? level - 128 : level));
    };
    const Value real = params.scale.rank() == 0 && params.zero.rank() == 0
                           ? clip(x, bound(0), bound(255))
                           : minimum(maximum(x, bound(0)), bound(255));
    const Value integers = cast(emit(Op::Round, {real / params.scale}) + params.zero, dtype);
    if (!integers.constant()) encoded_.emplace(integers.id(), Encoded{real, params});
    return integers;
  }

  Value real_of(Value integers, const QuantParams& params) const {
    const auto known = encoded_.find(integers.id());
    return known != encoded_.end() && known->second.params == params ? known->second.real
                                                                     : params.decode(integers);
  }

  std::optional<Values> moved(const Node& node, Values in) {
    const auto known = encoded_.find(in[0].id());
    if (known == encoded_.end() || known->second.params.scale.rank() > 0) return std::nullopt;
    const Value integers = emit(node.op, in, node.attributes);
    in[0] = known->second.real;
    encoded_.emplace(integers.id(),
                     Encoded{emit(node.op, in, node.attributes), known->second.params});
    return Values{integers};
  }

  std::unordered_map<size_t, Encoded> encoded_;
};

}  // namespace

Graph dequantize(const Graph& graph, const Folding& folding) {
  Dequantizer dequantizer;
  return rewrite(graph, folding, [&](const Node& node, const Values& inputs) {
    return dequantizer.replace(node, inputs);
  });
}

}  // namespace graphferry::passes
