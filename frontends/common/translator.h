#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "frontends/common/import.h"
#include "frontends/common/source.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::common {

/// The types that a file declares for its variables. They are often out of date.
using DeclaredTypes = std::map<std::string, ir::Type>;

/// Translates a source program to IR, one operator at a time. If an operator can't be converted,
/// the translator skips whatever depends on it and continues, so that one run finds all the
/// obstacles.
class Translator {
 public:
  Translator(const mappings::ImportTable& table, const ImportOptions& options, Imported& result);
  Translator(const Translator&) = delete;
  Translator& operator=(const Translator&) = delete;
  virtual ~Translator() = default;

  void add_input(const std::string& name, ir::Type type);
  void add_weight(const std::string& variable, const ir::Tensor& tensor);
  /// Translates the program's main block. Its results become outputs with these names, unless the
  /// options ask for other outputs. `declared` types are used only where inference fails.
  void translate(const SourceBlock& main, const support::Strings& output_names,
                 const DeclaredTypes& declared = {});

  // For lowerings.

  const ImportOptions& options() const { return options_; }
  bool has_weights() const { return result_.weight_count > 0; }
  ir::Builder& builder() { return builder_; }
  /// Returns the variable's current value. Fails if it has none.
  ir::Value read(const std::string& variable) const;
  /// Returns the variable's current value, or an absent value if it has none.
  ir::Value peek(const std::string& variable) const;
  void write(const std::string& variable, ir::Value value);
  /// Stores the value in a temporary variable and returns that variable. Its name can't collide
  /// with any in a model, and isn't given to the value.
  std::string hold(ir::Value value);
  /// Translates an inner block with `variables` set to `values`, and returns the final values of
  /// the `wanted` variables. The enclosing block's variables don't change.
  ir::Values run_block(const SourceBlock& block, const support::Strings& variables,
                       const ir::Values& values, const support::Strings& wanted);
  /// Adjusts the target shape of a Reshape of `x`. If the user made a static batch dimension
  /// dynamic, and `target` starts with the old batch size, the result starts with the batch size of
  /// `x`.
  ir::Value follow_batch(ir::Value x, ir::Value target);
  void warn(const std::string& warning);

 protected:
  /// Builds one operator that has a row, and writes its output variables.
  virtual void lower(const SourceOp& op) = 0;
  /// Returns the value of the model's output `name`, which comes from `variable`.
  virtual ir::Value finish_output(const std::string& variable, const std::string& name);
  /// Returns the variable for a tensor name that the user gave. Output names don't come here.
  virtual std::string variable_named(const std::string& name, const SourceBlock& main) const;
  /// Returns the name that the user knows a variable by, unless it is one of the model's outputs.
  virtual std::string name_of(const std::string& variable) const { return variable; }
  /// If the operator is a non-maximum suppression, returns the slots with its boxes and scores.
  virtual support::Strings slots_before_nms(const SourceOp& /*op*/) const { return {}; }
  /// Called when --start-at replaces the variable's computed value with a new input.
  virtual void note_start(const std::string& /*variable*/, ir::Value /*input*/) {}

 private:
  /// The current value of a variable. If the value is absent, either `why_missing` gives the
  /// reason, or the variable depends on an obstacle.
  struct Binding {
    ir::Value value;
    std::string why_missing;
  };
  using Scope = std::unordered_map<std::string, Binding>;
  /// Thrown to abandon a lowering that reads a value which depends on an obstacle.
  struct Blocked : std::exception {};

  friend class OpView;
  ir::Value make_input(const std::string& name, ir::Type type);
  void require_known_inputs() const;
  /// Replaces the outputs that depend on non-maximum suppression by its boxes and scores.
  void end_before_nms(const SourceBlock& main, const support::Strings& starts,
                      support::Strings& results, support::Strings& names);
  const Binding* find(const std::string& variable) const;
  void translate_ops(const std::vector<const SourceOp*>& ops,
                     const std::map<std::string, ir::Value>& pinned);
  std::map<std::string, ir::Value> start_at(const SourceBlock& main,
                                            const support::Strings& variables,
                                            const DeclaredTypes& declared);
  void list_obstacles(const std::vector<const SourceOp*>& ops);
  /// Returns the name that `ImportOptions::outputs` takes for the variable.
  std::string public_name_of(const std::string& variable) const;
  /// Returns the value that the variable would have as an output, or an absent value if it can't be
  /// one.
  ir::Value try_as_output(const std::string& variable);
  void list_tensors(const std::vector<const SourceOp*>& ops);
  void suggest_cut(const SourceBlock& main, const std::vector<const SourceOp*>& ops,
                   const support::Strings& results);
  std::string obstacle_in(const SourceOp& op) const;
  void translate_op(const SourceOp& op);
  /// Returns the name that the operator is passed through with, or nothing if it is converted.
  std::optional<std::string> custom_name_of(const SourceOp& op) const;
  void pass_through(const SourceOp& op, const std::string& name);
  /// Marks everything that the operator writes as depending on an obstacle.
  void block_outputs(const SourceOp& op);

  const mappings::ImportTable& table_;
  const ImportOptions& options_;
  Imported& result_;
  ir::Builder builder_;
  /// The old size and the new symbol of each batch dimension that the user made dynamic.
  std::vector<std::pair<int64_t, ir::Dim>> dynamic_batches_;
  std::vector<Scope> scopes_;
  std::map<const SourceOp*, std::string> obstacles_;
  /// The name of each variable that is one of the model's own outputs.
  std::unordered_map<std::string, std::string> output_names_;
  /// The names of the inputs' dynamic dimensions, before the options fixed any.
  std::set<std::string> dim_names_;
  const DeclaredTypes* declared_ = nullptr;
  /// False once the options have changed a static dimension of an input.
  bool are_declared_sizes_valid_ = true;
};

}  // namespace graphferry::frontends::common
