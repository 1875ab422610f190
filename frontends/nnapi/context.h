#pragma once

#include <unordered_map>

#include "frontends/common/translator.h"
#include "frontends/nnapi/table.h"
#include "ir/build/layout.h"
#include "support/error.h"

// What all of NNAPI's lowerings share.
namespace graphferry::frontends::nnapi {

// NOLINTNEXTLINE(google-build-using-namespace): the IR is a lowering's vocabulary.
using namespace ir;

/// What the IR doesn't know about the variables of a program.
struct Variables {
  std::unordered_map<std::string, const Operand*> operands;
  /// The values that an example gives the inputs.
  std::map<std::string, Tensor> examples;
  /// The inputs that a lowering needed as constants.
  std::set<std::string> settings;
  /// False once the user has given the inputs other shapes.
  bool keep_declared_shapes = true;
};

/// An operation as a lowering sees it: its operands go by the names in its row's signature. A
/// lowering gives the outputs in order, either as stored or as real numbers.
class Context {
 public:
  Context(const common::SourceOp& op, common::Translator& translator, Variables& variables)
      : op_(op), translator_(translator), variables_(variables) {}

  const common::SourceOp& source() const { return op_; }
  common::Translator& translator() const { return translator_; }
  /// What the row gives under `with`.
  const Attribute& fixed(std::string_view name) const { return row().fixed[name]; }

  /// Whether the operand is there, and not omitted.
  bool has(const std::string& name) const;
  /// How often an operand repeats.
  size_t count(const std::string& name) const { return variables_of(name).size(); }
  const OperandType& type(const std::string& name) const;
  const OperandType& output_type(size_t index = 0) const;
  size_t output_count() const { return op_.outputs.at("outputs").size(); }

  // Tensors. Each of these is absent if an optional operand is.

  /// The elements as they are stored.
  Value stored(const std::string& name) const;
  /// Fails unless it has that rank.
  Value stored(const std::string& name, int64_t rank) const;
  Values all_stored(const std::string& name) const;
  /// The elements as the first output would store them.
  Values all_movable(const std::string& name) const;
  Value movable(const std::string& name) const { return all_movable(name).at(0); }
  /// Dequantized, where they are quantized.
  Value real(const std::string& name) const;
  /// As float32, for a lowering of many steps that half precision would blur.
  Value single(const std::string& name, std::optional<int64_t> rank = std::nullopt) const;

  // Settings, which must be known now.

  /// Empty if the operand is absent. `index` picks one of an operand that repeats.
  Ints integers(const std::string& name, size_t index = 0) const;
  int64_t integer(const std::string& name) const;
  int64_t integer_or(const std::string& name, int64_t fallback) const;
  int64_t positive(const std::string& name) const;
  double number(const std::string& name) const;
  bool flag(const std::string& name) const { return integer_or(name, 0) != 0; }

  /// An image as NCHW, from the layout that the operand "nchw" tells, and back.
  Value channels_first(Value image) const;
  Value in_own_layout(Value image) const;
  /// Applies the operand "activation", if there is one.
  Value activated(Value x) const;
  /// The range that it clamps to.
  std::pair<double, double> activation_range() const;
  /// Gives `y` the declared shape of the output, where its own depends on an input.
  Value as_declared(Value y) const;

  /// Builds a row that names an IR operator.
  Values emit_row() const;
  /// Converts each result to its output's type, holds it against the declared shape, and writes it.
  void finish(const Values& results) const;

 private:
  const Row& row() const { return static_cast<const Row&>(*op_.row); }
  const Strings& variables_of(const std::string& name) const;
  Tensor constant(const std::string& name, size_t index) const;

  const common::SourceOp& op_;
  common::Translator& translator_;
  Variables& variables_;
};

/// The real numbers that quantized elements stand for. Any other tensor stays as it is.
Value dequantize(Value x, const OperandType& type);
/// A scalar, or a vector with the scale of each channel.
Value scales_of(Builder& builder, const OperandType& type);

using Lowerings = std::map<std::string, Values (*)(const Context&)>;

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
