#pragma once

#include "ir/base/mapped_file.h"
#include "mappings/import.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::cntk {

/// Whether a file starts as CNTK's do, in either version. Trainer state counts, to be explained.
bool recognizes(std::string_view bytes);
mappings::Imported read(const ir::MappedFile& file, const mappings::ImportOptions& options);
const mappings::ImportTable& table();

}  // namespace graphferry::frontends::cntk
