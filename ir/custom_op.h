#pragma once

#include <string>

#include "ir/graph.h"

namespace graphferry::ir {

/// What a Custom node stands for. The node holds all of this in its attributes.
struct CustomOp {
  /// The names of the operator's own attributes start with this, so they can't clash with ours.
  static constexpr std::string_view kPrefix = "custom.";

  static CustomOp decode(const Attributes& encoded);
  Attributes encode() const;
  /// Such as "com.example.Warp", or just the name in ONNX's standard domain.
  std::string qualified_name() const { return domain.empty() ? name : domain + "." + name; }

  /// The ONNX operator set that has the operator, and its version.
  std::string domain;
  int64_t version;
  std::string name;
  Attributes attributes;
  /// Their dynamic dimensions are all unknown. Of a result without a rank, not even the element
  /// type is known, so only other Custom nodes may use it.
  Types results;
  /// For each operand that holds the bytes of a type that the IR lacks: that type's number in ONNX,
  /// and then the tensor's shape.
  std::map<int64_t, Ints> packed = {};
  /// The indices of optional results that are left out.
  Ints omitted_results = {};
};

}  // namespace graphferry::ir
