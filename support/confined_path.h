#pragma once

#include <filesystem>
#include <string>

namespace graphferry::support {

/// Resolves `name`, a file name found in `model`, within `folder`. Fails if the path leaves the
/// folder, directly or through a symbolic link. A link may point into the folder of the real
/// `model` file, as links in a download cache do.
std::filesystem::path confined_path(const std::filesystem::path& folder, const std::string& name,
                                    const std::filesystem::path& model);

}  // namespace graphferry::support
