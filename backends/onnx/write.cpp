#include <google/protobuf/io/coded_stream.h>
#include <onnx/checker.h>
#include <onnx/defs/schema.h>

#include "backends/onnx/encode.h"
#include "ir/base/error.h"
#include "ir/passes/optimize.h"
#include "ir/verify.h"

namespace graphferry::backends::onnx {
namespace {

namespace pb = ::onnx;

/// Runs ONNX's own checker, with one byte standing in for the data of each large initializer.
void check(const Encoded& encoded, int64_t opset) {
  const auto& known = pb::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  if (opset > known.at(pb::ONNX_DOMAIN).second) return;  // The library is older than this opset.
  pb::ModelProto model = encoded.model;
  for (int i = 0; i < model.graph().initializer_size(); ++i) {
    if (encoded.payloads[i]) model.mutable_graph()->mutable_initializer(i)->set_raw_data("0");
  }
  try {
    pb::checker::check_model(model);
  } catch (const pb::checker::ValidationError& error) {
    ir::refuse("ONNX's checker rejects the result: {}", error.what());
  }
}

/// What comes before `length` bytes of a nested message or a string in protobuf's wire format.
std::string field_header(uint32_t field, uint64_t length) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kLengthDelimited = 2;
  std::array<uint8_t, 16> bytes = {};
  uint8_t* end = CodedOutputStream::WriteTagToArray(field << 3 | kLengthDelimited, bytes.data());
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(length, end)};
}

/// Protobuf would copy every weight twice, so only the rest goes through it. The weights follow
/// straight from where they lie.
void stream(Encoded& encoded, ir::StagedFile& file) {
  pb::GraphProto graph = std::move(*encoded.model.mutable_graph());
  encoded.model.clear_graph();
  ir::Strings headers;
  uint64_t size = 0;
  for (const pb::TensorProto& tensor : graph.initializer()) {
    const ir::Tensor& payload = encoded.payloads[headers.size()];
    const uint64_t length = payload ? payload.bytes().size() : 0;
    std::string fields = tensor.SerializeAsString();
    if (payload) fields += field_header(pb::TensorProto::kRawDataFieldNumber, length);
    headers.push_back(
        field_header(pb::GraphProto::kInitializerFieldNumber, fields.size() + length) + fields);
    size += headers.back().size() + length;
  }
  graph.clear_initializer();
  const std::string nodes = graph.SerializeAsString();
  const std::string start = encoded.model.SerializeAsString() +
                            field_header(pb::ModelProto::kGraphFieldNumber, nodes.size() + size) +
                            nodes;
  if (start.size() + size > INT32_MAX) {
    ir::refuse("the result has {} MB, and a single ONNX file holds at most 2 GiB",
               (start.size() + size) / 1'000'000);
  }
  file.write(start);
  for (size_t i = 0; i < headers.size(); ++i) {
    file.write(headers[i]);
    if (encoded.payloads[i]) file.write(encoded.payloads[i].bytes());
  }
}

}  // namespace

Written write(const ir::Graph& graph, const Options& options, ir::StagedFile& file) {
  Legal legal = legalize(graph, options);
  if (options.optimize) merge_duplicates(legal.graph);
  verify(legal.graph);
  Encoded encoded = encode(legal, options.optimize);
  encoded.model.set_producer_name("graphferry");
  encoded.model.set_producer_version(options.producer_version);
  check(encoded, legal.opset);
  stream(encoded, file);
  return {legal.opset, encoded.node_count, encoded.warnings};
}

}  // namespace graphferry::backends::onnx
