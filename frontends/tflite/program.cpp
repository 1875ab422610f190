#include "frontends/tflite/program.h"

#include "frontends/tflite/state.h"
#include "frontends/tflite/tflite.h"

namespace graphferry::frontends::tflite {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): for its errors, lists and types.
using android::kOutputSlot;
using android::TensorType;
using common::SourceBlock;
using common::SourceOp;

/// The operators of the subgraphs that others call, where each call counts.
constexpr int64_t kMaxInlinedOperators = 200'000;
/// A quantized LSTM has the scales of its four gates and of its unprojected output.
constexpr size_t kLstmIntermediates = 5;

class ProgramBuilder {
 public:
  ProgramBuilder(const Model& model, const common::ImportOptions& options, bool exposes_state)
      : model_(model), options_(options), states_(program_, names_, exposes_state) {}

  Program build(const Signature* signature) {
    const int64_t index = signature == nullptr ? 0 : signature->subgraph;
    const Subgraph& main = model_.subgraphs[index];
    program_.variables.keep_declared_shapes = false;
    const Strings& names = declare(index, signature, "");
    program_.output_names = names_.of_outputs(main, signature, names);
    for (int64_t tensor : concatenated(main.inputs, main.outputs))
      require_port(main.tensors[tensor], names[tensor]);
    require(std::set(main.inputs.begin(), main.inputs.end()).size() == main.inputs.size(),
            "the model lists an input twice");
    for (int64_t tensor : main.inputs) add_input(names[tensor]);

    program_.main = block_for(index, Stage::Main);
    for (const std::string& variable : states_.finish()) add_input(variable);
    require(!program_.main.results.empty(), "the model has no outputs");
    if (options_.dequantizes) remove_rounding();
    return std::move(program_);
  }

 private:
  TensorType& type_of(const std::string& variable) { return program_.variables.types.at(variable); }

  static void require_port(const TensorInfo& tensor, const std::string& name) {
    if (!tensor.refusal.empty()) refuse("the input or output '{}' {}", name, tensor.refusal);
    if (tensor.type.is_complex)
      refuse("the input or output '{}' has the type {}", name, tensor.type.name);
  }

  void add_input(const std::string& variable) {
    const TensorType& type = type_of(variable);
    Shape shape;
    for (int64_t dim : type.dimensions)
      shape.push_back(dim >= 0 ? Dim(dim)
                               : Dim::symbol(fmt::format("{}_dim{}", variable, shape.size())));
    // An empty shape means a scalar, unless the user knows better.
    const bool is_unknown = shape.empty() && options_.input_shapes.contains(variable);
    program_.inputs.push_back(
        {variable, is_unknown ? Type::unranked(type.dtype) : Type(type.dtype, shape)});
  }

  /// Declares a subgraph's tensors as variables on first use, and returns their names.
  const Strings& declare(int64_t index, const Signature* signature, const std::string& prefix) {
    const auto [entry, is_new] = tensor_names_.try_emplace(index);
    if (!is_new) return entry->second;
    const Subgraph& subgraph = model_.subgraphs[index];
    entry->second = names_.of_tensors(subgraph, signature, prefix);
    std::set<int64_t> computed(subgraph.inputs.begin(), subgraph.inputs.end());
    for (const Operator& op : subgraph.operators)
      computed.insert(op.outputs.begin(), op.outputs.end());
    for (int64_t i = 0; i < std::ssize(subgraph.tensors); ++i) {
      const TensorInfo& tensor = subgraph.tensors[i];
      const std::string& variable = entry->second[i];
      program_.variables.types.emplace(variable, tensor.type);
      if (computed.contains(i) || tensor.is_state) continue;
      // An empty constant has no bytes to tell it from a computed tensor.
      if (tensor.value || contains(tensor.type.dimensions, 0))
        program_.weights.emplace_back(variable,
                                      tensor.value ? tensor.value : empty_tensor(tensor.type));
    }
    return entry->second;
  }

