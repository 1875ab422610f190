#pragma once

#include <unordered_map>

#include "frontends/common/op_view.h"
#include "frontends/paddle/declarations.h"
#include "frontends/paddle/program.h"
#include "frontends/paddle/state.h"

namespace graphferry::frontends::paddle {

/// What Paddle keeps with a tensor, and the IR doesn't.
struct Notes {
  /// The tensor's rows are sequences of these lengths, end to end. Absent means just one sequence.
  ir::Value lengths;
  /// The tensor is a float copy of these 8-bit integers.
  ir::Value integers;
  /// The tensor is the length of this array.
  ir::Value counted;
  /// The last axis holds a real and an imaginary part.
  bool is_complex = false;
  /// The tensor's rank is the entry of `ranks` that this scalar picks; see lower/dynamic_rank.h.
  ir::Value rank_selector;
  support::Ints ranks;
};

class Translator : public common::Translator {
 public:
  Translator(const Program& program, const common::ImportOptions& options,
             common::Imported& result);

  Notes& notes(ir::Value value) { return notes_[value.id()]; }
  /// Whether the file declares the variable as a tensor, and not as an array of them.
  bool is_tensor(const std::string& variable) const {
    return program_.declared_types.contains(variable);
  }
  /// Whether nothing that needs the variable's rank lies between it and the model's outputs.
  bool rank_is_free(const std::string& variable, int depth = 0) const;
  /// An obstacle for each parameter that one run changes and the next one reads. `weights` are the
  /// parameters' saved values. Call it after a translation that met no other obstacle.
  std::vector<common::Obstacle> obstacles_from_state(const ir::Tensors& weights) const;

 private:
  void lower(const common::SourceOp& op) override;
  ir::Value finish_output(const std::string& variable, const std::string& name) override;
  /// The current values of the parameters that the operator names as outputs.
  std::map<std::string, ir::Value> parameters_written_by(const common::SourceOp& op) const;
  void restore_vectors_of_one(const common::SourceOp& op);
  void pass_on_lengths(const ir::Values& inputs, const ir::Values& results);

  const Program& program_;
  DeclarationCheck declarations_;
  std::set<std::string> parameters_;
  Assignments assignments_;
  /// The variables that have become outputs.
  support::Strings results_;
  std::unordered_map<size_t, Notes> notes_;
  std::unordered_multimap<std::string, const common::SourceOp*> readers_;
};

/// What a lowering is given.
class Context : public common::OpView {
 public:
  Context(const common::SourceOp& op, Translator& translator)
      : OpView(op, translator), translator_(translator) {}

  Translator& translator() const { return translator_; }
  Notes& notes(ir::Value value) const { return translator_.notes(value); }
  /// What the output's variable holds before this operator writes it. Absent if nothing.
  ir::Value before_writing(const std::string& slot) const;
  /// An argument that names an element type, or else leaves it at `otherwise`.
  ir::DType dtype(std::string_view argument, ir::DType otherwise = ir::DType::Float32);

 private:
  Translator& translator_;
};

using Lowerings = std::map<std::string, ir::Values (*)(Context&)>;

/// The functions that rows of mappings/paddle/ops/ name.
const Lowerings& lowerings();

}  // namespace graphferry::frontends::paddle
