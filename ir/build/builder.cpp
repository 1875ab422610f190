#include "ir/build/builder.h"

#include "ir/schema.h"
#include "support/error.h"
#include "support/limits.h"

namespace graphferry::ir {
namespace {

/// Constants up to this size are shared by all their uses.
constexpr int64_t kSharedConstantSize = 16;

bool is_foldable(Op op) {
  // Folding a DequantizeLinear would turn integer weights back into floats.
  return op != Op::DequantizeLinear && op != Op::Custom && !has_trait(op, Trait::Random);
}

/// Returns the named weight that a folded node has only transposed, reshaped, cast or scaled to get
/// `result`, or an absent value.
Value rearranged_weight(const Node& node, Value result) {
  const Value x = node.inputs.empty() ? Value() : node.inputs[0];
  const bool is_weight = x && x.constant() && !x.name().empty() && is_float(x.dtype()) &&
                         is_float(result.dtype()) && x.constant().size() > 1;
  return is_weight && x.constant().size() == result.constant().size() ? x : Value();
}

/// Returns a type for a loop's state that also covers `result`. A dimension that is already
/// `generalized` is a separate unknown, which covers its size in every iteration.
Type generalize(const Type& state, const Type& result, std::vector<bool>& generalized) {
  Type common = common_type(state, result);
  if (state.kind() == Type::Kind::EmptySequence) return common;
  Type general = Type::unranked(common.dtype());
  if (common.has_rank()) {
    Shape shape = state.shape();
    generalized.resize(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (generalized[axis] || shape[axis] == common.shape()[axis]) continue;
      shape[axis] = common.shape()[axis];
      generalized[axis] = true;
    }
    general = Type(common.dtype(), shape);
  }
  return state.is_sequence() ? Type::sequence_of(general) : general;
}

}  // namespace

Builder::Builder(Graph& graph, Folding folding)
    : graph_(graph),
      folding_(std::move(folding)),
      region_(&graph.body),
      fold_budget_bytes_(limits::kFoldedBytes) {
  graph_.set_builder(this);
}

Builder::~Builder() { graph_.set_builder(nullptr); }

Value Builder::input(const std::string& name, const Type& type) {
  const Value value = graph_.make_value(type);
  value.name_if_unnamed(name);
  graph_.body.arguments.push_back(value);
  return value;
}

void Builder::output(const std::string& name, Value value) {
  graph_.outputs.push_back({name, value.type().largest_rank()});
  graph_.body.results.push_back(value);
}

Value Builder::constant(const Tensor& tensor) {
  if (tensor.size() > kSharedConstantSize) return graph_.make_value(Facts(tensor));
  Value& shared = small_constants_[describe(tensor).append(tensor.bytes())];
  if (!shared) shared = graph_.make_value(Facts(tensor));
  return shared;
}

Value Builder::weight(const std::string& name, const Tensor& tensor) {
  fold_budget_bytes_ += 4 * byte_size(tensor.dtype(), tensor.shape());
  const Value value = graph_.make_value(Facts(tensor));
  value.name_if_unnamed(name);
  return value;
}

Value Builder::scalar(DType dtype, double value) {
  return constant(Tensor::of(Floats{value}, {}).cast(dtype));
}

Value Builder::integers(const Ints& values) { return constant(Tensor::of(values)); }

Values Builder::emit(Op op, Values inputs, const Attributes& attributes) {
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  return append({op, std::move(inputs), complete_attributes(op, attributes), {}, {}, origin_});
}

Values Builder::append(Node node) {
  if (++operator_count_ > limits::kOperators)
    refuse("the graph exceeds the limit of {} operators", limits::kOperators);
  Inferred results = infer(signature_of(node));
  if (std::optional<Values> constants = fold(node, results)) {
    const Value weight = rearranged_weight(node, constants->at(0));
    if (!weight) return *constants;
    // The constant may be shared with equal ones, so the name goes to a new value.
    constants->at(0) = graph_.make_value(Facts(constants->at(0).constant()));
    constants->at(0).name_if_unnamed(weight.name());
    return *constants;
  }
  for (Facts& facts : results) node.outputs.push_back(graph_.make_value(std::move(facts), node.op));
  region_->nodes.push_back(std::move(node));
  return region_->nodes.back().outputs;
}

std::optional<Values> Builder::fold(const Node& node, const Inferred& results) {
  const auto is_known = [](const Facts& facts) {
    return constant_contents(facts.contents).has_value();
  };
  if (!results.empty() && std::ranges::all_of(results, is_known)) {
    return map(results, [&](const Facts& facts) {
      const Tensor values = Tensor::of(*constant_contents(facts.contents));
      return constant(values.reshaped(*static_shape(facts.type.shape())).cast(facts.type.dtype()));
    });
  }

  const auto is_constant = [](Value input) { return !input || input.constant(); };
  if (!node.regions.empty() || !is_foldable(node.op) ||
      !std::ranges::all_of(node.inputs, is_constant)) {
    return std::nullopt;
  }
  // An import keeps the casts of fp16 weights, however small. They tell the check what precision to
  // expect.
  if (node.op == Op::Cast && folding_.limit == Folding::kSmall && !node.inputs[0].name().empty() &&
      node.inputs[0].dtype() == DType::Float16 && node.inputs[0].rank() > 1) {
    return std::nullopt;
  }
  int64_t result_size = 0, result_bytes = 0;
  for (const Facts& facts : results) {
    if (facts.type.is_sequence() || !facts.type.has_rank()) return std::nullopt;
    const Dim size = element_count(facts.type.shape());
    if (!size.is_constant()) continue;
    result_size = checked_add(result_size, size.value());
    result_bytes = checked_add(result_bytes, size.value() * size_of(facts.type.dtype()));
  }
  const Tensors operands =
      map(node.inputs, [](Value input) { return input ? input.constant() : Tensor(); });
  if (has_trait(node.op, Trait::Reshapes)) {
    return Values{constant(operands[0].reshaped(*static_shape(results[0].type.shape())))};
  }
  int64_t operand_size = 0;
  for (const Tensor& operand : operands) operand_size += operand ? operand.size() : 0;
  if (!folding_.evaluate || operand_size > folding_.limit ||
      result_size > std::max(operand_size, Folding::kSmall)) {
    return std::nullopt;
  }
  if (result_size > Folding::kSmall) {
    if (result_bytes > fold_budget_bytes_) return std::nullopt;
    fold_budget_bytes_ -= result_bytes;
  }
  try {
    const Tensors values = folding_.evaluate(node.op, node.attributes, operands);
    // A lazy result takes no memory, though it may still make the written file grow.
    if (values[0].lazy() != nullptr) fold_budget_bytes_ += result_bytes - result_bytes / 8;
    return map(values, [&](const Tensor& tensor) { return constant(tensor); });
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Internal) throw;
    // Keep the node: it may be in a branch that never runs, so it should fail only at run time.
    return std::nullopt;
  }
}

