#pragma once

#include <filesystem>

#include "ir/base/input_files.h"
#include "mappings/import.h"

namespace graphferry::frontends::paddle {

/// PaddleOCR saves a recognizer's characters in an inference.yml beside the graph. OCR runtimes
/// look for them in the metadata, under `character`, one to a line.
void add_characters(const std::filesystem::path& graph, mappings::Imported& model,
                    ir::InputFiles& files);

}  // namespace graphferry::frontends::paddle
