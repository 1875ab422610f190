#pragma once

#include <unordered_map>

#include "frontends/common/fused_activation.h"
#include "frontends/common/lowering_registry.h"
#include "frontends/common/nhwc.h"
#include "frontends/common/op_view.h"
#include "frontends/common/quantization.h"
#include "frontends/nnapi/model.h"
#include "ir/build/layout.h"
#include "support/error.h"

// Declarations shared by all NNAPI lowerings.
namespace graphferry::frontends::nnapi {

// NOLINTNEXTLINE(google-build-using-namespace): the IR is a lowering's vocabulary.
using namespace ir;

/// The slot that holds all the outputs of an operation.
inline constexpr const char* kOutputSlot = "outputs";

/// NNAPI-specific information about the variables of a program.
struct Variables {
  std::unordered_map<std::string, const Operand*> operands;
  /// The example's value for each input.
  std::map<std::string, Tensor> examples;
  /// The inputs that a lowering needed as constants.
  std::set<std::string> constant_inputs;
  /// Whether declared shapes still apply. It is false if the user has overridden the input shapes.
  bool keep_declared_shapes = true;
};

/// Gives a lowering access to an operation's operands, by the names in its row's signature. A
/// lowering returns the outputs in order, either in their stored (possibly quantized) type or as
/// real numbers.
class Context : public common::OpView {
 public:
  Context(const common::SourceOp& op, common::Translator& translator, Variables& variables)
      : OpView(op, translator), variables_(variables) {}

  /// Returns whether the operand is present and not omitted.
  bool has_operand(const std::string& name) const;
  /// Returns the number of values of a variadic operand.
  size_t count(const std::string& name) const { return variables_of(name).size(); }
  const OperandType& type(const std::string& name) const;
  const OperandType& output_type(size_t index = 0) const;
  size_t result_count() const { return source().outputs.at(kOutputSlot).size(); }

  // Tensor operands. Each accessor returns an absent value if an optional operand is omitted.

  /// Returns the operand in its stored type, without dequantizing it.
  Value stored(const std::string& name) const;
  /// Returns the operand in its stored type, and fails unless it has this rank.
  Value stored(const std::string& name, int64_t rank) const;
  Values all_stored(const std::string& name) const;
  /// Returns the operand converted to the type and quantization of the first output.
  Values all_in_output_type(const std::string& name) const;
  Value in_output_type(const std::string& name) const { return all_in_output_type(name).at(0); }
  /// Returns the operand, dequantized if it is quantized.
  Value real(const std::string& name) const;
  /// Returns the operand as float32, for lowerings with many operators, where fp16 would lose
  /// accuracy.
  Value as_float32(const std::string& name, std::optional<int64_t> rank = std::nullopt) const;

  // Operands that must be constants at conversion time.

  /// Returns the operand's integers, or an empty list if it is absent. `index` selects one value of
  /// a variadic operand.
  Ints integers(const std::string& name, size_t index = 0) const;
  int64_t integer(const std::string& name) const;
  int64_t integer_or(const std::string& name, int64_t fallback) const;
  int64_t positive(const std::string& name) const;
  double number(const std::string& name) const;
  bool flag(const std::string& name) const { return integer_or(name, 0) != 0; }

  /// These convert an image to NCHW from the layout that the operand "nchw" selects, and back.
  Value channels_first(Value image) const;
  Value in_own_layout(Value image) const;
  /// Returns the activation that the operand "activation" selects. Without one, it does nothing.
  common::FusedActivation activation() const;
  Value activated(Value x) const { return activation().apply(x); }
  /// Reshapes `y` to the output's declared shape, if the shape of `y` depends on an input.
  Value as_declared(Value y) const;

  /// Lowers a row that maps directly to an IR operator, which takes the operands' real values.
  Values emit_row_on_reals();
  /// Converts each result to its output's type, checks it against the declared shape, and writes
  /// it.
  void write_results(const Values& results) const;

 private:
  const Strings& variables_of(const std::string& name) const;
  Tensor constant(const std::string& name, size_t index) const;

  Variables& variables_;
};

/// Dequantizes `x`. A tensor that is not quantized is returned unchanged.
Value dequantize(Value x, const OperandType& type);
/// Returns the quantization parameters of a quantized type.
common::Quantization quantization_of(const OperandType& type);

using Lowering = Values(const Context&);
using Lowerings = common::LoweringFamily<Lowering>;

Lowerings control_lowerings();
Lowerings convolution_lowerings();
Lowerings detection_lowerings();
Lowerings elementwise_lowerings();
Lowerings image_lowerings();
Lowerings indexing_lowerings();
Lowerings layout_lowerings();
Lowerings quantized_lstm_lowerings();
Lowerings recurrent_lowerings();
Lowerings reduction_lowerings();

}  // namespace graphferry::frontends::nnapi
