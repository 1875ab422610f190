#include "frontends/onnx/functions.h"

#include <google/protobuf/unknown_field_set.h>
#include <onnx/defs/schema.h>

#include "frontends/onnx/onnx.h"
#include "support/error.h"
#include "support/limits.h"

namespace graphferry::frontends::onnx {
namespace {

namespace pb = ::onnx;
using Nodes = google::protobuf::RepeatedPtrField<pb::NodeProto>;

/// Limits the size of inlined functions. If each function calls the next twice, the size grows
/// exponentially.
constexpr int64_t kMaxBytes = int64_t{1} << 30;

/// Returns the occurrences of a field that is too new for our ONNX library to parse.
std::vector<std::string> newer_field(const google::protobuf::UnknownFieldSet& fields, int number) {
  std::vector<std::string> found;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
      found.push_back(field.length_delimited());
  }
  return found;
}

/// One call of a function. It binds the function's tensor names and attributes to the caller's.
class Call {
 public:
  Call(const pb::NodeProto& node, const pb::FunctionProto& function, std::string prefix)
      : prefix_(std::move(prefix)) {
    constexpr int kDefaultsField = 11;
    support::require(
        node.input_size() <= function.input_size() && node.output_size() <= function.output_size(),
        "a call of {} has too many inputs or outputs", function.name());
    for (int i = 0; i < function.input_size(); ++i)
      names_[function.input(i)] = i < node.input_size() ? node.input(i) : "";
    for (int i = 0; i < node.output_size(); ++i) {
      if (!node.output(i).empty()) names_.emplace(function.output(i), node.output(i));
    }
    for (const std::string& bytes : newer_field(function.unknown_fields(), kDefaultsField)) {
      pb::AttributeProto attribute;
      support::require(attribute.ParseFromString(bytes), "a default of {} is damaged",
                       function.name());
      attributes_[attribute.name()] = attribute;
    }
    for (const pb::AttributeProto& attribute : node.attribute())
      attributes_[attribute.name()] = attribute;
  }

  void bind(pb::NodeProto& node) const {
    for (std::string& name : *node.mutable_input()) rename(name);
    for (std::string& name : *node.mutable_output()) rename(name);
    for (pb::AttributeProto& attribute : std::exchange(*node.mutable_attribute(), {})) {
      if (attribute.has_g()) bind(*attribute.mutable_g());
      if (attribute.ref_attr_name().empty()) {
        *node.add_attribute() = std::move(attribute);
      } else if (const auto given = attributes_.find(attribute.ref_attr_name());
                 given != attributes_.end()) {
        (*node.add_attribute() = given->second).set_name(attribute.name());
      }
    }
  }

 private:
  void bind(pb::GraphProto& graph) const {
    for (pb::ValueInfoProto& input : *graph.mutable_input()) rename(*input.mutable_name());
    for (pb::ValueInfoProto& output : *graph.mutable_output()) rename(*output.mutable_name());
    for (pb::TensorProto& tensor : *graph.mutable_initializer()) rename(*tensor.mutable_name());
    for (pb::SparseTensorProto& tensor : *graph.mutable_sparse_initializer())
      rename(*tensor.mutable_values()->mutable_name());
    for (pb::NodeProto& node : *graph.mutable_node()) bind(node);
  }

  void rename(std::string& name) const {
    const auto outer = names_.find(name);
    if (!name.empty()) name = outer == names_.end() ? prefix_ + name : outer->second;
  }

  std::string prefix_;
  std::map<std::string, std::string> names_;
  std::map<std::string, pb::AttributeProto> attributes_;
};

class Inliner {
 public:
  explicit Inliner(const pb::ModelProto& model) {
    constexpr int kOverloadField = 13;
    for (const pb::FunctionProto& function : model.functions())
      functions_[{function.domain(), function.name(),
                  newer_field(function.unknown_fields(), kOverloadField)}] = &function;
  }

  void expand(Nodes& nodes, int depth) {
    if (depth > 2 * support::limits::kRegionNesting)
      support::refuse("functions and subgraphs nest more than {} deep", depth - 1);
    constexpr int kOverloadField = 8;
    for (pb::NodeProto& node : std::exchange(nodes, {})) {
      const auto found = functions_.find(
          {node.domain(), node.op_type(), newer_field(node.unknown_fields(), kOverloadField)});
      if (found == functions_.end()) {
        for (pb::AttributeProto& attribute : *node.mutable_attribute()) {
          if (attribute.has_g()) expand(*attribute.mutable_g()->mutable_node(), depth + 1);
        }
        *nodes.Add() = std::move(node);
        continue;
      }
      const Call call(node, *found->second, fmt::format("{}#{}/", node.op_type(), calls_++));
      Nodes body = found->second->node();
      for (pb::NodeProto& inner : body) {
        call.bind(inner);
        bytes_ += static_cast<int64_t>(inner.SpaceUsedLong());
      }
      if (bytes_ > kMaxBytes) support::refuse("its functions expand to more than 1 GiB");
      expand(body, depth + 1);
      for (pb::NodeProto& inner : body) *nodes.Add() = std::move(inner);
    }
  }

 private:
  std::map<std::tuple<std::string, std::string, std::vector<std::string>>, const pb::FunctionProto*>
      functions_;
  int64_t calls_ = 0;
  int64_t bytes_ = 0;
};

/// The version of ONNX's own domain that a model or a function imports, or 0.
template <typename Proto>
int64_t imported_opset(const Proto& proto) {
  int64_t version = 0;
  for (const pb::OperatorSetIdProto& opset : proto.opset_import()) {
    if (opset.domain().empty() || opset.domain() == "ai.onnx") version = opset.version();
  }
  return version;
}

void for_each_node(const Nodes& nodes, const std::function<void(const pb::NodeProto&)>& visit) {
  for (const pb::NodeProto& node : nodes) {
    visit(node);
    for (const pb::AttributeProto& attribute : node.attribute())
      for_each_node(attribute.g().node(), visit);
  }
}

}  // namespace

int64_t standard_opset(const pb::ModelProto& model, const mappings::ImportTable& table) {
  int64_t newest = 0;
  for (const pb::FunctionProto& function : model.functions())
    newest = std::max(newest, imported_opset(function));
  const int64_t opset = imported_opset(model) == 0 ? newest : imported_opset(model);
  for (const pb::FunctionProto& function : model.functions()) {
    const int64_t own = imported_opset(function);
    if (own == 0 || own == opset) continue;
    for_each_node(function.node(), [&](const pb::NodeProto& node) {
      if (table.find(node.op_type(), own) == table.find(node.op_type(), opset)) return;
      support::refuse(
          "the function {} imports opset {} and the model {}, and {} differs between them",
          function.name(), own, opset, node.op_type());
    });
  }
  return opset;
}

void require_unchanged_operators(const pb::GraphProto& graph, int64_t opset) {
  for_each_node(graph.node(), [&](const pb::NodeProto& node) {
    const auto definition = [&](int64_t version) {
      return pb::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(version), node.domain());
    };
    if (definition(opset) == definition(kLowestOpset)) return;
    support::refuse(
        "it has ONNX opset {}, and its operator {} is supported only as opset {} and later define "
        "it; ONNX's version converter can upgrade the model",
        opset, node.op_type(), kLowestOpset);
  });
}

void inline_functions(const pb::ModelProto& model, pb::GraphProto& graph) {
  if (model.functions_size() > 0) Inliner(model).expand(*graph.mutable_node(), 0);
}

}  // namespace graphferry::frontends::onnx
