#include <unordered_map>
#include <unordered_set>

#include "backends/paddle/program.h"
#include "support/error.h"

namespace graphferry::backends::paddle {
namespace {

/// Whether the name is printable ASCII without "@". Paddle gives a special meaning to names with
/// "@", and JSON can't hold arbitrary bytes.
bool is_safe_name(const std::string& name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](char c) { return ' ' <= c && c <= '~' && c != '@'; });
}

class Names {
 public:
  Names(const ir::Graph& source, Format format) {
    if (format != Format::Json) taken_ = {"feed", "fetch"};
    for_each_node(source.body, [&](const ir::Node& node) {
      for (ir::Value output : node.outputs) in_source_.insert(output.name());
    });
  }

  /// Returns `preferred` if it is unused, and otherwise a generated name. The check matches tensors
  /// by name, so a generated name must not occur in the source model either.
  std::string claim(const std::string& preferred) {
    return !preferred.empty() && taken_.insert(preferred).second ? preferred : generate(preferred);
  }

  std::string generate(const std::string& stem, std::string_view ending = "") {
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
  const auto name_port = [&](Var port, const char* side, const std::string& preferred) {
    if (!ports.insert(port).second) return;
    port->name = names.claim(preferred);
    if (port->name == preferred) return;
    warnings.push_back(fmt::format("the {} '{}' is written as '{}', since that name is taken", side,
                                   preferred, port->name));
  };
  for (size_t i = 0; i < program.inputs.size(); ++i)
    name_port(program.inputs[i], "input", source.inputs()[i].name());
  for (size_t i = 0; i < program.outputs.size(); ++i)
    name_port(program.outputs[i], "output", source.outputs[i].name);
  for (Variable& variable : program.variables) {
    if (ports.contains(&variable)) continue;
    if (variable.type.is_sequence()) {
      // To concatenate an array, Paddle 2 overwrites the variables whose names are the array's name
      // followed by an index. The suffix keeps those from being real variables.
      variable.name = names.generate("array", ".entry");
      continue;
    }
    const bool is_parameter = variable.role == Variable::Role::Parameter;
    // Paddle's optimizers take their precision from the first parameter in the order of names.
    const bool goes_last =
        is_parameter && format == Format::Json && variable.type.dtype() != ir::DType::Float32;
    const std::string prefix = goes_last ? "~" : "";
    variable.name = is_safe_name(variable.name)
                        ? names.claim(prefix + variable.name)
                        : names.generate(prefix + (is_parameter ? "constant" : "value"));
  }
  return warnings;
}

}  // namespace graphferry::backends::paddle
