#include "frontends/tflite/file/model.h"

#include "frontends/tflite/file/reader.h"
#include "support/error.h"

namespace graphferry::frontends::tflite {
namespace {

using support::Ints;
using support::require;
using support::with_location;

constexpr uint32_t kSchemaVersion = 3;
constexpr int64_t kCustomCode = 32;

/// Returns a list of tensors, each of which must exist. `lowest` may allow omitted ones.
Ints tensor_list(Reader& reader, const flatbuffers::Vector<int32_t>* list, const Subgraph& subgraph,
                 int64_t lowest = 0) {
  Ints indices = reader.list(list);
  for (int64_t index : indices)
    require(index >= lowest && index < std::ssize(subgraph.tensors), "there is no tensor {}",
            index);
  return indices;
}

Operator decode_operator(Reader& reader, const wire::Operator& stored, const Subgraph& subgraph) {
  const auto* codes = reader.root().codes();
  require(codes != nullptr && stored.code_index() < codes->size(), "there is no operator code {}",
          stored.code_index());
  const wire::OperatorCode& code = *codes->Get(stored.code_index());
  Operator op;
  // Old files fill only the old field, and from 127 up that one is a placeholder.
  op.code = std::max<int64_t>(code.code(), code.old_code());
  op.version = code.version();
  if (op.code == kCustomCode) op.custom_name = reader.text(code.custom_name());
  op.inputs = tensor_list(reader, stored.inputs(), subgraph, kOmitted);
  op.outputs = tensor_list(reader, stored.outputs(), subgraph);
  op.intermediates = tensor_list(reader, stored.intermediates(), subgraph, kOmitted);
  op.options = decode_options(reader, stored);
  op.custom_options =
      reader.bytes(stored.custom_options(), stored.custom_offset(), stored.custom_size());
  reader.charge(std::ssize(op.custom_options) * 8);
  return op;
}

Subgraph decode_subgraph(Reader& reader, const wire::Subgraph& stored) {
  Subgraph subgraph;
  subgraph.tensors = decode_tensors(reader, stored);
  subgraph.inputs =
      with_location("its inputs", [&] { return tensor_list(reader, stored.inputs(), subgraph); });
  subgraph.outputs =
      with_location("its outputs", [&] { return tensor_list(reader, stored.outputs(), subgraph); });
  for (const wire::Operator* op : tables_of(stored.operators())) {
    reader.charge(sizeof(Operator));
    subgraph.operators.push_back(
        with_location(fmt::format("operator {}", subgraph.operators.size()),
                      [&] { return decode_operator(reader, *op, subgraph); }));
  }
  return subgraph;
}

Signature decode_signature(Reader& reader, const wire::Signature& stored, const Model& model) {
  const std::string key = reader.text(stored.key());
  require(stored.subgraph() < model.subgraphs.size(), "signature '{}': there is no subgraph {}",
          key, stored.subgraph());
  const auto names = [&](const auto* entries) {
    Signature::Names by_tensor;
    for (const wire::NamedIndex* entry : tables_of(entries))
      by_tensor.emplace(entry->index(), reader.text(entry->name()));
    return by_tensor;
  };
  return {key, stored.subgraph(), names(stored.inputs()), names(stored.outputs())};
}

}  // namespace

Model decode(const support::MappedFile& file) {
  Reader reader(file);
  const wire::Model& root = reader.root();
  if (root.version() != kSchemaVersion)
    support::refuse("it is in version {} of the format, and only {} is known", root.version(),
                    kSchemaVersion);
  Model model;
  for (const wire::Subgraph* subgraph : tables_of(root.subgraphs())) {
    model.subgraphs.push_back(with_location(fmt::format("subgraph {}", model.subgraphs.size()),
                                            [&] { return decode_subgraph(reader, *subgraph); }));
  }
  require(!model.subgraphs.empty(), "the model has no subgraph");
  for (const wire::Signature* signature : tables_of(root.signatures()))
    model.signatures.push_back(decode_signature(reader, *signature, model));
  for (const wire::NamedIndex* entry : tables_of(root.metadata())) {
    if (reader.text(entry->name()) == "TFLITE_METADATA")
      model.metadata = with_location("its metadata", [&] { return reader.buffer(entry->index()); });
  }
  return model;
}

}  // namespace graphferry::frontends::tflite
