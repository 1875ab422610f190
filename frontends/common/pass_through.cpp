// The part of the translator that turns source operators into Custom nodes.

#include "frontends/common/translator.h"
#include "ir/custom_op.h"
#include "support/utf8.h"

namespace graphferry::frontends::common {

std::optional<std::string> Translator::custom_name_of(const SourceOp& op) const {
  if (!op.verbatim) return std::nullopt;
  for (const std::string& type : {op.type, op.verbatim->name}) {
    if (const auto found = options_.pass_through.find(type); found != options_.pass_through.end())
      return found->second.empty() ? op.verbatim->name : found->second;
  }
  return op.verbatim->is_passed_through ? std::optional(op.verbatim->name) : std::nullopt;
}

void Translator::pass_through(const SourceOp& op, const std::string& name) {
  const Verbatim& verbatim = op.verbatim.value();
  const ir::Values operands = support::map(verbatim.inputs, [&](const std::string& variable) {
    return variable.empty() ? ir::Value() : read(variable);
  });
  const auto type_of = [&](const std::string& variable) -> ir::Type {
    if (const auto found = declared_->find(variable); found != declared_->end()) {
      const ir::Type& type = found->second;
      return are_declared_sizes_valid_ || !type.has_rank()
                 ? type
                 : ir::Type(type.dtype(), ir::unknown_shape(type.rank()));
    }
    if (operands.empty() || !operands[0])
      support::refuse("the file doesn't declare the type of its result '{}'", variable);
    warn(
        fmt::format("the file doesn't declare the results of {}, so they are taken to have the "
                    "element type and rank of its first operand",
                    op.type));
    return {operands[0].dtype(), ir::unknown_shape(operands[0].rank())};
  };
  support::Strings results = verbatim.outputs;
  while (!results.empty() && results.back().empty()) results.pop_back();
  if (results.empty()) return;

  ir::CustomOp custom = {verbatim.domain, verbatim.version, name, op.attributes,
                         support::map(results, type_of)};
  custom.attributes.erase("op_callstack");  // It holds paths of the machine that saved the model.
  if (!support::is_utf8(custom.qualified_name())) support::refuse("its name is not UTF-8");
  const ir::Values values = builder_.emit(ir::Op::Custom, operands, custom.encode());
  for (size_t i = 0; i < results.size(); ++i) write(results[i], values[i]);
}

}  // namespace graphferry::frontends::common
