#pragma once

#include <optional>
#include <vector>

#include "support/os/mapped_file.h"

namespace graphferry::driver {

/// If the file is a .tar, .tar.gz or .zip archive, returns the regular files in it. Each has a path
/// below the archive's, as in `det.tar/det/inference.json`. They are only in memory, so no name or
/// link in an archive can affect the disk.
std::optional<std::vector<support::MappedFile>> unpack(const support::MappedFile& file);

}  // namespace graphferry::driver
