#include "backends/paddle/legalize.h"

#include <set>

#include "backends/paddle/rewrite/rules.h"
#include "backends/paddle/table.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite.h"

namespace graphferry::backends::paddle {
namespace {

/// Stops rules that don't converge. It is far above the longest real chain of rules.
constexpr int kMaxPasses = 100;

const Rules& rules_for(Op op) {
  static const RuleBook book = [] {
    RuleBook merged;
    for (auto family : {arithmetic_rules, image_rules, indexing_rules, layer_rules, layout_rules,
                        sequence_rules}) {
      merged.merge(family());
    }
    return merged;
  }();
  static const Rules none;
  const auto found = book.find(op);
  return found == book.end() ? none : found->second;
}

std::optional<Ints> empty_shape(Value value) {
  if (value.type().is_sequence() || !value.type().has_rank()) return std::nullopt;
  const std::optional<Ints> shape = static_shape(value.shape());
  return shape && contains(*shape, 0) ? shape : std::nullopt;
}

class Legalizer {
 public:
  Legalizer(Format format, const Folding& folding)
      : format_(format), table_(Table::of(format)), folding_(folding) {}

  Graph run(const Graph& source) {
    Graph graph = apply(source, std::bind_front(&Legalizer::simplify, this));
    for (int pass = 1; changed_; ++pass) {
      if (pass == kMaxPasses)
        internal_error("the rewrites of {} for Paddle don't converge", name_of(*changed_));
      graph = apply(graph, std::bind_front(&Legalizer::simplify, this));
    }
    graph = apply(graph, std::bind_front(&Legalizer::conform, this));
    graph = apply(graph, guard_against_empty);
    graph = apply(graph, std::bind_front(&Legalizer::promote_dtype, this));
    if (unsupported_.empty()) {
      // The rules compute the same dimensions many times.
      passes::eliminate_common_nodes(graph);
      return graph;
    }
    const auto line = [](const auto& entry) {
      return fmt::format("\n  {} x{}: {}", entry.first.first, entry.second.size(),
                         entry.first.second);
    };
    refuse("Paddle can't express these operators:{}", join(map(unsupported_, line), ""));
  }

 private:
  /// Applies a rule to every node. An unsupported node is kept, so that all errors are collected.
  Graph apply(const Graph& graph, const std::function<Values(const Use&)>& rule) {
    const Flow flow(graph);
    const Emptiness emptiness(graph);
    // The builder may visit a loop's body several times while it infers the state's types, so only
    // a node's last visit counts.
    std::map<const Node*, std::string> refused;
    std::set<const Node*> replaced;
    const auto visit = [&](const Node& node, const Values& inputs) -> std::optional<Values> {
      refused.erase(&node);
      replaced.erase(&node);
      try {
        Values results = rule({node, inputs, flow, emptiness, format_});
        if (results.empty()) return std::nullopt;
        replaced.insert(&node);
        return results;
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::Unsupported) throw;
        refused[&node] = error.what();
        return std::nullopt;
      }
    };
    Graph result = passes::rewrite(graph, folding_, visit);
    changed_ = replaced.empty() ? std::nullopt : std::optional((*replaced.begin())->op);
    for (const auto& [node, reason] : refused)
      unsupported_[{node->origin ? node->origin->op : "", reason}].insert(node->origin.get());
    return result;
  }

  Values simplify(const Use& use) const {
    const Node& node = use.node;
    // Few of Paddle 2's kernels take an empty tensor.
    if (!use.inputs.empty() && use.inputs[0] && std::ranges::all_of(node.outputs, [](Value output) {
          return empty_shape(output).has_value();
        })) {
      return map(node.outputs, [&](Value output) {
        return use.builder().constant(Tensor::zeros(output.dtype(), *empty_shape(output)));
      });
    }
    const Restatement pattern = rules_for(node.op).simplify;
    Values results = pattern == nullptr ? Values() : pattern(use);
    return results.empty() && table_.find(node.op) == nullptr ? use.decomposed() : results;
  }

  Values conform(const Use& use) const {
    const Restatement pattern = rules_for(use.node.op).conform;
    return pattern == nullptr || !unsupported_.empty() ? Values() : pattern(use);
  }

  /// Makes the node compute in the first wider type that Paddle's kernel accepts, if it needs one.
  Values promote_dtype(const Use& use) const {
    const Row* row = table_.find(use.node.op);
    if (row == nullptr) return {};
    for (Value value : concatenated(use.inputs, use.node.outputs)) {
      if (!value) continue;
      if (value.dtype() == DType::UInt64) refuse("Paddle has no uint64");
      if (value.type().has_rank() && value.rank() > row->max_rank)
        refuse("Paddle's {} takes at most {} axes", row->type, row->max_rank);
    }
    if (row->types.empty() || row->takes(use.input(row->typed).dtype())) return {};
    const DType narrow = use.input(row->typed).dtype();
    for (DType wide : {DType::Int32, DType::Int64, DType::Float32}) {
      if (row->takes(wide) && holds(wide, narrow))
        return passes::computed_as(wide, row->typed, use.node, use.inputs);
    }
    refuse("Paddle's {} doesn't take {}", row->type, name_of(narrow));
  }

  Format format_;
  const Table& table_;
  const Folding& folding_;
  /// One of the operators that the last pass replaced.
  std::optional<Op> changed_;
  /// The unsupported source operators, grouped by operator type and reason.
  std::map<std::pair<std::string, std::string>, std::set<const Origin*>> unsupported_;
};

void require_tensor(Value port, const char* side, const std::string& name) {
  if (port.type().is_sequence())
    refuse("the {} '{}' is a sequence, which Paddle can't feed or fetch", side, name);
  if (port.dtype() == DType::UInt64)
    refuse("the {} '{}' is uint64, which Paddle lacks", side, name);
}

}  // namespace

Values Use::again(const Values& operands, const Attributes& changes) const {
  Attributes attributes = node.attributes;
  for (const auto& [name, value] : changes) attributes.set(name, value);
  return builder().emit(node.op, operands, attributes);
}

Values Use::decomposed() const {
  const std::optional<Value> result = passes::decompose(node.op, inputs, node.attributes);
  if (!result) refuse("Paddle has no form of {}", name_of(node.op));
  return {*result};
}

Graph legalize(const Graph& graph, Format format, const Folding& folding) {
  for (Value input : graph.inputs()) {
    require_tensor(input, "input", input.name());
    if (!input.type().has_rank())
      refuse("Paddle needs the rank of the input '{}'; set it with --input-shape", input.name());
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i)
    require_tensor(graph.body.results[i], "output", graph.outputs[i].name);
  return Legalizer(format, folding).run(graph);
}

}  // namespace graphferry::backends::paddle
