#pragma once

#include "frontends/cntk/lower/lowering.h"

namespace graphferry::frontends::cntk {

/// A recurrent layer in ONNX's terms, with one entry along the first axis for each direction.
struct Layer {
  /// The steps of `x`, as [batch, steps, directions * hidden], then each state's last value, as
  /// [directions, batch, hidden].
  Values run(const Minibatch& x) const;

  Op op;
  Attributes attributes;
  Value input_weights;
  Value state_weights;
  Value biases;
  /// Absent for zeros.
  Values initial_states = {};
  Value peepholes = {};
};

/// A recurrence that turns out to be an LSTM, a GRU or a plain RNN.
struct Cell {
  /// It lacks a direction and initial states.
  Layer layer;
  Minibatch input;
  /// The numbers of the delays that carry the output, and then an LSTM's memory.
  Ints states;
};

/// Reads the arithmetic of one step, whose delays all have an offset of 1 and `hidden` elements.
/// Gates may be spelled in any way that is linear: fused or apart, stabilized, or spliced.
std::optional<Cell> recognize_cell(Translator& translator, const common::SourceBlock& step,
                                   int64_t hidden);

}  // namespace graphferry::frontends::cntk
