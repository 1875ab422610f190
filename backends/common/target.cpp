#include "backends/common/target.h"

#include "passes/decompose/decompose.h"

namespace graphferry::backends::common {

ir::Values Match::rebuilt(const ir::Values& operands, const ir::Attributes& changes) const {
  ir::Attributes attributes = node.attributes;
  for (const auto& [name, value] : changes) attributes.set(name, value);
  return node.regions.empty() ? builder().emit(node.op, operands, attributes)
                              : inliner.rebuild(node, operands);
}

ir::Values Match::decomposed() const {
  ir::Values results = passes::decompose(node.op, inputs, node.attributes);
  if (results.empty()) support::refuse("needs a form of {}", name_of(node.op));
  return results;
}

ir::Values Match::substituted() const {
  return passes::substitute(node.op, inputs, node.attributes);
}

ir::Values Match::emulated() const { return passes::emulate(node.op, inputs, node.attributes); }

}  // namespace graphferry::backends::common
