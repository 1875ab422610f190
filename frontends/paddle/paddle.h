#pragma once

#include <filesystem>

#include "frontends/common/frontend.h"
#include "frontends/common/import.h"
#include "mappings/import_table.h"
#include "support/os/input_files.h"

namespace graphferry::frontends::paddle {

const common::Frontend& frontend();

struct Location {
  std::filesystem::path graph;
  /// A file of all the weights, or a folder with a file for each. Empty means beside the graph.
  std::filesystem::path weights;
  /// If true, missing weights give zeros and a warning. That is enough to inspect a graph.
  bool weights_are_optional = false;
  /// The weights file, if the caller already has it in memory. It takes precedence over `weights`.
  std::optional<support::MappedFile> held_weights = {};
};

/// Whether a file starts as a Paddle graph does, in protobuf or in JSON.
bool recognizes(std::string_view bytes);
/// Imports a Paddle model, and adds the other files that it reads to `files`.
common::Imported read(const support::MappedFile& file, const Location& location,
                      const common::ImportOptions& options, support::InputFiles& files);
const mappings::ImportTable& table();

}  // namespace graphferry::frontends::paddle
