#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/archive.h"

// Error messages for files that are not supported models, with advice on what to do.
namespace graphferry::driver {

/// Describes a file that no frontend recognizes, judging by its first and last bytes.
std::string describe_foreign(std::string_view bytes);
/// Returns the format of a file that starts like an archive that we unpack. Other formats that use
/// zip, such as PyTorch's, don't count.
std::optional<support::ArchiveReader::Format> archive_format_of(std::string_view bytes);
/// Describes a folder in which no frontend recognizes any file.
std::string describe_foreign_folder(const std::filesystem::path& folder);

}  // namespace graphferry::driver
