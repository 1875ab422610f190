#include "evaluator/kernel.h"
#include "evaluator/reference/arithmetic.h"

namespace graphferry::evaluator {
namespace {

template <typename T>
using Activation = T (*)(T);

template <typename T>
Activation<T> activation_named(const std::string& name) {
  if (name == "Sigmoid") return logistic<T>;
  if (name == "Tanh") return [](T x) { return std::tanh(x); };
  if (name == "Relu") return [](T x) { return std::max(x, T{0}); };
  refuse("the activation {} is not supported", name);
}

/// One direction of a recurrent layer.
template <typename T>
class Cell {
 public:
  using Vector = std::vector<T>;

  Cell(const Call& call, int64_t direction)
      : processor_(call.processor()),
        op_(call.op()),
        hidden_(call["hidden_size"].integer()),
        inputs_(call.input(0).dim(2)),
        gates_(call.input(1).dim(1)),
        input_weights_(call.input(1).data<T>() + direction * gates_ * inputs_),
        state_weights_(call.input(2).data<T>() + direction * gates_ * hidden_),
        input_bias_(row(call, 3, 2 * direction, gates_)),
        state_bias_(row(call, 3, 2 * direction + 1, gates_)),
        peepholes_(row(call, 7, direction, 3 * hidden_)),
        resets_after_(op_ == Op::GRU && call["linear_before_reset"].flag()) {
    Strings names = op_ == Op::LSTM  ? Strings{"Sigmoid", "Tanh", "Tanh"}
                    : op_ == Op::GRU ? Strings{"Sigmoid", "Tanh"}
                                     : Strings{"Tanh"};
    if (const Strings given = call["activations"].texts(); !given.empty()) {
      names = sublist(given, direction * std::ssize(names), (direction + 1) * std::ssize(names));
    }
    activations_ = map(names, activation_named<T>);
  }

  /// Row `index` of an optional operand, or zeros.
  static Vector row(const Call& call, size_t input, int64_t index, int64_t length) {
    if (!call.has(input)) return Vector(length);
    const T* start = call.input(input).data<T>() + index * length;
    return {start, start + length};
  }

  /// Computes the contribution of each of `count` input rows to the gates.
  Vector project(const T* x, int64_t count) const {
    Vector gates;
    for (int64_t i = 0; i < count; ++i)
      gates.insert(gates.end(), input_bias_.begin(), input_bias_.end());
    processor_.for_ranges(count, gates_ * inputs_ / 4, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        add_to_gates(input_weights_, x + i * inputs_, inputs_, gates.data() + i * gates_);
    });
    return gates;
  }

  void run_time_step(const T* from_input, Vector& h, Vector& c) const {
    const Vector from_state = recur(h);
    const auto gate = [&](int64_t index, int64_t i) {
      return from_input[index * hidden_ + i] + from_state[index * hidden_ + i];
    };
    const Activation<T> f = activations_[0];
    if (op_ == Op::RNN) {
      for (int64_t i = 0; i < hidden_; ++i) h[i] = f(gate(0, i));
    } else if (op_ == Op::LSTM) {  // Gates: input, output, forget, candidate.
      for (int64_t i = 0; i < hidden_; ++i) {
        c[i] = f(gate(2, i) + peepholes_[2 * hidden_ + i] * c[i]) * c[i] +
               f(gate(0, i) + peepholes_[i] * c[i]) * activations_[1](gate(3, i));
        h[i] = f(gate(1, i) + peepholes_[hidden_ + i] * c[i]) * activations_[2](c[i]);
      }
    } else {  // Gates: update, reset, candidate.
      Vector reset(hidden_);
      for (int64_t i = 0; i < hidden_; ++i) {
        reset[i] = f(gate(1, i)) * (resets_after_ ? from_state[2 * hidden_ + i] : h[i]);
      }
      if (!resets_after_) reset = sublist(recur(reset), 2 * hidden_);
      for (int64_t i = 0; i < hidden_; ++i) {
        const T update = f(gate(0, i));
        h[i] =
            (1 - update) * activations_[1](from_input[2 * hidden_ + i] + reset[i]) + update * h[i];
      }
    }
  }

 private:
  void add_to_gates(const T* weights, const T* x, int64_t length, T* gates) const {
    if constexpr (std::is_same_v<T, float>) {
      if (processor_.is_fast())
        return processor_.routines().add_dots(weights, gates_, length, x, gates);
    }
    for (int64_t gate = 0; gate < gates_; ++gate) {
      for (int64_t i = 0; i < length; ++i) gates[gate] += weights[gate * length + i] * x[i];
    }
  }

  Vector recur(const Vector& h) const {
    Vector gates = state_bias_;
    add_to_gates(state_weights_, h.data(), hidden_, gates.data());
    return gates;
  }

  Processor& processor_;
  Op op_;
  int64_t hidden_;
  int64_t inputs_;
  int64_t gates_;
  const T* input_weights_;
  const T* state_weights_;
  Vector input_bias_;
  Vector state_bias_;
  Vector peepholes_;
  bool resets_after_;
  std::vector<Activation<T>> activations_;
};

template <typename T>
Tensors recurrent(const Call& call) {
  using Vector = std::vector<T>;
  Tensors outputs = {call.zeroed_output(0), call.zeroed_output(1)};
  if (call.op() == Op::LSTM) outputs.push_back(call.zeroed_output(2));
  const Ints shape = outputs[0].shape();
  const int64_t time_steps = shape[0], directions = shape[1], batch = shape[2], hidden = shape[3];
  const Ints lengths = call.has(4) ? call.input(4).to_ints() : Ints(batch, time_steps);
  for (int64_t direction = 0; direction < directions; ++direction) {
    const Cell<T> cell(call, direction);
    const bool backwards = direction == 1 || call["direction"].text() == "reverse";
    const Vector projected = cell.project(call.input(0).data<T>(), time_steps * batch);
    for (int64_t sample = 0; sample < batch; ++sample) {
      const int64_t length = lengths[sample];
      require(0 <= length && length <= time_steps,
              "the input has {} time steps, but a sequence length is {}", time_steps, length);
      if (length == 0) continue;  // Runtimes give zeros for its last state, not the initial one.
      const int64_t slot = direction * batch + sample;
      Vector h = Cell<T>::row(call, 5, slot, hidden);
      Vector c = Cell<T>::row(call, 6, slot, hidden);
      for (int64_t i = 0; i < length; ++i) {
        const int64_t time = backwards ? length - 1 - i : i;
        cell.run_time_step(projected.data() + (time * batch + sample) * call.input(1).dim(1), h, c);
        std::ranges::copy(
            h, outputs[0].mutable_data<T>() + (time * directions * batch + slot) * hidden);
      }
      std::ranges::copy(h, outputs[1].mutable_data<T>() + slot * hidden);
      if (call.op() == Op::LSTM) std::ranges::copy(c, outputs[2].mutable_data<T>() + slot * hidden);
    }
  }
  return outputs;
}

}  // namespace

Kernels recurrent_kernels() {
  constexpr auto kRun = by_float_type<recurrent<float>, recurrent<double>>;
  return {{Op::GRU, Domain::Numbers, kRun},
          {Op::LSTM, Domain::Numbers, kRun},
          {Op::RNN, Domain::Numbers, kRun}};
}

}  // namespace graphferry::evaluator
