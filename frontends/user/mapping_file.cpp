#include "frontends/user/mapping_file.h"

#include "frontends/onnx/onnx.h"
#include "frontends/paddle/paddle.h"
#include "frontends/tflite/tflite.h"
#include "frontends/user/mapping_steps.h"
#include "frontends/user/whitespace.h"
#include "support/error.h"

namespace graphferry::frontends::user {
namespace {

namespace onnx = frontends::onnx;
using mappings::Document;
using mappings::ImportRow;
using mappings::ImportTable;

constexpr int64_t kFormatVersion = 1;
constexpr int64_t kDefaultOpset = 17;
constexpr size_t kMaxBytes = size_t{1} << 20;
/// The prefix of custom operators in Paddle 3's JSON, which has a separate dialect for them.
constexpr std::string_view kCustomDialect = "custom_op.";

/// Returns the table that a user's rows extend. It is null for CNTK, where the rows describe user
/// functions, whose names are unrelated to CNTK's own operators.
const ImportTable* built_in_table(const std::string& format) {
  return format == "paddle"   ? &frontends::paddle::table()
         : format == "onnx"   ? &onnx::table()
         : format == "tflite" ? &frontends::tflite::table()
                              : nullptr;
}

ImportRow parse_definition(const Document& spec, int64_t opset) {
  ImportRow row;
  row.location = spec.location();
  row.names = {spec["op"].text()};
  row.inputs = spec["inputs"] ? parse_names(spec["inputs"]) : support::Strings{"X"};
  row.outputs = spec["outputs"] ? parse_names(spec["outputs"]) : support::Strings{"Out"};
  if (row.outputs.empty()) spec["outputs"].fail("an operator needs an output");
  row.pir = {{}, row.inputs, row.outputs, ""};
  row.ignored = ignored_names(spec["ignore"]);
  for (const Document& attribute : spec["attrs"].entries()) {
    const std::string& name = attribute.key();
    if (support::contains(row.inputs, name)) attribute.fail(name + " is already an input");
    row.arguments.push_back(
        {name, {name}, attribute ? std::optional(attribute.value()) : std::nullopt, {}});
  }
  row.steps = parse_steps(spec["steps"], row, opset);
  return row;
}

void define(const Document& spec, int64_t opset, ImportTable& table) {
  const ImportRow row = parse_definition(spec, opset);
  std::string name = row.names[0];
  if (name.starts_with(kCustomDialect)) name.erase(0, kCustomDialect.size());
  table.add(name, row);
  table.add_pir(name, row);
  table.add_pir(std::string(kCustomDialect) + name, row);
}

/// Adds to the attributes and inputs that a built-in operator's rows ignore.
void amend(const Document& spec, const ImportTable* built_in, ImportTable& table) {
  const std::string& name = spec["op"].text();
  if (!spec["ignore"] || spec["inputs"] || spec["outputs"] || spec["attrs"])
    spec.fail("a row needs steps, unless it has only op and ignore");
  const support::Strings ignored = ignored_names(spec["ignore"]);
  const auto amended = [&](ImportRow row) {
    for (const std::string& setting : ignored) {
      if (row.declares(setting))
        spec["ignore"].fail(fmt::format("{} can't ignore {}, which it reads", name, setting));
    }
    row.location = spec.location();
    row.ignored = support::concatenated(row.ignored, ignored);
    return row;
  };
  const size_t before = table.rows().size();
  if (built_in != nullptr) {
    for (const ImportRow& row : built_in->rows()) {
      if (support::contains(row.names, name)) table.add(name, amended(row));
      if (support::contains(row.pir.names, name)) table.add_pir(name, amended(row));
    }
  }
  if (table.rows().size() == before) spec.fail(name + " is not built in, so its row needs steps");
}

void add_file(const Document& file, UserTables& tables) {
  if (!file.is_map() || !file["version"])
    file.fail(fmt::format("a mapping file needs the line 'version: {}'", kFormatVersion));
  if (file["version"].integer_or(0) != kFormatVersion) {
    file["version"].fail(fmt::format("it is in version {} of the format, and only {} is known",
                                     file["version"].text(), kFormatVersion));
  }
  const support::Strings formats = {"paddle", "onnx", "cntk", "tflite"};
  file.allow_keys(support::concatenated({"version", "opset"}, formats));
  const int64_t opset = file["opset"].integer_or(kDefaultOpset);
  if (opset < onnx::kLowestOpset || opset > onnx::kHighestOpset) {
    file["opset"].fail(
        fmt::format("the opset must be from {} to {}", onnx::kLowestOpset, onnx::kHighestOpset));
  }
  for (const std::string& format : formats) {
    for (const Document& spec : file[format].items()) {
      spec.allow_keys({"op", "inputs", "outputs", "attrs", "ignore", "steps"});
      if (spec["op"].text().empty()) spec.fail("a row needs op, the operator's name");
      const ImportTable* built_in = built_in_table(format);
      ImportTable& table =
          tables.try_emplace(format, std::vector<Document>(), built_in).first->second;
      if (spec["steps"]) {
        define(spec, opset, table);
      } else {
        amend(spec, built_in, table);
      }
    }
  }
}

}  // namespace

UserTables read_mapping_files(const std::vector<support::MappedFile>& files) {
  UserTables tables;
  for (const support::MappedFile& file : files) {
    const std::string path = file.path().string();
    support::require(file.bytes().size() <= kMaxBytes, "{}: a mapping file may have at most {} MiB",
                     path, kMaxBytes >> 20);
    reject_false_spaces(path, file.bytes());
    try {
      add_file(Document::parse({path, file.bytes()}), tables);
    } catch (const support::Error& error) {
      // A tab is valid within brackets, so it is blamed only if something has gone wrong.
      const std::optional<int64_t> line = first_line_indented_by_tab(file.bytes());
      if (!line || error.kind() != support::Error::Kind::BadInput) throw;
      support::fail("{}\n{}:{}: this line is indented with a tab, but YAML needs spaces",
                    error.what(), path, *line);
    }
  }
  return tables;
}

}  // namespace graphferry::frontends::user
