#include <unordered_map>
#include <unordered_set>

#include "backends/paddle/program.h"
#include "support/error.h"

namespace graphferry::backends::paddle {
namespace {

/// Paddle gives a meaning to names with "@" in them, and JSON can't hold every byte.
bool is_plain(const std::string& name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](char c) { return ' ' <= c && c <= '~' && c != '@'; });
}

class Names {
 public:
  Names(const ir::Graph& source, Format format) {
    if (format == Format::Protobuf) taken_ = {"feed", "fetch"};
    for_each_node(source.body, [&](const ir::Node& node) {
      for (ir::Value output : node.outputs) in_source_.insert(output.name());
    });
  }

  /// `wish` if that is free. The check pairs tensors by name, so any other name is new to the
  /// source too.
  std::string claim(const std::string& wish) {
    return !wish.empty() && taken_.insert(wish).second ? wish : invent(wish);
  }

  std::string invent(const std::string& stem, std::string_view ending = "") {
    for (int64_t& repeats = repeats_[stem];;) {
      std::string name = fmt::format("{}.{}{}", stem, ++repeats, ending);
      if (!in_source_.contains(name) && taken_.insert(name).second) return name;
    }
  }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_set<std::string> in_source_;
  std::unordered_map<std::string, int64_t> repeats_;
};

}  // namespace

support::Strings name_variables(Program& program, const ir::Graph& source, Format format) {
  Names names(source, format);
  support::Strings warnings;
  std::unordered_set<Var> ports;
  const auto name_port = [&](Var port, const char* side, const std::string& wish) {
    if (!ports.insert(port).second) return;
    port->name = names.claim(wish);
    if (port->name == wish) return;
    warnings.push_back(fmt::format("the {} '{}' is written as '{}', since that name is taken", side,
                                   wish, port->name));
  };
  for (size_t i = 0; i < program.inputs.size(); ++i)
    name_port(program.inputs[i], "input", source.inputs()[i].name());
  for (size_t i = 0; i < program.outputs.size(); ++i)
    name_port(program.outputs[i], "output", source.outputs[i].name);
  for (Variable& variable : program.variables) {
    if (ports.contains(&variable)) continue;
    if (variable.type.is_sequence()) {
      // To join an array, Paddle 2 overwrites the variables with its name and each index after it.
      variable.name = names.invent("array", ".entry");
      continue;
    }
    const bool is_parameter = variable.role == Variable::Role::Parameter;
    variable.name = is_plain(variable.name) ? names.claim(variable.name)
                                            : names.invent(is_parameter ? "constant" : "value");
  }
  return warnings;
}

}  // namespace graphferry::backends::paddle
