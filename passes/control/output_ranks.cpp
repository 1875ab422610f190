#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"
#include "passes/control/control.h"

namespace graphferry::passes {

Graph fix_output_ranks(const Graph& graph, const Folding& folding) {
  const UseDef uses(graph);
  const auto fix = [&](const Node& node, const Values& inputs,
                       const Inliner& inliner) -> std::optional<Values> {
    if (node.op != Op::If || node.outputs.size() != 1) return std::nullopt;
    const Value result = node.outputs[0];
    const auto has_rank = [](const Region& branch) { return branch.results[0].type().has_rank(); };
    if (result.type().is_sequence() || result.type().has_rank() ||
        !std::ranges::all_of(node.regions, has_rank) ||
        uses.use_count(result) != std::ranges::count(graph.body.results, result)) {
      return std::nullopt;
    }
    const int64_t rank =
        std::max(node.regions[0].results[0].rank(), node.regions[1].results[0].rank());
    const auto raised = [&](const Region& branch, const Values& arguments) {
      return Values{unsqueeze_front(inliner(branch, arguments)[0], rank)};
    };
    return Inliner{inliner.builder, raised}.rebuild(node, inputs);
  };
  return rewrite(graph, folding, fix);
}

}  // namespace graphferry::passes
