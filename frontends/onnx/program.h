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
  /// Of the outputs for which the file declares one.
  std::map<std::string, int64_t> output_ranks;
  std::map<std::string, std::string> metadata;
};

Program decode(const ir::MappedFile& file);

}  // namespace graphferry::frontends::onnx
