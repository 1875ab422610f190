#include <unordered_map>

#include "ir/build/layout.h"
#include "passes/control/control.h"

namespace graphferry::passes {
namespace {

/// A decoder of 500 steps fits. Runtimes take minutes to load a much larger graph.
constexpr int64_t kMaxUnrolledNodes = 60'000;

/// Follows sequences whose entries are known, and reads those entries directly.
class KnownSequences {
 public:
  std::optional<Values> replace(const Node& node, const Values& inputs) {
    const auto found = inputs.empty() || !inputs[0] || !inputs[0].type().is_sequence()
                           ? entries_.end()
                           : entries_.find(inputs[0].id());
    const bool is_empty =
        !inputs.empty() && inputs[0] && inputs[0].type().kind() == Type::Kind::EmptySequence;
    if (found == entries_.end() && !is_empty) return std::nullopt;
    Values entries = is_empty ? Values() : found->second;
    const int64_t size = std::ssize(entries);
    // Returns the position that an operand gives, or -1 if it is computed or out of range.
    const auto position = [&](size_t input, int64_t otherwise, int64_t end) -> int64_t {
      if (input < inputs.size() && !inputs[input].constant()) return -1;
      const int64_t given =
          input < inputs.size() ? inputs[input].constant().to_ints()[0] : otherwise;
      return given >= end ? -1 : std::max<int64_t>(given < 0 ? given + size : given, -1);
    };
    switch (node.op) {
      case Op::SequenceLength:
        return Values{inputs[0].builder().scalar(DType::Int64, static_cast<double>(size))};
      case Op::SequenceAt:
        if (position(1, 0, size) < 0) return std::nullopt;
        return Values{entries[position(1, 0, size)]};
      case Op::ConcatFromSequence:
        if (entries.empty()) return std::nullopt;
        return Values{(node.attributes["new_axis"].flag() ? stack : concat)(
            entries, node.attributes["axis"].integer())};
      case Op::SequenceInsert:
        if (position(2, size, size + 1) < 0) return std::nullopt;
        entries.insert(entries.begin() + position(2, size, size + 1), inputs[1]);
        break;
      case Op::SequenceErase:
        if (position(1, -1, size) < 0) return std::nullopt;
        entries.erase(entries.begin() + position(1, -1, size));
        break;
      case Op::Identity:
        return inputs;
      default:
        return std::nullopt;
    }
    const Value sequence = emit(node.op, inputs, node.attributes);
    entries_[sequence.id()] = std::move(entries);
    return Values{sequence};
  }

 private:
  std::unordered_map<size_t, Values> entries_;
};

}  // namespace

Values unroll(const Node& loop, const Values& inputs, const Inliner& inliner) {
  const Region& body = loop.regions[0];
  int64_t body_size = 1;
  for_each_node(body, [&](const Node&) { ++body_size; });
  if (inputs[0] && !inputs[0].constant()) return {};
  const int64_t limit = inputs[0] ? inputs[0].constant().to_ints()[0] : INT64_MAX;

  Value condition = inputs[1];
  Values state = sublist(inputs, 2);
  std::vector<Values> items(loop.outputs.size() - state.size());
  for (int64_t iteration = 0; iteration < limit; ++iteration) {
    if (!condition.constant() || iteration * body_size > kMaxUnrolledNodes) return {};
    if (number_in(condition) == 0) break;
    const Value counter = Term(iteration).as(condition.builder(), DType::Int64);
    const Values results = inliner(body, concatenated({counter}, state));
    condition = results[0];
    state = sublist(results, 1, 1 + std::ssize(state));
    for (size_t i = 0; i < items.size(); ++i) items[i].push_back(results[1 + state.size() + i]);
  }
  if (!items.empty() && items[0].empty()) return {};
  return concatenated(state, map(items, [](const Values& each) { return stack(each, 0); }));
}

Graph unroll_loops(const Graph& graph, const Folding& folding) {
  KnownSequences sequences;
  return rewrite(graph, folding,
                 [&](const Node& node, const Values& inputs, const Inliner& inliner) {
                   if (node.op != Op::Loop) return sequences.replace(node, inputs);
                   const Values results = unroll(node, inputs, inliner);
                   return results.empty() ? std::nullopt : std::optional(results);
                 });
}

}  // namespace graphferry::passes
