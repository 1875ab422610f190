#pragma once

#include "ir/base/mapped_file.h"
#include "mappings/import.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::onnx {

/// Whether a file starts as an ONNX model does.
bool recognizes(std::string_view bytes);
mappings::Imported read(const ir::MappedFile& file, const mappings::ImportOptions& options);
const mappings::ImportTable& table();

}  // namespace graphferry::frontends::onnx
