#include "ir/print.h"

#include <fmt/core.h>

#include <set>

#include "ir/schema.h"

namespace graphferry::ir {
namespace {

constexpr int64_t kMaxPrintedElements = 8;

/// Returns the values whose name is reused by a later value of the graph's body, because the source
/// model writes that variable again. `--outputs` refers to the last one.
std::set<size_t> overwritten_values(const Graph& graph) {
  std::set<size_t> overwritten;
  std::map<std::string, size_t> latest;
  const auto define = [&](const Values& values) {
    for (Value value : values) {
      const auto [entry, is_new] = latest.try_emplace(value.name(), value.id());
      if (!is_new) overwritten.insert(std::exchange(entry->second, value.id()));
    }
  };
  define(graph.inputs());
  for (const Node& node : graph.body.nodes) define(node.outputs);
  return overwritten;
}

class Printer {
 public:
  explicit Printer(const Graph& graph)
      : numbers_(graph.value_count()), overwritten_(overwritten_values(graph)) {}

  std::string region(const Region& region, const std::string& indent, const Strings& result_names) {
    std::string text = "(" + definitions(region.arguments) + ") {\n";
    for (const Node& inner : region.nodes) text += node(inner, indent + "  ");
    Strings results = uses(region.results);
    for (size_t i = 0; i < result_names.size(); ++i) results[i] += " as " + result_names[i];
    return text + indent + "  return " + join(results) + "\n" + indent + "}";
  }

 private:
  std::string node(const Node& node, const std::string& indent) {
    Strings operands = uses(node.inputs);
    for (const AttributeSpec& spec : schema_of(node.op).attributes) {
      const Attribute* value = node.attributes.find(spec.name);
      const bool defaulted = spec.presence == AttributeSpec::Presence::Defaulted;
      if (value != nullptr && !(defaulted && value->same_as(spec.value))) {
        operands.push_back(fmt::format("{}={}", spec.name, value->to_string()));
      }
    }
    std::string text = fmt::format("{}{} = {}({})", indent, definitions(node.outputs),
                                   name_of(node.op), join(operands));
    for (const Region& inner : node.regions) text += " " + region(inner, indent, {});
    return text + (node.origin ? "  # " + to_string(*node.origin) : "") + "\n";
  }

  std::string definitions(const Values& values) {
    return join(map(values, [&](Value value) {
      numbers_[value.id()] = defined_++;
      return fmt::format("{}{}: {}", use(value), source_name(value), to_string(value.type()));
    }));
  }

  std::string source_name(Value value) const {
    if (value.name().empty()) return "";
    return " " + value.name() + (overwritten_.contains(value.id()) ? " (overwritten later)" : "");
  }

  Strings uses(const Values& values) const {
    return map(values, [&](Value value) { return use(value); });
  }

  std::string use(Value value) const {
    if (!value) return "_";
    const Tensor& constant = value.constant();
    // The prefix is "$", because Paddle 3 uses the usual "%" in its own value names.
    if (!constant) return fmt::format("${}", numbers_[value.id()]);
    if (!value.name().empty() || constant.size() > kMaxPrintedElements || constant.rank() > 1) {
      return "@" + value.name() + ":" + describe(constant);
    }
    const std::string list = is_float(constant.dtype())
                                 ? Attribute(constant.to_floats()).to_string()
                                 : to_string(constant.to_ints());
    return constant.rank() == 0 ? list.substr(1, list.size() - 2) : list;
  }

  std::vector<size_t> numbers_;
  std::set<size_t> overwritten_;
  size_t defined_ = 0;
};

}  // namespace

std::string to_string(const Graph& graph) {
  const Strings names = map(graph.outputs, [](const Output& output) { return output.name; });
  return "graph" + Printer(graph).region(graph.body, "", names) + "\n";
}

}  // namespace graphferry::ir
