#pragma once

#include <string_view>
#include <vector>

namespace graphferry::mappings {

struct TableFile {
  std::string_view path;  ///< Relative to mappings/.
  std::string_view text;
};

/// The YAML files of this folder, which the build compiles in.
std::vector<TableFile> embedded_files();

}  // namespace graphferry::mappings
