#pragma once

#include "frontends/onnx/onnx.h"
#include "mappings/source.h"

namespace graphferry::frontends::onnx {

/// An ONNX model in the neutral form, with weights that are views of the file.
struct Program {
  int64_t opset = 0;
  std::vector<std::pair<std::string, ir::Type>> inputs;
  std::vector<std::pair<std::string, ir::Tensor>> weights;
  mappings::SourceBlock main;
  /// Those that have a rank.
  std::map<std::string, ir::Type> declared_types;
  std::map<std::string, std::string> metadata;
  ir::Strings warnings;
};

Program decode(const ir::MappedFile& file, const mappings::ImportTable& table,
               const ExternalData& data, ir::InputFiles& files);

/// Puts positional operands into the slots that a row names. An empty variable is left out.
mappings::Slots name_slots(const ir::Strings& variables, const ir::Strings& slots);

}  // namespace graphferry::frontends::onnx
