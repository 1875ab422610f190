#pragma once

#include <filesystem>

#include "frontends/common/import.h"
#include "support/os/input_files.h"

namespace graphferry::frontends::paddle {

/// Copies a text recognizer's character list into the model's metadata. PaddleOCR saves the list in
/// an inference.yml beside the graph, and OCR runtimes expect it under the key `character`, one per
/// line.
void add_characters(const std::filesystem::path& graph, common::Imported& model,
                    support::InputFiles& files);

}  // namespace graphferry::frontends::paddle
