#include "driver/ports.h"

#include "check/ports.h"
#include "passes/rewrite.h"

namespace graphferry::driver {

std::vector<Port> input_ports(const frontends::common::Imported& model) {
  return support::map(model.graph.inputs(),
                      [](ir::Value input) { return checker::to_port(input.name(), input.type()); });
}

std::vector<Port> output_ports(const frontends::common::Imported& model) {
  return support::map(model.outputs, [](const frontends::common::Port& output) {
    return checker::to_port(output.name, output.type);
  });
}

ir::Graph with_port_names(const ir::Graph& graph, const std::vector<Port>& inputs,
                          const std::vector<Port>& outputs) {
  ir::Graph result;
  {
    ir::Builder builder(result, {});
    ir::Values arguments;
    for (size_t i = 0; i < inputs.size(); ++i)
      arguments.push_back(builder.input(inputs[i].name, graph.inputs()[i].type()));
    result.body.results = passes::copy_into(builder, graph, arguments);
  }
  result.outputs = graph.outputs;
  for (size_t i = 0; i < outputs.size(); ++i) result.outputs[i].name = outputs[i].name;
  result.metadata = graph.metadata;
  return result;
}

void rename_ports(const std::map<std::string, std::string>& names, std::vector<Port>& inputs,
                  std::vector<Port>& outputs) {
  const support::Strings known =
      support::map(support::concatenated(inputs, outputs), std::mem_fn(&Port::name));
  for (const auto& [old_name, new_name] : names) {
    support::require(support::contains(known, old_name),
                     "--rename: there is no input or output '{}'; they are {}", old_name,
                     support::join(known));
    support::require(!new_name.empty(), "--rename: the new name of '{}' is empty", old_name);
  }
  std::map<std::string, std::string> owners;
  for (std::vector<Port>* ports : {&inputs, &outputs}) {
    for (Port& port : *ports) {
      const std::string old_name = port.name;
      if (names.contains(old_name)) port.name = names.at(old_name);
      const std::string& owner = owners.emplace(port.name, old_name).first->second;
      support::require(owner == old_name, "--rename: '{}' and '{}' would both be called '{}'",
                       owner, old_name, port.name);
    }
  }
}

}  // namespace graphferry::driver
