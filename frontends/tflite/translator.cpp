#include "frontends/tflite/translator.h"

#include "frontends/tflite/lowerings.h"
#include "frontends/tflite/tflite.h"

namespace graphferry::frontends::tflite {
namespace {

using common::SourceOp;

const Registry& lowerings() {
  static const Registry registry = make_registry(
      table(), {arithmetic_lowerings(), convolution_lowerings(), detection_lowerings(),
                gather_lowerings(), mediapipe_lowerings(), scatter_lowerings(), shape_lowerings(),
                signal_lowerings(), stablehlo_lowerings(), cell_and_call_lowerings()});
  return registry;
}

class Translator : public common::Translator {
 public:
  Translator(Program& program, const common::ImportOptions& options, common::Imported& result)
      : common::Translator(options.table_or(table), options, result),
        variables_(program.variables) {
    for (const std::string& warning : program.warnings) warn(warning);
    for (const Program::Input& input : program.inputs) add_input(input.name, input.type);
    for (const auto& [variable, tensor] : program.weights) add_weight(variable, tensor);
    for (const auto& [variable, tensor] : program.blank_states)
      write(variable, builder().constant(tensor));
  }

 private:
  void lower(const SourceOp& op) override {
    const Values results = op.row->steps               ? apply_steps(op)
                           : op.row->is_on("by_parts") ? apply_by_parts(op)
                                                       : apply(op);
    if (op.outputs.contains(kCandidateSlot)) {
      for (size_t i = 0; i < results.size(); ++i)
        write(op.outputs.at(kCandidateSlot)[i], results[i]);
      return;
    }
    Strings outputs = op.outputs.at(kOutputSlot);
    const Attribute* states = op.row->find_switch("states");
    const bool has_states = op.outputs.contains(kStateSlot);
    // The results end with the states, if those are variable tensors.
    const size_t count =
        results.size() - (has_states ? std::min(states->texts().size(), results.size()) : 0);
    require(has_states ? outputs.size() == count : outputs.size() <= count,
            "it has {} outputs, but gives {}", outputs.size(), count);
    if (has_states) outputs = concatenated(outputs, op.outputs.at(kStateSlot));
    for (size_t i = 0; i < outputs.size(); ++i)
      write(outputs[i], to_stored(results[i], type_of(outputs[i])));
  }

  Strings slots_before_nms(const SourceOp& op) const override {
    if (op.row->is_on("decodes_boxes")) return {kCandidateSlot};
    return op.row->lowering == "nms" ? Strings{"boxes", "scores"} : Strings();
  }

  /// Runs the operator's lowering, on its operands as LiteRT's kernel understands them.
  Values apply(const SourceOp& op) {
    const bool reinterprets = op.row->is_on("keeps_scale") || op.row->is_on("hybrid");
    const SourceOp copy = reinterprets ? reinterpreted(op) : SourceOp();
    common::OpView view(reinterprets ? copy : op, *this);
    const Context context(view, variables_);
    if (op.row->is_on("compares") && context.type("a").dtype == DType::Int16 &&
        !context.type("a").encodes_like(context.type("b")))
      refuse("its int16 operands have different scales, which LiteRT's kernels don't all apply");
    const Values results =
        op.row->op ? context.emit_row_on_reals() : lowerings().of(*op.row)(context);
    if (!op.outputs.contains(kCandidateSlot)) view.refuse_unread();
    return results;
  }

  SourceOp reinterpreted(SourceOp op) {
    const TensorType output = type_of(op.outputs.at(kOutputSlot)[0]);
    for (auto& [slot, variables] : op.inputs) {
      TensorType type = type_of(variables[0]);
      if (!type.is_quantized || type.is_unrounded) continue;
      if (op.row->is_on("hybrid") && is_float(output.dtype)) {
        if (type.zero_point != 0 || !type.channel_zero_points.empty())
          refuse("its data is float, but its operand '{}' has a zero point, which LiteRT ignores",
                 slot);
        // Old files declare these signed weights as uint8.
        if (std::exchange(type.dtype, DType::Int8) == DType::UInt8)
          variables[0] = hold_as(cast(read(variables[0]), DType::Int8), type);
      } else if (op.row->is_on("keeps_scale") && (slot == "x" || slot == "input") &&
                 output.is_quantized && !output.is_unrounded && type.dtype == output.dtype) {
        variables[0] = hold_as(read(variables[0]), output);
      }
    }
    return op;
  }

  /// Applies a linear operator to the real and the imaginary parts, if it has complex operands.
  Values apply_by_parts(const SourceOp& op) {
    bool is_complex = false;
    const auto on_part = [&](int64_t part) {
      return with_operands(op, [&](const std::string& variable) {
        const TensorType type = type_of(variable);
        is_complex |= type.is_complex;
        return type.is_complex ? hold_as(gather(read(variable), part, -1), {{type.dtype}})
                               : variable;
      });
    };
    Values results = apply(on_part(0));
    if (!type_of(op.outputs.at(kOutputSlot)[0]).is_complex) return results;
    if (!is_complex) refuse("it makes complex numbers from real ones");
    const Values imaginary = apply(on_part(1));
    for (size_t i = 0; i < results.size(); ++i) results[i] = stack({results[i], imaginary[i]}, -1);
    return results;
  }

  /// Applies a user's row, whose steps work on real values.
  Values apply_steps(const SourceOp& op) {
    const SourceOp on_reals = with_operands(op, [&](const std::string& variable) {
      return hold(dequantize(read(variable), type_of(variable)));
    });
    common::OpView view(on_reals, *this);
    const Values results = view.emit_row();
    view.refuse_unread();
    return results;
  }

  static SourceOp with_operands(SourceOp op,
                                const std::function<std::string(const std::string&)>& replace) {
    for (auto& [slot, variables] : op.inputs) variables = map(variables, replace);
    return op;
  }

  std::string hold_as(Value value, const TensorType& type) {
    return variables_.types.insert_or_assign(hold(value), type).first->first;
  }

  const TensorType& type_of(const std::string& variable) const {
    return variables_.types.at(variable);
  }

  Variables& variables_;
};

}  // namespace

common::Imported translate(Program& program, const common::ImportOptions& options) {
  common::Imported result;
  Translator(program, options, result).translate(program.main, program.output_names);
  return result;
}

}  // namespace graphferry::frontends::tflite
