#pragma once

#include "driver/load.h"

namespace graphferry::driver {

/// Applies the source's `dequantize` and `channels_first` options to a loaded model.
void adapt(Loaded& model, const Source& source);

/// Returns the graph to write as ONNX, with the requested optimization, precision and metadata.
ir::Graph prepare_for_onnx(const Loaded& model, const ConvertOptions& options,
                           support::Strings& warnings);

}  // namespace graphferry::driver
