#pragma once

#include "frontends/common/import.h"
#include "frontends/common/translator.h"
#include "mappings/import_table.h"
#include "support/os/input_files.h"

namespace graphferry::frontends::onnx {

inline constexpr int64_t kLowestOpset = 7;
inline constexpr int64_t kHighestOpset = 22;

/// How to find the weights that a model keeps in other files.
struct ExternalData {
  /// The model's one such file, if that is not where the model says.
  std::filesystem::path moved = {};
  /// Where a file is missing, go on with zeros and a warning. That is enough to inspect a graph.
  bool is_optional = false;
};

/// Whether a file starts as an ONNX model does.
bool recognizes(std::string_view bytes);
/// Adds the files of external data that it reads to `files`.
common::Imported read(const support::MappedFile& file, const ExternalData& data,
                      const common::ImportOptions& options, support::InputFiles& files);
const mappings::ImportTable& table();

/// Builds one ONNX operator, by its row, within the translation of a model of any format. An absent
/// operand is left out.
ir::Values build(common::Translator& translator, const std::string& type,
                 const mappings::ImportRow& row, const ir::Values& operands,
                 const ir::Attributes& attributes, size_t result_count);

}  // namespace graphferry::frontends::onnx
