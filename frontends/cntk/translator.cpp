#include "frontends/cntk/translator.h"

#include "frontends/cntk/cntk.h"
#include "frontends/cntk/lower/lowering.h"
#include "frontends/cntk/schedule.h"

namespace graphferry::frontends::cntk {
namespace {

using common::SourceBlock;
using common::SourceOp;

/// Returns the sequence axes that some operator works along. In CNTK, every input has a sequence
/// axis by default, even if it is unused.
std::set<std::string> used_sequence_axes(const Network& network, const Selection& selection) {
  std::set<std::string> axes;
  std::set<const Node*> seen;
  std::vector<const Node*> waiting;
  for (const Node* node : selection.nodes) {
    if (with_location(node->uid, [&] { return uses_sequences(*node); })) waiting.push_back(node);
  }
  while (!waiting.empty()) {
    const Node* node = waiting.back();
    waiting.pop_back();
    if (!seen.insert(node).second) continue;
    for (const std::string& input : node->inputs) {
      if (const Node* producer = network.producer(input)) {
        waiting.push_back(producer);
      } else if (const auto& axis = network.variable(input).sequence_axis) {
        axes.insert(*axis);
      }
    }
  }
  return axes;
}

DynamicAxes leading_axes(Value input, int64_t count) {
  return {count > 0 ? dim_size(input, 0) : Value(), count > 1 ? dim_size(input, 1) : Value()};
}

/// Returns the element type to compute in. Data takes priority over parameters, and parameters over
/// constants.
DType common_dtype(const Minibatches& operands) {
  const auto priority = [](const Minibatch& x) {
    return !is_float(x.value.dtype()) ? 0 : x.axes.batch ? 3 : x.adapts_dtype ? 1 : 2;
  };
  return operands.empty() ? DType::Float32 : std::ranges::max(operands, {}, priority).value.dtype();
}

/// Copies an operand's placement to a result that has the same image size.
void pass_on_placement(const Minibatches& operands, Minibatch& result) {
  const auto plane = [](const Minibatch& x) { return sublist(x.sample_shape(), x.rank() - 2); };
  if (result.placement || result.rank() < 2) return;
  for (const Minibatch& x : operands) {
    if (x.axes.batch && x.rank() >= 2 && plane(x) == plane(result)) {
      result.placement = placement_of(x);
      return;
    }
  }
}

/// Lowers an operator with a row from the user's mapping file. The row sees tensors as CNTK's
/// Python API shows them, and must keep their dynamic axes.
Minibatches lower_user_row(Context& op, const Minibatches& operands) {
  const DynamicAxes axes = common_axes(operands);
  const auto leading = [&](Value x) {
    return sublist(x.shape(), 0, std::min(x.rank(), axes.count()));
  };
  return map(op.emit_row(), [&](Value result) {
    for (const Minibatch& x : operands) {
      if (x.axes.batch && (x.axes.count() != axes.count() || leading(x.value) != leading(result)))
        refuse("{}: its operands and results must share their batch and sequence axes",
               op.source().row->location);
    }
    return Minibatch{result, axes};
  });
}

}  // namespace

const common::LoweringRegistry<Lowering>& lowerings() {
  static const common::LoweringRegistry<Lowering> registry(
      table(),
      {convolution_lowerings(), elementwise_lowerings(), layer_lowerings(), layout_lowerings(),
       pooling_lowerings(), recurrence_lowerings(), reduction_lowerings(), sequence_lowerings()});
  return registry;
}

Translator::Translator(const Network& network, const common::ImportOptions& options,
                       common::Imported& result)
    : common::Translator(table(), options, result),
      network_(network),
      names_(unique_names(network)) {}

void Translator::translate(const Selection& selection) {
  for (const std::string& uid : selection.weights) {
    const Variable& weight = network_.variable(uid);
    add_weight(uid, weight.value);
    notes_[uid].adapts_dtype = weight.kind == Variable::Kind::Constant;
  }
  add_inputs(selection);
  main_ = schedule(network_, selection);
  for (const std::string& output : main_.results) whole_readers_.emplace(output, nullptr);
  for (const SourceOp& op : main_.ops) {
    for (const auto& [slot, variables] : op.inputs) {
      if (slot == "layout" || op.type == "GatherPacked") continue;
      for (const std::string& variable : variables) whole_readers_.emplace(variable, &op);
    }
  }
  common::Translator::translate(main_, map(selection.outputs, [&](const std::string& uid) {
                                  return selection.names.at(uid);
                                }));
}

void Translator::add_inputs(const Selection& selection) {
  const std::set<std::string> used = used_sequence_axes(network_, selection);
  Strings sequence_axes;
  for (const std::string& uid : selection.inputs) {
    const Variable& input = network_.variable(uid);
    const std::string& name = selection.names.at(uid);
    if (contains(*input.shape, kUnknownShape))
      refuse("the input '{}' is a placeholder whose shape the file doesn't give", name);
    Shape shape;
    if (input.has_batch_axis) shape.push_back(Dim::symbol("batch"));
    if (input.sequence_axis && used.contains(*input.sequence_axis)) {
      const size_t number =
          std::ranges::find(sequence_axes, *input.sequence_axis) - sequence_axes.begin();
      if (number == sequence_axes.size()) sequence_axes.push_back(*input.sequence_axis);
      shape.push_back(
          Dim::symbol(number == 0 ? "sequence" : fmt::format("sequence{}", number + 1)));
    }
    const int64_t dynamic = std::ssize(shape);
    for (int64_t size : reversed_list(*input.shape))
      shape.push_back(size >= 0 ? Dim(size)
                                : Dim::symbol(fmt::format("{}_dim{}", name, shape.size())));
    add_input(name, Type(input.dtype, shape));
    write(uid, read(name));
    notes_[uid].axes = leading_axes(read(name), dynamic);
  }
}

Value Translator::finish_output(const std::string& variable, const std::string& name) {
  const Minibatch output = get(variable);
  if (!is_float(output.value.dtype()))
    refuse("it is a PackedIndex, whose numbers depend on how CNTK lays out a minibatch");
  if (output.axes.lengths) {
    warn(
        fmt::format("the data decides the length of '{}'; in a batch of several sequences, the "
                    "shorter ones are padded with zeros",
                    name));
  }
  return output.masked(0);
}

std::string Translator::variable_named(const std::string& name, const SourceBlock& /*main*/) const {
  return network_.resolve(find_tensor(network_, name));
}

std::string Translator::name_of(const std::string& variable) const {
  const auto found = names_.find(variable);
  return found == names_.end() ? variable : found->second;
}

/// Records the dynamic axes of a variable that becomes an input. A variable that couldn't be
/// translated is assumed to have only a batch axis.
void Translator::note_start(const std::string& variable, Value input) {
  const int64_t dynamic = notes_.contains(variable) ? notes_[variable].axes.count() : 1;
  notes_[variable] = {input, leading_axes(input, dynamic)};
}

Minibatch Translator::get(const std::string& variable) const {
  const Value value = read(variable);
  Minibatch known = notes_.at(variable);
  known.value = value;
  return known;
}

void Translator::lower(const SourceOp& op) {
  if (probe_ && skip_in_probe(op)) return;
  Minibatches operands;
  for (const std::string& slot : op.row->inputs) {
    for (const std::string& variable : op.inputs.contains(slot) ? op.inputs.at(slot) : Strings())
      operands.push_back(get(variable));
  }
  Context context(op, *this, common_dtype(operands));
  Minibatches results = op.row->steps ? lower_user_row(context, operands)
                        : op.row->op  ? elementwise(context, *op.row->op)
                                      : lowerings().of(*op.row)(context);
  context.finish(map(results, [](const Minibatch& result) { return result.value; }));
  auto result = results.begin();
  for (const std::string& slot : op.row->outputs) {
    for (const std::string& variable :
         op.outputs.contains(slot) ? op.outputs.at(slot) : Strings()) {
      const bool spans_steps =
          op.row->is_on("uses_sequence_axis") && op.row->lowering != "reconcile";
      if (is_in_recurrence_ && (spans_steps || result->axes.count() != 1))
        refuse("it needs whole sequences, but lies within a recurrence");
      pass_on_placement(operands, *result);
      result->adapts_dtype = false;
      notes_[variable] = *result++;
    }
  }
}

Minibatches Translator::run_body(const SourceBlock& body,
                                 const std::map<std::string, Minibatch>& given,
                                 const Strings& wanted) {
  struct Restore {
    Translator& translator;
    std::unordered_map<std::string, Minibatch> hidden = {};
    ~Restore() {
      for (auto& [variable, notes] : hidden) translator.notes_[variable] = notes;
      translator.is_in_recurrence_ = false;
    }
  } restore = {*this};
  is_in_recurrence_ = true;
  Strings variables;
  Values values;
  for (const auto& [variable, minibatch] : given) {
    restore.hidden[variable] = std::exchange(notes_[variable], minibatch);
    variables.push_back(variable);
    values.push_back(minibatch.value);
  }
  const Values results = run_block(body, variables, values, wanted);
  return map(iota(0, std::ssize(wanted)),
             [&](int64_t i) { return notes_[wanted[i]].with(results[i]); });
}

std::map<std::string, Shape> Translator::probe_body(const SourceBlock& body,
                                                    const std::map<std::string, Minibatch>& given,
                                                    const Strings& unknown,
                                                    const DynamicAxes& axes) {
  struct Restore {
    std::optional<Probe>& probe;
    ~Restore() { probe.reset(); }
  } restore = {probe_ = Probe{{unknown.begin(), unknown.end()}, axes}};
  const Minibatches results = run_body(body, given, body.results);
  std::map<std::string, Shape> shapes;
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].value) shapes[body.results[i]] = results[i].sample_shape();
  }
  return shapes;
}

