#pragma once

#include "frontends/common/frontend.h"
#include "frontends/common/import.h"
#include "frontends/common/translator.h"
#include "mappings/import_table.h"
#include "support/os/input_files.h"

namespace graphferry::frontends::onnx {

const common::Frontend& frontend();

inline constexpr int64_t kLowestOpset = 7;
inline constexpr int64_t kHighestOpset = 27;

/// How to find the weights that a model keeps in other files.
struct ExternalData {
  /// Overrides the path of the model's only external data file.
  std::filesystem::path moved = {};
  /// If true, a missing file gives zeros and a warning. That is enough to inspect a graph.
  bool is_optional = false;
};

/// Whether a file starts as an ONNX model does.
bool recognizes(std::string_view bytes);
/// Imports an ONNX model, and adds the external data files that it reads to `files`.
common::Imported read(const support::MappedFile& file, const ExternalData& data,
                      const common::ImportOptions& options, support::InputFiles& files);
const mappings::ImportTable& table();

/// Builds one ONNX operator from its row, while a model of any format is being translated. Absent
/// operands are omitted.
ir::Values build(common::Translator& translator, const std::string& type,
                 const mappings::ImportRow& row, const ir::Values& operands,
                 const ir::Attributes& attributes, size_t result_count);

}  // namespace graphferry::frontends::onnx
