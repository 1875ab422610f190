#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <charconv>
#include <set>

#include "frontends/onnx/functions.h"
#include "frontends/onnx/program.h"
#include "ir/base/confined.h"
#include "ir/base/error.h"
#include "ir/base/stand_in.h"

namespace graphferry::frontends::onnx {
namespace {

namespace pb = ::onnx;
using ir::DType;
using ir::Tensor;
using mappings::SourceBlock;
using mappings::SourceOp;

constexpr const char* kDamaged = "it starts like an ONNX model, but is cut short or damaged";

/// Parses a message without one of its length-delimited fields, and gives that field's occurrences
/// as they lie in `bytes`. Protobuf would copy them, and with them every weight.
std::vector<std::string_view> parse_except(std::string_view bytes, int field,
                                           google::protobuf::MessageLite& message) {
  using google::protobuf::internal::WireFormatLite;
  ir::require(bytes.size() <= INT32_MAX, "an ONNX file can't be larger than 2 GiB");
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  std::vector<std::string_view> found;
  std::string rest;
  for (int start = 0; start < std::ssize(bytes); start = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    if (tag == WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      int length = 0;
      ir::require(stream.ReadVarintSizeAsInt(&length) && stream.Skip(length), kDamaged);
      found.push_back(bytes.substr(stream.CurrentPosition() - length, length));
    } else {
      ir::require(tag != 0 && WireFormatLite::SkipField(&stream, tag), kDamaged);
      rest += bytes.substr(start, stream.CurrentPosition() - start);
    }
  }
  ir::require(message.ParseFromString(rest), kDamaged);
  return found;
}

template <typename T, typename Field>
Tensor listed(const Field& field, const ir::Ints& shape) {
  return Tensor::of(std::vector<T>(field.begin(), field.end()), shape);
}

/// The model's file, and those beside it that hold its weights.
class Files {
 public:
  Files(const ir::MappedFile& model, std::filesystem::path moved)
      : model_(model), moved_(std::move(moved)) {}

  const ir::MappedFile& model() const { return model_; }

  /// Call it once all is decoded.
  void require_moved_data_used() const {
    ir::require(moved_.empty() || beside_.size() == 1,
                "separate weights stand for one file of external data, and this model has {}",
                beside_.size());
  }

  Tensor external(const pb::TensorProto& proto, DType dtype, const ir::Ints& shape) {
    std::map<std::string, std::string> entries;
    for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
    const auto number = [&](const char* key, size_t otherwise) {
      const std::string& text = entries[key];
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), otherwise);
      ir::require(text.empty() || (error == std::errc() && *end == '\0'), "its {} is '{}'", key,
                  text);
      return otherwise;
    };
    const std::filesystem::path path =
        moved_.empty()
            ? ir::confined_path(model_.path().parent_path(), entries["location"], model_.path())
            : moved_;
    const ir::MappedFile& file =
        beside_.try_emplace(std::filesystem::path(entries["location"]).lexically_normal(), path)
            .first->second;
    ir::reject_stand_in(file);
    const size_t size = ir::byte_size(dtype, shape), offset = number("offset", 0),
                 whole = file.bytes().size();
    ir::require(number("length", size) == size && offset <= whole && size <= whole - offset,
                "it needs {} bytes at {} of {}, which has {}; that file may be cut short or of "
                "another model",
                size, offset, path.string(), whole);
    return Tensor::view(dtype, shape, file.share(file.bytes().data() + offset));
  }

 private:
  const ir::MappedFile& model_;
  std::filesystem::path moved_;
  /// By the names that the model has for them.
  std::map<std::filesystem::path, ir::MappedFile> beside_;
};

Tensor decode_tensor(const pb::TensorProto& proto, Files& files) {
  const DType dtype = ir::dtype_from_number(proto.data_type());
  const ir::Ints shape(proto.dims().begin(), proto.dims().end());
  if (proto.data_location() == pb::TensorProto::EXTERNAL)
    return files.external(proto, dtype, shape);
  if (proto.has_raw_data()) return Tensor::copy_of(dtype, shape, proto.raw_data());
  switch (dtype) {
    case DType::Float32:
      return listed<float>(proto.float_data(), shape);
    case DType::Float64:
      return listed<double>(proto.double_data(), shape);
    case DType::Int64:
      return listed<int64_t>(proto.int64_data(), shape);
    case DType::UInt32:
    case DType::UInt64:
      return listed<int64_t>(proto.uint64_data(), shape).cast(dtype);
    case DType::Float16:  // Its bits are listed.
      return Tensor::copy_of(
          dtype, shape, listed<int32_t>(proto.int32_data(), shape).cast(DType::UInt16).bytes());
    default:
      return listed<int32_t>(proto.int32_data(), shape).cast(dtype);
  }
}

std::pair<std::string, Tensor> decode_weight(std::string_view bytes, Files& files) {
  pb::TensorProto proto;
  const auto data = parse_except(bytes, pb::TensorProto::kRawDataFieldNumber, proto);
  return ir::at_place(
      "initializer '" + proto.name() + "'", [&]() -> std::pair<std::string, Tensor> {
        if (data.empty()) return {proto.name(), decode_tensor(proto, files)};
        const Tensor view = Tensor::view(ir::dtype_from_number(proto.data_type()),
                                         {proto.dims().begin(), proto.dims().end()},
                                         files.model().share(data.back().data()));
        ir::require(view.bytes().size() == data.back().size(), "{} bytes don't make a {} tensor",
                    data.back().size(), describe(view));
        return {proto.name(), view};
      });
}

