#pragma once

#include <map>

#include "backends/paddle/emptiness.h"
#include "backends/paddle/flow.h"
#include "backends/paddle/paddle.h"
#include "ir/build/layout.h"
#include "ir/lazy_tensor.h"
#include "ir/schema.h"
#include "passes/decompose/decompose.h"
#include "support/error.h"

// What the export table can't state, because it turns on shapes, on constants, or on how Paddle's
// kernels differ from the IR. Each rule builds IR in place of a node.
namespace graphferry::backends::paddle {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a rule's vocabulary.

/// A node of the old graph, with its operands in the new one.
struct Use {
  const Node& node;
  const Values& inputs;
  /// These two are of the old graph.
  const Flow& flow;
  const Emptiness& emptiness;
  Format format;

  /// Absent if there is none.
  Value input(size_t index) const { return index < inputs.size() ? inputs[index] : Value(); }
  const Attribute& operator[](std::string_view name) const { return node.attributes[name]; }
  /// The attribute "axis", counted from the front of the first operand.
  int64_t axis() const { return normalize_axis((*this)["axis"].integer(), inputs[0].rank()); }
  Builder& builder() const { return inputs[0].builder(); }

  /// An operand as int64 indices, with the negative ones counted from `size`. It suits `conform`.
  Value indices(size_t index, Value size) const;

  /// Whether the source has one of these Paddle operators here, and so their habits too.
  bool came_from(const Strings& ops) const { return node.origin && contains(ops, node.origin->op); }

  /// The same operator on other operands, and with these attributes changed.
  Values again(const Values& operands, const Attributes& changes = {}) const;
  /// By the IR's own decomposition. Refuses if there is none.
  Values decomposed() const;
  /// Builds the operator from its definition. It must be one that `ir::emulate` knows.
  Values emulated() const { return passes::emulate(node.op, inputs, node.attributes); }
};

/// Gives what replaces the node's outputs, or nothing if it stays.
using Restatement = Values (*)(const Use&);

struct Rules {
  /// Is applied until no node changes, so it may build any operator.
  Restatement simplify = nullptr;
  /// Makes up for what can't be told before the run, such as an index being negative. It is applied
  /// once, afterwards, so it may build only what Paddle takes as it is.
  Restatement conform = nullptr;
};

using RuleBook = std::map<Op, Rules>;

RuleBook arithmetic_rules();
RuleBook image_rules();
RuleBook indexing_rules();
RuleBook layer_rules();
RuleBook layout_rules();
RuleBook sequence_rules();

/// Is applied once, after `conform`.
Values guard_against_empty(const Use& use);
/// Its part for a Reshape and for an Expand in Paddle 2.
Values guard_reshape(const Use& use);
Values guard_expand(const Use& use);

/// The same as `Use::indices`, for any value.
Value from_front(Value indices, Value size);
/// Of each operand, a copy with the shape that they broadcast to. It suits `conform`.
Values broadcast_together(const Values& operands);

/// Whether a scalar is a constant that Paddle's float32 attributes hold exactly.
inline bool fits_float32(Value scalar) {
  const ir::Tensor& value = scalar.constant();
  return value && value.cast(DType::Float32).cast(value.dtype()).bytes() == value.bytes() &&
         (is_float(value.dtype()) || value.to_floats()[0] < 0x1p30);
}

/// Whether the value is a constant with this number in every element.
inline bool is_all(Value value, double number) {
  return value.constant() && all_chunks(value.constant(), [&](const ir::Tensor& chunk) {
           return std::ranges::count(chunk.to_floats(), number) == chunk.size();
         });
}

}  // namespace graphferry::backends::paddle
