#include "frontends/onnx/unknown_operators.h"

namespace graphferry::frontends::onnx {

void pass_unknown_operators(Program& program) {
  std::set<std::string> untyped;
  const auto is_untyped = [&](const std::string& name) { return untyped.contains(name); };
  const auto is_narrow = [&](const std::string& name) { return program.is_narrow(name); };
  const std::function<void(common::SourceBlock&)> visit = [&](common::SourceBlock& block) {
    for (common::SourceOp& op : block.ops) {
      std::ranges::for_each(op.blocks, visit);
      if (!op.verbatim) continue;
      const bool reads_untyped = std::ranges::any_of(op.verbatim->inputs, is_untyped);
      const bool returns_untyped = std::ranges::any_of(op.blocks, [&](const auto& inner) {
        return std::ranges::any_of(inner.results, is_untyped);
      });
      if (op.row != nullptr && !reads_untyped && !returns_untyped) continue;
      if (!op.blocks.empty() || std::ranges::any_of(op.verbatim->inputs, is_narrow)) {
        if (op.row != nullptr)
          op.refusal = "it depends on an unknown operator whose results the file doesn't declare";
      } else if (op.refusal.empty()) {
        op.verbatim->is_passed_through = true;
        for (const std::string& output : op.verbatim->outputs) {
          if (program.declared_types.emplace(output, ir::Type::unranked(ir::DType::Float32))
                  .second &&
              !output.empty())
            untyped.insert(output);
        }
      }
    }
  };
  visit(program.main);
}

}  // namespace graphferry::frontends::onnx
