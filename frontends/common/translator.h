#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "frontends/common/import.h"
#include "frontends/common/source.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::common {

/// What a file says of its variables, which is often stale.
using DeclaredTypes = std::map<std::string, ir::Type>;

/// Turns a source program into IR, operator by operator. An operator that can't be converted
/// doesn't stop it: what depends on that operator is skipped, so that one run finds all the
/// obstacles.
class Translator {
 public:
  Translator(const mappings::ImportTable& table, const ImportOptions& options, Imported& result);
  Translator(const Translator&) = delete;
  Translator& operator=(const Translator&) = delete;
  virtual ~Translator() = default;

  void add_input(const std::string& name, ir::Type type);
  void add_weight(const std::string& variable, const ir::Tensor& tensor);
  /// Translates the program's main block, whose results become outputs with these names, unless the
  /// options ask for others. `declared` types serve only where inference can't.
  void translate(const SourceBlock& main, const support::Strings& output_names,
                 const DeclaredTypes& declared = {});

  // For lowerings.

  const ImportOptions& options() const { return options_; }
  ir::Builder& builder() { return builder_; }
  /// Fails if the variable has no value here.
  ir::Value read(const std::string& variable) const;
  /// Absent if the variable has no value here.
  ir::Value peek(const std::string& variable) const;
  void write(const std::string& variable, ir::Value value);
  /// A variable for the value, which no model can name, and which leaves the value unnamed.
  std::string hold(ir::Value value);
  /// Translates an inner block with `variables` set to `values`, and gives what the variables
  /// `wanted` then hold. The enclosing block's variables don't change.
  ir::Values run_block(const SourceBlock& block, const support::Strings& variables,
                       const ir::Values& values, const support::Strings& wanted);
  /// The target of a Reshape of `x`. Where the user has freed a batch that the model's author had
  /// fixed, and the target starts with the old size, it starts with that of `x` instead.
  ir::Value follow_batch(ir::Value x, ir::Value target);
  void warn(const std::string& warning);

 protected:
  /// Builds one operator that has a row, and writes its output variables.
  virtual void lower(const SourceOp& op) = 0;
  /// What the model's output `name` gives for the variable.
  virtual ir::Value finish_output(const std::string& variable, const std::string& name);
  /// The variable that the user means by `name`, unless that is the name of an output.
  virtual std::string variable_named(const std::string& name, const SourceBlock& main) const;
  /// Tells that the variable is now this input, whatever computed it before.
  virtual void note_start(const std::string& /*variable*/, ir::Value /*input*/) {}

 private:
  /// What a variable holds. Without a value, it has a reason, or else lies behind an obstacle.
  struct Binding {
    ir::Value value;
    std::string why_missing;
  };
  using Scope = std::unordered_map<std::string, Binding>;
  /// Unwinds a lowering that has read something from behind an obstacle.
  struct Blocked : std::exception {};

  friend class OpView;
  ir::Value make_input(const std::string& name, ir::Type type);
  const Binding* find(const std::string& variable) const;
  void translate_ops(const std::vector<const SourceOp*>& ops,
                     const std::map<std::string, ir::Value>& fixed);
  std::map<std::string, ir::Value> start_at(const SourceBlock& main,
                                            const support::Strings& variables,
                                            const DeclaredTypes& declared);
  void list_obstacles(const std::vector<const SourceOp*>& ops);
  std::string obstacle_in(const SourceOp& op) const;
  void translate_op(const SourceOp& op);
  void block_outputs(const SourceOp& op);

  const mappings::ImportTable& table_;
  const ImportOptions& options_;
  Imported& result_;
  ir::Builder builder_;
  /// The old size and the new symbol of each batch axis that the user has freed.
  std::vector<std::pair<int64_t, ir::Dim>> freed_batches_;
  std::vector<Scope> scopes_;
  std::map<const SourceOp*, std::string> obstacles_;
};

}  // namespace graphferry::frontends::common
