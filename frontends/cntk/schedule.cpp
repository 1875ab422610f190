#include "frontends/cntk/schedule.h"

#include <set>
#include <unordered_map>

#include "support/error.h"

namespace graphferry::frontends::cntk {
namespace {

using common::SourceBlock;
using common::SourceOp;
using support::Strings;
using Nodes = std::vector<const Node*>;

bool is_delay(const Node& node) { return node.row != nullptr && node.row->lowering == "delay"; }

/// Returns the strongly connected components of `nodes` in topological order. This is Tarjan's
/// algorithm without recursion, because a deep network could overflow the call stack.
std::vector<Nodes> components(const Network& network, const Nodes& nodes) {
  constexpr size_t kUnseen = 0, kDone = SIZE_MAX;
  std::unordered_map<const Node*, size_t> lowest;
  for (const Node* node : nodes) lowest[node] = kUnseen;
  struct Visit {
    const Node* node;
    size_t height;
    size_t next_input = 0;
  };
  std::vector<Visit> path;
  Nodes stack;
  std::vector<Nodes> found;
  const auto enter = [&](const Node* node) {
    stack.push_back(node);
    path.push_back({node, lowest[node] = stack.size()});
  };
  for (const Node* start : nodes) {
    if (lowest[start] == kUnseen) enter(start);
    while (!path.empty()) {
      Visit& visit = path.back();
      size_t& low = lowest[visit.node];
      if (visit.next_input == visit.node->inputs.size()) {
        if (low == visit.height) {
          found.emplace_back(stack.begin() + visit.height - 1, stack.end());
          stack.resize(visit.height - 1);
          for (const Node* member : found.back()) lowest[member] = kDone;
        }
        path.pop_back();
        continue;
      }
      const auto input = lowest.find(network.producer(visit.node->inputs[visit.next_input]));
      if (input != lowest.end() && input->second == kUnseen) {
        enter(input->first);
      } else {
        if (input != lowest.end()) low = std::min(low, input->second);
        ++visit.next_input;
      }
    }
  }
  return found;
}

class Scheduler {
 public:
  Scheduler(const Network& network, const Selection& selection)
      : network_(network), selection_(selection) {
    for (const Node* node : selection.nodes) {
      for (const std::string& input : node->inputs) readers_.emplace(input, node);
    }
    for (const std::string& output : selection.outputs)
      readers_.emplace(network.resolve(output), nullptr);
  }

  SourceBlock run() const {
    SourceBlock main;
    for (const Nodes& component : components(network_, selection_.nodes))
      main.ops.push_back(is_cycle(component) ? recurrence(component) : to_op(*component[0]));
    for (const std::string& output : selection_.outputs)
      main.results.push_back(network_.resolve(output));
    return main;
  }

 private:
  static bool is_cycle(const Nodes& component) {
    return component.size() > 1 ||
           support::contains(component[0]->inputs, component[0]->outputs[0]);
  }

  SourceOp to_op(const Node& node) const {
    const std::string& name = network_.variable(node.outputs[0]).name;
    SourceOp op = {
        node.type,
        name.empty() || name == node.uid ? node.uid : fmt::format("{} '{}'", node.uid, name),
        node.row,
        node.refusal,
        {},
        {},
        node.attributes,
        {}};
    if (node.row == nullptr || !node.row->refusal.empty()) {
      op.outputs["Y"] = node.outputs;
      return op;
    }
    const auto fill = [&](common::Slots& slots, const Strings& names, const Strings& uids) {
      for (size_t i = 0; i < uids.size(); ++i) {
        const bool is_variadic = !names.empty() && names.back() == "rest";
        support::require(i < names.size() || is_variadic,
                         "{} ({}): it has {} operands, but takes at most {}", op.location, op.type,
                         uids.size(), names.size());
        slots[names[std::min(i, names.size() - 1)]].push_back(uids[i]);
      }
    };
    fill(op.inputs, node.row->inputs, node.inputs);
    fill(op.outputs, node.row->outputs, node.outputs);
    return op;
  }

  SourceOp recurrence(const Nodes& cycle) const {
    static const mappings::ImportRow row = [] {
      mappings::ImportRow made;
      made.inputs = {"outer"};
      made.outputs = {"Y"};
      made.lowering = "recurrence";
      return made;
    }();
    SourceOp op = {"Recurrence", {}, &row, {}, {}, {}, {}, std::vector<SourceBlock>(2)};
    const std::set<const Node*> members(cycle.begin(), cycle.end());
    std::set<std::string> outer;
    Nodes body;
    for (const Node* node : cycle) {
      for (const std::string& input : node->inputs) {
        if (!members.contains(network_.producer(input)) && outer.insert(input).second)
          op.inputs["outer"].push_back(input);
      }
      for (const std::string& output : node->outputs) {
        const auto [first, end] = readers_.equal_range(output);
        if (std::any_of(first, end,
                        [&](const auto& reader) { return !members.contains(reader.second); }))
          op.outputs["Y"].push_back(output);
      }
      if (!is_delay(*node)) {
        body.push_back(node);
        continue;
      }
      op.blocks[kDelays].ops.push_back(to_op(*node));
      op.blocks[kBody].arguments.push_back(node->outputs[0]);
      op.blocks[kBody].results.push_back(node->inputs[0]);
      if (op.location.empty()) op.location = "the loop through " + node->uid;
    }
    for (const Nodes& component : components(network_, body)) {
      support::require(!is_cycle(component),
                       "{} depends on itself, with no PastValue or FutureValue between",
                       component[0]->uid);
      op.blocks[kBody].ops.push_back(to_op(*component[0]));
    }
    return op;
  }

  const Network& network_;
  const Selection& selection_;
  /// Maps each variable to the nodes that read it. A model output has a null reader.
  std::multimap<std::string, const Node*> readers_;
};

}  // namespace

SourceBlock schedule(const Network& network, const Selection& selection) {
  return Scheduler(network, selection).run();
}

bool uses_sequences(const Node& node) {
  const auto has = [&](const char* attribute, int64_t value) {
    const ir::Attribute* found = node.attributes.find(attribute);
    return found != nullptr && support::contains(found->ints(), value);
  };
  if (node.type == "ReduceElements")
    return has("axis", kSequenceAxis) || has("axisVec", kSequenceAxis);
  return has("inferInputRankToMap", kSumsOverSequence) ||
         (node.row != nullptr && node.row->is_on("uses_sequence_axis"));
}

}  // namespace graphferry::frontends::cntk
