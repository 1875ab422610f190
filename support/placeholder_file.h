#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/os/mapped_file.h"

namespace graphferry::support {

/// If the bytes are what a download gives in place of any file, says so and what to do about it.
std::optional<std::string> describe_placeholder_file(std::string_view bytes);
/// Fails with that description, after the name of the file.
void reject_placeholder_file(const MappedFile& file);

}  // namespace graphferry::support
