#include "frontends/common/translator.h"

#include "frontends/common/cut.h"
#include "ir/build/layout.h"
#include "ir/dead_code.h"
#include "support/error.h"
#include "support/suggest.h"
#include "support/utf8.h"

namespace graphferry::frontends::common {

using ir::Value;
using ir::Values;

namespace {

template <typename Visit>
void for_each_op_in(const std::vector<const SourceOp*>& ops, const Visit& visit) {
  for (const SourceOp* op : ops) {
    visit(*op);
    for (const SourceBlock& block : op->blocks) for_each_op(block, visit);
  }
}

/// Gives each unnamed dynamic dimension of a new input its own symbol. It used to be derived from
/// other inputs, but now the caller chooses it.
ir::Shape with_own_symbols(ir::Shape shape, const std::string& input) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!shape[axis].is_constant() && !shape[axis].name())
      shape[axis] = ir::Dim::symbol(fmt::format("{}_dim{}", input, axis));
  }
  return shape;
}

}  // namespace

Translator::Translator(const mappings::ImportTable& table, const ImportOptions& options,
                       Imported& result)
    : table_(table),
      options_(options),
      result_(result),
      builder_(result.graph, options.folding),
      scopes_(1) {}

void Translator::add_input(const std::string& name, ir::Type type) {
  write(name, make_input(name, std::move(type)));
}

Value Translator::make_input(const std::string& name, ir::Type type) {
  if (const auto given = options_.input_shapes.find(name); given != options_.input_shapes.end()) {
    support::require(!type.has_rank() || type.rank() == std::ssize(given->second),
                     "the input '{}' is {}, so it can't have the shape {}", name, to_string(type),
                     to_string(given->second));
    if (type.has_rank() && type.rank() > 0 && type.shape()[0].is_constant() &&
        !given->second[0].is_constant())
      dynamic_batches_.emplace_back(type.shape()[0].value(), given->second[0]);
    const auto stays = [](const ir::Dim& a, const ir::Dim& b) {
      return !a.is_constant() || a == b;
    };
    are_declared_sizes_valid_ &=
        !type.has_rank() || std::ranges::equal(type.shape(), given->second, stays);
    type = ir::Type(type.dtype(), given->second);
  }
  if (!type.has_rank()) return builder_.input(name, type);
  ir::Shape shape = type.shape();
  for (ir::Dim& dim : shape) {
    const std::optional<std::string> symbol = dim.name();
    if (!symbol) continue;
    dim_names_.insert(*symbol);
    if (options_.dims.contains(*symbol)) dim = options_.dims.at(*symbol);
  }
  return builder_.input(name, {type.dtype(), shape});
}

/// Fails if the options name an input or a dimension that the model lacks.
void Translator::require_known_inputs() const {
  const support::Strings inputs =
      support::map(result_.graph.inputs(), [](Value input) { return input.name(); });
  for (const auto& [name, shape] : options_.input_shapes)
    support::require(support::contains(inputs, name), "there is no input '{}'; the inputs are {}",
                     name, support::join(inputs));
  for (const auto& [name, size] : options_.dims) {
    support::require(dim_names_.contains(name), "--dim: no input has a dimension '{}'; {}", name,
                     dim_names_.empty() ? "none has a name, so use --input-shape"
                                        : "the names are " + support::join({dim_names_.begin(),
                                                                            dim_names_.end()}));
  }
}

