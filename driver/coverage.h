#pragma once

#include <string>

namespace graphferry::driver {

/// Whether the tests compare a supported operator with outputs recorded in the real framework.
/// That holds for all but those in mappings/unrecorded.yaml.
bool is_recorded(const std::string& format, const std::string& op);

}  // namespace graphferry::driver
