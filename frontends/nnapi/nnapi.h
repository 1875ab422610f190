#pragma once

#include "frontends/nnapi/model.h"
#include "mappings/evidence.h"
#include "mappings/import.h"

namespace graphferry::frontends::nnapi {

/// Translates a finished model, and adds to `evidence` which of its tensors are quantized. An input
/// that has to be a constant takes its value from the evidence's recording, if there is one.
mappings::Imported read(const Model& model, const mappings::ImportOptions& options,
                        mappings::Evidence& evidence);

}  // namespace graphferry::frontends::nnapi
