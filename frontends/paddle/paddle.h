#pragma once

#include <filesystem>

#include "ir/base/input_files.h"
#include "mappings/import.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::paddle {

struct Location {
  std::filesystem::path graph;
  /// A file of all the weights, or a folder with a file for each. Empty means beside the graph.
  std::filesystem::path weights;
  /// Where no weights are found, go on with zeros and a warning. That is enough to inspect a graph.
  bool weights_are_optional = false;
  /// All the weights, where the caller holds them. It goes before `weights`.
  std::optional<ir::MappedFile> held_weights = {};
};

/// Whether a file starts as a Paddle graph does, in protobuf or in JSON.
bool recognizes(std::string_view bytes);
/// Adds the side files that it reads to `files`.
mappings::Imported read(const ir::MappedFile& file, const Location& location,
                        const mappings::ImportOptions& options, ir::InputFiles& files);
const mappings::ImportTable& table();

}  // namespace graphferry::frontends::paddle
