#include <bit>
#include <unordered_map>

#include "ir/dead_code.h"
#include "passes/optimize/optimize.h"
#include "support/error.h"

namespace graphferry::passes {
namespace {

/// Returns a key that is the same for nodes with the same operator and operands.
std::string key_of(const Node& node) {
  std::string key(1, '\0');  // No key of contents starts like this.
  const auto append = [&](uint32_t number) {
    key.append(std::bit_cast<std::array<char, 4>>(number).data(), 4);
  };
  append(static_cast<uint32_t>(node.op));
  for (Value input : node.inputs) append(input ? static_cast<uint32_t>(input.id()) : UINT32_MAX);
  return key;
}

bool same_attributes(const Node& a, const Node& b) {
  return std::ranges::equal(a.attributes, b.attributes, [](const auto& x, const auto& y) {
    const bool is_real = std::holds_alternative<double>(x.second.storage());
    return x.first == y.first &&
           (is_real ? x.second.real() == y.second.real() : x.second.same_as(y.second));
  });
}

/// Returns a key from the value's symbolic contents (a shape, say), or "" if any is unknown.
std::string key_of(Value value) {
  const std::optional<Contents>& contents = value.facts().contents;
  if (!contents || contains(*contents, std::nullopt)) return "";
  return to_string(value.type()) +
         join(map(*contents, [](const auto& dim) { return dim->to_string(); }));
}

class Cse {
 public:
  Cse(const Graph& graph, bool merges_weights)
      : replacements_(graph.value_count()), merges_weights_(merges_weights) {
    seen_.reserve(graph.body.nodes.size());
  }

  void merge(Region& region) {
    // A region's values go out of scope at its end, so its entries are removed again.
    std::vector<std::vector<const Node*>*> additions;
    const auto earlier = [&](const std::string& key, const Node& node,
                             auto is_same) -> const Node* {
      constexpr int64_t kMaxCompared = 32;
      std::vector<const Node*>& bucket = seen_[key];
      for (const Node* other :
           sublist(bucket, std::max<int64_t>(std::ssize(bucket) - kMaxCompared, 0))) {
        if (is_same(*other)) return other;
      }
      bucket.push_back(&node);
      additions.push_back(&bucket);
      return nullptr;
    };
    for (Node& node : region.nodes) {
      for (Value& input : node.inputs) replace(input);
      for (Region& inner : node.regions) merge(inner);
      if (!node.regions.empty() || has_trait(node.op, Trait::Random) || node.op == Op::Custom)
        continue;
      const std::string contents = key_of(node.outputs[0]);
      const Node* duplicate = !contents.empty() && node.outputs.size() == 1
                                  ? earlier(contents, node,
                                            [&](const Node& other) {
                                              return other.outputs[0].facts().contents ==
                                                     node.outputs[0].facts().contents;
                                            })
                                  : earlier(key_of(node), node, [&](const Node& other) {
                                      return same_attributes(node, other);
                                    });
      for (size_t i = 0; duplicate != nullptr && i < node.outputs.size(); ++i)
        replacements_[node.outputs[i].id()] = duplicate->outputs[i];
    }
    for (Value& result : region.results) replace(result);
    for (std::vector<const Node*>* bucket : additions) bucket->pop_back();
  }

 private:
  void replace(Value& value) {
    constexpr int64_t kSmall = 16;
    if (!value) return;
    Value& replacement = replacements_[value.id()];
    // The builder shares small constants, but not those that have names.
    const bool may_merge =
        merges_weights_ || !is_float(value.dtype()) || !value.constant() || value.rank() == 0;
    if (const Tensor& constant = value.constant();
        may_merge && !replacement && constant && constant.size() <= kSmall)
      replacement =
          constants_.emplace(describe(constant).append(constant.bytes()), value).first->second;
    if (replacement) value = replacement;
  }

  Values replacements_;
  bool merges_weights_;
  std::unordered_map<std::string, std::vector<const Node*>> seen_;
  std::unordered_map<std::string, Value> constants_;
};

}  // namespace

void eliminate_common_subexpressions(Graph& graph) {
  Cse(graph, true).merge(graph.body);
  remove_dead_code(graph);
}

void eliminate_common_nodes(Graph& graph) {
  Cse(graph, false).merge(graph.body);
  remove_dead_code(graph);
}

}  // namespace graphferry::passes
