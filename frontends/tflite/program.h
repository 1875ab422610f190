#pragma once

#include "frontends/android/context.h"
#include "frontends/tflite/file/model.h"

namespace graphferry::frontends::tflite {

/// The slot for the states that a recurrent operator overwrites.
inline constexpr const char* kStateSlot = "states";
/// The slot for the decoded boxes and the scores of a detector that ends before its NMS.
inline constexpr const char* kCandidateSlot = "candidates";

/// One entry point of a model, as a program over named variables.
struct Program {
  struct Input {
    std::string name;
    ir::Type type;
  };

  /// Returns the names of the quantized variables and outputs.
  std::set<std::string> quantized_names() const;

  std::vector<Input> inputs;
  std::vector<std::pair<std::string, ir::Tensor>> weights;
  /// The first value of each recurrent state that is not an input, as a scalar.
  std::vector<std::pair<std::string, ir::Tensor>> blank_states;
  common::SourceBlock main;
  support::Strings output_names;
  android::Variables variables;
  support::Strings warnings;
};

/// Builds the program of a signature, or of the first subgraph if `signature` is null.
Program make_program(const Model& model, const Signature* signature,
                     const common::ImportOptions& options, bool exposes_state);

}  // namespace graphferry::frontends::tflite
