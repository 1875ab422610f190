#pragma once

#include "frontends/cntk/lower/lowering.h"

namespace graphferry::frontends::cntk {

/// The operands of an ONNX LSTM, GRU or RNN. The first axis of each has one entry per direction.
struct Layer {
  /// Runs the layer on `x`. Returns the output sequence as [batch, time, directions * hidden], then
  /// the final value of each state as [directions, batch, hidden].
  Values run(const Minibatch& x) const;

  Op op;
  Attributes attributes;
  Value input_weights;
  Value state_weights;
  Value biases;
  /// An absent value means that the state starts as zeros.
  Values initial_states = {};
  Value peepholes = {};
};

/// A recurrence that was recognized as an LSTM, a GRU or a simple RNN.
struct Cell {
  /// The layer, without its direction and initial states, which the caller sets.
  Layer layer;
  Minibatch input;
  /// The index of the delay that carries the output, then for an LSTM that of the cell state.
  Ints states;
};

/// Matches the body of a recurrence against the standard cells. Every delay must have an offset of
/// 1 and `hidden` elements. A gate may be written in any linear form: fused or separate,
/// stabilized, or spliced.
std::optional<Cell> recognize_cell(Translator& translator, const common::SourceBlock& body,
                                   int64_t hidden);

}  // namespace graphferry::frontends::cntk
