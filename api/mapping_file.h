#pragma once

#include "ir/base/mapped_file.h"
#include "mappings/import_table.h"

// Users' own mappings, whose format docs/mappings.md defines. Unlike the built-in tables, they name
// nothing of the IR or the lowerings, so that those can change without breaking a user's file.
namespace graphferry::api {

/// By format: "paddle", "onnx" or "cntk". One that no file mentions has none.
using UserTables = std::map<std::string, mappings::ImportTable, std::less<>>;

UserTables read_mapping_files(const std::vector<ir::MappedFile>& files);

}  // namespace graphferry::api
