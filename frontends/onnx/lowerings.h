#pragma once

#include <map>
#include <string>

#include "mappings/op_view.h"

namespace graphferry::frontends::onnx {

/// The functions that rows of mappings/onnx/import.yaml name.
const std::map<std::string, ir::Values (*)(mappings::OpView&)>& lowerings();

}  // namespace graphferry::frontends::onnx
