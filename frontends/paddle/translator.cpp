#include "frontends/paddle/translator.h"

#include "formats/paddle/wire.h"
#include "frontends/common/cut.h"
#include "frontends/paddle/lower/arbitrary_signs.h"
#include "frontends/paddle/lower/complex.h"
#include "frontends/paddle/lower/dynamic_rank.h"
#include "frontends/paddle/lower/lowering.h"
#include "frontends/paddle/paddle.h"

namespace graphferry::frontends::paddle {

using common::SourceOp;

const common::LoweringRegistry<Lowering>& lowerings() {
  static const common::LoweringRegistry<Lowering> registry(
      table(), {activation_lowerings(),    alignment_lowerings(),
                arithmetic_lowerings(),    box_lowerings(),
                complex_lowerings(),       control_lowerings(),
                convolution_lowerings(),   creation_lowerings(),
                decoding_lowerings(),      factorization_lowerings(),
                image_lowerings(),         indexing_lowerings(),
                layout_lowerings(),        linear_algebra_lowerings(),
                loss_lowerings(),          message_passing_lowerings(),
                normalization_lowerings(), proposal_lowerings(),
                quantization_lowerings(),  recurrent_lowerings(),
                reduction_lowerings(),     sequence_lowerings(),
                signal_lowerings(),        slicing_lowerings(),
                sorting_lowerings(),       special_function_lowerings(),
                statistics_lowerings(),    suppression_lowerings(),
                weight_only_lowerings(),   yolo_loss_lowerings()});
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

void Translator::add_inputs_and_weights(const Tensors& weights) {
  for (size_t i = 0; i < weights.size(); ++i) {
    const Declaration& parameter = program_.parameters[i];
    add_weight(parameter.name, weights[i]);
    if (parameter.is_complex) unpack_complex(parameter.name);
  }
  for (const Declaration& input : program_.inputs) {
    add_input(input.name, input.type());
    if (!input.is_complex) continue;
    unpack_complex(input.name);
    warn_of_complex(input.name);
  }
}

void Translator::note_start(const std::string& variable, Value /*input*/) {
  if (complex_variables_.contains(variable)) unpack_complex(variable);
}

void Translator::unpack_complex(const std::string& variable) {
  const Value pairs = read(variable);
  require(!provably_differ(pairs.dim(-1), 2), "'{}' is complex, so its last dimension must be 2",
          variable);
  notes(pairs).parts = Complex::unpack(pairs);
}

void Translator::warn_of_complex(const std::string& name) {
  warn(fmt::format("'{}' is complex, and becomes a real tensor with a last axis for its two parts",
                   name));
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
  const std::map<std::string, Value> before = parameters_written_by(op);
  declarations_.enter(op);
  const Values results = involves_complex(op, *this) ? lower_for_complex(context) : context.build();
  context.finish(with_signs_followed(context, results));
  for (const std::string& variable : written_by(op)) {
    if (op.blocks.empty() && is_complex(peek(variable))) complex_variables_.insert(variable);
  }
  pass_on_lengths(inputs, results);
  restore_vectors_of_one(op);
  declarations_.compare(op, *this);
  for (const auto& [parameter, value] : before) {
    if (peek(parameter) != value) assignments_[parameter].push_back(&op);
  }
}

Value Translator::finish_output(const std::string& variable, const std::string& name) {
  results_.push_back(variable);
  require_definite_signs(*this, read(variable));
  if (is_complex(read(variable))) warn_of_complex(name);
  return with_true_rank(*this, read(variable));
}

Strings Translator::slots_before_nms(const SourceOp& op) const {
  const Attribute* slots = op.row->find_switch("nms_operands");
  return slots == nullptr ? Strings() : slots->texts();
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

Values Context::build() {
  return row().lowering.empty() ? emit_row() : lowerings().of(row())(*this);
}

bool Context::names_type(std::string_view argument) {
  if (!has(argument)) return false;
  const Attribute given = (*this)[argument];
  return given.is_text() ? !given.text().starts_with("Undefined") : given.integer() >= 0;
}

bool Context::names_complex_type(std::string_view argument) {
  return names_type(argument) && complex_part_type((*this)[argument]);
}

DType Context::dtype(std::string_view argument, DType otherwise) {
  if (!names_type(argument)) return otherwise;
  const Attribute given = (*this)[argument];
  if (const std::optional<DType> part = complex_part_type(given)) return *part;
  if (!given.is_text()) return paddle_wire::element_type(given.integer());
  const std::optional<DType> dtype = find_dtype(given.text());
  if (!dtype) refuse("the element type {} is not supported", given.text());
  return *dtype;
}

}  // namespace graphferry::frontends::paddle