bool Translator::skip_in_probe(const SourceOp& op) {
  const bool is_ready = std::ranges::none_of(op.inputs, [&](const auto& slot) {
    return std::ranges::any_of(slot.second,
                               [&](const auto& x) { return probe_->unknown.contains(x); });
  });
  if (is_ready) return false;
  for (const auto& [slot, variables] : op.outputs) {
    for (const std::string& variable : variables) {
      const Variable& declared = network_.variable(variable);
      if (const std::optional<Ints> shape = declared_shape(declared)) {
        const Minibatch zeros = {builder().scalar(declared.dtype, 0)};
        notes_[variable] =
            zeros.with(expand(zeros.value, to_terms(*shape))).broadcast_to(probe_->axes);
        write(variable, notes_[variable].value);
      } else {
        probe_->unknown.insert(variable);
      }
    }
  }
  return true;
}

bool Translator::is_read_whole(const std::string& variable, const SourceOp& reader) const {
  const auto [first, end] = whole_readers_.equal_range(variable);
  return std::any_of(first, end, [&](const auto& entry) { return entry.second != &reader; });
}

Minibatches Context::uncast(std::string_view slot) {
  if (inputs(slot).empty()) fail("the operand {} is missing", slot);
  return map(source().inputs.find(slot)->second,
             [&](const std::string& variable) { return translator_.get(variable); });
}

Minibatches Context::operands(std::string_view slot) {
  Minibatches all = uncast(slot);
  for (Minibatch& x : all) {
    if (!is_float(x.value.dtype()))
      refuse("it reads a PackedIndex, whose numbers depend on how CNTK lays out a minibatch");
    x.value = cast(x.value, dtype_);
  }
  return all;
}

Minibatch Context::operand(std::string_view slot) { return operands(slot)[0]; }

DynamicAxes Context::layout(std::string_view slot) {
  const DynamicAxes axes = uncast(slot)[0].axes;
  require(bool(axes.batch), "the operand {} has no dynamic axes", slot);
  return axes;
}

Minibatch Context::packed_indices(std::string_view slot) {
  Minibatch indices = uncast(slot)[0];
  if (is_float(indices.value.dtype())) refuse("its indices don't come from PackedIndex");
  return indices;
}

}  // namespace graphferry::frontends::cntk
