#include "frontends/onnx/onnx.h"

namespace graphferry::frontends::onnx {
namespace {

class OnnxFrontend final : public common::Frontend {
 public:
  std::string_view name() const override { return "onnx"; }
  const mappings::ImportTable& table() const override { return onnx::table(); }
  bool recognizes(std::string_view bytes) const override { return onnx::recognizes(bytes); }
  bool is_usual_output() const override { return true; }
  bool takes_separate_weights() const override { return true; }
  bool can_pass_through() const override { return true; }

  common::ReadResult read(const common::ReadRequest& request) const override {
    const ExternalData data = {request.weights, request.is_for_inspection};
    return {onnx::read(request.file, data, request.options, request.files)};
  }
};

}  // namespace

const common::Frontend& frontend() {
  static const OnnxFrontend instance;
  return instance;
}

}  // namespace graphferry::frontends::onnx
