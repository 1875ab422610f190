#include "frontends/common/positional_operands.h"
#include "frontends/nnapi/lowerings.h"
#include "frontends/nnapi/nnapi.h"

namespace graphferry::frontends::nnapi {
namespace {

using common::SourceBlock;
using common::SourceOp;

const Registry& lowerings() {
  static const Registry registry = make_registry(
      table(), {arithmetic_lowerings(), convolution_lowerings(), detection_lowerings(),
                image_lowerings(), quantized_lstm_lowerings(), selection_lowerings()});
  return registry;
}

TensorType type_of(const Operand& operand) {
  const OperandType& type = operand.type;
  TensorType declared = {
      {type.kind->dtype, type.scale, type.zero_point, type.channel_scales, type.channel_axis},
      type.kind->name,
      type.dimensions,
      type.kind->is_quantized()};
  declared.is_omitted = operand.is_omitted;
  return declared;
}

std::vector<const Operand*> operands_at(const Model& model, const Ints& indices) {
  return map(indices, [&](int64_t index) { return &model.operand(index); });
}

/// Checks that outer and inner operands have the same encodings, because a subgraph interprets the
/// bytes that it receives with its own types.
void require_same_encodings(const std::vector<const Operand*>& outer,
                            const std::vector<const Operand*>& inner) {
  for (size_t i = 0; i < std::min(outer.size(), inner.size()); ++i) {
    require(outer[i]->type.encodes_like(inner[i]->type),
            "'{}' has another type than '{}' in the subgraph", outer[i]->name, inner[i]->name);
  }
}

class Translator : public common::Translator {
 public:
  Translator(const common::ImportOptions& options, common::Imported& result, Variables& variables)
      : common::Translator(table(), options, result), variables_(variables) {}

  void run(const Model& model) {
    const SourceBlock main = block_for(model);
    for (const Operand* input : operands_at(model, model.inputs())) {
      if (!variables_.constant_inputs.contains(input->name)) {
        add_input(input->name, input_type(*input));
        continue;
      }
      const Tensor& value = variables_.examples.at(input->name);
      write(input->name, builder().constant(value));
      warn(
          fmt::format("the input '{}' has to be a constant, so it keeps the example's value {} and "
                      "is no longer an input",
                      input->name, Attribute(value.to_floats()).to_string()));
    }
    translate(main, main.results);
  }

 private:
  void lower(const SourceOp& op) override {
    common::OpView view(op, *this);
    const Context context(view, variables_);
    write_results(context,
                  op.row->op ? context.emit_row_on_reals() : lowerings().of(*op.row)(context));
  }

  /// Converts each result to its output's type, checks it against the declared shape, and writes
  /// it.
  void write_results(const Context& op, const Values& results) {
    require(op.result_count() <= results.size(), "it has {} outputs, but gives {}",
            op.result_count(), results.size());
    for (size_t i = 0; i < op.result_count(); ++i) {
      const std::string& variable = op.source().outputs.at(kOutputSlot)[i];
      const TensorType& declared = op.output_type(i);
      if (declared.is_per_channel() && is_float(results[i].dtype()))
        refuse("a result can't have a scale for each channel");
      Value y = to_stored(results[i], declared);
      // NNAPI has no tensor of rank 0.
      if (OperandKind::named(declared.name).is_tensor() && y.rank() == 0) y = unsqueeze(y, {0});
      require(op.fits_declared(y.shape(), i), "it gives {}, but the output '{}' is declared as {}",
              to_string(y.shape()), variable, to_string(declared.dimensions));
      if (const std::optional<Ints> shape = static_shape(y.shape()); shape && product(*shape) == 0)
        y = builder().constant(Tensor::zeros(y.dtype(), *shape));
      write(variable, y);
    }
  }

  Type input_type(const Operand& input) const {
    const OperandType& type = input.type;
    Ints dims = type.dimensions;
    if (type.kind->is_tensor() && dims.empty()) {
      if (!variables_.examples.contains(input.name) || !variables_.keep_declared_shapes)
        return Type::unranked(type.kind->dtype);
      dims = {0};  // The example's data is a flat list.
    }
    Shape shape;
    for (int64_t dim : dims)
      shape.push_back(dim > 0 ? Dim(dim)
                              : Dim::symbol(fmt::format("{}_dim{}", input.name, shape.size())));
    return {type.kind->dtype, shape};
  }

