#include "frontends/paddle/aliases.h"

#include <span>

#include "frontends/common/cut.h"

namespace graphferry::frontends::paddle {
namespace {

using common::SourceBlock;
using common::SourceOp;
using support::Strings;

bool reads(const SourceOp& op, const std::string& variable) {
  const auto has_it = [&](const auto& slot) { return support::contains(slot.second, variable); };
  bool found = std::ranges::any_of(op.inputs, has_it);
  for (const SourceBlock& block : op.blocks) {
    for_each_op(block, [&](const SourceOp& inner) {
      found = found || std::ranges::any_of(inner.inputs, has_it);
    });
  }
  return found;
}

/// Returns the only variable in a slot, or "" if it has none or several.
std::string variable_in(const common::Slots& slots, const char* slot) {
  const auto found = slots.find(slot);
  return found != slots.end() && found->second.size() == 1 ? found->second[0] : "";
}

/// Tracks which variables share memory within one block.
class Aliases {
 public:
  Aliases(const Program& program, SourceBlock& block) : program_(program), block_(block) {}

  void propagate() {
    std::vector<SourceOp> ops;
    for (position_ = 0; position_ < block_.ops.size(); ++position_) {
      SourceOp op = std::move(block_.ops[position_]);
      std::vector<SourceOp> copies;
      if (op.type == "share_data") {
        share(op);
      } else if (!owners_.empty()) {
        copies = copies_after(op);
      }
      for (const std::string& variable : written_by(op)) written_.insert(variable);
      ops.push_back(std::move(op));
      std::ranges::move(copies, std::back_inserter(ops));
    }
    block_.ops = std::move(ops);
  }

 private:
  void share(const SourceOp& op) {
    const std::string source = variable_in(op.inputs, "X");
    const std::string owner = owners_.try_emplace(source, source).first->second;
    owners_[variable_in(op.outputs, "Out")] = owner;
    row_ = op.row;
  }

  std::vector<SourceOp> copies_after(SourceOp& op) {
    // Paddle 2.6's executor lets `set_value` overwrite a detached tensor that nothing reads later
    // (fluid/framework/ir/memory_optimize_pass/buffer_shared_inplace_op_pass.cc).
    const std::string input = variable_in(op.inputs, "Input");
    if (op.type == "set_value" && owners_.contains(input) && owners_.at(input) != input &&
        !is_read_later(input)) {
      owners_[variable_in(op.outputs, "Out")] = owners_.at(input);
    }
    std::vector<SourceOp> copies;
    for (const std::string& target : written_by(op)) {
      if (!owners_.contains(target)) continue;
      for (const auto& [alias, owner] : owners_) {
        if (alias == target || owner != owners_.at(target)) continue;
        const bool is_read_within = !op.blocks.empty() && reads(op, alias);
        if (!is_read_later(alias) && !is_read_within && !is_only_outside(alias)) continue;
        if (!keeps_shape(op, target) || is_only_outside(alias)) {
          op.refusal =
              "it overwrites a tensor that shares its memory with another through `detach`; "
              "export the model with `detach().clone()` there";
        }
        copies.push_back(
            {"share_data", op.location, row_, "", {{"X", {target}}}, {{"Out", {alias}}}, {}, {}});
      }
    }
    return copies;
  }

  /// Whether the write is certain to reuse the variable's existing memory.
  bool keeps_shape(const SourceOp& op, const std::string& target) const {
    if (op.type == "set_value" || op.type == "increment") return true;
    const auto& types = program_.declared_types;
    const std::string source = variable_in(op.inputs, "X");
    return op.type == "assign" && types.contains(source) && types.contains(target) &&
           types.at(source) == types.at(target);
  }

  bool is_read_later(const std::string& variable) const {
    return support::contains(block_.results, variable) ||
           support::contains(block_.outer_writes, variable) ||
           std::ranges::any_of(std::span(block_.ops).subspan(position_ + 1),
                               [&](const SourceOp& op) { return reads(op, variable); });
  }

  /// Whether the variable belongs to an enclosing block, which expects no write to it from here.
  bool is_only_outside(const std::string& variable) const {
    return &block_ != &program_.main && !written_.contains(variable) &&
           !support::contains(block_.outer_writes, variable);
  }

  const Program& program_;
  SourceBlock& block_;
  size_t position_ = 0;
  /// For each variable that shares memory, the variable that had that memory first.
  std::map<std::string, std::string> owners_;
  std::set<std::string> written_;
  const mappings::ImportRow* row_ = nullptr;
};

void propagate_within(const Program& program, SourceBlock& block) {
  for (SourceOp& op : block.ops) {
    for (SourceBlock& inner : op.blocks) propagate_within(program, inner);
  }
  if (std::ranges::count(block.ops, "share_data", &SourceOp::type) > 0)
    Aliases(program, block).propagate();
}

}  // namespace

void propagate_writes_to_aliases(Program& program) {
  if (program.op_versions) propagate_within(program, program.main);
}

}  // namespace graphferry::frontends::paddle
