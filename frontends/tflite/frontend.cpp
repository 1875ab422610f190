#include "frontends/tflite/file/metadata.h"
#include "frontends/tflite/tflite.h"
#include "frontends/tflite/translator.h"

namespace graphferry::frontends::tflite {
namespace {

/// Returns the signature that names the inputs and outputs, or null if their tensors do.
const Signature* choose_signature(const Model& model, const support::Strings& keys,
                                  const std::string& wanted) {
  if (wanted.empty()) return keys.size() == 1 ? model.signatures.data() : nullptr;
  const auto found = std::ranges::find(model.signatures, wanted, &Signature::key);
  support::require(
      found != model.signatures.end(), "there is no signature '{}'; {}", wanted,
      keys.empty() ? "the model has none" : "the signatures are " + support::join(keys));
  return &*found;
}

/// LiteRT runs a model whose metadata is damaged, so that is only worth a warning.
void add_metadata(std::string_view file, const Model& model, const Program& program,
                  common::Imported& result) {
  try {
    result.graph.metadata = read_metadata(
        file, model.metadata, support::map(program.inputs, std::mem_fn(&Program::Input::name)),
        program.output_names);
  } catch (const support::Error& error) {
    result.warnings.push_back(fmt::format("the metadata is left out: {}", error.what()));
  }
}

class TfliteFrontend final : public common::Frontend {
 public:
  std::string_view name() const override { return "tflite"; }
  const mappings::ImportTable& table() const override { return tflite::table(); }
  bool recognizes(std::string_view bytes) const override {
    return bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3";
  }
  bool has_signatures_and_state() const override { return true; }

  common::ReadResult read(const common::ReadRequest& request) const override {
    const Model model = decode(request.file);
    common::ReadResult result;
    result.signatures = support::map(model.signatures, std::mem_fn(&Signature::key));
    const Signature* signature = choose_signature(model, result.signatures, request.signature);
    Program program = make_program(model, signature, request.options, request.exposes_state);

    common::Imported& imported = result.model;
    imported = translate(program, request.options);
    imported.format = "TFLite";
    imported.framework = "litert";
    imported.transposes_each_layer = true;
    if (signature == nullptr && !model.signatures.empty()) {
      imported.warnings.push_back(
          fmt::format("only the first subgraph is read; --signature picks one of {}",
                      support::join(result.signatures)));
    }
    if (signature == nullptr || signature->subgraph == 0)
      add_metadata(request.file.bytes(), model, program, imported);
    result.reference_data.quantized = program.quantized_names();
    return result;
  }
};

}  // namespace

const mappings::ImportTable& table() {
  static const mappings::ImportTable table(mappings::Document::embedded("tflite/"));
  return table;
}

const common::Frontend& frontend() {
  static const TfliteFrontend instance;
  return instance;
}

}  // namespace graphferry::frontends::tflite
