#pragma once

#include "ir/base/mapped_file.h"
#include "mappings/import.h"
#include "mappings/import_table.h"
#include "mappings/translator.h"

namespace graphferry::frontends::onnx {

inline constexpr int64_t kLowestOpset = 7;
inline constexpr int64_t kHighestOpset = 22;

/// Whether a file starts as an ONNX model does.
bool recognizes(std::string_view bytes);
/// `data` is the model's one file of external data, if that is not where the model says.
mappings::Imported read(const ir::MappedFile& file, const mappings::ImportOptions& options,
                        const std::filesystem::path& data = {});
const mappings::ImportTable& table();

/// Builds one ONNX operator, by its row, within the translation of a model of any format. An absent
/// operand is left out.
ir::Values build(mappings::Translator& translator, const std::string& type,
                 const mappings::ImportRow& row, const ir::Values& operands,
                 const ir::Attributes& attributes, size_t result_count);

}  // namespace graphferry::frontends::onnx
