#include "backends/onnx/encode.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "backends/onnx/target.h"
#include "ir/build/math.h"
#include "ir/custom_op.h"
#include "ir/schema.h"
#include "support/error.h"
#include "support/limits.h"

namespace graphferry::backends::onnx {
namespace {

namespace pb = ::onnx;
using ir::Op;
using ir::Value;
using mappings::ExportOperand;
using mappings::ExportRow;

/// Shape inference reads constants up to this size, so the checker has to see their data.
constexpr int64_t kLargestInlineTensor = 1024;

/// Returns the lowest IR version for the opset, since runtimes reject one newer than they are.
int64_t ir_version_for(int64_t opset) {
  // Version 4 is the first in which an initializer need not be an input too.
  return opset <= 9    ? 4
         : opset == 10 ? 5
         : opset == 11 ? 6
         : opset <= 14 ? 7
         : opset <= 18 ? 8
         : opset <= 20 ? 9
         : opset <= 22 ? 10
                       : std::min<int64_t>(opset - 12, 13);
}

void encode_type(const ir::Type& type, pb::TypeProto& proto) {
  pb::TypeProto& element =
      type.is_sequence() ? *proto.mutable_sequence_type()->mutable_elem_type() : proto;
  pb::TypeProto::Tensor& tensor = *element.mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(type.dtype()));
  if (!type.has_rank() || type.is_sequence()) return;
  tensor.mutable_shape();
  for (const ir::Dim& dim : type.shape()) {
    pb::TensorShapeProto::Dimension& dim_proto = *tensor.mutable_shape()->add_dim();
    if (dim.is_constant()) dim_proto.set_dim_value(dim.value());
    if (const std::optional<std::string> name = dim.name()) dim_proto.set_dim_param(*name);
  }
}

void declare(pb::ValueInfoProto& info, const std::string& name, const ir::Type& type) {
  info.set_name(name);
  encode_type(type, *info.mutable_type());
}

pb::AttributeProto& add_attribute(pb::NodeProto& node, const std::string& name,
                                  pb::AttributeProto::AttributeType type) {
  pb::AttributeProto& proto = *node.add_attribute();
  proto.set_name(name);
  proto.set_type(type);
  return proto;
}

void add_attribute(pb::NodeProto& node, const std::string& name, const ir::Attribute& value) {
  using Proto = pb::AttributeProto;
  const ir::Attribute::Storage& storage = value.storage();
  if (std::holds_alternative<int64_t>(storage)) {
    add_attribute(node, name, Proto::INT).set_i(value.integer());
  } else if (std::holds_alternative<double>(storage)) {
    add_attribute(node, name, Proto::FLOAT).set_f(static_cast<float>(value.real()));
  } else if (value.is_text()) {
    add_attribute(node, name, Proto::STRING).set_s(value.text());
  } else if (const auto* texts = std::get_if<support::Strings>(&storage)) {
    add_attribute(node, name, Proto::STRINGS).mutable_strings()->Add(texts->begin(), texts->end());
  } else if (const auto* reals = std::get_if<support::Floats>(&storage)) {
    Proto& proto = add_attribute(node, name, Proto::FLOATS);
    for (double real : *reals) proto.add_floats(static_cast<float>(real));
  } else if (const auto* tensor = std::get_if<ir::Tensor>(&storage)) {
    pb::TensorProto& proto = *add_attribute(node, name, Proto::TENSOR).mutable_t();
    proto.set_data_type(static_cast<int>(tensor->dtype()));
    proto.mutable_dims()->Add(tensor->shape().begin(), tensor->shape().end());
    proto.set_raw_data(std::string(tensor->bytes()));
  } else {
    const support::Ints ints = value.ints();
    add_attribute(node, name, Proto::INTS).mutable_ints()->Add(ints.begin(), ints.end());
  }
}

class Encoder {
 public:
  Encoder(const ir::Graph& graph, int64_t opset, Encoded& encoded)
      : graph_(graph), opset_(opset), encoded_(encoded), names_(graph.value_count()) {}

  void encode_graph() {
    pb::GraphProto& proto = *encoded_.model.mutable_graph();
    proto.set_name("graph");
    for (Value input : graph_.inputs()) declare(*proto.add_input(), define(input), input.type());
    for (const ir::Node& node : graph_.body.nodes) {
      if (!node.regions.empty())
        for_each_use(node, [&](Value value) { captured_.insert(value.id()); });
    }
    // Outputs are named first, so that the nodes that compute them need no Identity.
    support::Strings names;
    for (size_t i = 0; i < graph_.outputs.size(); ++i) names.push_back(reserve_output(i));
    for (const ir::Node& node : graph_.body.nodes) encode_node(node, proto);
    std::unordered_set<std::string> written;
    for (size_t i = 0; i < names.size(); ++i) {
      const Value result = graph_.body.results[i];
      if (use(result) != names[i] && written.insert(names[i]).second)
        add_identity(use(result), names[i], proto);
      declare(*proto.add_output(), names[i], declared_type(i));
    }
  }

