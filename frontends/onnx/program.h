#pragma once

#include <set>

#include "frontends/common/source.h"
#include "frontends/onnx/onnx.h"

namespace graphferry::frontends::onnx {

/// The attribute in which an operator gets the type of its narrow operand.
inline constexpr const char* kNarrowType = "narrow_type";

/// A weight of a narrow type, as the file stores it.
struct PackedWeight {
  int64_t type;
  support::Ints shape;
  ir::Tensor bytes;
};

/// An ONNX model in the format-neutral form. Its weights are views into the file.
struct Program {
  bool is_narrow(const std::string& name) const {
    return packed_weights.contains(name) || widened.contains(name);
  }

  /// The computed tensors that have a narrow type in the file, and a wider one in the IR.
  std::set<std::string> widened;
  /// The weights of narrow types, by name. `weights` has them unpacked.
  std::map<std::string, PackedWeight> packed_weights;
  int64_t opset = 0;
  std::vector<std::pair<std::string, ir::Type>> inputs;
  std::set<std::string> optional_inputs;
  std::vector<std::pair<std::string, ir::Tensor>> weights;
  common::SourceBlock main;
  /// The declared types that have a known rank.
  std::map<std::string, ir::Type> declared_types;
  std::map<std::string, std::string> metadata;
  support::Strings warnings;
};

Program decode(const support::MappedFile& file, const mappings::ImportTable& table,
               const ExternalData& data, support::InputFiles& files);

/// Puts positional operands into the slots that a row names. An empty variable is left out.
common::Slots name_slots(const support::Strings& variables, const support::Strings& slots);

}  // namespace graphferry::frontends::onnx
