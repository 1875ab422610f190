#include "frontends/cntk/network.h"

#include "support/error.h"

namespace graphferry::frontends::cntk {

const Variable& Network::variable(const std::string& uid) const {
  const auto found = variables.find(uid);
  support::require(found != variables.end(), "'{}' is used, but the file doesn't define it", uid);
  return found->second;
}

std::string Network::resolve(const std::string& uid) const {
  const std::string* current = &uid;
  for (size_t hops = 0; hops <= variables.size(); ++hops) {
    const std::string& target = variable(*current).target;
    if (target.empty()) return *current;
    current = &target;
  }
  support::fail("'{}' stands for itself", uid);
}

const Node* Network::producer(const std::string& uid) const {
  const Variable& found = variable(uid);
  return found.kind == Variable::Kind::Result ? &nodes[found.node] : nullptr;
}

ir::DType element_type(int64_t number) {
  switch (number) {
    case 0:  // An unbound placeholder has none, and CNTK's Python API feeds it float32.
    case 1:
      return ir::DType::Float32;
    case 2:
      return ir::DType::Float64;
    case 4:
      return ir::DType::Float16;
    default:
      support::refuse("CNTK's element type number {} is not supported", number);
  }
}

void fail_on_trainer_state() {
  support::fail(
      "this is the state of a CNTK trainer, as in a .ckp file, which has no graph; convert the "
      "model that was saved beside it, under the same name without .ckp");
}

}  // namespace graphferry::frontends::cntk