  /// Declares a model's operands as variables on first use, and returns the prefix of their names.
  const std::string& declare(const Model& model) {
    const auto [entry, is_new] = prefixes_.try_emplace(
        &model, prefixes_.empty() ? "" : fmt::format("subgraph {}, ", prefixes_.size()));
    for (size_t i = 0; is_new && i < model.operands().size(); ++i) {
      const Operand& operand = model.operands()[i];
      const std::string variable = entry->second + operand.name;
      require(variables_.types.emplace(variable, type_of(operand)).second,
              "two operands are named '{}'", variable);
      if (operand.is_omitted) write(variable, builder().integers({}));
      if (!operand.value) continue;
      if (operand.type.kind->is_tensor()) {
        add_weight(variable, operand.value);
      } else {
        write(variable, builder().constant(operand.value));
      }
    }
    return entry->second;
  }

  Strings variables_at(const Model& model, const Ints& indices) {
    return map(indices, [&](int64_t index) { return declare(model) + model.operand(index).name; });
  }

  SourceBlock block_for(const Model& model) {
    const std::string& prefix = declare(model);
    SourceBlock block = {
        variables_at(model, model.inputs()), {}, variables_at(model, model.outputs()), {}};
    for (const Operation& operation : model.operations()) {
      SourceOp& op = block.ops.emplace_back();
      op.type = operation.type;
      op.location = fmt::format("{}operation {}", prefix, operation.number);
      op.outputs[kOutputSlot] = variables_at(model, operation.outputs);
      op.row = table().find(op.type);
      if (op.row != nullptr)
        with_location(to_string(Origin{op.type, op.location}), [&] { bind(model, operation, op); });
    }
    return block;
  }

  /// Puts the operands in the input slots that the row's signature names, and makes a block of each
  /// subgraph.
  void bind(const Model& model, const Operation& operation, SourceOp& op) {
    require(!operation.outputs.empty(), "it has no outputs");
    std::vector<const Operand*> operands = operands_at(model, operation.inputs);
    const std::vector<const mappings::Parameter*> parameters = common::match_signature(
        *op.row, map(operands, [](const Operand* operand) { return operand->type.kind->name; }));
    std::vector<const Model*> subgraphs;
    std::vector<const Operand*> passed;
    for (size_t i = 0; i < operands.size(); ++i) {
      const mappings::Parameter& parameter = *parameters[i];
      require(parameter.is_optional || !operands[i]->is_omitted, "the operand '{}' has no value",
              parameter.name);
      if (parameter.type == "SUBGRAPH") {
        require(operands[i]->subgraph != nullptr, "the operand '{}' must be a constant model",
                parameter.name);
        subgraphs.push_back(operands[i]->subgraph.get());
        continue;
      }
      if (parameter.is_variadic) passed.push_back(operands[i]);
      op.inputs[parameter.name].push_back(declare(model) + operands[i]->name);
    }
    for (const Model* subgraph : subgraphs) {
      require_same_encodings(passed, operands_at(*subgraph, subgraph->inputs()));
      const auto results = operands_at(*subgraph, subgraph->outputs());
      const bool is_loop = op.type == "WHILE";
      if (!is_loop || !op.blocks.empty())
        require_same_encodings(operands_at(model, operation.outputs), results);
      if (is_loop && !op.blocks.empty()) require_same_encodings(passed, results);
      op.blocks.push_back(block_for(*subgraph));
    }
  }

  Variables& variables_;
  std::map<const Model*, std::string> prefixes_;
};

}  // namespace

const mappings::ImportTable& table() {
  static const mappings::ImportTable table(mappings::Document::embedded("nnapi/"));
  return table;
}

std::string operation_name(int64_t code) {
  const mappings::ImportRow* row = table().find_id(code);
  return row == nullptr ? fmt::format("operation code {}", code) : row->names[0];
}

common::Imported read(const Model& model, const common::ImportOptions& options,
                      ir::ReferenceData& reference_data) {
  for (const Operand& operand : model.operands()) {
    if (operand.type.kind->is_quantized()) reference_data.quantized.insert(operand.name);
  }
  Variables variables;
  variables.keep_declared_shapes = options.input_shapes.empty();
  if (reference_data.recording) variables.examples = reference_data.recording->inputs;
  // Only translation reveals which inputs must be constants. If it finds new ones, it runs again
  // with those as constants.
  for (;;) {
    const size_t constant_inputs = variables.constant_inputs.size();
    variables.types.clear();
    common::Imported result;
    Translator(options, result, variables).run(model);
    if (variables.constant_inputs.size() > constant_inputs) continue;
    result.format = "NNAPI";
    result.transposes_each_layer = true;
    return result;
  }
}

}  // namespace graphferry::frontends::nnapi
