#include "frontends/cntk/cntk.h"

namespace graphferry::frontends::cntk {
namespace {

class CntkFrontend final : public common::Frontend {
 public:
  std::string_view name() const override { return "cntk"; }
  const mappings::ImportTable& table() const override { return cntk::table(); }
  bool recognizes(std::string_view bytes) const override { return cntk::recognizes(bytes); }

  common::ReadResult read(const common::ReadRequest& request) const override {
    return {cntk::read(request.file, request.options)};
  }
};

}  // namespace

const common::Frontend& frontend() {
  static const CntkFrontend instance;
  return instance;
}

}  // namespace graphferry::frontends::cntk
