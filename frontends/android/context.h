#pragma once

#include <unordered_map>

#include "frontends/android/tensor_type.h"
#include "frontends/common/fused_activation.h"
#include "frontends/common/nhwc.h"
#include "frontends/common/op_view.h"
#include "ir/build/layout.h"
#include "support/error.h"

// NNAPI and TFLite list operands by position, keep quantization in a tensor's type, and have most
// of their operators in common. This layer has the lowerings of those.
namespace graphferry::frontends::android {

// NOLINTNEXTLINE(google-build-using-namespace): the IR is a lowering's vocabulary.
using namespace ir;

/// The slot that holds all the outputs of an operator.
inline constexpr const char* kOutputSlot = "outputs";

/// What a model declares about the variables of its program.
struct Variables {
  std::unordered_map<std::string, TensorType> types;
  /// The value of each input in an NNAPI example.
  std::map<std::string, Tensor> examples;
  /// The inputs that a lowering needed as constants.
  std::set<std::string> constant_inputs;
  /// Whether the declared shapes of results can be relied on.
  bool keep_declared_shapes = true;
};

/// Gives a lowering access to an operator's operands and settings, by the names in its row. A
/// lowering returns the outputs in order, either in their stored (possibly quantized) type or as
/// real numbers.
class Context {
 public:
  Context(common::OpView& view, Variables& variables) : view_(view), variables_(variables) {}

  const common::SourceOp& source() const { return view_.source(); }
  common::Translator& translator() const { return view_.translator(); }
  Builder& builder() const { return view_.builder(); }
  Op op_named_by(std::string_view name) const { return view_.op_named_by(name); }

  /// Returns whether the operand is present and not omitted.
  bool has_operand(const std::string& name) const;
  /// Returns whether there is such an operand or setting.
  bool has(const std::string& name) const { return has_operand(name) || view_.has(name); }
  /// Marks an operand or a setting as read, because it can't affect this use of the operator.
  void skip(const std::string& name) const;
  /// Returns the number of values of a variadic operand.
  size_t count(const std::string& name) const { return variables_of(name).size(); }
  const TensorType& type(const std::string& name) const;
  const TensorType& output_type(size_t index = 0) const;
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
  /// Transposes the operand and then dequantizes it, which is the order that runtimes can fuse.
  Value real_transposed(const std::string& name, const Ints& order) const;
  /// Returns the operand as float32, for lowerings with many operators, where fp16 would lose
  /// accuracy.
  Value as_float32(const std::string& name, std::optional<int64_t> rank = std::nullopt) const;

  // Settings. Each is an operand that must be a constant, an option, or a value that the row fixes.

  /// Returns the setting's integers, or an empty list if it is absent. `index` selects one value of
  /// a variadic operand.
  Ints integers(const std::string& name, size_t index = 0) const;
  int64_t integer(const std::string& name) const;
  int64_t integer_or(const std::string& name, int64_t fallback) const;
  int64_t positive(const std::string& name) const;
  Floats numbers(const std::string& name) const;
  double number(const std::string& name) const;
  bool flag(const std::string& name) const { return integer_or(name, 0) != 0; }

  /// These convert an image to NCHW from the layout that the setting "nchw" selects, and back.
  Value channels_first(Value image) const;
  Value in_own_layout(Value image) const;
  /// Returns the activation that the setting "activation" selects. Without one, it does nothing.
  common::FusedActivation activation() const;
  /// Applies that activation to the first result, unless its quantization already does.
  Value activated(Value y) const;
  /// Reshapes `y` to the output's declared shape, if the shape of `y` depends on an input.
  Value as_declared(Value y) const;
  /// Returns whether a shape fits what is declared for an output.
  bool fits_declared(const Shape& shape, size_t index = 0) const;

  /// Lowers a row that maps directly to an IR operator, which takes the operands' real values.
  Values emit_row_on_reals() const;

 private:
  const Strings& variables_of(const std::string& name) const;
  /// Returns an absent tensor if there is no such setting.
  Tensor setting(const std::string& name, size_t index) const;

  common::OpView& view_;
  Variables& variables_;
};

}  // namespace graphferry::frontends::android
