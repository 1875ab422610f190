#pragma once

#include <set>

#include "frontends/cntk/minibatch.h"
#include "frontends/cntk/selection.h"
#include "frontends/common/lowering_registry.h"
#include "frontends/common/op_view.h"

namespace graphferry::frontends::cntk {

/// Translates a CNTK network to the IR. It tracks each variable's dynamic axes and hints along with
/// its value.
class Translator : public common::Translator {
 public:
  Translator(const Network& network, const common::ImportOptions& options,
             common::Imported& result);

  void translate(const Selection& selection);

  // The lowering of recurrences uses the following members.

  const Network& network() const { return network_; }
  Minibatch get(const std::string& variable) const;
  /// Translates the body of a recurrence with the variables in `given` bound, and returns the
  /// variables in `wanted`.
  Minibatches run_body(const common::SourceBlock& body,
                       const std::map<std::string, Minibatch>& given,
                       const support::Strings& wanted);
  /// Translates a body whose `unknown` arguments have no shape yet, and returns the sample shapes
  /// that it finds. Values that depend on those arguments are skipped, unless the file declares
  /// their shape.
  std::map<std::string, ir::Shape> probe_body(const common::SourceBlock& body,
                                              const std::map<std::string, Minibatch>& given,
                                              const support::Strings& unknown,
                                              const DynamicAxes& axes);
  /// Returns whether an operator other than `reader` needs the whole variable, rather than only its
  /// axes or single time steps.
  bool is_read_whole(const std::string& variable, const common::SourceOp& reader) const;

 private:
  void lower(const common::SourceOp& op) override;
  void add_inputs(const Selection& selection);
  /// Skips an operator that has an unknown input during `probe_body`. Returns false if all inputs
  /// are known, so the operator can be lowered.
  bool skip_in_probe(const common::SourceOp& op);
  ir::Value finish_output(const std::string& variable, const std::string& name) override;
  std::string variable_named(const std::string& name,
                             const common::SourceBlock& main) const override;
  std::string name_of(const std::string& variable) const override;
  void note_start(const std::string& variable, ir::Value input) override;

  const Network& network_;
  /// The names of the tensors that go by their name instead of their uid.
  std::map<std::string, std::string> names_;
  common::SourceBlock main_;
  std::unordered_map<std::string, Minibatch> notes_;
  std::multimap<std::string, const common::SourceOp*> whole_readers_;
  bool is_in_recurrence_ = false;
  struct Probe {
    std::set<std::string> unknown;
    DynamicAxes axes;
  };
  std::optional<Probe> probe_;
};

/// Gives a lowering access to its operator's operands and attributes.
class Context : public common::OpView {
 public:
  Context(const common::SourceOp& op, Translator& translator, ir::DType dtype)
      : OpView(op, translator), translator_(translator), dtype_(dtype) {}

  Translator& translator() const { return translator_; }
  /// Returns the element type in which the operator computes. Operands are cast to it.
  ir::DType dtype() const { return dtype_; }
  bool has_operand(std::string_view slot) const { return source().inputs.contains(slot); }
  Minibatch operand(std::string_view slot);
  Minibatches operands(std::string_view slot);
  /// Returns the dynamic axes of an operand whose values are not used.
  DynamicAxes layout(std::string_view slot);
  /// Returns an operand that PackedIndex produced, as int64.
  Minibatch packed_indices(std::string_view slot);

 private:
  Minibatches uncast(std::string_view slot);

  Translator& translator_;
  ir::DType dtype_;
};

using Lowering = Minibatches(Context&);
using Lowerings = common::LoweringFamily<Lowering>;

/// Returns the lowering functions that rows of mappings/cntk refer to, by name.
const common::LoweringRegistry<Lowering>& lowerings();

}  // namespace graphferry::frontends::cntk
