#pragma once

#include "ir/graph.h"
#include "passes/prelude.h"

namespace graphferry::passes {

/// One use of RNN, GRU or LSTM, with its optional operands and attributes filled in on request.
class RecurrentLayer {
 public:
  enum Operand : size_t {
    kInput,
    kInputWeights,
    kStateWeights,
    kBiases,
    kLengths,
    kInitial,
    kPeepholes = 7,
  };

  RecurrentLayer(Op op, const Values& inputs, const Attributes& attributes)
      : op_(op), inputs_(inputs), attributes_(attributes) {}

  /// Absent if there is none.
  Value input(size_t index) const { return index < inputs_.size() ? inputs_[index] : Value(); }
  int64_t directions() const { return attributes_["direction"].text() == "bidirectional" ? 2 : 1; }
  /// The default activations of one direction.
  Strings usual_activations() const;
  Strings activations(int64_t direction) const;
  /// The hidden state before the first step, and for LSTM also the cell state.
  Values initial_state() const;
  Value biases() const;
  /// The layer's outputs, with the last state of each sequence of length 0 set to zeros.
  Values zero_if_empty(Values outputs) const;

  /// Builds the layer as a loop for each direction.
  Values as_loops() const;

 private:
  class Cell;

  Op op_;
  const Values& inputs_;
  const Attributes& attributes_;
};

}  // namespace graphferry::passes
