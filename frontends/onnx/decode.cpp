#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <set>

#include "frontends/onnx/functions.h"
#include "frontends/onnx/program.h"
#include "frontends/onnx/tensors.h"
#include "support/error.h"
#include "support/utf8.h"

namespace graphferry::frontends::onnx {
namespace {

namespace pb = ::onnx;
using common::SourceBlock;
using common::SourceOp;
using ir::DType;
using ir::Tensor;

constexpr const char* kDamaged = "it starts like an ONNX model, but is cut short or damaged";

/// Parses a message except for one length-delimited field, and returns that field's occurrences as
/// views into `bytes`. Protobuf would copy them, and so copy every weight.
std::vector<std::string_view> parse_except(std::string_view bytes, int field,
                                           google::protobuf::MessageLite& message) {
  using google::protobuf::internal::WireFormatLite;
  support::require(bytes.size() <= INT32_MAX, "an ONNX file can't be larger than 2 GiB");
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  std::vector<std::string_view> found;
  std::string rest;
  for (int start = 0; start < std::ssize(bytes); start = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    if (tag == WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      int length = 0;
      support::require(stream.ReadVarintSizeAsInt(&length) && stream.Skip(length), kDamaged);
      found.push_back(bytes.substr(stream.CurrentPosition() - length, length));
    } else {
      support::require(tag != 0 && WireFormatLite::SkipField(&stream, tag), kDamaged);
      rest += bytes.substr(start, stream.CurrentPosition() - start);
    }
  }
  support::require(message.ParseFromString(rest), kDamaged);
  return found;
}

ir::Type decode_type(const pb::ValueInfoProto& info) {
  if (info.type().has_optional_type()) {
    pb::ValueInfoProto element = info;
    *element.mutable_type() = info.type().optional_type().elem_type();
    return decode_type(element);
  }
  if (info.type().sequence_type().elem_type().has_tensor_type()) {
    pb::ValueInfoProto element;
    *element.mutable_type() = info.type().sequence_type().elem_type();
    const ir::Type type = decode_type(element);
    // The tensors of a sequence may differ in their dynamic dimensions.
    return ir::Type::sequence_of(
        type.has_rank() ? ir::Type(type.dtype(), without_symbols(type.shape())) : type);
  }
  if (!info.type().has_tensor_type())
    support::refuse("the input '{}' is neither a tensor nor a sequence of tensors", info.name());
  const pb::TypeProto::Tensor& tensor = info.type().tensor_type();
  const DType dtype = ir::dtype_from_number(tensor.elem_type());
  if (!tensor.has_shape()) return ir::Type::unranked(dtype);
  ir::Shape shape;
  std::set<std::string> symbols;
  for (const pb::TensorShapeProto::Dimension& dim : tensor.shape().dim()) {
    // Some exporters give all dynamic dimensions the same name, which doesn't mean that they are
    // equal.
    const bool is_named = dim.dim_param() != "?" && symbols.insert(dim.dim_param()).second;
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? ir::Dim(dim.dim_value())
                        : ir::Dim::distinct_symbol(is_named ? dim.dim_param() : ""));
  }
  return {dtype, shape};
}

ir::Attribute decode_attribute(const pb::AttributeProto& proto, TensorDecoder& tensors) {
  switch (proto.type()) {
    case pb::AttributeProto::INT:
      return proto.i();
    case pb::AttributeProto::FLOAT:
      return proto.f();
    case pb::AttributeProto::STRING:
      return proto.s();
    case pb::AttributeProto::INTS:
      return support::Ints(proto.ints().begin(), proto.ints().end());
    case pb::AttributeProto::FLOATS:
      return support::Floats(proto.floats().begin(), proto.floats().end());
    case pb::AttributeProto::STRINGS:
      return support::Strings(proto.strings().begin(), proto.strings().end());
    case pb::AttributeProto::TENSOR:
      return tensors.decode(proto.t());
    case pb::AttributeProto::SPARSE_TENSOR:
      return tensors.decode(proto.sparse_tensor());
    default:
      support::refuse("the attribute {} is of a kind that is not supported", proto.name());
  }
}

/// The model-wide data that is needed to decode a graph.
struct Context {
  int64_t opset;
  const mappings::ImportTable& table;
  TensorDecoder& tensors;
  /// The version of each operator set that the model imports, other than the standard one.
  std::map<std::string, int64_t> versions;
  common::DeclaredTypes& declared_types;
  std::map<std::string, PackedWeight>& packed_weights;
  std::set<std::string>& widened;
};

/// Decodes an initializer as a Constant operator, so that an unsupported one is reported like any
/// other obstacle.
SourceOp decode_initializer(const std::string& name, const Context& model,
                            const std::string& location, const std::function<Tensor()>& decode) {
  SourceOp op;
  op.type = "Constant";
  op.location = fmt::format("{}initializer '{}'", location, name);
  op.row = model.table.find(op.type, model.opset);
  op.outputs = {{"Y", {name}}};
  try {
    op.attributes.set("value", decode());
  } catch (support::Error& error) {
    if (error.kind() != support::Error::Kind::Unsupported) {
      error.locate(op.location);
      throw;
    }
    op.refusal = error.what();
  }
  return op;
}

/// The initializers that `graph` holds.
std::vector<SourceOp> decode_initializers(const pb::GraphProto& graph, const Context& model,
                                          const std::string& location) {
  std::vector<SourceOp> ops;
  const auto add = [&](const std::string& name, const auto& proto) {
    ops.push_back(
        decode_initializer(name, model, location, [&] { return model.tensors.decode(proto); }));
  };
  for (const pb::TensorProto& proto : graph.initializer()) add(proto.name(), proto);
  for (const pb::SparseTensorProto& proto : graph.sparse_initializer())
    add(proto.values().name(), proto);
  return ops;
}

/// Decodes an initializer of the main graph, without copying its data out of the file.
SourceOp decode_weight(std::string_view bytes, const Context& model) {
  pb::TensorProto proto;
  const auto data = parse_except(bytes, pb::TensorProto::kRawDataFieldNumber, proto);
  return decode_initializer(proto.name(), model, "", [&] {
    if (const NarrowType* type = NarrowType::find(proto.data_type())) {
      const PackedWeight weight = {
          type->number,
          {proto.dims().begin(), proto.dims().end()},
          model.tensors.packed(proto, *type,
                               data.empty() ? std::nullopt : std::optional(data.back()))};
      model.packed_weights.emplace(proto.name(), weight);
      return type->unpack(weight.bytes, weight.shape);
    }
    return data.empty() ? model.tensors.decode(proto) : model.tensors.view(proto, data.back());
  });
}

const std::string& name_of_initializer(const SourceOp& op) { return op.outputs.at("Y")[0]; }

/// Records which of a loop body's first two inputs are declared as vectors. onnxruntime 1.32 feeds
/// them with the declared rank (core/providers/cpu/controlflow/loop.cc), and old exporters rely on
/// that.
void note_loop_ranks(const pb::GraphProto& body, SourceOp& op) {
  constexpr std::array kNames = {"counter_is_vector", "condition_is_vector"};
  for (int i = 0; i < std::min<int>(body.input_size(), kNames.size()); ++i) {
    if (body.input(i).type().tensor_type().shape().dim_size() > 0)
      op.attributes.set(kNames.at(i), true);
  }
}

/// Tells the operator's lowering the type of a narrow weight that it reads. An operator whose row
/// has no such argument would compute in the wrong type.
void note_narrow_operands(const Context& model, SourceOp& op) {
  for (const std::string& input : op.verbatim.value().inputs) {
    const auto weight = model.packed_weights.find(input);
    if (weight == model.packed_weights.end() || op.row == nullptr) continue;
    op.attributes.set(kNarrowType, weight->second.type);
    if (!op.row->is_on("reads_narrow_types")) {
      op.refusal = fmt::format(
          "it computes in {}, which is supported only for weights that a Cast or a "
          "DequantizeLinear reads",
          NarrowType::find(weight->second.type)->name);
    }
  }
}

bool quantizes_to_narrow_type(const SourceOp& op) {
  if (op.row == nullptr || op.row->lowering != "quantize") return false;
  const ir::Attribute* asked = op.attributes.find("output_dtype");
  return op.attributes.find(kNarrowType) != nullptr ||
         (asked != nullptr && NarrowType::find(asked->integer()) != nullptr);
}

SourceBlock decode_block(const pb::GraphProto& graph, const Context& model,
                         const std::string& location);

SourceOp decode_node(const pb::NodeProto& node, const Context& model, const std::string& location) {
  SourceOp op;
  const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
  op.type = is_standard ? node.op_type() : node.domain() + "." + node.op_type();
  op.location = node.name().empty() ? location : fmt::format("{} '{}'", location, node.name());
  op.row = model.table.find(op.type, model.opset);
  const auto imported = model.versions.find(node.domain());
  op.verbatim = {is_standard ? "" : node.domain(),
                 is_standard                        ? model.opset
                 : imported == model.versions.end() ? 1
                                                    : imported->second,
                 node.op_type(),
                 {node.input().begin(), node.input().end()},
                 {node.output().begin(), node.output().end()}};
  op.inputs =
      name_slots(op.verbatim->inputs, op.row == nullptr ? support::Strings{} : op.row->inputs);
  op.outputs =
      name_slots(op.verbatim->outputs, op.row == nullptr ? support::Strings{} : op.row->outputs);
  for (const pb::AttributeProto& attribute : node.attribute()) {
    if (attribute.type() == pb::AttributeProto::GRAPH) {
      const auto position = attribute.name() == "then_branch" ? op.blocks.begin() : op.blocks.end();
      op.blocks.insert(
          position, decode_block(attribute.g(), model, location + ", " + attribute.name() + ", "));
      if (op.type == "Loop") note_loop_ranks(attribute.g(), op);
      continue;
    }
    try {
      op.attributes.set(attribute.name(), decode_attribute(attribute, model.tensors));
    } catch (const support::Error& error) {
      if (error.kind() != support::Error::Kind::Unsupported) throw;
      op.refusal = error.what();
    }
  }
  note_narrow_operands(model, op);
  if (quantizes_to_narrow_type(op))
    model.widened.insert(node.output().begin(), node.output().end());
  return op;
}

SourceBlock decode_block(const pb::GraphProto& graph, const Context& model,
                         const std::string& location) {
  SourceBlock block;
  block.ops = decode_initializers(graph, model, location);
  // Before IR version 4, each initializer had to be listed as an input too.
  std::set<std::string> initialized;
  for (const SourceOp& op : block.ops) initialized.insert(name_of_initializer(op));
  for (const pb::ValueInfoProto& input : graph.input()) {
    if (!initialized.contains(input.name())) block.arguments.push_back(input.name());
  }
  block.ops.reserve(block.ops.size() + graph.node_size());
  for (int i = 0; i < graph.node_size(); ++i) {
    block.ops.push_back(decode_node(graph.node(i), model, fmt::format("{}node {}", location, i)));
  }
  for (const pb::ValueInfoProto& output : graph.output()) block.results.push_back(output.name());
  for (const auto* infos : {&graph.output(), &graph.value_info()}) {
    for (const pb::ValueInfoProto& info : *infos) {
      const pb::TypeProto::Tensor& type = info.type().tensor_type();
      if (type.has_shape() && ir::is_dtype_number(type.elem_type()))
        model.declared_types.emplace(info.name(), decode_type(info));
    }
  }
  return block;
}

void decode_metadata(const pb::ModelProto& model, Program& program) {
  for (const pb::StringStringEntryProto& entry : model.metadata_props()) {
    if (support::is_utf8(entry.key()) && support::is_utf8(entry.value())) {
      program.metadata[entry.key()] = entry.value();
    } else {
      program.warnings.push_back(
          fmt::format("the metadata '{}' is not UTF-8, which ONNX needs, so it is left out",
                      support::escape_non_utf8(entry.key())));
    }
  }
}

}  // namespace

