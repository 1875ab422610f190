#pragma once

#include "mappings/import_table.h"
#include "support/os/mapped_file.h"

// Reads the mapping files that users write; docs/mappings.md defines the format. Unlike the
// built-in tables, they never name IR operators or lowerings, so those can change without breaking
// a user's file.
namespace graphferry::frontends::user {

/// Maps a format ("paddle", "onnx" or "cntk") to the user's table for it. A format that no file
/// mentions has no entry.
using UserTables = std::map<std::string, mappings::ImportTable, std::less<>>;

UserTables read_mapping_files(const std::vector<support::MappedFile>& files);

}  // namespace graphferry::frontends::user