  static Tensor empty_tensor(const TensorType& type) {
    return Tensor::zeros(
        type.dtype, map(type.dimensions, [](int64_t dim) { return std::max<int64_t>(dim, 0); }));
  }

  SourceBlock block_for(int64_t index, Stage stage) {
    require(index >= 0 && index < std::ssize(model_.subgraphs), "there is no subgraph {}", index);
    require(!contains(callers_, index), "subgraph {} calls itself", index);
    if (std::ssize(callers_) > limits::kRegionNesting)
      refuse("subgraphs nest more than {} deep", limits::kRegionNesting);
    const Subgraph& subgraph = model_.subgraphs[index];
    if (stage != Stage::Main) count_inlined(subgraph);
    const std::string prefix = stage == Stage::Main ? "" : fmt::format("subgraph {}, ", index);
    const Strings& names = declare(index, nullptr, prefix);
    const auto name = [&](int64_t tensor) { return names[tensor]; };

    callers_.push_back(index);
    SourceBlock block = {map(subgraph.inputs, name), {}, map(subgraph.outputs, name), {}};
    for (size_t i = 0; i < subgraph.operators.size(); ++i) {
      SourceOp op = identify(subgraph.operators[i], options_.table_or(table));
      op.location = fmt::format("{}operator {}", prefix, i);
      with_location(to_string(Origin{op.type, op.location}), [&] {
        bind({subgraph, names, subgraph.operators[i], stage}, op, block);
      });
      block.ops.push_back(std::move(op));
    }
    callers_.pop_back();
    return block;
  }

  /// Counts operands too, since one operator may have any number of them.
  void count_inlined(const Subgraph& subgraph) {
    constexpr int64_t kOperandsPerOperator = 8;
    int64_t operands = std::ssize(subgraph.inputs) + std::ssize(subgraph.outputs);
    for (const Operator& op : subgraph.operators)
      operands += std::ssize(op.inputs) + std::ssize(op.outputs);
    inlined_ +=
        1 + std::max<int64_t>(std::ssize(subgraph.operators), operands / kOperandsPerOperator);
    if (inlined_ > kMaxInlinedOperators)
      refuse("the subgraphs that the model calls have more than {} operators",
             kMaxInlinedOperators);
  }

  /// Fills in the operator's operands, results and blocks. `block` has the operators before it.
  void bind(const Site& site, SourceOp& op, SourceBlock& block) {
    op.outputs[kOutputSlot] = map(site.stored.outputs, [&](int64_t i) { return site.names[i]; });
    const bool is_known = op.row != nullptr && op.row->refusal.empty();
    const Strings slots = is_known ? input_slots(site.stored, *op.row)
                                   : Strings(site.stored.inputs.size(), "operands");
    for (size_t i = 0; i < slots.size(); ++i) {
      if (site.stored.inputs[i] != kOmitted)
        op.inputs[slots[i]].push_back(site.names[site.stored.inputs[i]]);
    }
    if (!is_known) return;

    if (const Attribute* action = op.row->find_switch("resource"))
      return bind_resource(site, action->text(), op, block);
    require(!site.stored.outputs.empty(), "it has no outputs");
    for (int64_t index : concatenated(site.stored.inputs, site.stored.outputs))
      refuse_unusable(site, index, op);
    states_.bind_tensors(site, slots, op);
    if (op.row->declares("hidden_scale")) bind_intermediates(site, op);
    for (int64_t called : called_subgraphs(op))
      op.blocks.push_back(block_for(called, Stage::Inner));
    if (options_.nms == common::Nms::None && op.row->is_on("decodes_boxes"))
      op.outputs[kCandidateSlot] = {names_.claim("boxes"), names_.claim("scores")};
  }

