#include "passes/rewrite.h"

#include "ir/build/math.h"
#include "ir/dead_code.h"
#include "support/error.h"

namespace graphferry::passes {
namespace {

bool may_be_empty(Value x) {
  return !x.type().has_rank() || !static_shape(x.shape()) || contains(x.shape(), 0);
}

RegionRule ignoring_regions(const Rule& rule) {
  return [&rule](const Node& node, const Values& inputs, const Inliner&) {
    return rule ? rule(node, inputs) : std::nullopt;
  };
}

class Rewriter {
 public:
  Rewriter(const Graph& source, Builder& builder, const RegionRule& rule)
      : builder_(builder), rule_(rule), new_values_(source.value_count()) {}

  Values copy_region(const Region& region, const Values& arguments) {
    bind(region.arguments, arguments);
    for (const Node& node : region.nodes) {
      builder_.set_origin(node.origin);
      try {
        bind(node.outputs, replace(node));
      } catch (Error& error) {
        error.locate(node.origin ? to_string(*node.origin) : std::string(name_of(node.op)));
        throw;
      }
    }
    return new_values_of(region.results);
  }

 private:
  Values replace(const Node& node) {
    const Values inputs = new_values_of(node.inputs);
    const Inliner inliner = {builder_, [this](const Region& region, const Values& arguments) {
                               return copy_region(region, arguments);
                             }};
    if (std::optional<Values> outputs = rule_(node, inputs, inliner)) return std::move(*outputs);
    return inliner.rebuild(node, inputs);
  }

  void bind(const Values& originals, const Values& new_values) {
    for (size_t i = 0; i < originals.size(); ++i) {
      new_values_[originals[i].id()] = new_values[i];
      if (!new_values[i].constant()) new_values[i].name_if_unnamed(originals[i].name());
    }
  }

  Values new_values_of(const Values& originals) {
    return map(originals, [&](Value original) {
      if (!original) return original;
      Value& new_value = new_values_[original.id()];
      if (!new_value) {
        new_value = original.name().empty() ? builder_.constant(original.constant())
                                            : builder_.weight(original.name(), original.constant());
      }
      return new_value;
    });
  }

  Builder& builder_;
  const RegionRule& rule_;
  Values new_values_;
};

}  // namespace

Values Inliner::rebuild(const Node& node, const Values& inputs) const {
  if (node.op == Op::If) {
    return builder.if_else(
        inputs[0], [&] { return copy(node.regions[0], {}); },
        [&] { return copy(node.regions[1], {}); });
  }
  if (node.op == Op::Loop) {
    const auto body = [&](Value iteration, const Values& state) -> Iteration {
      const Values results = copy(node.regions[0], concatenated({iteration}, state));
      const int64_t first_item = 1 + std::ssize(state);
      return {sublist(results, 1, first_item), sublist(results, first_item), results[0]};
    };
    return builder.loop(inputs[0], inputs[1], sublist(inputs, 2), body);
  }
  return builder.emit(node.op, inputs, node.attributes);
}

Graph rewrite(const Graph& graph, const Folding& folding, const Rule& rule) {
  return rewrite(graph, folding, ignoring_regions(rule));
}

Graph rewrite(const Graph& graph, const Folding& folding, const RegionRule& rule) {
  Graph result;
  {
    result.body.nodes.reserve(graph.body.nodes.size());
    Builder builder(result, folding);
    const Values inputs =
        map(graph.inputs(), [&](Value input) { return builder.input(input.name(), input.type()); });
    result.body.results = Rewriter(graph, builder, rule).copy_region(graph.body, inputs);
  }
  result.outputs = graph.outputs;
  result.metadata = graph.metadata;
  remove_dead_code(result);
  return result;
}

Values copy_into(Builder& builder, const Graph& graph, const Values& inputs) {
  return Rewriter(graph, builder, ignoring_regions({})).copy_region(graph.body, inputs);
}

Values computed_as(DType dtype, size_t typed, const Node& node, Values inputs) {
  const DType original = inputs[typed].dtype();
  for (size_t i = typed; i < inputs.size(); ++i) {
    if (inputs[i] && inputs[i].dtype() == original) inputs[i] = cast(inputs[i], dtype);
  }
  Values results = inputs[typed].builder().emit(node.op, inputs, node.attributes);
  const bool is_extreme = node.op == Op::ReduceMax || node.op == Op::ReduceMin;
  if (is_extreme && !is_float(original) && may_be_empty(inputs[0])) {
    // The extreme of no elements is a limit of the wide type, which the cast would wrap.
    results[0] = node.op == Op::ReduceMax ? maximum(results[0], range_of(original).lowest)
                                          : minimum(results[0], range_of(original).highest);
  }
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = cast(results[i], node.outputs[i].dtype());
  return results;
}

}  // namespace graphferry::passes
