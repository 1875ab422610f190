#include "frontends/nnapi/nnapi.h"
#include "frontends/nnapi/spec/spec.h"
#include "support/error.h"

namespace graphferry::frontends::nnapi {
namespace {

common::ReadResult read_example(const Example& example, const common::ImportOptions& options) {
  ir::ReferenceData reference_data = {{}, example.recording};
  common::Imported model = support::with_location(
      example.recording.title, [&] { return read(example.model, options, reference_data); });
  model.format += " spec, " + example.recording.title;
  return {std::move(model), std::move(reference_data)};
}

class NnapiFrontend final : public common::Frontend {
 public:
  std::string_view name() const override { return "nnapi"; }
  const mappings::ImportTable& table() const override { return nnapi::table(); }
  bool recognizes(std::string_view bytes) const override { return Spec::recognizes(bytes); }
  bool claims(const std::filesystem::path& file) const override {
    return file.extension() == ".py";
  }
  bool has_examples() const override { return true; }

  common::ReadResult read(const common::ReadRequest& request) const override {
    const Spec spec(request.file.bytes(), request.file.path());
    const std::string& name = request.example.empty() ? spec.names()[0] : request.example;
    common::ReadResult result;
    try {
      result = read_example(spec.example(name), request.options);
    } catch (const support::Error& error) {
      if (error.kind() == support::Error::Kind::Internal) throw;
      // `inspect` must still list the examples when the first is invalid, as some are on purpose.
      if (!request.is_for_inspection || !request.example.empty()) throw;
      result.model.format = "NNAPI spec";
      result.model.obstacles.push_back({"example", error.what(), 1, name});
    }
    result.examples = spec.names();
    return result;
  }

  support::Strings for_each_example(const common::ReadRequest& request,
                                    const ExampleVisitor& visit) const override {
    const Spec spec(request.file.bytes(), request.file.path());
    support::Strings skipped;
    for (const std::string& name : spec.names()) {
      if (spec.must_fail(name)) {
        skipped.push_back(name);
      } else {
        visit(name, read_example(spec.example(name), request.options));
      }
    }
    return skipped;
  }
};

}  // namespace

const common::Frontend& frontend() {
  static const NnapiFrontend instance;
  return instance;
}

}  // namespace graphferry::frontends::nnapi
