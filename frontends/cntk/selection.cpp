#include "frontends/cntk/selection.h"

#include <set>

#include "support/error.h"
#include "support/suggest.h"

namespace graphferry::frontends::cntk {
namespace {

using support::Strings;
using Kind = Variable::Kind;
using Set = std::set<std::string>;

Strings distinct(Strings uids) {
  Set seen;
  std::erase_if(uids, [&](const std::string& uid) { return !seen.insert(uid).second; });
  return uids;
}

/// Returns `uids` and the variables that they depend on, in depth-first order.
Strings ancestors(const Network& network, const Strings& uids) {
  Strings found;
  Set seen;
  for (Strings waiting = reversed_list(uids); !waiting.empty();) {
    const std::string uid = network.resolve(waiting.back());
    waiting.pop_back();
    if (!seen.insert(uid).second) continue;
    found.push_back(uid);
    const Node* node = network.producer(uid);
    if (node != nullptr) waiting.insert(waiting.end(), node->inputs.rbegin(), node->inputs.rend());
  }
  return found;
}

/// Follows block arguments out to the variable that the user's script named. A block's argument has
/// no name outside the block.
std::string outermost(const Network& network, std::string uid) {
  network.resolve(uid);  // Fails if the aliases form a cycle.
  while (network.variable(uid).kind == Kind::BlockArgument) uid = network.variable(uid).target;
  return uid;
}

/// Returns the prediction z if the node is the last one of a criterion built from primitives.
/// Before CNTK had blocks, it built cross entropy as logsumexp(z) - labels . z, and classification
/// error as 1 - labels . hardmax(z).
std::optional<std::string> match_primitive_criterion(const Network& network, const Node& node) {
  const auto made_by = [&](const std::string& uid, std::string_view type, size_t operands) {
    const Node* producer = network.producer(uid);
    return producer && producer->type == type && producer->inputs.size() == operands ? producer
                                                                                     : nullptr;
  };
  const bool is_difference = node.type == "Minus" && node.inputs.size() == 2;
  const Node* dot = is_difference ? made_by(node.inputs[1], "TransposeTimes", 2) : nullptr;
  if (dot == nullptr || network.variable(node.outputs[0]).is_in_block) return std::nullopt;
  const std::string& z = dot->inputs[1];
  if (const Node* best = made_by(z, "Hardmax", 1); best && network.variable(node.inputs[0]).value)
    return best->inputs[0];
  const Node* total = made_by(node.inputs[0], "ReduceElements", 1);
  const ir::Attribute* reduction = total ? total->attributes.find("reductionOpName") : nullptr;
  if (reduction && reduction->same_as("LogSum") && total->inputs[0] == z) return z;
  return std::nullopt;
}

/// Finds the criteria (losses and metrics), and every variable that is computed from them.
class Criteria {
 public:
  explicit Criteria(const Network& network) : network_(network) {
    for (const auto& [uid, operands] : network.criteria) add(network.resolve(uid), operands);
    std::multimap<std::string, const Node*> readers;
    for (const Node& node : network.nodes) {
      for (const std::string& input : node.inputs) readers.emplace(input, &node);
      if (const auto z = match_primitive_criterion(network, node)) add(node.outputs[0], {*z});
      if (node.row == nullptr || !node.row->is_on("is_criterion")) continue;
      const size_t slot =
          std::ranges::find(node.row->inputs, "prediction") - node.row->inputs.begin();
      Strings operands = slot < node.inputs.size() ? node.inputs : Strings();
      if (!operands.empty()) std::swap(operands[0], operands[slot]);
      add(node.outputs[0], operands);
    }
    for (Strings waiting(tainted_.begin(), tainted_.end()); !waiting.empty();) {
      const auto [first, end] = readers.equal_range(waiting.back());
      waiting.pop_back();
      for (auto reader = first; reader != end; ++reader) {
        for (const std::string& output : reader->second->outputs) {
          if (tainted_.insert(output).second) waiting.push_back(output);
        }
      }
    }
  }

  bool depends_on_criterion(const std::string& uid) const {
    return tainted_.contains(network_.resolve(uid));
  }

  Strings predictions() const {
    Strings found;
    for (const std::string& uid : ancestors(network_, network_.roots)) {
      const auto prediction = predictions_.find(uid);
      if (prediction != predictions_.end() && !depends_on_criterion(prediction->second))
        found.push_back(outermost(network_, prediction->second));
    }
    return found;
  }

 private:
  /// Records a criterion and its prediction, which is the first computed operand. Some criteria are
  /// symmetric, so scripts may pass the labels first, but labels are never computed.
  void add(const std::string& uid, const Strings& operands) {
    tainted_.insert(uid);
    const auto computed = std::ranges::find_if(operands, [&](const std::string& operand) {
      return network_.producer(network_.resolve(operand)) != nullptr;
    });
    if (computed != operands.end()) predictions_[uid] = *computed;
  }

