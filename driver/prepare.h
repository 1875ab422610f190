#pragma once

#include "driver/load.h"

namespace graphferry::driver {

/// Changes a model that was just read, as its source's options ask.
void adapt(Loaded& model, const Source& source);

/// The graph to write as ONNX: optimized, in the precision and with the metadata asked for.
ir::Graph prepare_for_onnx(const Loaded& model, const ConvertOptions& options,
                           support::Strings& warnings);

}  // namespace graphferry::driver
