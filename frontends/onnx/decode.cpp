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
  if (!info.type().has_tensor_type())
    support::refuse("the input '{}' is not a tensor", info.name());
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

SourceBlock decode_block(const pb::GraphProto& graph, const Context& model,
                         const std::string& location);

SourceOp decode_node(const pb::NodeProto& node, const Context& model, const std::string& location) {
  SourceOp op;
  const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
  op.type = is_standard ? node.op_type() : node.domain() + "." + node.op_type();
  op.location = node.name().empty() ? location : fmt::format("{} '{}'", location, node.name());
  op.row = model.table.find(op.type, model.opset);
  op.inputs = name_slots({node.input().begin(), node.input().end()},
                         op.row == nullptr ? support::Strings{} : op.row->inputs);
  op.outputs = name_slots({node.output().begin(), node.output().end()},
                          op.row == nullptr ? support::Strings{} : op.row->outputs);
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
  for (int i = 0; i < graph.node_size(); ++i) {
    block.ops.push_back(decode_node(graph.node(i), model, fmt::format("{}node {}", location, i)));
  }
  for (const pb::ValueInfoProto& output : graph.output()) block.results.push_back(output.name());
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
  const Context context = {program.opset, table, tensors};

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
  for (const pb::ValueInfoProto& input : graph.input()) {
    if (!weights.contains(input.name()))
      program.inputs.emplace_back(input.name(), decode_type(input));
  }
  for (const auto* infos : {&graph.output(), &graph.value_info()}) {
    for (const pb::ValueInfoProto& info : *infos) {
      const pb::TypeProto::Tensor& type = info.type().tensor_type();
      if (type.has_shape() && ir::is_dtype_number(type.elem_type()))
        program.declared_types.emplace(info.name(), decode_type(info));
    }
  }
  inline_functions(model, graph);
  program.main = decode_block(graph, context, "");
  std::erase_if(initializers, [](const SourceOp& op) { return op.refusal.empty(); });
  program.main.ops.insert(program.main.ops.begin(), initializers.begin(), initializers.end());
  program.warnings = tensors.finish();
  decode_metadata(model, program);
  return program;
}

}  // namespace graphferry::frontends::onnx