void Translator::end_before_nms(const SourceBlock& main, const support::Strings& starts,
                                support::Strings& results, support::Strings& names) {
  const auto boxes_and_scores = [&](const SourceOp& op) {
    support::Strings variables;
    for (const std::string& slot : op.row == nullptr ? support::Strings() : slots_before_nms(op)) {
      const Slots& side = op.inputs.contains(slot) ? op.inputs : op.outputs;
      if (side.contains(slot)) variables = support::concatenated(variables, side.at(slot));
    }
    return variables;
  };
  const support::Strings ends = end_early(cut_at(main, results, starts), results, boxes_and_scores);
  bool has_nms = false;
  for (const SourceOp* op : cut_at(main, ends, starts).ops) {
    has_nms |= !boxes_and_scores(*op).empty();
    for (const SourceBlock& block : op->blocks) {
      for_each_op(block, [&](const SourceOp& inner) {
        if (boxes_and_scores(inner).empty()) return;
        has_nms = true;
        obstacles_[&inner] = "--nms none can't end the model inside a branch or a loop";
      });
    }
  }
  if (ends == results && !has_nms) warn("--nms none changes nothing, since no NMS was found");
  names = support::map(ends, [&](const std::string& variable) {
    const auto kept = std::ranges::find(results, variable);
    return kept == results.end() ? name_of(variable) : names[kept - results.begin()];
  });
  results = ends;
}

void Translator::add_weight(const std::string& variable, const ir::Tensor& tensor) {
  ++result_.weight_count;
  result_.weight_bytes += byte_size(tensor.dtype(), tensor.shape());
  write(variable, builder_.weight(support::escape_non_utf8(variable), tensor));
}

void Translator::translate(const SourceBlock& main, const support::Strings& output_names,
                           const DeclaredTypes& declared) {
  const auto variable_for = [&](const std::string& name) {
    const auto output = std::ranges::find(output_names, name);
    return output == output_names.end() ? variable_named(name, main)
                                        : main.results[output - output_names.begin()];
  };
  declared_ = &declared;
  for (size_t i = 0; i < output_names.size(); ++i)
    output_names_.emplace(main.results[i], output_names[i]);
  support::Strings names = options_.outputs.empty() ? output_names : options_.outputs;
  support::Strings results =
      options_.outputs.empty() ? main.results : support::map(names, variable_for);
  const support::Strings starts = support::map(options_.start_at, variable_for);
  const std::map<std::string, Value> new_inputs = start_at(main, starts, declared);
  require_known_inputs();
  if (options_.nms == Nms::None) end_before_nms(main, starts, results, names);

  std::vector<const SourceOp*> ops = support::map(main.ops, [](const SourceOp& op) { return &op; });
  if (!options_.outputs.empty() || !starts.empty() || options_.nms == Nms::None) {
    const Cut cut = cut_at(main, results, starts);
    for (size_t i = 0; i < starts.size(); ++i)
      support::require(cut.variables.contains(starts[i]), "no output depends on '{}'",
                       options_.start_at[i]);
    ops = cut.ops;
    const Values needed =
        support::map(cut.variables, [&](const std::string& variable) { return peek(variable); });
    std::erase_if(result_.graph.body.arguments,
                  [&](Value input) { return !support::contains(needed, input); });
  }

  for_each_op_in(ops, [&](const SourceOp& op) { ++result_.op_counts[op.type]; });
  translate_ops(ops, new_inputs);
  std::set<std::string> passed;
  for_each_op_in(ops, [&](const SourceOp& op) {
    if (custom_name_of(op)) passed.insert({op.type, op.verbatim->name});
  });
  for (const auto& [type, name] : options_.pass_through) {
    if (!passed.contains(type)) warn(fmt::format("there is no operator {} to pass through", type));
  }
  for (size_t i = 0; i < names.size(); ++i) {
    result_.outputs.push_back({names[i], std::nullopt});
    try {
      const Value value = support::with_location(
          "output '" + names[i] + "'", [&] { return finish_output(results[i], names[i]); });
      builder_.output(names[i], value);
      result_.outputs.back().type = value.type();
    } catch (const Blocked&) {
      continue;
    }
    std::optional<int64_t>& rank = result_.graph.outputs.back().largest_rank;
    if (!rank && declared.contains(results[i])) rank = declared.at(results[i]).rank();
  }
  list_obstacles(ops);
  if (options_.lists_tensors) list_tensors(ops);
  if (!result_.obstacles.empty()) suggest_cut(main, ops, results);
  remove_dead_code(result_.graph);
}

Value Translator::finish_output(const std::string& variable, const std::string& /*name*/) {
  return read(variable);
}

