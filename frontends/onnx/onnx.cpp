#include "frontends/onnx/onnx.h"

#include "frontends/onnx/lower/lowering.h"
#include "frontends/onnx/program.h"

namespace graphferry::frontends::onnx {
namespace {

Values results_of(OpView& op) {
  return op.row().lowering.empty() ? op.emit_row() : lowerings().of(op.row())(op);
}

class OnnxTranslator : public common::Translator {
 public:
  using Translator::Translator;

 private:
  void lower(const common::SourceOp& op) override {
    common::OpView view(op, *this);
    view.finish(results_of(view));
  }
};

}  // namespace

const common::LoweringRegistry<Lowering>& lowerings() {
  static const common::LoweringRegistry<Lowering> registry(
      table(), {arithmetic_lowerings(), control_lowerings(), image_lowerings(), layout_lowerings(),
                reduction_lowerings(), window_lowerings()});
  return registry;
}

Op function_of(OpView& op) {
  return *find_op(op.row().find_switch("function") != nullptr ? op["function"].text()
                                                              : op.source().type);
}

bool recognizes(std::string_view bytes) {
  // The first field is the IR version, a small number. Opset 7 came with version 3.
  return bytes.size() > 2 && bytes[0] == 0x08 && 3 <= bytes[1] && bytes[1] < 32;
}

const mappings::ImportTable& table() {
  static const mappings::ImportTable table(mappings::Document::embedded("onnx/import.yaml"));
  return table;
}

Values build(common::Translator& translator, const std::string& type,
             const mappings::ImportRow& row, const Values& operands, const Attributes& attributes,
             size_t result_count) {
  common::SourceOp op;
  op.type = type;
  op.row = &row;
  op.attributes = attributes;
  op.inputs = name_slots(
      map(operands, [&](Value x) { return x ? translator.hold(x) : std::string(); }), row.inputs);
  op.outputs = name_slots(Strings(result_count, "result"), row.outputs);
  OpView view(op, translator);
  Values results = results_of(view);
  view.refuse_unread();
  return results;
}

common::Imported read(const support::MappedFile& file, const ExternalData& data,
                      const common::ImportOptions& options, support::InputFiles& files) {
  const Program program = decode(file, options.table_or(table), data, files);
  if (program.opset < kLowestOpset || program.opset > kHighestOpset) {
    support::refuse("it has ONNX opset {}, and only {} to {} are supported", program.opset,
                    kLowestOpset, kHighestOpset);
  }
  common::Imported result;
  result.format = fmt::format("ONNX opset {}", program.opset);
  result.warnings = program.warnings;
  {
    OnnxTranslator translator(table(), options, result);
    for (const auto& [name, type] : program.inputs) translator.add_input(name, type);
    for (const auto& [name, tensor] : program.weights) translator.add_weight(name, tensor);
    translator.translate(program.main, program.main.results, program.declared_types);
  }
  result.graph.metadata = program.metadata;
  return result;
}

}  // namespace graphferry::frontends::onnx