void Builder::build_in(Region& region, const std::function<void()>& work) {
  if (depth_ == limits::kRegionNesting) {
    refuse("branches and loops nest more than {} deep", limits::kRegionNesting);
  }
  struct Restore {
    Builder& builder;
    Region* region;
    std::shared_ptr<const Origin> origin;
    ~Restore() {
      builder.region_ = region;
      builder.origin_ = std::move(origin);
      --builder.depth_;
    }
  } restore = {*this, std::exchange(region_, &region), origin_};
  ++depth_;
  work();
}

Value Builder::as_scalar(Value value, DType dtype) {
  if (value.dtype() != dtype) value = emit(Op::Cast, {value}, {{"to", dtype}})[0];
  return value.type() == Type(dtype, {}) ? value : emit(Op::Reshape, {value, integers({})})[0];
}

Value Builder::placeholder(const Type& type) {
  if (type.is_sequence()) return emit(Op::SequenceEmpty, {}, {{"dtype", type.dtype()}})[0];
  // Keep the type's static dimensions, so that they are still known where the paths merge.
  const Ints sizes = map(type.has_rank() ? type.shape() : Shape{},
                         [](const Dim& dim) { return dim.is_constant() ? dim.value() : 1; });
  return emit(Op::Expand, {scalar(type.dtype(), 0), integers(sizes)})[0];
}

/// Gives an empty sequence the element type of the sequence `other` that it merges with.
Value Builder::retyped_if_empty(Value value, const Type& other) {
  const bool dtype_differs = value.type().kind() == Type::Kind::EmptySequence &&
                             other.is_sequence() && value.dtype() != other.dtype();
  return dtype_differs ? placeholder(other) : value;
}