std::string Translator::variable_named(const std::string& name, const SourceBlock& main) const {
  support::Strings known;
  for (const SourceOp& op : main.ops)
    known = support::concatenated(std::move(known), written_by(op));
  if (!support::contains(known, name) && find(name) == nullptr)
    support::fail("there is no tensor '{}'{}", name, support::suggest(name, known));
  return name;
}

std::string Translator::public_name_of(const std::string& variable) const {
  const auto output = output_names_.find(variable);
  return output == output_names_.end() ? name_of(variable) : output->second;
}

/// Translates the operators in order. The `pinned` variables keep their values, even if one of the
/// operators writes them.
void Translator::translate_ops(const std::vector<const SourceOp*>& ops,
                               const std::map<std::string, Value>& pinned) {
  for_each_op_in(ops, [&](const SourceOp& op) {
    if (std::string obstacle = obstacle_in(op); !obstacle.empty())
      obstacles_[&op] = std::move(obstacle);
  });
  for (const SourceOp* op : ops) {
    translate_op(*op);
    for (const auto& [variable, value] : pinned) {
      if (!support::contains(written_by(*op), variable)) continue;
      write(variable, value);
      note_start(variable, value);
    }
  }
}

/// Turns the variables into inputs. The operators that compute them are translated only to infer
/// their types.
std::map<std::string, Value> Translator::start_at(const SourceBlock& main,
                                                  const support::Strings& variables,
                                                  const DeclaredTypes& declared) {
  if (variables.empty()) return {};
  const Scope before = scopes_[0];
  const support::Strings warnings = result_.warnings;
  translate_ops(cut_at(main, variables).ops, {});
  const Scope after = std::exchange(scopes_[0], before);
  result_.warnings = warnings;
  obstacles_.clear();

  std::map<std::string, Value> inputs;
  for (size_t i = 0; i < variables.size(); ++i) {
    const std::string &variable = variables[i], &name = options_.start_at[i];
    const Value computed = after.contains(variable) ? after.at(variable).value : Value();
    if (inputs.contains(variable) || support::contains(result_.graph.inputs(), computed)) continue;
    const auto writes_it = [&](const SourceOp& op) {
      return support::contains(written_by(op), variable);
    };
    if (std::ranges::count_if(main.ops, writes_it) + (before.contains(variable) ? 1 : 0) > 1)
      support::refuse("'{}' is written more than once, so --start-at can't tell which value to use",
                      name);
    ir::Type type = computed                      ? computed.type()
                    : declared.contains(variable) ? declared.at(variable)
                                                  : ir::Type::unranked(ir::DType::Float32);
    support::require(!type.is_sequence(), "'{}' is a list of tensors, which can't be an input",
                     name);
    support::require(type.has_rank() || options_.input_shapes.contains(name),
                     "the shape of '{}' can't be inferred; give it with --input-shape", name);
    if (type.has_rank()) type = {type.dtype(), with_own_symbols(type.shape(), name)};
    write(variable, inputs[variable] = make_input(name, type));
    note_start(variable, inputs[variable]);
  }
  return inputs;
}

void Translator::list_obstacles(const std::vector<const SourceOp*>& ops) {
  std::map<std::pair<std::string, std::string>, size_t> listed;
  for_each_op_in(ops, [&](const SourceOp& op) {
    const auto obstacle = obstacles_.find(&op);
    if (obstacle == obstacles_.end()) return;
    const auto [entry, is_new] = listed.try_emplace({op.type, obstacle->second}, listed.size());
    if (is_new) result_.obstacles.push_back({op.type, obstacle->second, 0, op.location});
    ++result_.obstacles[entry->second].count;
  });
}