ir::Type decode_type(const pb::ValueInfoProto& info) {
  if (!info.type().has_tensor_type()) ir::refuse("the input '{}' is not a tensor", info.name());
  const pb::TypeProto::Tensor& tensor = info.type().tensor_type();
  const DType dtype = ir::dtype_from_number(tensor.elem_type());
  if (!tensor.has_shape()) return ir::Type::unranked(dtype);
  ir::Shape shape;
  std::set<std::string> symbols;
  for (const pb::TensorShapeProto::Dimension& dim : tensor.shape().dim()) {
    // Some exporters give every dynamic dimension one name, which then names none of them.
    const bool is_named = dim.dim_param() != "?" && symbols.insert(dim.dim_param()).second;
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? ir::Dim(dim.dim_value())
                        : ir::Dim::distinct_symbol(is_named ? dim.dim_param() : ""));
  }
  return {dtype, shape};
}

ir::Attribute decode_attribute(const pb::AttributeProto& proto, Files& files) {
  switch (proto.type()) {
    case pb::AttributeProto::INT:
      return proto.i();
    case pb::AttributeProto::FLOAT:
      return proto.f();
    case pb::AttributeProto::STRING:
      return proto.s();
    case pb::AttributeProto::INTS:
      return ir::Ints(proto.ints().begin(), proto.ints().end());
    case pb::AttributeProto::FLOATS:
      return ir::Floats(proto.floats().begin(), proto.floats().end());
    case pb::AttributeProto::STRINGS:
      return ir::Strings(proto.strings().begin(), proto.strings().end());
    case pb::AttributeProto::TENSOR:
      return decode_tensor(proto.t(), files);
    default:
      ir::refuse("the attribute {} is of a kind that is not supported", proto.name());
  }
}

/// What decoding a graph needs of its model.
struct Context {
  int64_t opset;
  const mappings::ImportTable& table;
  Files& files;
};

SourceBlock decode_block(const pb::GraphProto& graph, const Context& model,
                         const std::string& place);

SourceOp decode_node(const pb::NodeProto& node, const Context& model, const std::string& place) {
  SourceOp op;
  const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
  op.type = is_standard ? node.op_type() : node.domain() + "." + node.op_type();
  op.place = node.name().empty() ? place : fmt::format("{} '{}'", place, node.name());
  op.row = model.table.find(op.type, model.opset);
  op.inputs = name_slots({node.input().begin(), node.input().end()},
                         op.row == nullptr ? ir::Strings{} : op.row->inputs);
  op.outputs = name_slots({node.output().begin(), node.output().end()},
                          op.row == nullptr ? ir::Strings{} : op.row->outputs);
  for (const pb::AttributeProto& attribute : node.attribute()) {
    if (attribute.type() == pb::AttributeProto::GRAPH) {
      const auto position = attribute.name() == "then_branch" ? op.blocks.begin() : op.blocks.end();
      op.blocks.insert(position,
                       decode_block(attribute.g(), model, place + ", " + attribute.name() + ", "));
      continue;
    }
    try {
      op.attributes.set(attribute.name(), decode_attribute(attribute, model.files));
    } catch (const ir::Error& error) {
      if (error.kind() != ir::Error::Kind::Unsupported) throw;
      op.refusal = error.what();
    }
  }
  return op;
}

SourceBlock decode_block(const pb::GraphProto& graph, const Context& model,
                         const std::string& place) {
  SourceBlock block;
  for (const pb::ValueInfoProto& input : graph.input()) block.arguments.push_back(input.name());
  for (const pb::TensorProto& tensor : graph.initializer()) {  // Of an inner graph.
    block.ops.push_back({"Constant",
                         place + "initializer",
                         model.table.find("Constant", model.opset),
                         "",
                         {},
                         {{"Y", {tensor.name()}}},
                         {{"value", decode_tensor(tensor, model.files)}},
                         {}});
  }
  for (int i = 0; i < graph.node_size(); ++i) {
    block.ops.push_back(decode_node(graph.node(i), model, fmt::format("{}node {}", place, i)));
  }
  for (const pb::ValueInfoProto& output : graph.output()) block.results.push_back(output.name());
  return block;
}

}  // namespace

mappings::Slots name_slots(const ir::Strings& variables, const ir::Strings& slots) {
  mappings::Slots named;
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

Program decode(const ir::MappedFile& file, const mappings::ImportTable& table,
               const std::filesystem::path& data) {
  pb::ModelProto model;
  pb::GraphProto graph;
  const auto graphs = parse_except(file.bytes(), pb::ModelProto::kGraphFieldNumber, model);
  ir::require(graphs.size() == 1, kDamaged);
  Files files(file, data);
  Program program;
  std::set<std::string> weights;
  for (std::string_view bytes :
       parse_except(graphs[0], pb::GraphProto::kInitializerFieldNumber, graph)) {
    weights.insert(program.weights.emplace_back(decode_weight(bytes, files)).first);
  }
  for (const pb::OperatorSetIdProto& opset : model.opset_import()) {
    if (opset.domain().empty() || opset.domain() == "ai.onnx") program.opset = opset.version();
  }
  ir::require(model.opset_import_size() > 0, kDamaged);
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
  for (const auto& entry : model.metadata_props()) program.metadata[entry.key()] = entry.value();
  inline_functions(model, graph);
  program.main = decode_block(graph, {program.opset, table, files}, "");
  files.require_moved_data_used();
  return program;
}

}  // namespace graphferry::frontends::onnx