common::Slots name_slots(const support::Strings& variables, const support::Strings& slots) {
  common::Slots named;
  for (size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].empty()) continue;
    const bool is_rest = !slots.empty() && slots.back() == "rest";
    named[i < slots.size() ? slots[i]
          : is_rest        ? "rest"
                           : fmt::format("at position {}", i)]
        .push_back(variables[i]);
  }
  return named;
}

Program decode(const support::MappedFile& file, const mappings::ImportTable& table,
               const ExternalData& data, support::InputFiles& files) {
  pb::ModelProto model;
  pb::GraphProto graph;
  const auto graphs = parse_except(file.bytes(), pb::ModelProto::kGraphFieldNumber, model);
  support::require(graphs.size() == 1 && model.opset_import_size() > 0, kDamaged);
  const auto dense = parse_except(graphs[0], pb::GraphProto::kInitializerFieldNumber, graph);
  Program program;
  program.opset = standard_opset(model, table);
  TensorDecoder tensors(file, data, files);
  Context context = {program.opset,          table,          tensors, {}, program.declared_types,
                     program.packed_weights, program.widened};
  for (const pb::OperatorSetIdProto& imported : model.opset_import())
    context.versions[imported.domain()] = imported.version();

  std::vector<SourceOp> initializers = support::concatenated(
      support::map(dense, [&](std::string_view bytes) { return decode_weight(bytes, context); }),
      decode_initializers(graph, context, ""));
  graph.clear_sparse_initializer();
  std::set<std::string> weights;
  for (const SourceOp& op : initializers) {
    weights.insert(name_of_initializer(op));
    if (op.refusal.empty())
      program.weights.emplace_back(name_of_initializer(op), op.attributes["value"].tensor());
  }
  support::Strings defaults;
  for (const pb::ValueInfoProto& input : graph.input()) {
    if (weights.contains(input.name())) {
      defaults.push_back(input.name());
    } else {
      program.inputs.emplace_back(input.name(), decode_type(input));
      if (input.type().has_optional_type()) program.optional_inputs.insert(input.name());
    }
  }
  inline_functions(model, graph);
  if (program.opset < kLowestOpset) require_unchanged_operators(graph, program.opset);
  program.main = decode_block(graph, context, "");
  std::erase_if(initializers, [](const SourceOp& op) { return op.refusal.empty(); });
  program.main.ops.insert(program.main.ops.begin(), initializers.begin(), initializers.end());
  program.warnings = tensors.finish();
  // Before IR version 4, every initializer had to be an input, and runtimes don't let it be fed.
  if (!defaults.empty() && model.ir_version() >= 4) {
    program.warnings.push_back(
        fmt::format("{} of the inputs, such as '{}', have an initializer. They become constants, "
                    "and can no longer be fed",
                    defaults.size(), defaults[0]));
  }
  for (const std::string& name : program.optional_inputs) {
    program.warnings.push_back(
        fmt::format("the input '{}' is optional. The check always feeds it, and so must you unless "
                    "the result is ONNX for onnxruntime with the source's opset and precision",
                    name));
  }
  decode_metadata(model, program);
  return program;
}

}  // namespace graphferry::frontends::onnx
