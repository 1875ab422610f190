#include <functional>

#include "evaluator/reference/arithmetic.h"
#include "evaluator/walk.h"

namespace graphferry::evaluator {
namespace {

template <typename T, typename Function>
Tensor combine(const Call& call, Function function) {
  using Result = decltype(function(T{}, T{}));
  Tensor y = Tensor::uninitialized(dtype_of<Result>(), call.output_shape());
  const Walk walk = broadcast_walk(y.shape(), call.inputs());
  const int64_t length = walk.row_length();
  walk.for_each_row([&](int64_t position, const Walk::Offsets& start) {
    const T* a = call.input(0).data<T>() + start[0];
    const T* b = call.input(1).data<T>() + start[1];
    Result* __restrict to = y.mutable_data<Result>() + position;
    // Along a row, each operand is contiguous or repeats. Separate loops vectorize.
    if (walk.row_strides()[0] == 0) {
      for (int64_t i = 0; i < length; ++i) to[i] = function(*a, b[i]);
    } else if (walk.row_strides()[1] == 0) {
      for (int64_t i = 0; i < length; ++i) to[i] = function(a[i], *b);
    } else {
      for (int64_t i = 0; i < length; ++i) to[i] = function(a[i], b[i]);
    }
  });
  return y;
}

template <typename Function>
Tensors combine_numbers(const Call& call) {
  Tensor y;
  with_number_type(call.input(0).dtype(), [&]<typename T>(T) { y = combine<T>(call, Function()); });
  return {y};
}

template <typename Function>
Kernel of_numbers(Op op, Function /*stateless*/) {
  return {op, Domain::Numbers, combine_numbers<Function>};
}

template <typename T, typename Function>
Kernel of_bits(Op op, Function /*stateless*/) {
  return {op, std::is_same_v<T, bool> ? Domain::Stored : Domain::Numbers,
          [](const Call& call) -> Tensors { return {combine<T>(call, Function())}; }};
}

constexpr auto kDivide = []<typename T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>) {
    require(b != 0, "an integer is divided by zero");
    if (b == -1) return kMultiply(a, b);
  }
  return a / b;
};

constexpr auto kTruncatedRemainder = []<typename T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>) {
    return kSubtract(a, kMultiply(kDivide(a, b), b));
  } else {
    return std::fmod(a, b);
  }
};

constexpr auto kFlooredRemainder = []<typename T>(T a, T b) -> T {
  const T remainder = kTruncatedRemainder(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
};

constexpr auto kPower = []<typename T>(T base, T exponent) -> T {
  if constexpr (std::is_integral_v<T>) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
    T result = 1;
    for (; exponent > 0; exponent /= 2, base = kMultiply(base, base)) {
      if (exponent % 2 == 1) result = kMultiply(result, base);
    }
    return result;
  } else {
    return exponent == 2 ? base * base : std::pow(base, exponent);
  }
};

Tensors remainder(const Call& call) {
  return call["fmod"].flag() ? combine_numbers<decltype(kTruncatedRemainder)>(call)
                             : combine_numbers<decltype(kFlooredRemainder)>(call);
}

Tensors where(const Call& call) {
  Tensor y = call.output();
  with_storage_type(y.dtype(), [&]<typename T>(T) {
    const auto* condition = call.input(0).data<uint8_t>();
    const T* a = call.input(1).data<T>();
    const T* b = call.input(2).data<T>();
    T* to = y.mutable_data<T>();
    broadcast_walk(y.shape(), call.inputs()).for_each([&](int64_t i, const Walk::Offsets& at) {
      to[i] = condition[at[0]] != 0 ? a[at[1]] : b[at[2]];
    });
  });
  return {y};
}

}  // namespace

Kernels binary_kernels() {
  return {
      of_numbers(Op::Add, kAdd),
      of_numbers(Op::Sub, kSubtract),
      of_numbers(Op::Mul, kMultiply),
      of_numbers(Op::Div, kDivide),
      of_numbers(Op::Pow, kPower),
      of_numbers(Op::Max, kMaximum),
      of_numbers(Op::Min, kMinimum),
      of_numbers(Op::PRelu, [](auto x, auto slope) { return x < 0 ? kMultiply(x, slope) : x; }),
      of_numbers(Op::Equal, std::equal_to()),
      of_numbers(Op::Less, std::less()),
      of_numbers(Op::LessOrEqual, std::less_equal()),
      of_numbers(Op::Greater, std::greater()),
      of_numbers(Op::GreaterOrEqual, std::greater_equal()),
      of_bits<bool>(Op::And, std::logical_and()),
      of_bits<bool>(Op::Or, std::logical_or()),
      of_bits<bool>(Op::Xor, std::not_equal_to()),
      of_bits<int64_t>(Op::BitwiseAnd, std::bit_and()),
      of_bits<int64_t>(Op::BitwiseOr, std::bit_or()),
      of_bits<int64_t>(Op::BitwiseXor, std::bit_xor()),
      {Op::Mod, Domain::Numbers, remainder},
      {Op::Where, Domain::Stored, where},
  };
}

}  // namespace graphferry::evaluator