 private:
  std::string fresh_name(const std::string& preferred) {
    std::string name = preferred;
    while (!taken_.insert(name).second)
      name = fmt::format("{}.{}", preferred, ++repeats_[preferred]);
    return name;
  }

  const std::string& define(Value value, std::string_view hint = "value") {
    std::string& name = names_[value.id()];
    if (name.empty())
      name = fresh_name(value.name().empty() ? fmt::format("graphferry.{}", hint) : value.name());
    return name;
  }

  const std::string& use(Value value) {
    const ir::Tensor& constant = value.constant();
    const bool may_be_shape = constant && is_integer(constant.dtype()) &&
                              size_of(constant.dtype()) >= 4 && constant.rank() <= 1 &&
                              constant.size() <= 2 * support::limits::kRank;
    if (subgraph_ != nullptr && may_be_shape) return shared_initializer(constant);
    std::string& name = names_[value.id()];
    if (name.empty()) name = add_initializer(value.constant(), value.name());
    return name;
  }

  std::string reserve_output(size_t index) {
    const Value result = graph_.body.results[index];
    const std::string& preferred = graph_.outputs[index].name;
    if (!reserved_.emplace(result.id(), preferred).second) return preferred;
    if (names_[result.id()] == preferred) return preferred;  // An input, passed through.
    std::string name = fresh_name(preferred);
    if (name != preferred) {
      encoded_.warnings.push_back(
          fmt::format("the output '{}' is written as '{}', since another tensor has its name",
                      preferred, name));
    }
    // OpenVINO can't load a branch that reads an output, so that output gets an Identity.
    if (names_[result.id()].empty() && !result.constant() && !captured_.contains(result.id()))
      names_[result.id()] = name;
    return name;
  }

  ir::Type declared_type(size_t index) const {
    const ir::Type& type = graph_.body.results[index].type();
    const ir::Output& output = graph_.outputs[index];
    if (type.is_sequence()) return type;
    if (type.has_rank()) {
      ir::Shape shape = type.shape();
      for (size_t axis = 0; axis < std::min(shape.size(), output.dim_names.size()); ++axis) {
        if (!shape[axis].is_constant() && !output.dim_names[axis].empty())
          shape[axis] = ir::Dim::symbol(output.dim_names[axis]);
      }
      return {type.dtype(), shape};
    }
    if (!output.largest_rank)
      support::refuse("the rank of the output '{}' is unknown, and ONNX needs one", output.name);
    encoded_.warnings.push_back(
        fmt::format("the rank of the output '{}' depends on the input; it is declared as {}",
                    output.name, *output.largest_rank));
    return {type.dtype(), ir::unknown_shape(*output.largest_rank)};
  }

  pb::TensorProto& declare_initializer(pb::GraphProto& graph, const ir::Tensor& tensor,
                                       const std::string& preferred) {
    pb::TensorProto& proto = *graph.add_initializer();
    proto.set_name(fresh_name(preferred.empty() ? "graphferry.constant" : preferred));
    proto.set_data_type(static_cast<int>(tensor.dtype()));
    proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
    return proto;
  }

  std::string add_initializer(const ir::Tensor& tensor, const std::string& preferred = "") {
    pb::TensorProto& proto =
        declare_initializer(*encoded_.model.mutable_graph(), tensor, preferred);
    const bool is_inline = tensor.size() <= kLargestInlineTensor;
    if (is_inline) proto.set_raw_data(std::string(tensor.bytes()));
    encoded_.payloads.push_back(is_inline ? ir::Tensor() : tensor);
    return proto.name();
  }

  /// Adds a small constant to the current graph, or reuses an equal one. Each subgraph has its own
  /// copy, since ONNX's shape inference can't read axes and sizes from an enclosing graph.
  const std::string& shared_initializer(const ir::Tensor& tensor) {
    std::string& name = shared_[{subgraph_, describe(tensor).append(tensor.bytes())}];
    if (!name.empty()) return name;
    if (subgraph_ == nullptr) return name = add_initializer(tensor);
    pb::TensorProto& proto = declare_initializer(*subgraph_, tensor, "");
    proto.set_raw_data(std::string(tensor.bytes()));
    return name = proto.name();
  }

