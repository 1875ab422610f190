#pragma once

#include <onnx/defs/parser.h>

#include "tests/support/support.h"

namespace graphferry::testing {

/// `text` is a graph in ONNX's text syntax, which functions may follow.
inline ::onnx::ModelProto parsed(int opset, const std::string& text) {
  ::onnx::ModelProto model;
  const std::string whole =
      fmt::format(R"(<ir_version: 8, opset_import: ["": {}, "my": 1]> {})", opset, text);
  const auto status = ::onnx::OnnxParser::Parse(model, whole.c_str());
  EXPECT_TRUE(status.IsOK()) << status.ErrorMessage();
  return model;
}

}  // namespace graphferry::testing
