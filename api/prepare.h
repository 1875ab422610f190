#pragma once

#include "api/load.h"

namespace graphferry::api {

/// Changes a model that was just read, as its source's options ask.
void adapt(Loaded& model, const Source& source);

/// The graph to write as ONNX: optimized, in the precision and with the metadata asked for.
ir::Graph prepare_for_onnx(const Loaded& model, const ConvertOptions& options,
                           ir::Strings& warnings);

}  // namespace graphferry::api