  pb::NodeProto& add_node(std::string_view type, pb::GraphProto& graph) {
    pb::NodeProto& node = *graph.add_node();
    node.set_op_type(std::string(type));
    node.set_name(fmt::format("{}_{}", type, encoded_.node_count++));
    return node;
  }

  void add_identity(const std::string& from, const std::string& to, pb::GraphProto& graph) {
    pb::NodeProto& node = add_node("Identity", graph);
    node.add_input(from);
    node.add_output(to);
  }

  /// Writes bytes as an initializer of the type and the shape that they stand for.
  void add_packed(Value bytes, const support::Ints& layout) {
    if (!names_[bytes.id()].empty()) return;
    names_[bytes.id()] = add_initializer(bytes.constant(), bytes.name());
    pb::TensorProto& proto = *encoded_.model.mutable_graph()->mutable_initializer()->rbegin();
    proto.set_data_type(static_cast<int>(layout.at(0)));
    proto.mutable_dims()->Assign(layout.begin() + 1, layout.end());
  }

  /// Declares an input of the model as optional. The IR knows only the type of its element.
  void make_optional(const std::string& name) {
    for (pb::ValueInfoProto& input : *encoded_.model.mutable_graph()->mutable_input()) {
      if (input.name() != name || input.type().has_optional_type()) continue;
      const pb::TypeProto element = input.type();
      *input.mutable_type()->mutable_optional_type()->mutable_elem_type() = element;
    }
  }

  /// Writes a Custom node. It declares its results, since no runtime can infer them by itself.
  void encode_custom(const ir::Node& node, pb::GraphProto& graph) {
    const ir::CustomOp custom = ir::CustomOp::decode(node.attributes);
    pb::NodeProto& proto = add_node(custom.name, graph);
    proto.set_domain(custom.domain);
    if (node.origin) proto.set_doc_string(to_string(*node.origin));
    for (const auto& [operand, layout] : custom.packed) add_packed(node.inputs.at(operand), layout);
    for (Value input : node.inputs) proto.add_input(input ? use(input) : "");
    for (const auto& [name, value] : custom.attributes) add_attribute(proto, name, value);
    for (Value output : node.outputs) {
      const bool is_omitted = support::contains(custom.omitted_results, proto.output_size());
      proto.add_output(is_omitted ? "" : define(output, custom.name));
      if (!is_omitted && output.type().has_rank())
        declare(*graph.add_value_info(), define(output), output.type());
    }
    if (custom.domain.empty() && custom.name.starts_with("Optional")) make_optional(proto.input(0));
    if (custom.domain.empty() || !domains_.insert(custom.domain).second) return;
    pb::OperatorSetIdProto& imported = *encoded_.model.add_opset_import();
    imported.set_domain(custom.domain);
    imported.set_version(custom.version);
  }

  void note_step(const ir::Node& node) {
    const std::optional<double> step = number_in(node.inputs[1]);
    const Value real = node.op == Op::QuantizeLinear ? node.inputs[0] : node.outputs[0];
    if (step && !node.inputs[0].constant()) encoded_.steps[use(real)] = static_cast<float>(*step);
  }

  void encode_node(const ir::Node& node, pb::GraphProto& graph) {
    if (node.op == Op::Custom) return encode_custom(node, graph);
    const ExportRow& row = *row_for(node, node.inputs, opset_);
    pb::NodeProto& proto = add_node(name_of(node.op), graph);
    if (node.origin) proto.set_doc_string(to_string(*node.origin));
    for (const std::string& input : operands(node, row)) proto.add_input(input);
    encode_attributes(node, row, proto);
    for (size_t i = 0; i < node.regions.size(); ++i) {
      const char* name = node.op == Op::Loop ? "body" : i == 0 ? "then_branch" : "else_branch";
      pb::GraphProto& inner = *add_attribute(proto, name, pb::AttributeProto::GRAPH).mutable_g();
      inner.set_name(proto.name() + "_" + name);
      encode_region(node.regions[i], inner);
    }
    for (Value output : node.outputs) proto.add_output(define(output, name_of(node.op)));
    if (node.op == Op::QuantizeLinear || node.op == Op::DequantizeLinear) note_step(node);
  }

