#pragma once

#include "driver/load.h"
#include "driver/staged_model.h"

namespace graphferry::driver {

/// Writes the model, reads it back and checks it. The caller commits it unless there is a mismatch.
/// `location` prefixes errors from writing. Fails if the model or the report would replace a file
/// that the conversion reads.
ConvertResult write_and_check(const Loaded& model, const std::string& location, StagedModel& staged,
                              const ConvertOptions& options);

}  // namespace graphferry::driver