  static void refuse_unusable(const Site& site, int64_t index, SourceOp& op) {
    if (index == kOmitted) return;
    const TensorInfo& tensor = site.subgraph.tensors[index];
    if (!tensor.refusal.empty()) {
      op.refusal = "one of its tensors " + tensor.refusal;
    } else if (tensor.type.is_complex && !op.row->is_on("complex") && !op.row->is_on("by_parts")) {
      op.refusal = "it is not supported for complex numbers";
    }
  }

  static void bind_intermediates(const Site& site, SourceOp& op) {
    const Ints& inner = site.stored.intermediates;
    if (inner.size() > kLstmIntermediates) op.refusal = "an LSTM with 8-bit gates is not supported";
    if (inner.size() != kLstmIntermediates || inner.back() == kOmitted) return;
    const TensorType& hidden = site.subgraph.tensors[inner.back()].type;
    if (hidden.is_quantized && site.subgraph.tensors[site.stored.inputs[0]].type.is_quantized) {
      op.attributes.set("hidden_scale", hidden.scale);
      op.attributes.set("hidden_zero_point", hidden.zero_point);
    }
  }

  void bind_resource(const Site& site, const std::string& action, SourceOp& op,
                     SourceBlock& block) {
    const size_t count = site.stored.outputs.size();
    require(count == (action == "open" || action == "read" ? 1 : 0), "it has {} outputs", count);
    if (action == "initialize") return initialize(site, op, block);
    if (action == "open") return states_.open(op);
    refuse_unusable(site, action == "read" ? site.stored.outputs[0] : site.stored.inputs[1], op);
    action == "read" ? states_.bind_read(site, op) : states_.bind_assignment(site, op);
  }

  /// Each run starts afresh, so the subgraph that runs once is simply put in front.
  void initialize(const Site& site, SourceOp& op, SourceBlock& block) {
    const int64_t index = called_subgraphs(op).at(0);
    if (site.stage != Stage::Main) op.refusal = "it is not supported inside a subgraph";
    if (!op.refusal.empty() || !initializers_.insert(index).second) return;
    block.ops = concatenated(std::move(block.ops), block_for(index, Stage::Initializer).ops);
  }

  /// Lets the inner tensors of the main graph hold real values, unless their integers matter.
  void remove_rounding() {
    std::set<std::string> kept(program_.main.results.begin(), program_.main.results.end());
    kept.insert(options_.outputs.begin(), options_.outputs.end());
    for (const SourceOp& op : program_.main.ops) {
      if (op.row == nullptr || (op.blocks.empty() && !op.row->is_on("reads_integers"))) continue;
      for (const auto& [slot, variables] : op.inputs)
        kept.insert(variables.begin(), variables.end());
    }
    for (const SourceOp& op : program_.main.ops) {
      for (const auto& [slot, variables] : op.outputs) {
        for (const std::string& variable : slot == kCandidateSlot ? Strings() : variables) {
          TensorType& type = type_of(variable);
          type.is_unrounded =
              type.is_quantized && !type.is_per_channel() && !kept.contains(variable);
        }
      }
    }
  }

  const Model& model_;
  const common::ImportOptions& options_;
  Program program_;
  Names names_;
  StateBinder states_;
  std::map<int64_t, Strings> tensor_names_;
  Ints callers_;
  int64_t inlined_ = 0;
  std::set<int64_t> initializers_;
};

}  // namespace

std::set<std::string> Program::quantized_names() const {
  std::set<std::string> names;
  for (const auto& [variable, type] : variables.types) {
    if (type.is_quantized && !type.is_unrounded) names.insert(variable);
  }
  for (size_t i = 0; i < output_names.size(); ++i) {
    if (variables.types.at(main.results[i]).is_quantized) names.insert(output_names[i]);
  }
  return names;
}

Program make_program(const Model& model, const Signature* signature,
                     const common::ImportOptions& options, bool exposes_state) {
  return ProgramBuilder(model, options, exposes_state).build(signature);
}

}  // namespace graphferry::frontends::tflite