  support::Strings operands(const ir::Node& node, const ExportRow& row) {
    const auto input = [&](size_t i) -> std::string {
      return i < node.inputs.size() && node.inputs[i] ? use(node.inputs[i]) : "";
    };
    support::Strings names;
    for (size_t i = 0; row.operands.empty() && i < node.inputs.size(); ++i)
      names.push_back(input(i));
    for (const ExportOperand& operand : row.operands) {
      names.push_back(operand.kind == ExportOperand::Kind::Input ? input(operand.input) : "");
      if (operand.attribute.empty() || node.attributes[operand.attribute].is_empty_list()) continue;
      const ir::Tensor values = ir::Tensor::of(node.attributes[operand.attribute].ints());
      names.back() = shared_initializer(
          operand.kind == ExportOperand::Kind::Scalar ? values.reshaped({}) : values);
    }
    while (!names.empty() && names.back().empty()) names.pop_back();
    for (std::string& name : names) {
      if (name.empty() && row.fills_gaps)
        name = shared_initializer(ir::Tensor::zeros(ir::DType::Float32, {0}));
    }
    return names;
  }

  static void encode_attributes(const ir::Node& node, const ExportRow& row, pb::NodeProto& proto) {
    for (const ir::AttributeSpec& spec : schema_of(node.op).attributes) {
      const ir::Attribute* value = node.attributes.find(spec.name);
      if (value == nullptr || spec.presence == ir::AttributeSpec::Presence::Hint ||
          row.implied.find(spec.name) != nullptr ||
          std::ranges::count(row.operands, spec.name, &ExportOperand::attribute) > 0) {
        continue;
      }
      const bool is_default =
          spec.presence == ir::AttributeSpec::Presence::Defaulted && value->same_as(spec.value);
      if (is_default && !support::contains(row.always, spec.name)) continue;
      const ir::Attribute* word = value->is_text() ? row.words.find(value->text()) : nullptr;
      add_attribute(proto, spec.name, word == nullptr ? *value : *word);
    }
    for (const auto& [name, input] : row.from_inputs) {
      if (input >= node.inputs.size() || !node.inputs[input]) continue;
      const ir::Tensor& tensor = node.inputs[input].constant();
      add_attribute(proto, name,
                    is_float(tensor.dtype()) ? ir::Attribute(tensor.to_floats()[0])
                    : node.op == Op::TopK    ? ir::Attribute(tensor.to_ints()[0])
                                             : ir::Attribute(tensor.to_ints()));
    }
    if (node.op == Op::Conv ||
        node.op == Op::ConvTranspose) {  // Optional in ONNX, but not in OpenCV.
      add_attribute(proto, "kernel_shape",
                    *static_shape(support::sublist(node.inputs[1].shape(), 2)));
    }
  }

  void encode_region(const ir::Region& region, pb::GraphProto& proto) {
    pb::GraphProto* enclosing = std::exchange(subgraph_, &proto);
    for (Value argument : region.arguments) {
      declare(*proto.add_input(), define(argument), argument.type());
      // Only a loop's body has arguments, and ONNX passes the condition second.
      if (proto.input_size() == 1)
        declare(*proto.add_input(), fresh_name("graphferry.condition"), {ir::DType::Bool, {}});
    }
    std::unordered_set<size_t> own;
    for (const ir::Node& node : region.nodes) {
      encode_node(node, proto);
      for (Value output : node.outputs) own.insert(output.id());
    }
    for (Value result : region.results) {
      // ONNX requires each result to be the output of a different node of this subgraph.
      const std::string name =
          own.erase(result.id()) > 0 ? use(result) : fresh_name("graphferry.Identity");
      if (name != use(result)) add_identity(use(result), name, proto);
      declare(*proto.add_output(), name, result.type());
    }
    subgraph_ = enclosing;
  }

  const ir::Graph& graph_;
  int64_t opset_;
  Encoded& encoded_;
  support::Strings names_;
  std::unordered_set<std::string> taken_;
  /// The value and the name of each output so far.
  std::set<std::pair<size_t, std::string>> reserved_;
  /// The values that a branch or a loop reads.
  std::unordered_set<size_t> captured_;
  /// The operator sets of the Custom nodes so far.
  std::unordered_set<std::string> domains_;
  std::unordered_map<std::string, int64_t> repeats_;
  /// The subgraph that is being written, or null in the main graph.
  pb::GraphProto* subgraph_ = nullptr;
  std::map<std::pair<const pb::GraphProto*, std::string>, std::string> shared_;
};

}  // namespace

Encoded encode(const ir::Graph& graph, int64_t opset) {
  Encoded encoded;
  encoded.model.set_ir_version(ir_version_for(opset));
  pb::OperatorSetIdProto& imported = *encoded.model.add_opset_import();
  imported.set_domain("");
  imported.set_version(opset);
  for (const auto& [key, value] : graph.metadata) {
    pb::StringStringEntryProto& entry = *encoded.model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  Encoder(graph, opset, encoded).encode_graph();
  return encoded;
}

}  // namespace graphferry::backends::onnx
