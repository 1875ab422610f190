#pragma once

#include <filesystem>

#include "frontends/common/import.h"
#include "support/os/input_files.h"

namespace graphferry::frontends::paddle {

/// PaddleOCR saves a recognizer's characters in an inference.yml beside the graph. OCR runtimes
/// look for them in the metadata, under `character`, one to a line.
void add_characters(const std::filesystem::path& graph, common::Imported& model,
                    support::InputFiles& files);

}  // namespace graphferry::frontends::paddle