  const Network& network_;
  Set tainted_;
  std::map<std::string, std::string> predictions_;
};

std::string name_or_uid(const Network& network, const std::string& uid) {
  const std::string& name = network.variable(uid).name;
  return name.empty() ? uid : name;
}

Strings default_outputs(const Network& network, Strings& dropped) {
  const Criteria criteria(network);
  Strings outputs = network.output_group;
  for (const std::string& root : network.roots) {
    if (!criteria.depends_on_criterion(root)) {
      if (network.output_group.empty()) outputs.push_back(root);
    } else if (!support::contains(outputs, root)) {
      dropped.push_back(name_or_uid(network, root));
    }
  }
  return outputs.empty() ? criteria.predictions() : outputs;
}

/// Returns those of the tensors that are the model's own outputs.
Strings among_default_outputs(const Network& network, Strings uids) {
  Strings dropped;
  const Strings outputs = default_outputs(network, dropped);
  std::erase_if(uids, [&](const std::string& uid) { return !support::contains(outputs, uid); });
  return uids;
}

/// Names each input and output. It keeps its name if that is unambiguous, and gets its uid
/// otherwise.
std::map<std::string, std::string> name_ports(const Network& network, const Strings& ports) {
  std::multiset<std::string> taken;
  for (const std::string& uid : ports) taken.insert(network.variable(uid).name);
  std::map<std::string, std::string> names;
  for (const std::string& uid : ports) {
    const std::string& name = network.variable(uid).name;
    const bool is_unambiguous =
        !name.empty() && taken.count(name) == 1 && !network.variables.contains(name);
    names[uid] = is_unambiguous ? name : uid;
  }
  return names;
}

}  // namespace

std::string find_tensor(const Network& network, const std::string& name) {
  std::map<int, Strings> by_priority;
  Strings known;
  for (const auto& [uid, variable] : network.variables) {
    if (variable.kind == Kind::BlockArgument) continue;
    const bool is_result = variable.kind == Kind::Result || variable.kind == Kind::BlockResult;
    if (uid == name || uid == name + "_Output_0") by_priority[0].push_back(uid);
    if (variable.name == name)
      by_priority[variable.is_in_block ? 3 : is_result ? 1 : 2].push_back(uid);
    if (is_result && !variable.is_in_block)
      known.push_back(variable.name.empty() ? uid : variable.name);
  }
  support::require(!by_priority.empty(), "there is no tensor '{}'{}", name,
                   support::suggest(name, known));
  const Strings& best = by_priority.begin()->second;
  if (best.size() == 1) return best[0];
  // An output is shown under its name even if an inner tensor has the same one.
  const Strings outputs = among_default_outputs(network, best);
  support::require(outputs.size() == 1,
                   "several tensors are called '{}', so give one of their uids: {}", name,
                   support::join(best));
  return outputs[0];
}

std::map<std::string, std::string> unique_names(const Network& network) {
  std::map<std::string, Strings> uids;
  for (const auto& [uid, variable] : network.variables) {
    const bool is_result = variable.kind == Kind::Result || variable.kind == Kind::BlockResult;
    if (is_result && !variable.is_in_block) uids[variable.name].push_back(uid);
  }
  std::map<std::string, std::string> names;
  for (const auto& [name, named] : uids) {
    const bool is_a_uid =
        network.variables.contains(name) || network.variables.contains(name + "_Output_0");
    if (!name.empty() && named.size() == 1 && !is_a_uid) names[network.resolve(named[0])] = name;
  }
  return names;
}

Selection select(const Network& network, const Strings& wanted) {
  Selection selection;
  selection.outputs = distinct(wanted.empty() ? default_outputs(network, selection.dropped)
                                              : support::map(wanted, [&](const auto& name) {
                                                  return find_tensor(network, name);
                                                }));
  support::require(
      !selection.outputs.empty(),
      "it has no outputs but losses and metrics ({}), and doesn't tell which tensor is "
      "its prediction; name one with --outputs",
      support::join(selection.dropped));
  std::set<const Node*> seen;
  for (const std::string& uid : ancestors(network, selection.outputs)) {
    if (const Node* node = network.producer(uid)) {
      if (seen.insert(node).second) selection.nodes.push_back(node);
    } else {
      (network.variable(uid).kind == Kind::Input ? selection.inputs : selection.weights)
          .push_back(uid);
    }
  }
  selection.names =
      name_ports(network, distinct(support::concatenated(selection.inputs, selection.outputs)));
  for (const std::string& uid : wanted.empty() ? ancestors(network, network.roots) : Strings()) {
    if (network.variable(uid).kind == Kind::Input && !selection.names.contains(uid))
      selection.dropped.push_back("the input " + name_or_uid(network, uid));
  }
  selection.dropped = distinct(selection.dropped);
  return selection;
}

}  // namespace graphferry::frontends::cntk
