#pragma once

#include "frontends/common/source.h"
#include "frontends/onnx/onnx.h"

namespace graphferry::frontends::onnx {

/// An ONNX model in the format-neutral form. Its weights are views into the file.
struct Program {
  int64_t opset = 0;
  std::vector<std::pair<std::string, ir::Type>> inputs;
  std::vector<std::pair<std::string, ir::Tensor>> weights;
  common::SourceBlock main;
  /// The declared types that have a known rank.
  std::map<std::string, ir::Type> declared_types;
  std::map<std::string, std::string> metadata;
  support::Strings warnings;
};

Program decode(const support::MappedFile& file, const mappings::ImportTable& table,
               const ExternalData& data, support::InputFiles& files);

/// Puts positional operands into the slots that a row names. An empty variable is left out.
common::Slots name_slots(const support::Strings& variables, const support::Strings& slots);

}  // namespace graphferry::frontends::onnx
