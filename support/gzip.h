#pragma once

#include <cstdint>
#include <string_view>

namespace graphferry::support {

bool is_gzip(std::string_view bytes);

/// Returns the unpacked size, or any larger number than `max_size` as soon as it passes that. Fails
/// if the data or its checksum is wrong. libarchive doesn't verify the checksum, so call this
/// first.
uint64_t verify_gzip(std::string_view bytes, uint64_t max_size);

}  // namespace graphferry::support
