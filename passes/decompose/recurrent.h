#pragma once

#include "ir/graph.h"
#include "passes/prelude.h"

namespace graphferry::passes {

/// A view of an RNN, GRU or LSTM node that supplies defaults for optional operands and attributes.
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

  /// Returns an operand, or an absent value if the node doesn't have it.
  Value input(size_t index) const { return index < inputs_.size() ? inputs_[index] : Value(); }
  int64_t directions() const { return attributes_["direction"].text() == "bidirectional" ? 2 : 1; }
  /// The default activations of one direction.
  Strings default_activations() const;
  Strings activations(int64_t direction) const;
  /// Returns the hidden state before the first time step, and for LSTM also the cell state.
  Values initial_state() const;
  Value biases() const;
  /// Returns `outputs` with the final state of each zero-length sequence set to zeros.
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
