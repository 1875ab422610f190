#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// What was given in place of a model, and what to do about it.
namespace graphferry::driver {

/// For a file that no reader takes, as far as its first and last bytes tell.
std::string describe_foreign(std::string_view bytes);
/// For a folder in which no reader takes any file.
std::string describe_foreign_folder(const std::filesystem::path& folder);

}  // namespace graphferry::driver
