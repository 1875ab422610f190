#include "backends/onnx/write.h"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/checker.h>
#include <onnx/defs/schema.h>

#include "backends/onnx/encode.h"
#include "ir/lazy_tensor.h"
#include "ir/tensor_memory.h"
#include "support/error.h"

namespace graphferry::backends::onnx {
namespace {

namespace pb = ::onnx;

/// Runs ONNX's own checker. Meanwhile, each large initializer gets one dummy byte as its data.
void check(Encoded& encoded, int64_t opset) {
  const auto& known = pb::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  if (opset > known.at(pb::ONNX_DOMAIN).second) return;  // The library is older than this opset.
  const auto is_unknown = [&](const pb::NodeProto& node) {
    return node.domain().empty() &&
           pb::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset)) == nullptr;
  };
  // An operator that is passed through may be a runtime's own addition to the standard domain.
  if (std::ranges::any_of(encoded.model.graph().node(), is_unknown)) return;
  std::vector<pb::TensorProto*> large;
  for (int i = 0; i < encoded.model.graph().initializer_size(); ++i) {
    if (encoded.payloads[i]) large.push_back(encoded.model.mutable_graph()->mutable_initializer(i));
  }
  for (pb::TensorProto* tensor : large) tensor->set_raw_data("0");
  try {
    pb::checker::check_model(encoded.model);
  } catch (const pb::checker::ValidationError& error) {
    support::internal_error("ONNX's checker rejects the result: {}", error.what());
  }
  for (pb::TensorProto* tensor : large) tensor->clear_raw_data();
}

/// Returns the tag and length that precede a nested message or a string in protobuf's wire format.
std::string field_header(uint32_t field, uint64_t length) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kLengthDelimited = 2;
  std::array<uint8_t, 16> bytes = {};
  uint8_t* end = CodedOutputStream::WriteTagToArray(field << 3 | kLengthDelimited, bytes.data());
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(length, end)};
}

int64_t size_of(const ir::Tensor& payload) {
  return payload ? byte_size(payload.dtype(), payload.shape()) : 0;
}

/// A file's contents as a list of byte strings and tensors. The tensors are streamed, because
/// protobuf would copy every weight twice.
class FileLayout {
 public:
  void add(std::string bytes, const ir::Tensor& payload = {}) {
    size_ += std::ssize(bytes) + size_of(payload);
    if (segments_.empty() || segments_.back().second) {
      segments_.emplace_back(std::move(bytes), payload);
    } else {  // Many small weights take one write.
      segments_.back().first += bytes;
      segments_.back().second = payload;
    }
  }

  void add(FileLayout other) {
    for (auto& [bytes, payload] : other.segments_) add(std::move(bytes), payload);
  }

  int64_t size() const { return size_; }

  void write(support::StagedFile& file) const {
    for (const auto& [bytes, payload] : segments_) {
      file.write(bytes);
      if (payload)
        for_each_chunk(payload, [&](const ir::Tensor& chunk) { file.write(chunk.bytes()); });
    }
  }

 private:
  std::vector<std::pair<std::string, ir::Tensor>> segments_;
  int64_t size_ = 0;
};

/// Serializes the model, without reading its large initializers. `encoded` is restored afterwards.
FileLayout lay_out(Encoded& encoded) {
  pb::GraphProto graph = std::move(*encoded.model.mutable_graph());
  encoded.model.clear_graph();
  google::protobuf::RepeatedPtrField<pb::TensorProto> initializers;
  initializers.Swap(graph.mutable_initializer());
  FileLayout body;
  body.add(graph.SerializeAsString());
  for (int i = 0; i < initializers.size(); ++i) {
    const ir::Tensor& payload = encoded.payloads[i];
    const int64_t length = size_of(payload);
    std::string fields = initializers[i].SerializeAsString();
    if (payload) fields += field_header(pb::TensorProto::kRawDataFieldNumber, length);
    body.add(field_header(pb::GraphProto::kInitializerFieldNumber, fields.size() + length) + fields,
             payload);
  }
  FileLayout model;
  model.add(encoded.model.SerializeAsString() +
            field_header(pb::ModelProto::kGraphFieldNumber, body.size()));
  model.add(std::move(body));
  initializers.Swap(graph.mutable_initializer());
  *encoded.model.mutable_graph() = std::move(graph);
  return model;
}

/// Moves the large initializers to external data, and returns the contents of the data file.
FileLayout externalize(Encoded& encoded, const std::string& location) {
  constexpr int64_t kPage = 4096;  // Page alignment lets a runtime map each tensor.
  FileLayout data;
  for (int i = 0; i < encoded.model.graph().initializer_size(); ++i) {
    const ir::Tensor payload = std::exchange(encoded.payloads[i], {});
    if (!payload) continue;
    data.add(std::string((kPage - data.size() % kPage) % kPage, '\0'), payload);
    pb::TensorProto& tensor = *encoded.model.mutable_graph()->mutable_initializer(i);
    tensor.set_data_location(pb::TensorProto::EXTERNAL);
    const auto describe = [&](const char* key, const std::string& value) {
      pb::StringStringEntryProto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    };
    describe("location", location);
    describe("offset", std::to_string(data.size() - size_of(payload)));
    describe("length", std::to_string(size_of(payload)));
  }
  return data;
}

void stream(Encoded& encoded, int64_t max_bytes, const common::Files& files) {
  const ir::TensorMemory memory;
  FileLayout model = lay_out(encoded);
  std::optional<FileLayout> data;
  if (model.size() > max_bytes && files.open_weights) {
    data = externalize(encoded, files.weights_name);
    model = lay_out(encoded);
  }
  if (model.size() > max_bytes) {
    support::refuse("the result has {} MB, and a single ONNX file holds at most {} MB",
                    model.size() / 1'000'000, max_bytes / 1'000'000);
  }
  if (data) data->write(files.open_weights());
  model.write(files.graph);
}

}  // namespace

common::Written write_model(const ir::Graph& legal, int64_t opset, const common::Options& options,
                            const common::Files& files) {
  Encoded encoded = encode(legal, opset);
  encoded.model.set_producer_name("graphferry");
  encoded.model.set_producer_version(options.producer_version);
  check(encoded, opset);
  stream(encoded, options.max_file_bytes, files);
  return {fmt::format("ONNX opset {}", opset), opset, encoded.node_count, encoded.warnings,
          encoded.steps};
}

}  // namespace graphferry::backends::onnx
