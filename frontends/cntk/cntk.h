#pragma once

#include "frontends/common/frontend.h"
#include "frontends/common/import.h"
#include "mappings/import_table.h"
#include "support/os/mapped_file.h"

namespace graphferry::frontends::cntk {

const common::Frontend& frontend();

/// Returns whether the bytes start like a CNTK v1 or v2 file. Trainer state is recognized too, so
/// that `read` can explain why it can't be converted.
bool recognizes(std::string_view bytes);
common::Imported read(const support::MappedFile& file, const common::ImportOptions& options);
/// Returns the operator table from mappings/cntk.
const mappings::ImportTable& table();

}  // namespace graphferry::frontends::cntk
