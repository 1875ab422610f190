#pragma once

#include "driver/load.h"
#include "driver/staged_model.h"

namespace graphferry::driver {

/// Writes the model, reads it back and checks it. The caller commits it if the result is accepted.
/// `location` prefixes errors from writing. Fails if the model or the report would replace a file
/// that the conversion reads.
ConvertResult write_and_check(const Loaded& model, const std::string& location, StagedModel& staged,
                              const ConvertOptions& options);

/// Loads the model as the target wants it, and calls `write_and_check`. If a named target refuses
/// the model, the error ends with flags that would get around that.
ConvertResult load_write_and_check(const Source& source, const std::filesystem::path& output,
                                   StagedModel& staged, const ConvertOptions& options);

}  // namespace graphferry::driver
