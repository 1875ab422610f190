#pragma once

#include <filesystem>
#include <string>

namespace graphferry::support {

/// The path of `name`, which the file `model` gave, in `folder`. Fails if it leads out of there,
/// by itself or through a symbolic link. A link may lead to where `model` really lies, as the links
/// of a download cache do.
std::filesystem::path confined_path(const std::filesystem::path& folder, const std::string& name,
                                    const std::filesystem::path& model);

}  // namespace graphferry::support
