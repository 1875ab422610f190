#include "frontends/onnx/onnx.h"

#include "frontends/onnx/lower/lowering.h"
#include "frontends/onnx/program.h"

namespace graphferry::frontends::onnx {
namespace {

constexpr int64_t kLowestOpset = 7;
constexpr int64_t kHighestOpset = 22;

class OnnxTranslator : public mappings::Translator {
 public:
  using Translator::Translator;

 private:
  void lower(const mappings::SourceOp& op) override {
    mappings::OpView view(op, *this);
    view.finish(op.row->op ? view.emit_row() : lowerings().at(op.row->lowering)(view));
  }
};

}  // namespace

const Lowerings& lowerings() {
  static const Lowerings all = [] {
    Lowerings merged;
    for (auto family : {arithmetic_lowerings, control_lowerings, image_lowerings, layout_lowerings,
                        reduction_lowerings, window_lowerings})
      merged.merge(family());
    return merged;
  }();
  return all;
}

Op function_of(OpView& op) {
  return *find_op(op.has("function") ? op["function"].text() : op.source().type);
}

bool recognizes(std::string_view bytes) {
  // The first field is the IR version, a small number. Opset 7 came with version 3.
  return bytes.size() > 2 && bytes[0] == 0x08 && 3 <= bytes[1] && bytes[1] < 32;
}

const mappings::ImportTable& table() {
  static const mappings::ImportTable table(mappings::Document::embedded("onnx/import.yaml"));
  return table;
}

mappings::Imported read(const ir::MappedFile& file, const mappings::ImportOptions& options) {
  const Program program = decode(file);
  if (program.opset < kLowestOpset || program.opset > kHighestOpset) {
    ir::refuse("it has ONNX opset {}, and only {} to {} are supported", program.opset, kLowestOpset,
               kHighestOpset);
  }
  mappings::Imported result;
  result.format = fmt::format("ONNX opset {}", program.opset);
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
