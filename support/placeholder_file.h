#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/os/mapped_file.h"

namespace graphferry::support {

/// If the bytes are a placeholder file (a Git LFS or git-annex pointer, or a web page from a failed
/// download), returns a message that says so and what to do.
std::optional<std::string> describe_placeholder_file(std::string_view bytes);
/// Fails with the file's name and that message if the file is a placeholder.
void reject_placeholder_file(const MappedFile& file);

}  // namespace graphferry::support
