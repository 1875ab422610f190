#include "tests/round_trip/random_graph.h"

#include "ir/dead_code.h"
#include "support/error.h"

namespace graphferry::testing {
namespace {

using enum Op;

/// Draws random settings for the operators.
class Rng {
 public:
  Rng(uint32_t seed, Value zero) : engine_(seed), zero_(zero) {}

  /// Avoids std distributions, whose results differ between standard libraries.
  int64_t between(int64_t low, int64_t high) { return low + engine_() % (high - low + 1); }
  bool coin() { return between(0, 1) == 1; }
  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }
  std::string word(const Strings& choices) { return one_of(choices); }
  Ints list(int64_t count, int64_t low, int64_t high) {
    return map(iota(0, count), [&](int64_t) { return between(low, high); });
  }
  Ints permutation(int64_t count) {
    Ints order = iota(0, count);
    for (int64_t i = 1; i < count; ++i) std::swap(order[i], order[between(0, i)]);
    return order;
  }
  int64_t axis(Value x) { return between(-x.rank(), x.rank() - 1); }

  Tensor quarters(const Ints& shape) {
    return Tensor::of(map(list(product(shape), -8, 8), [](int64_t n) { return n / 4.0F; }), shape);
  }
  Value weights(const Ints& shape) { return builder().constant(quarters(shape)); }
  Value indices(const Ints& shape, int64_t size) {
    return hidden(builder().constant(Tensor::of(list(product(shape), -size, size - 1), shape)));
  }
  Value settings(const Ints& values) const { return hidden(builder().integers(values)); }

  /// If `hides` is set, returns an equal value that is not a constant.
  Value hidden(Value constant) const {
    return hides ? constant + cast(zero_, constant.dtype()) : constant;
  }
  Builder& builder() const { return zero_.builder(); }

  bool hides = false;

