#pragma once

#include "frontends/common/frontend.h"
#include "frontends/common/import.h"
#include "frontends/nnapi/model.h"
#include "ir/reference_data.h"

namespace graphferry::frontends::nnapi {

const common::Frontend& frontend();

/// Returns the operator table from mappings/nnapi.
const mappings::ImportTable& table();
/// Returns Android's name for an operation code.
std::string operation_name(int64_t code);

/// Translates a finished model, and records its quantized tensors in `reference_data`. An input
/// that has to be a constant takes its value from the recording in `reference_data`, if there is
/// one.
common::Imported read(const Model& model, const common::ImportOptions& options,
                      ir::ReferenceData& reference_data);

}  // namespace graphferry::frontends::nnapi
