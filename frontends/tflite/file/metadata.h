#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/lists.h"

namespace graphferry::frontends::tflite {

/// Returns what a file says about its model, under the keys that docs/tflite.md lists. `buffer` is
/// the one named TFLITE_METADATA, and may be empty. `inputs` and `outputs` are the names of the
/// first subgraph's. Fails if the metadata or the archive after the model is damaged.
std::map<std::string, std::string> read_metadata(std::string_view file, std::string_view buffer,
                                                 const support::Strings& inputs,
                                                 const support::Strings& outputs);

}  // namespace graphferry::frontends::tflite
