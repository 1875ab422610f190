#include "frontends/paddle/paddle.h"

#include "formats/paddle/wire.h"
#include "frontends/paddle/characters.h"
#include "frontends/paddle/translator.h"
#include "frontends/paddle/versions.h"
#include "frontends/paddle/weights.h"
#include "support/error.h"

namespace graphferry::frontends::paddle {
namespace {

/// Refuses every use of a SELECTED_ROWS table except a lookup. We convert such a table to a dense
/// one, which is equivalent only for lookups.
void refuse_other_uses_of_sparse_tables(Program& program) {
  for (const Declaration& table : program.parameters) {
    if (!table.is_sparse) continue;
    for_each_op(program.main, [&](common::SourceOp& op) {
      if (op.type.starts_with("lookup_table") || op.type == "embedding") return;
      for (const auto& [slot, variables] : op.inputs) {
        if (support::contains(variables, table.name))
          op.refusal = "only an embedding lookup can read a SELECTED_ROWS table";
      }
    });
  }
}

}  // namespace

ir::Type Declaration::type() const {
  ir::Shape shape;
  for (int64_t size : dims)
    shape.push_back(size >= 0 ? ir::Dim(size)
                              : ir::Dim::symbol(fmt::format("{}_dim{}", name, shape.size())));
  return {dtype, shape};
}

std::optional<ir::DType> complex_part_type(const ir::Attribute& type) {
  const std::string name = type.is_text() ? type.text() : std::to_string(type.integer());
  if (name == "23" || name == "0.t_c64" || name == "complex64") return ir::DType::Float32;
  if (name == "24" || name == "0.t_c128" || name == "complex128") return ir::DType::Float64;
  return std::nullopt;
}

Declaration declare_tensor(const std::string& name, const ir::Attribute& type, support::Ints dims,
                           bool is_sparse) {
  if (const std::optional<ir::DType> part = complex_part_type(type))
    return {name, *part, support::concatenated(std::move(dims), {2}), is_sparse, true};
  const ir::DType dtype = type.is_text() ? paddle_wire::element_type(type.text())
                                         : paddle_wire::element_type(type.integer());
  return {name, dtype, std::move(dims), is_sparse};
}

std::optional<ir::Type> type_if_supported(const std::function<Declaration()>& decode) {
  try {
    return decode().type();
  } catch (const support::Error& error) {
    if (error.kind() != support::Error::Kind::Unsupported) throw;
    return std::nullopt;
  }
}

void Program::declare(const std::string& variable, const std::function<Declaration()>& decode) {
  if (const std::optional<ir::Type> type = type_if_supported(decode))
    declared_types.emplace(variable, *type);
}

bool recognizes(std::string_view bytes) { return is_protobuf_graph(bytes) || is_json_graph(bytes); }

const mappings::ImportTable& table() {
  static const mappings::ImportTable table(mappings::Document::embedded("paddle/ops/"));
  return table;
}

common::Imported read(const support::MappedFile& file, const Location& location,
                      const common::ImportOptions& options, support::InputFiles& files) {
  const auto decode = is_protobuf_graph(file.bytes()) ? read_protobuf_graph : read_json_graph;
  Program program = decode(file.bytes(), options.table_or(table));
  bring_up_to_date(program);
  refuse_other_uses_of_sparse_tables(program);
  if (program.output_names.empty()) {
    support::refuse(
        "it has no outputs, so it is a training program. Export an inference model with "
        "paddle.jit.save or paddle.static.save_inference_model");
  }

  common::Imported result;
  result.format = program.format;
  result.framework = "paddle";
  const auto numbers_of = [](Release number) {
    return std::pair<int, int>(std::min<Release>(number / release(1, 0), INT_MAX),
                               number % release(1, 0) / release(0, 1));
  };
  result.releases = {numbers_of(program.same_since), numbers_of(program.same_before)};
  std::optional<ir::Tensors> weights = load_weights(program.parameters, location, files);
  if (!weights) {
    const std::string missing =
        fmt::format("its weights are not beside it, as {}, __params__, params or a file for each",
                    location.graph.filename().replace_extension(".pdiparams").string());
    support::require(location.weights_are_optional, "{}; give their path with --params", missing);
    result.warnings.push_back(missing);
    weights = zero_weights(program.parameters);
  }
  {
    Translator translator(program, options, result);
    translator.add_inputs_and_weights(*weights);
    translator.translate(program.main, program.output_names, program.declared_types);
    if (result.obstacles.empty()) result.obstacles = translator.obstacles_from_state(*weights);
  }
  add_characters(location.graph, result, files);
  return result;
}

}  // namespace graphferry::frontends::paddle
