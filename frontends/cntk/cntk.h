#pragma once

#include "frontends/common/import.h"
#include "mappings/import_table.h"
#include "support/os/mapped_file.h"

namespace graphferry::frontends::cntk {

/// Whether a file starts as CNTK's do, in either version. Trainer state counts, to be explained.
bool recognizes(std::string_view bytes);
common::Imported read(const support::MappedFile& file, const common::ImportOptions& options);
const mappings::ImportTable& table();

}  // namespace graphferry::frontends::cntk
