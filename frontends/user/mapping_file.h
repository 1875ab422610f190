#pragma once

#include "mappings/import_table.h"
#include "support/os/mapped_file.h"

// Users' own mappings, whose format docs/mappings.md defines. Unlike the built-in tables, they name
// nothing of the IR or the lowerings, so that those can change without breaking a user's file.
namespace graphferry::frontends::user {

/// By format: "paddle", "onnx" or "cntk". One that no file mentions has none.
using UserTables = std::map<std::string, mappings::ImportTable, std::less<>>;

UserTables read_mapping_files(const std::vector<support::MappedFile>& files);

}  // namespace graphferry::frontends::user
