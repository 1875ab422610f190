#include "frontends/paddle/paddle.h"

namespace graphferry::frontends::paddle {
namespace {

class PaddleFrontend final : public common::Frontend {
 public:
  std::string_view name() const override { return "paddle"; }
  const mappings::ImportTable& table() const override { return paddle::table(); }
  bool recognizes(std::string_view bytes) const override { return paddle::recognizes(bytes); }
  bool takes_separate_weights() const override { return true; }
  bool can_pass_through() const override { return true; }

  /// Some exports have the same model both as JSON and as protobuf.
  std::optional<std::filesystem::path> older_twin(
      const std::filesystem::path& file) const override {
    if (file.extension() != ".json") return std::nullopt;
    return std::filesystem::path(file).replace_extension(".pdmodel");
  }

  common::ReadResult read(const common::ReadRequest& request) const override {
    const Location location = {request.file.path(), request.weights, request.is_for_inspection,
                               request.weights_in_memory};
    return {paddle::read(request.file, location, request.options, request.files)};
  }
};

}  // namespace

const common::Frontend& frontend() {
  static const PaddleFrontend instance;
  return instance;
}

}  // namespace graphferry::frontends::paddle
