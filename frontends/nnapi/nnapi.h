#pragma once

#include "frontends/common/import.h"
#include "frontends/nnapi/model.h"
#include "ir/reference_data.h"

namespace graphferry::frontends::nnapi {

/// Translates a finished model, and records its quantized tensors in `reference_data`. An input
/// that has to be a constant takes its value from the recording in `reference_data`, if there is
/// one.
common::Imported read(const Model& model, const common::ImportOptions& options,
                      ir::ReferenceData& reference_data);

}  // namespace graphferry::frontends::nnapi