/// Returns the reason to refuse the operator, if one is known without lowering it, or else "".
std::string Translator::obstacle_in(const SourceOp& op) const {
  if (custom_name_of(op))
    return op.blocks.empty() ? op.refusal : "an operator with blocks can't be passed through";
  if (op.row == nullptr) return "this operator is not supported";
  if (!op.row->refusal.empty()) return op.row->refusal;
  if (!op.refusal.empty()) return op.refusal;
  const auto is_known = [&](const std::string& name) {
    return op.row->declares(name) || support::contains(op.row->ignored, name);
  };
  for (const auto& [name, value] : op.attributes) {
    if (!is_known(name) && !table_.is_harmless(name, value)) {
      return fmt::format("the attribute {} = {} is not supported", name, value.to_string());
    }
  }
  for (const auto& [name, variables] : op.inputs) {
    if (!is_known(name)) return fmt::format("the input {} is not supported", name);
  }
  return "";
}

void Translator::translate_op(const SourceOp& op) {
  if (obstacles_.contains(&op)) return block_outputs(op);
  const auto origin = std::make_shared<const ir::Origin>(
      ir::Origin{support::escape_non_utf8(op.type), support::escape_non_utf8(op.location),
                 op.row == nullptr ? "" : op.row->location});
  builder_.set_origin(origin);
  try {
    if (const std::optional<std::string> name = custom_name_of(op)) return pass_through(op, *name);
    lower(op);
  } catch (const Blocked&) {
    block_outputs(op);
  } catch (support::Error& error) {
    if (error.kind() != support::Error::Kind::Unsupported) {
      error.locate(to_string(*origin));
      throw;
    }
    obstacles_[&op] = error.what();
    block_outputs(op);
  }
}

void Translator::block_outputs(const SourceOp& op) {
  for (const std::string& variable : written_by(op)) scopes_.back()[variable] = {};
}

const Translator::Binding* Translator::find(const std::string& variable) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->find(variable); found != scope->end()) return &found->second;
  }
  return nullptr;
}

Value Translator::peek(const std::string& variable) const {
  const Binding* binding = find(variable);
  if (binding == nullptr) return {};
  if (!binding->value && binding->why_missing.empty()) throw Blocked();
  return binding->value;
}

Value Translator::read(const std::string& variable) const {
  if (const Value value = peek(variable)) return value;
  const Binding* binding = find(variable);
  if (binding == nullptr) support::fail("'{}' is read, but nothing has written it", variable);
  support::refuse("it reads {}", binding->why_missing);
}

void Translator::write(const std::string& variable, Value value) {
  if (!value) return;
  if (!value.constant() && value.name().empty())
    value.name_if_unnamed(support::escape_non_utf8(public_name_of(variable)));
  scopes_.back()[variable] = {value, {}};
}

std::string Translator::hold(Value value) {
  std::string variable = '\0' + std::to_string(value.id());
  scopes_.back()[variable] = {value, {}};
  return variable;
}

Values Translator::run_block(const SourceBlock& block, const support::Strings& variables,
                             const Values& values, const support::Strings& wanted) {
  support::require(variables.size() == values.size(), "its block takes {} values, but is given {}",
                   variables.size(), values.size());
  struct InnerScope {
    Translator& translator;
    std::shared_ptr<const ir::Origin> origin;
    ~InnerScope() {
      translator.scopes_.pop_back();
      translator.builder_.set_origin(origin);
    }
  };
  scopes_.emplace_back();
  const InnerScope inner = {*this, builder_.origin()};
  for (size_t i = 0; i < variables.size(); ++i) write(variables[i], values[i]);
  for (const SourceOp& op : block.ops) translate_op(op);
  return support::map(wanted, [&](const std::string& variable) { return peek(variable); });
}

Value Translator::follow_batch(Value x, Value target) {
  if (!target.constant() || target.constant().size() < 2 || !x.type().has_rank() || x.rank() == 0)
    return target;
  const support::Ints sizes = target.constant().to_ints();
  if (!support::contains(dynamic_batches_, std::pair(sizes[0], x.dim(0)))) return target;
  warn("a Reshape had the old batch size as a constant, and now follows the batch dimension");
  return index_vector(
      builder_, support::concatenated({dim_size(x, 0)}, ir::to_terms(support::sublist(sizes, 1))));
}

void Translator::warn(const std::string& warning) {
  if (!support::contains(result_.warnings, warning)) result_.warnings.push_back(warning);
}

}  // namespace graphferry::frontends::common
