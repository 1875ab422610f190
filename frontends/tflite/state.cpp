#include "frontends/tflite/state.h"

namespace graphferry::frontends::tflite {
namespace {

using android::kOutputSlot;
using common::SourceOp;
using support::contains;
using support::Strings;

bool is_zeros(const ir::Tensor& tensor) {
  return tensor.bytes().find_first_not_of('\0') == std::string_view::npos;
}

}  // namespace

void StateBinder::bind_tensors(const Site& site, const Strings& slots, SourceOp& op) {
  const ir::Attribute* listed = op.row->find_switch("states");
  const Strings state_slots = listed == nullptr ? Strings() : listed->texts();
  for (size_t i = 0; i < slots.size(); ++i) {
    const int64_t index = site.stored.inputs[i];
    if (index == kOmitted || !site.subgraph.tensors[index].is_state) continue;
    const ir::Tensor& first = site.subgraph.tensors[index].value;
    const bool is_input = contains(site.subgraph.inputs, index);
    if (!contains(state_slots, slots[i])) {
      if (!is_input) op.refusal = "it reads a variable tensor, but not as a recurrent state";
    } else if (site.stage != Stage::Main) {
      op.refusal = "a recurrent state inside a subgraph is not supported";
    } else if (first && !is_zeros(first)) {
      op.refusal = "a recurrent state that doesn't start from zero is not supported";
    } else {
      op.outputs[kStateSlot].push_back(site.names[index]);
      if (!is_input) recurrent_.insert(site.names[index]);
    }
  }
  if (op.outputs.contains(kStateSlot) && op.outputs.at(kStateSlot).size() != state_slots.size())
    op.refusal = "only some of its states are variable tensors";
}

void StateBinder::open(SourceOp& op) {
  const auto text = [&](const char* name) {
    return op.attributes.find(name) == nullptr ? "" : op.attributes[name].text();
  };
  const auto [entry, is_new] = resources_.try_emplace({text("shared_name"), text("container")});
  if (is_new) entry->second.variable = names_.claim(text("shared_name"), "variable");
  handles_[op.outputs.at(kOutputSlot)[0]] = &entry->second;
  op.outputs.at(kOutputSlot).clear();
}

StateBinder::Resource* StateBinder::resource_in(const std::string& slot, SourceOp& op) {
  const auto found = handles_.find(op.inputs.extract(slot).mapped()[0]);
  if (found != handles_.end()) return found->second;
  op.refusal = "its variable is chosen at run time";
  return nullptr;
}

void StateBinder::bind_read(const Site& site, SourceOp& op) {
  Resource* resource = resource_in("x", op);
  if (resource == nullptr) return;
  program_.variables.types.emplace(resource->variable,
                                   site.subgraph.tensors[site.stored.outputs[0]].type);
  op.inputs["x"] = {resource->variable};
  resource->is_read |= site.stage != Stage::Initializer;
  if (!exposes_state_ && resource->first_assignment.empty() && !resource->is_written)
    op.refusal = "its variable has no first value; --expose-state makes it an input";
}

void StateBinder::bind_assignment(const Site& site, SourceOp& op) {
  Resource* resource = resource_in("handle", op);
  if (resource == nullptr) return;
  const TensorInfo& value = site.subgraph.tensors[site.stored.inputs[1]];
  program_.variables.types.emplace(resource->variable, value.type);
  op.outputs[kOutputSlot] = {resource->variable};
  if (site.stage == Stage::Inner)
    op.refusal = "assigning inside a branch or a loop is not supported";
  if (site.stage != Stage::Initializer) {
    resource->is_written = true;
    return;
  }
  if (!resource->first_assignment.empty()) op.refusal = "the variable is initialized twice";
  resource->first_assignment = op.location;
  resource->starts_from_zeros = value.value && is_zeros(value.value);
}

void StateBinder::drop_first_assignment(const Resource& resource) {
  std::erase_if(program_.main.ops,
                [&](const SourceOp& op) { return op.location == resource.first_assignment; });
  if (resource.starts_from_zeros) return;
  program_.warnings.push_back(
      fmt::format("the state '{}' may not start from zeros: see its assignment at {}",
                  resource.variable, resource.first_assignment));
}

Strings StateBinder::finish() {
  Strings states(recurrent_.begin(), recurrent_.end());
  for (const auto& [key, resource] : resources_) {
    // A variable that only the initializer assigns is a constant.
    if (!resource.is_written && (!resource.is_read || !resource.first_assignment.empty())) continue;
    states.push_back(resource.variable);
    if (exposes_state_) drop_first_assignment(resource);
  }
  if (exposes_state_) {
    if (states.empty())
      program_.warnings.emplace_back(
          "--expose-state changes nothing, since the model has no state");
    for (const std::string& variable : states) {
      program_.main.results.push_back(variable);
      program_.output_names.push_back(names_.claim(variable + "_next"));
    }
    return states;
  }

  for (const std::string& variable : recurrent_) {
    const android::TensorType& type = program_.variables.types.at(variable);
    program_.blank_states.emplace_back(
        variable, ir::Tensor::of(support::Ints{type.zero_point}, {}).cast(type.dtype));
  }
  if (!states.empty()) {
    program_.warnings.emplace_back(
        "LiteRT keeps this model's state between runs, but here each run starts afresh; "
        "--expose-state makes it inputs and outputs");
  }
  return {};
}

}  // namespace graphferry::frontends::tflite