 private:
  std::mt19937 engine_;
  Value zero_;
};

Ints sizes(Value x) { return static_shape(x.shape()).value(); }
int64_t size(Value x, int64_t axis) { return x.dim(axis).value(); }
Value real(Value x) { return cast(x, DType::Float32); }
Value whole(Value x, DType dtype = DType::Int64) { return cast(clip(x, -30, 30) * 4, dtype); }

Value with_rank(Value x, int64_t rank) {
  return x.rank() > rank ? flatten(x, rank - 1) : unsqueeze_front(x, rank);
}

/// Returns a random operand whose shape broadcasts with that of x.
Value partner(Rng& rng, Value x) {
  Ints shape = sublist(sizes(x), rng.between(0, x.rank()));
  for (int64_t& dim : shape) dim = dim == 1 ? rng.between(1, 2) : rng.coin() ? dim : 1;
  return rng.hidden(rng.weights(shape));
}

Value activation(Rng& rng, Value x) {
  const Op op = rng.one_of<Op>(
      {Abs,       Atan, Asinh, Ceil,  Cos,  Elu,     Erf,  Floor, Gelu,     HardSigmoid, HardSwish,
       LeakyRelu, Neg,  Relu,  Round, Selu, Sigmoid, Sign, Sin,   Softplus, Softsign,    Tanh});
  return rng.coin() ? emit(op, {x}) : emit(op, {x}) + x * sigmoid(x);
}

Value bounded_function(Rng& rng, Value x) {
  const Op op = rng.one_of<Op>(
      {Acos, Acosh, Asin, Atanh, Cosh, Exp, Log, Reciprocal, Sinh, Sqrt, Tan, Identity});
  return emit(op, {clip(x, 0.25, 0.75) + (op == Acosh ? 1 : 0)});
}

Value arithmetic(Rng& rng, Value x) {
  const Value y = partner(rng, x);
  const Op op = rng.one_of<Op>({Add, Sub, Mul, Div, Max, Min, Pow, Mod});
  if (op == Pow) return power(abs(x) + 0.5, y);
  if (op == Mod) return emit(op, {real(whole(x)), floor(y) + 0.5}, {{"fmod", 1}});
  return emit(op, {x, op == Div ? y + 0.125 : y});
}

Value integer_arithmetic(Rng& rng, Value x) {
  using enum DType;
  const auto dtype = rng.one_of<DType>({Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64});
  const Op op =
      rng.one_of<Op>({Add, Sub, Mul, Div, Max, Min, Mod, BitwiseAnd, BitwiseOr, BitwiseXor});
  const Value a = cast(whole(x) * 300, dtype), b = cast(whole(partner(rng, x)) * 2 + 1, dtype);
  return real(op == Mod ? emit(op, {a, b}, {{"fmod", rng.coin()}}) : emit(op, {a, b}));
}

Value selection(Rng& rng, Value x) {
  const Value y = partner(rng, x);
  const Op op = rng.one_of<Op>({Equal, Greater, GreaterOrEqual, Less, LessOrEqual});
  const Value mask = emit(op, {real(whole(x)) / 4, y});
  return where(emit(rng.one_of<Op>({And, Or, Xor}), {mask, ~emit(IsNaN, {sqrt(y)})}), y, x);
}

Value rectifier(Rng& rng, Value x) {
  const Value low = rng.hidden(rng.weights({}));
  x = clip(x, rng.coin() ? low : Value(), low + 1.5);
  const int64_t axis = rng.between(0, x.rank() - 1);
  return emit(PRelu, {x, unsqueeze_back(rng.weights({size(x, axis)}), x.rank() - axis)});
}

Value fp16_arithmetic(Rng& rng, Value x) {
  const Value half = cast(real(whole(x)) / 3, DType::Float16);
  return real(half * cast(partner(rng, x), DType::Float16) + half);
}

Value quantization(Rng& rng, Value x) {
  const int64_t axis = rng.axis(x);
  const Ints shape = rng.coin() ? Ints{} : Ints{size(x, axis)};
  const Value scale = power(2, floor(rng.weights(shape)) * 2 - 1);
  const Value zero = cast(whole(abs(rng.weights(shape))), rng.coin() ? DType::Int8 : DType::UInt8);
  const Attributes along = {{"axis", shape.empty() ? 1 : axis}};
  const Value levels = emit(QuantizeLinear, {real(whole(x)) / 4, scale, zero}, along);
  return emit(DequantizeLinear, {levels, scale, zero}, along);
}

Value reshaping(Rng& rng, Value x) {
  x = transpose(x, rng.permutation(x.rank()));
  x = squeeze(unsqueeze(x, {-1, 0}), {0, -1});
  return reshape_keeping_zeros(x, rng.settings({0, -1}));
}

Value repetition(Rng& rng, Value x) {
  const Ints target = sizes(partner(rng, x));
  return emit(Tile, {expand(x, {rng.settings(target)}), rng.settings(rng.list(x.rank(), 1, 2))});
}

Value parts(Rng& rng, Value x) {
  const int64_t axis = rng.axis(x), first = rng.between(0, size(x, axis));
  const Values halves = split(x, {rng.settings({first, size(x, axis) - first})}, axis);
  return concat({halves[1], x, halves[0]}, axis);
}

Value padding(Rng& rng, Value x) {
  const std::string mode = rng.word({"constant", "edge", "reflect"});
  Ints pads = rng.list(2 * x.rank(), mode == "constant" && rng.coin() ? -1 : 0, 2);
  const int64_t first = rng.coin() ? 0 : 2;
  for (int64_t i = 0; i < 2 * x.rank(); ++i) {
    const int64_t axis = i % x.rank();
    if (axis < first || (size(x, axis) < 3 && (mode == "reflect" || pads[i] < 0))) pads[i] = 0;
  }
  return pad(x, {rng.settings(pads)}, rng.hidden(rng.weights({})), mode);
}

Value slicing(Rng& rng, Value x) {
  const Ints axes = sublist(rng.permutation(x.rank()), 0, rng.between(1, 2));
  const auto draw = [&](const Ints& choices) {
    return rng.settings(map(axes, [&](int64_t) { return rng.one_of(choices); }));
  };
  if (rng.between(0, 4) == 0) return reverse(x, axes[0]);
  const bool back = rng.between(0, 2) == 0;
  const Ints low = {0, 0, 1, -2, -9}, high = {2, -1, 9, INT32_MAX};
  return emit(Slice,
              {x, draw(back ? high : low), draw(back ? low : high),
               back         ? draw({-1, -2})
               : rng.coin() ? draw({1, 2})
                            : Value()},
              {{"axes", axes}});
}

Value gathering(Rng& rng, Value x) {
  const int64_t axis = rng.axis(x);
  return gather(x, rng.indices(rng.list(rng.between(0, 2), 1, 3), size(x, axis)), axis);
}

Value elements(Rng& rng, Value x) {
  const int64_t axis = rng.axis(x);
  Ints shape = map(sizes(x), [&](int64_t dim) { return rng.coin() ? dim : rng.between(1, dim); });
  if (rng.coin()) return gather_elements(x, rng.indices(shape, size(x, axis)), axis);
  const std::string reduction = rng.word({"none", "add", "mul", "max", "min"});
  if (reduction == "none") shape[normalize_axis(axis, x.rank())] = 1;
  return scatter_elements(x, rng.indices(shape, size(x, axis)), rng.weights(shape), axis,
                          reduction);
}

Value tuples(Rng& rng, Value x) {
  const std::string reduction = rng.word({"none", "add", "mul", "max", "min"});
  const Ints shape = reduction == "none" ? Ints{1} : rng.list(rng.between(1, 2), 1, 3);
  const Value indices = stack(map(iota(0, rng.between(1, x.rank())),
                                  [&](int64_t axis) { return rng.indices(shape, size(x, axis)); }),
                              -1);
  return scatter_nd(x, indices, gather_nd(x, indices) + 1, reduction);
}

Value reduction(Rng& rng, Value x) {
  const Op op = rng.one_of<Op>({ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum});
  const Ints axes = sublist(rng.permutation(x.rank()), 0, rng.between(0, 2));
  const bool keeps = rng.coin();
  if (op == ReduceProd) return reduce(op, tanh(x) / 8 + 1, axes, keeps);
  return real(reduce(op, whole(x, rng.coin() ? DType::Int32 : DType::Float32), axes, keeps));
}

Value along_an_axis(Rng& rng, Value x) {
  const Op op = rng.one_of<Op>({ArgMax, ArgMin, CumSum, LogSoftmax, Softmax});
  Attributes attributes = {{"axis", rng.axis(x)}};
  if (op == ArgMax || op == ArgMin) attributes.set("keepdims", rng.coin());
  for (const char* name : {"exclusive", "reverse"}) {
    if (op == CumSum) attributes.set(name, rng.coin());
  }
  return real(emit(op, {real(whole(x)) * 8}, attributes));
}

Value ranking(Rng& rng, Value x) {
  x = floor(with_rank(real(whole(x)), rng.between(1, 2)) / 4);
  const Value k = rng.settings({rng.between(1, size(x, -1))});
  const Ranked best = top_k(x, k, -1, rng.coin());
  return best.values + real(best.indices);
}

Value data_dependent_shape(Rng& rng, Value x) {
  const Value levels = flatten(whole(x));
  if (rng.coin()) return real(emit(NonZero, {concat({levels > 0, levels <= 0}, 0)}));
  const Values found = rng.builder().emit(Unique, {levels}, {{"sorted", rng.coin()}});
  return real(concat(found, 0));
}

Value matrix_multiplication(Rng& rng, Value x) {
  return matmul(x, rng.weights(rng.coin() ? Ints{size(x, -1)} : Ints{size(x, -1), 3}));
}

Value convolution(Rng& rng, Value x) {
  const int64_t rank = rng.between(1, 3);
  x = with_rank(x, rank + 2);
  const int64_t groups = rng.coin() ? 1 : size(x, 1), each = size(x, 1) / groups;
  const Ints kernel = rng.list(rank, 1, 3);
  Attributes attributes = {
      {"group", groups}, {"strides", rng.list(rank, 1, 2)}, {"dilations", rng.list(rank, 1, 2)}};
  const Value bias = rng.coin() ? rng.weights({2 * groups}) : Value();
  if (rng.coin()) {
    attributes.set("pads", concatenated(rng.list(rank, 0, 1), Ints(rank, 0)));
    attributes.set("output_padding",
                   map(attributes["strides"].ints(), [](int64_t n) { return n - 1; }));
    const Ints longer = map(kernel, [](int64_t dim) { return dim + 1; });
    return emit(ConvTranspose, {x, rng.weights(concatenated({size(x, 1), 2}, longer)), bias},
                attributes);
  }
  if (rng.coin()) {
    attributes.set("auto_pad", "SAME_UPPER");
  } else {
    attributes.set("pads", rng.list(2 * rank, 2, 3));
  }
  return emit(Conv, {x, rng.weights(concatenated({2 * groups, each}, kernel)), bias}, attributes);
}

Value pooling(Rng& rng, Value x) {
  const int64_t rank = rng.between(1, 3);
  x = with_rank(x, rank + 2);
  const Op op = rng.one_of<Op>(
      {AveragePool, AveragePool, MaxPool, AdaptivePool, GlobalAveragePool, GlobalMaxPool});
  if (op == AdaptivePool)
    return emit(op, {x}, {{"kind", rng.word({"average", "max"})}, {"sizes", rng.list(rank, 1, 3)}});
  if (op != AveragePool && op != MaxPool) return emit(op, {x});
  Attributes attributes = {{"kernel_shape", Ints(rank, 3)}, {"strides", rng.list(rank, 1, 3)}};
  if (op == AveragePool) attributes.set("count_include_pad", rng.coin());
  if (rng.coin()) {
    attributes.set("auto_pad", "SAME_UPPER");
  } else {
    attributes.set("pads", rng.list(2 * rank, 1, 2));
  }
  return emit(op, {x}, attributes);
}

Value normalization(Rng& rng, Value x) {
  x = with_rank(real(whole(x)), rng.between(3, 4));
  const Op op =
      rng.one_of<Op>({BatchNormalization, InstanceNormalization, LayerNormalization, LRN});
  if (op == LRN) return emit(op, {x}, {{"size", rng.between(1, 4)}, {"alpha", 0.1}});
  Attributes attributes = {{"epsilon", rng.coin() ? 1e-3 : 0.5}};
  Ints shape = {size(x, 1)};
  if (op == LayerNormalization) {
    attributes.set("axis", rng.axis(x));
    shape = sublist(sizes(x), normalize_axis(attributes["axis"].integer(), x.rank()));
  }
  Values operands = {x, rng.weights(shape), rng.hidden(rng.weights(shape))};
  if (op == BatchNormalization)
    operands = concatenated(operands, {rng.weights(shape), abs(rng.weights(shape)) + 1});
  return emit(op, operands, attributes);
}

Value recurrence(Rng& rng, Value x) {
  x = with_rank(tanh(x), 3);
  const Op op = rng.one_of<Op>({GRU, LSTM, RNN});
  const std::string direction = rng.word({"forward", "reverse", "bidirectional"});
  const int64_t ways = direction == "bidirectional" ? 2 : 1, hidden = 2, batch = size(x, 1);
  const int64_t rows = hidden * (op == LSTM ? 4 : op == GRU ? 3 : 1);
  const auto maybe = [&](const Ints& shape) { return rng.coin() ? rng.weights(shape) : Value(); };
  Values operands = {
      x,
      rng.weights({ways, rows, size(x, 2)}) / 4,
      rng.weights({ways, rows, hidden}) / 4,
      maybe({ways, 2 * rows}),
      rng.coin() ? cast(rng.settings(rng.list(batch, 0, size(x, 0))), DType::Int32) : Value(),
      maybe({ways, batch, hidden})};
  if (op == LSTM)
    operands = concatenated(operands, {maybe({ways, batch, hidden}), maybe({ways, 3 * hidden})});
  Attributes attributes = {{"hidden_size", hidden}, {"direction", direction}};
  if (op == GRU) attributes.set("linear_before_reset", rng.coin());
  if (op == RNN)
    attributes.set("activations", Strings(ways, rng.word({"Relu", "Tanh", "Sigmoid"})));
  const Values results = rng.builder().emit(op, operands, attributes);
  return concat({results[0], stack(sublist(results, 1), 0)}, 0);
}

Value resizing(Rng& rng, Value x) {
  const std::string mode = rng.word({"nearest", "linear", "cubic"});
  x = with_rank(x, mode == "cubic" ? 4 : rng.between(3, 5));
  const bool is_paddles = rng.coin();
  const std::string coordinate_mode =
      is_paddles
          ? rng.word({"align_corners", mode == "nearest" ? "asymmetric" : "pytorch_half_pixel"})
          : rng.word({"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"});
  Attributes attributes = {{"mode", mode}, {"coordinate_transformation_mode", coordinate_mode}};
  if (!is_paddles)
    attributes.set("nearest_mode",
                   rng.word({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  const Op op = is_paddles ? Interpolate : Resize;
  const int64_t kept = is_paddles ? 0 : 2;
  // Runtimes disagree on how scales align corners.
  if (rng.coin() || (!is_paddles && coordinate_mode == "align_corners")) {
    const Ints target = concatenated(sublist(sizes(x), 0, kept), rng.list(x.rank() - 2, 2, 7));
    return emit(op, {x, {}, rng.settings(target)}, attributes);
  }
  const Ints halves = concatenated(Ints(kept, 2), rng.list(x.rank() - 2, 4, 5));
  return emit(op, {x, real(rng.settings(halves)) / 2}, attributes);
}

Value sampling(Rng& rng, Value x) {
  x = with_rank(x, 4);
  if (rng.coin()) {
    return emit(GridSample, {x, rng.weights({size(x, 0), 2, 3, 2})},
                {{"mode", rng.word({"bilinear", "nearest"})},
                 {"padding_mode", rng.word({"zeros", "border", "reflection"})},
                 {"align_corners", rng.coin()}});
  }
  const Value corners = abs(rng.weights({3, 2}));
  return emit(
      RoiAlign,
      {x, concat({corners, corners + 1.5}, 1), rng.settings(rng.list(3, 0, size(x, 0) - 1))},
      {{"coordinate_transformation_mode", rng.word({"half_pixel", "output_half_pixel"})},
       {"output_height", 2},
       {"sampling_ratio", rng.between(0, 2)}});
}

Value nms(Rng& rng, Value x) {
  const Value scores = with_rank(real(whole(x)), 3);
  const Value corners = rng.weights({size(scores, 0), size(scores, 2), 2});
  const Value boxes = concat({corners, corners + 3}, 2);
  const double min_score = rng.coin() ? 0 : 500;
  const Value found =
      rng.coin() ? emit(MulticlassNms, {boxes, scores},
                        {{"iou_threshold", 0.3}, {"score_threshold", min_score}})
                 : emit(NonMaxSuppression, {boxes, scores, rng.settings({rng.between(1, 3)}),
                                            scalar_like(x, 0.3), scalar_like(x, min_score)});
  return real(found);
}

Value branching(Rng& rng, Value x) {
  const Value condition = sum(whole(x)) > rng.between(-9, 9);
  const Values results = rng.builder().if_else(
      condition,
      [&] {
        return Values{x, tanh(x)};
      },
      [&] {
        return Values{x + 1, filled_like(x, 2)};
      });
  return results[0] - results[1];
}

Value looping(Rng& rng, Value x) {
  const Value iterations = rng.settings({rng.between(0, 3)});
  const int64_t stop = rng.between(1, 4);
  const Values results = rng.builder().loop(
      iterations, {}, {x, -x, scalar_like(x, 0)}, [&](Value i, const Values& state) -> Iteration {
        return {
            {state[1], state[0], state[2] + real(i)}, {state[2], flatten(state[0] * x)}, i < stop};
      });
  return concat(map(results, [](Value result) { return flatten(result); }), 0);
}

Value listing(Rng& rng, Value x) {
  const auto position = [&](int64_t length) { return reshape(rng.indices({1}, length), {}); };
  const Value empty = rng.builder().emit(SequenceEmpty, {})[0];
  const Value three = rng.builder().loop(rng.settings({3}), {}, {empty},
                                         [&](Value i, const Values& state) -> Iteration {
                                           return {{emit(SequenceInsert, {state[0], x + real(i)})}};
                                         })[0];
  const Value four = emit(SequenceInsert, {three, -x, rng.coin() ? position(3) : Value()});
  const Value rest = emit(SequenceErase, {four, rng.coin() ? position(4) : Value()});
  const Value joined =
      emit(ConcatFromSequence, {rest}, {{"axis", rng.axis(x)}, {"new_axis", rng.coin()}});
  return joined + sum(emit(SequenceAt, {three, position(3)})) + real(emit(SequenceLength, {three}));
}

constexpr std::array kGenerators = {
    activation,
    bounded_function,
    arithmetic,
    integer_arithmetic,
    selection,
    rectifier,
    fp16_arithmetic,
    quantization,
    reshaping,
    repetition,
    parts,
    padding,
    slicing,
    gathering,
    elements,
    tuples,
    reduction,
    along_an_axis,
    ranking,
    data_dependent_shape,
    matrix_multiplication,
    convolution,
    pooling,
    normalization,
    recurrence,
    resizing,
    sampling,
    nms,
    branching,
    looping,
    listing,
};

/// Whether a later operator can take the value as its input.
bool is_usable(Value x) {
  const std::optional<Ints> shape = static_shape(x.shape());
  return shape && 1 <= x.rank() && x.rank() <= 4 && 0 < product(*shape) && product(*shape) <= 400;
}

}  // namespace

uint32_t num_generators() { return kGenerators.size(); }

RandomGraph random_graph(uint32_t seed) {
  constexpr int kLength = 4;
  RandomGraph result;
  {
    Builder builder(result.graph, evaluator::folding());
    const Value zero = builder.input("zero", {DType::Int64, {}});
    Rng rng(seed, zero);
    const Tensor data = rng.quarters(rng.list(rng.between(2, 4), 2, 5));
    result.inputs = {Tensor::zeros(DType::Int64, {}), data};
    Values usable = {builder.input("x", Facts(data).type)};
    for (int i = 0; i < kLength; ++i) {
      const auto generate = kGenerators.at(i == 0 ? seed % kGenerators.size()
                                                  : rng.between(0, kGenerators.size() - 1));
      const Value x = rng.one_of(usable);
      // Each operator is built twice: with constant settings, which give its static shape, and with
      // run-time settings.
      Rng twin = rng;
      twin.hides = true;
      const Value with_constants = generate(rng, x);
      const Value y = rng.coin() ? with_constants : generate(twin, x);
      builder.output(fmt::format("y{}", i), y);
      if (is_usable(with_constants)) usable.push_back(reshape(y, to_terms(sizes(with_constants))));
    }
  }
  remove_dead_code(result.graph);
  return result;
}

}  // namespace graphferry::testing
