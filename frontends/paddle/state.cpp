#include "frontends/paddle/state.h"

#include <ranges>

#include "frontends/common/cut.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::paddle {
namespace {

using common::SourceBlock;
using common::SourceOp;
using Variables = std::set<std::string>;

/// A backward liveness analysis. Only an assignment to a parameter ends a variable's life, and
/// every operator within a branch or a loop counts as needed, so it errs towards "live".
class Liveness {
 public:
  explicit Liveness(const Assignments& assignments) : assignments_(assignments) {}

  /// Turns the variables that are live after the operator into those that are live before it.
  void update_backward(const SourceOp& op, Variables& live) const {
    for (const std::string& variable : written_by(op)) {
      const auto found = assignments_.find(variable);
      if (found != assignments_.end() && support::contains(found->second, &op))
        live.erase(variable);
    }
    for (const auto& [slot, variables] : op.inputs) {
      // An operand that the row ignores is one that the operator only overwrites, if anything.
      const bool is_unread =
          op.blocks.empty() && op.row != nullptr && support::contains(op.row->ignored, slot);
      for (const std::string& variable : variables) {
        if (!is_unread || !assignments_.contains(variable)) live.insert(variable);
      }
    }
    for (const SourceBlock& block : op.blocks) {
      Variables inner(block.results.begin(), block.results.end());
      for (const SourceOp& nested : std::views::reverse(block.ops)) update_backward(nested, inner);
      live.merge(inner);
    }
  }

 private:
  const Assignments& assignments_;
};

}  // namespace

Variables parameters_read_before_assigned(const SourceBlock& main, const support::Strings& results,
                                          const Assignments& assignments) {
  const Liveness liveness(assignments);
  Variables live(results.begin(), results.end());
  const auto is_live = [&](const std::string& variable) { return live.contains(variable); };
  for (const SourceOp& op : std::views::reverse(main.ops)) {
    if (std::ranges::any_of(written_by(op), is_live)) liveness.update_backward(op, live);
  }
  std::erase_if(live, [&](const std::string& variable) { return !assignments.contains(variable); });
  return live;
}

}  // namespace graphferry::frontends::paddle
