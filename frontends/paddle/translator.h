#pragma once

#include <unordered_map>

#include "frontends/common/lowering_registry.h"
#include "frontends/common/op_view.h"
#include "frontends/paddle/declarations.h"
#include "frontends/paddle/program.h"
#include "frontends/paddle/state.h"
#include "ir/build/complex.h"

namespace graphferry::frontends::paddle {

/// Facts about a tensor that Paddle tracks and the IR doesn't.
struct Notes {
  /// The lengths of the sequences that are concatenated in the tensor's rows (Paddle's LoD). If
  /// absent, the tensor is one sequence.
  ir::Value lengths;
  /// The tensor is a float copy of these 8-bit integers.
  ir::Value integers;
  /// The tensor is the length of this array.
  ir::Value counted;
  /// The parts of a complex tensor; see lower/complex.h.
  ir::Complex parts;
  /// The tensor's slices along `axis` have arbitrary signs; see lower/arbitrary_signs.h.
  struct Signs {
    ir::Value decomposition;
    int64_t axis = 0;
  } signs;
  /// The tensor's rank is the entry of `ranks` that this scalar picks; see lower/dynamic_rank.h.
  ir::Value rank_selector;
  support::Ints ranks;
};

class Translator : public common::Translator {
 public:
  Translator(const Program& program, const common::ImportOptions& options,
             common::Imported& result);

  Notes& notes(ir::Value value) { return notes_[value.id()]; }
  /// Whether the value, which may be absent, stands for a complex tensor.
  bool is_complex(ir::Value value) { return value && notes(value).parts.real; }
  /// Adds the program's inputs and its parameters, whose saved values are `weights`.
  void add_inputs_and_weights(const ir::Tensors& weights);
  /// Whether the file declares the variable as a tensor, and not as an array of them.
  bool is_tensor(const std::string& variable) const {
    return program_.declared_types.contains(variable);
  }
  /// Returns the type that the file declares for the variable, or null.
  const ir::Type* declared_type(const std::string& variable) const {
    return is_tensor(variable) ? &program_.declared_types.at(variable) : nullptr;
  }
  /// Whether the variable reaches the model's outputs only through operators that don't need its
  /// rank.
  bool rank_is_free(const std::string& variable, int depth = 0) const;
  /// Returns an obstacle for each parameter that one run changes and the next one reads. `weights`
  /// are the parameters' saved values. Call it after a translation that found no other obstacle.
  std::vector<common::Obstacle> obstacles_from_state(const ir::Tensors& weights) const;

 private:
  void lower(const common::SourceOp& op) override;
  ir::Value finish_output(const std::string& variable, const std::string& name) override;
  support::Strings slots_before_nms(const common::SourceOp& op) const override;
  void note_start(const std::string& variable, ir::Value input) override;
  /// Makes a variable complex, whose value holds the two parts along its last axis.
  void unpack_complex(const std::string& variable);
  void warn_of_complex(const std::string& name);
  /// The current values of the parameters that the operator names as outputs.
  std::map<std::string, ir::Value> parameters_written_by(const common::SourceOp& op) const;
  void restore_vectors_of_one(const common::SourceOp& op);
  void pass_on_lengths(const ir::Values& inputs, const ir::Values& results);

  const Program& program_;
  DeclarationCheck declarations_;
  std::set<std::string> parameters_;
  std::set<std::string> complex_variables_;
  Assignments assignments_;
  /// The variables that have become outputs.
  support::Strings results_;
  std::unordered_map<size_t, Notes> notes_;
  std::unordered_multimap<std::string, const common::SourceOp*> readers_;
};

/// The view of a Paddle operator that is passed to its lowering.
class Context : public common::OpView {
 public:
  Context(const common::SourceOp& op, Translator& translator)
      : OpView(op, translator), translator_(translator) {}

  Translator& translator() const { return translator_; }
  Notes& notes(ir::Value value) const { return translator_.notes(value); }
  /// Returns the value of the output's variable before this operator writes it, or an absent value.
  ir::Value before_writing(const std::string& slot) const;
  /// Returns the element type that an argument names, or `otherwise` if it names none. For a
  /// complex type, it returns that of the parts.
  ir::DType dtype(std::string_view argument, ir::DType otherwise = ir::DType::Float32);
  bool names_type(std::string_view argument);
  bool names_complex_type(std::string_view argument);
  /// Builds the operator as its row says, and returns its results.
  ir::Values build();

 private:
  Translator& translator_;
};

using Lowering = ir::Values(Context&);
using Lowerings = common::LoweringFamily<Lowering>;

/// The functions that rows of mappings/paddle/ops/ name.
const common::LoweringRegistry<Lowering>& lowerings();

}  // namespace graphferry::frontends::paddle
