#pragma once

#include "backends/common/obstacles.h"
#include "driver/load.h"

// Finds what keeps a model from a target, and flags that get around it.
namespace graphferry::driver {

/// Runs the passes of a conversion to `output`, and returns what the target refuses.
backends::common::Obstacles obstacles_for(const Loaded& model, const std::filesystem::path& output,
                                          const ConvertOptions& options);

/// Returns flags to add to a conversion that the target has refused, quoted for a POSIX shell, or
/// "" if none are found. They have been tried, up to the point of writing the file.
std::string find_remedy(const Source& source, const std::filesystem::path& output,
                        const ConvertOptions& options);

}  // namespace graphferry::driver
