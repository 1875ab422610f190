#include "frontends/onnx/onnx.h"

#include "frontends/onnx/kept_operators.h"
#include "frontends/onnx/lower/lowering.h"
#include "frontends/onnx/program.h"
#include "frontends/onnx/unknown_operators.h"
#include "support/utf8.h"

namespace graphferry::frontends::onnx {
namespace {

Values results_of(OpView& op) {
  return op.row().lowering.empty() ? op.emit_row() : lowerings().of(op.row())(op);
}

class OnnxTranslator : public common::Translator {
 public:
  enum class Fused { Defined, Kept };

  OnnxTranslator(const Program& program, const common::ImportOptions& options,
                 common::Imported& result, Fused fused)
      : Translator(table(), options, result),
        program_(program),
        fused_(fused),
        kept_(program, *this) {
    for (const auto& [name, type] : program.inputs) add_input(name, type);
    for (const auto& [name, tensor] : program.weights) add_weight(name, tensor);
  }

  /// Whether the model has an operator that is better kept than replaced by its definition.
  bool has_fused_operators() const { return has_fused_operators_; }

 private:
  void lower(const common::SourceOp& op) override {
    common::OpView view(op, *this);
    Values results = results_of(view);
    if (kept_.includes(view, results)) {
      has_fused_operators_ = true;
      if (fused_ == Fused::Kept) results = kept_.build(op, results);
    }
    view.finish(results);
  }

  Value finish_output(const std::string& variable, const std::string& name) override {
    if (program_.is_narrow(variable))
      refuse("the output '{}' has a type that is supported only inside a model", name);
    return Translator::finish_output(variable, name);
  }

  Strings slots_before_nms(const common::SourceOp& op) const override {
    return op.type == "NonMaxSuppression" ? Strings{"boxes", "scores"} : Strings();
  }

  const Program& program_;
  Fused fused_;
  bool has_fused_operators_ = false;
  KeptOperators kept_;
};

/// Gives the dynamic dimensions of the outputs the names that the file declares for them. Where the
/// user has reshaped the inputs, a dimension that is one of theirs keeps that name.
void name_output_dims(const Program& program, bool has_new_inputs, Graph& graph) {
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const auto declared = program.declared_types.find(graph.outputs[i].name);
    const Type& type = graph.body.results[i].type();
    if (declared == program.declared_types.end() || !type.has_rank() ||
        type.rank() != declared->second.rank()) {
      continue;
    }
    for (int64_t axis = 0; axis < type.rank(); ++axis) {
      const std::string name = declared->second.shape()[axis].name().value_or("");
      const bool is_kept = !(has_new_inputs && type.shape()[axis].name()) && is_utf8(name);
      graph.outputs[i].dim_names.push_back(is_kept ? name : "");
    }
  }
}

}  // namespace

const common::LoweringRegistry<Lowering>& lowerings() {
  static const common::LoweringRegistry<Lowering> registry(
      table(), {arithmetic_lowerings(), attention_lowerings(), control_lowerings(),
                fused_lowerings(), image_lowerings(), layout_lowerings(), quantized_lowerings(),
                reduction_lowerings(), signal_lowerings(), window_lowerings()});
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
  Program program = decode(file, options.table_or(table), data, files);
  if (program.opset < 1 || program.opset > kHighestOpset) {
    support::refuse("it has ONNX opset {}, and only {} to {} are supported", program.opset,
                    kLowestOpset, kHighestOpset);
  }
  if (options.passes_unknown_operators && options.start_at.empty()) pass_unknown_operators(program);
  const auto translate = [&](OnnxTranslator::Fused fused, common::Imported& result) {
    OnnxTranslator translator(program, options, result, fused);
    translator.translate(program.main, program.main.results, program.declared_types);
    name_output_dims(program, !options.input_shapes.empty(), result.graph);
    result.graph.metadata = program.metadata;
    return translator.has_fused_operators();
  };
  common::Imported result, kept;
  result.format = fmt::format("ONNX opset {}", program.opset);
  result.framework = "onnxruntime";
  result.opset = program.opset;
  result.warnings = program.warnings;
  if (translate(OnnxTranslator::Fused::Defined, result) && result.obstacles.empty()) {
    translate(OnnxTranslator::Fused::Kept, kept);
    if (kept.obstacles.empty()) result.fused_graph = std::move(kept.graph);
  }
  return result;
}

}  // namespace graphferry::frontends::onnx
