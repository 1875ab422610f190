#pragma once

#include <set>

#include "frontends/cntk/minibatch.h"
#include "frontends/cntk/selection.h"
#include "frontends/common/op_view.h"

namespace graphferry::frontends::cntk {

/// Adds to each variable what CNTK knows of it beside its value.
class Translator : public common::Translator {
 public:
  Translator(const Network& network, const common::ImportOptions& options,
             common::Imported& result);

  void translate(const Selection& selection);

  // For the lowering of recurrences.

  const Network& network() const { return network_; }
  Minibatch get(const std::string& variable) const;
  /// Translates one step with `given` in place of those variables, and gives the `wanted`.
  Minibatches run_step(const common::SourceBlock& step,
                       const std::map<std::string, Minibatch>& given,
                       const support::Strings& wanted);
  /// The same for a step with `unknown` arguments. What depends on them is left out, unless the
  /// file declares its shape. Gives the sample shapes that were found.
  std::map<std::string, ir::Shape> probe_step(const common::SourceBlock& step,
                                              const std::map<std::string, Minibatch>& given,
                                              const support::Strings& unknown,
                                              const DynamicAxes& axes);
  /// Whether anything but `reader` needs more of the variable than its axes and single steps.
  bool is_read_whole(const std::string& variable, const common::SourceOp& reader) const;

 private:
  void lower(const common::SourceOp& op) override;
  void add_inputs(const Selection& selection);
  /// Gives false if the operator can be lowered after all.
  bool skip_in_probe(const common::SourceOp& op);
  ir::Value finish_output(const std::string& variable, const std::string& name) override;
  std::string variable_named(const std::string& name,
                             const common::SourceBlock& main) const override;
  void note_start(const std::string& variable, ir::Value input) override;

  const Network& network_;
  common::SourceBlock main_;
  std::unordered_map<std::string, Minibatch> notes_;
  std::multimap<std::string, const common::SourceOp*> whole_readers_;
  bool is_in_step_ = false;
  struct Probe {
    std::set<std::string> unknown;
    DynamicAxes axes;
  };
  std::optional<Probe> probe_;
};

/// An operator as its lowering sees it.
class Context : public common::OpView {
 public:
  Context(const common::SourceOp& op, Translator& translator, ir::DType dtype)
      : OpView(op, translator), translator_(translator), dtype_(dtype) {}

  Translator& translator() const { return translator_; }
  /// The element type in which the operator computes. Operands are cast to it.
  ir::DType dtype() const { return dtype_; }
  bool has_operand(std::string_view slot) const { return source().inputs.contains(slot); }
  Minibatch operand(std::string_view slot);
  Minibatches operands(std::string_view slot);
  /// An operand that gives only its dynamic axes.
  DynamicAxes layout(std::string_view slot);
  /// What PackedIndex gave, which is int64 here.
  Minibatch packed_indices(std::string_view slot);

 private:
  Minibatches uncast(std::string_view slot);

  Translator& translator_;
  ir::DType dtype_;
};

using Lowerings = std::map<std::string, Minibatches (*)(Context&)>;

/// The functions that rows of mappings/cntk name.
const Lowerings& lowerings();

}  // namespace graphferry::frontends::cntk
