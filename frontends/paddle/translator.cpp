#include "frontends/paddle/translator.h"

#include "formats/paddle/wire.h"
#include "frontends/paddle/lower/dynamic_rank.h"
#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/paddle.h"

namespace graphferry::frontends::paddle {

using common::SourceOp;

const common::LoweringRegistry<Lowering>& lowerings() {
  static const common::LoweringRegistry<Lowering> registry(
      table(), {activation_lowerings(), arithmetic_lowerings(),     box_lowerings(),
                control_lowerings(),    convolution_lowerings(),    creation_lowerings(),
                decoding_lowerings(),   image_lowerings(),          indexing_lowerings(),
                layout_lowerings(),     linear_algebra_lowerings(), normalization_lowerings(),
                proposal_lowerings(),   quantization_lowerings(),   recurrent_lowerings(),
                reduction_lowerings(),  sequence_lowerings(),       slicing_lowerings(),
                sorting_lowerings(),    suppression_lowerings()});
  return registry;
}

Translator::Translator(const Program& program, const common::ImportOptions& options,
                       common::Imported& result)
    : common::Translator(paddle::table(), options, result),
      program_(program),
      declarations_(program, options) {
  for (const Declaration& parameter : program.parameters) parameters_.insert(parameter.name);
  for_each_op(program.main, [&](const SourceOp& op) {
    for (const auto& [slot, variables] : op.inputs) {
      for (const std::string& variable : variables) readers_.emplace(variable, &op);
    }
  });
}

bool Translator::rank_is_free(const std::string& variable, int depth) const {
  constexpr int kMaxChainLength = 8;
  static const Strings elementwise = {"scale",   "assign", "assign_", "cast",
                                      "sigmoid", "relu",   "tanh",    "exp"};
  const auto [first, end] = readers_.equal_range(variable);
  if (first == end) return contains(program_.main.results, variable);
  return depth < kMaxChainLength && std::all_of(first, end, [&](const auto& entry) {
           const SourceOp& reader = *entry.second;
           const auto result = reader.outputs.find("Out");
           if (!contains(elementwise, reader.type) || result == reader.outputs.end()) return false;
           const bool is_in_place = result->second[0] == variable;
           return is_in_place || rank_is_free(result->second[0], depth + 1);
         });
}

void Translator::lower(const SourceOp& op) {
  if (lower_for_each_rank(*this, op, [&] { lower(op); })) return;
  Context context(op, *this);
  Values inputs;
  for (const std::string& slot : op.row->inputs) {
    if (op.blocks.empty() && op.inputs.contains(slot))
      inputs.push_back(peek(op.inputs.at(slot)[0]));
  }
  std::erase(inputs, Value());
  const auto is_complex = [&](Value input) { return notes(input).is_complex; };
  if (std::ranges::any_of(inputs, is_complex) && !op.row->is_on("takes_complex")) {
    refuse("it is not supported for complex numbers");
  }
  const std::map<std::string, Value> before = parameters_written_by(op);
  declarations_.enter(op);
  const Values results =
      op.row->lowering.empty() ? context.emit_row() : lowerings().of(*op.row)(context);
  context.finish(results);
  pass_on_lengths(inputs, results);
  restore_vectors_of_one(op);
  declarations_.compare(op, *this);
  for (const auto& [parameter, value] : before) {
    if (peek(parameter) != value) assignments_[parameter].push_back(&op);
  }
}

Value Translator::finish_output(const std::string& variable, const std::string& /*name*/) {
  results_.push_back(variable);
  return with_true_rank(*this, read(variable));
}

std::map<std::string, Value> Translator::parameters_written_by(const SourceOp& op) const {
  std::map<std::string, Value> values;
  for (const auto& [slot, variables] : op.outputs) {
    for (const std::string& variable : variables) {
      if (parameters_.contains(variable)) values[variable] = peek(variable);
    }
  }
  return values;
}

std::vector<common::Obstacle> Translator::obstacles_from_state(const Tensors& weights) const {
  std::vector<common::Obstacle> obstacles;
  if (assignments_.empty()) return obstacles;
  const std::set<std::string> read_first =
      parameters_read_before_assigned(program_.main, results_, assignments_);
  for (size_t i = 0; i < weights.size(); ++i) {
    const std::string& name = program_.parameters[i].name;
    if (!read_first.contains(name)) continue;
    const Tensor& last = read(name).constant();
    if (last && last.dtype() == weights[i].dtype() && last.bytes() == weights[i].bytes()) continue;
    const SourceOp& op = *assignments_.at(name).back();
    obstacles.push_back(
        {op.type,
         fmt::format("it changes the persistable variable '{}', which the next run reads, and a "
                     "converted model keeps no state between runs; export the model with that "
                     "state as an input and an output",
                     name),
         1, op.location});
  }
  return obstacles;
}

/// Copies sequence lengths to the results, because most operators keep those of their first
/// operand.
void Translator::pass_on_lengths(const Values& inputs, const Values& results) {
  const auto source =
      std::ranges::find_if(inputs, [&](Value input) { return bool(notes(input).lengths); });
  for (size_t i = 0; source != inputs.end() && i < results.size(); ++i) {
    if (results[i] && !results[i].constant() && !notes(results[i]).lengths)
      notes(results[i]).lengths = notes(*source).lengths;
  }
}

/// Turns scalar results into one-element vectors where Paddle did. Before 2.5 it had no scalars,
/// and operators changed to scalars in different releases. The file's declaration tells which form
/// applies.
void Translator::restore_vectors_of_one(const SourceOp& op) {
  for (const auto& [slot, variables] : op.outputs) {
    for (const std::string& variable : variables) {
      const Value value = peek(variable);
      if (!value || value.type() != Type(value.dtype(), {})) continue;
      const auto declared = program_.declared_types.find(variable);
      const bool is_vector =
          declared != program_.declared_types.end() && declared->second.rank() == 1;
      if (is_vector ? program_.release < release(3, 0) : program_.release < release(2, 0))
        write(variable, unsqueeze(value, {0}));
    }
  }
}

Value Context::before_writing(const std::string& slot) const {
  const auto found = source().outputs.find(slot);
  return found == source().outputs.end() ? Value() : translator_.peek(found->second[0]);
}

DType Context::dtype(std::string_view argument, DType otherwise) {
  if (!has(argument)) return otherwise;
  const Attribute given = (*this)[argument];
  if (!given.is_text())
    return given.integer() < 0 ? otherwise : paddle_wire::element_type(given.integer());
  if (given.text().starts_with("Undefined")) return otherwise;
  const std::optional<DType> dtype = find_dtype(given.text());
  if (!dtype) refuse("the element type {} is not supported", given.text());
  return *dtype;
}

}  // namespace graphferry::frontends::paddle