Values Builder::if_else(Value condition, const Branch& then_branch, const Branch& else_branch) {
  condition = as_scalar(condition, DType::Bool);
  if (condition.constant()) {
    return condition.constant().to_ints()[0] != 0 ? then_branch() : else_branch();
  }
  std::vector<Region> regions(2);
  build_in(regions[0], [&] { regions[0].results = then_branch(); });
  build_in(regions[1], [&] { regions[1].results = else_branch(); });
  const size_t count = regions[0].results.size();
  require(regions[1].results.size() == count, "the branches return {} and {} results", count,
          regions[1].results.size());

  std::vector<size_t> present;
  for (size_t i = 0; i < count; ++i) {
    const Value model = regions[0].results[i] ? regions[0].results[i] : regions[1].results[i];
    if (!model) continue;
    present.push_back(i);
    for (size_t side : {0, 1}) {
      Value& result = regions[side].results[i];
      const Value other = regions[1 - side].results[i];
      build_in(regions[side], [&] {
        result = !result ? placeholder(model.type())
                 : other ? retyped_if_empty(result, other.type())
                         : result;
      });
    }
  }
  for (Region& region : regions) std::erase(region.results, Value());
  const Values outputs = append({Op::If, {condition}, {}, std::move(regions), {}, origin_});
  Values results(count);
  for (size_t i = 0; i < present.size(); ++i) results[present[i]] = outputs[i];
  return results;
}

Region Builder::loop_body(const Values& arguments, const LoopBody& body) {
  Region region;
  region.arguments = concatenated({graph_.make_value(Type(DType::Int64, {}))}, arguments);
  build_in(region, [&] {
    Iteration iteration = body(region.arguments[0], arguments);
    require(iteration.state.size() == arguments.size(),
            "the loop's body takes {} values but returns {}", arguments.size(),
            iteration.state.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!iteration.state[i]) iteration.state[i] = arguments[i];
    }
    require(!contains(iteration.items, Value()), "the loop's body never writes one of its results");
    const Value keep_going =
        iteration.condition ? as_scalar(iteration.condition, DType::Bool) : scalar(DType::Bool, 1);
    region.results = concatenated(concatenated({keep_going}, iteration.state), iteration.items);
  });
  return region;
}

Values Builder::loop(Value iterations, Value condition, Values state, const LoopBody& body) {
  const auto argument_for = [&](Value value) {
    return value ? graph_.make_value(value.type()) : Value();
  };
  if (contains(state, Value())) {  // A first pass finds the types of the absent state.
    const Region first_pass = loop_body(map(state, argument_for), body);
    for (size_t i = 0; i < state.size(); ++i) {
      const Value last = first_pass.results[1 + i];
      if (!state[i]) state[i] = placeholder(last ? last.type() : Type(DType::Bool, {}));
    }
  }

  // Rebuild the body with more general state types until they reach a fixed point.
  Values arguments = map(state, argument_for);
  std::vector<std::vector<bool>> generalized(state.size());
  for (;;) {
    Region region = loop_body(arguments, body);
    bool stable = true;
    for (size_t i = 0; i < state.size(); ++i) {
      const Type& before = arguments[i].type();
      const Type after = generalize(before, region.results[1 + i].type(), generalized[i]);
      stable &= after == before;
      arguments[i] = graph_.make_value(after);
    }
    if (stable) {
      for (size_t i = 0; i < state.size(); ++i)
        state[i] = retyped_if_empty(state[i], arguments[i].type());
      const Values items = sublist(region.results, 1 + std::ssize(state));
      const auto is_static = [](Value item) {
        return item.type().has_rank() && static_shape(item.shape());
      };
      const bool never_runs =
          iterations && iterations.constant() && iterations.constant().to_ints() == Ints{0};
      if (never_runs && std::ranges::all_of(items, is_static)) {
        return concatenated(state, map(items, [&](Value item) {
                              const Ints shape = concatenated({0}, *static_shape(item.shape()));
                              return constant(Tensor::zeros(item.dtype(), shape));
                            }));
      }
      const Values control = {
          iterations ? as_scalar(iterations, DType::Int64) : Value(),
          condition ? as_scalar(condition, DType::Bool) : scalar(DType::Bool, 1)};
      std::vector<Region> regions;
      regions.push_back(std::move(region));
      return append({Op::Loop, concatenated(control, state), {}, std::move(regions), {}, origin_});
    }
  }
}

}  // namespace graphferry::ir
