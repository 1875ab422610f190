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

// Legalization rules that the export table can't express, because they depend on shapes, on
// constants, or on how Paddle's kernels differ from the IR. Each rule builds IR that replaces a
// node.
namespace graphferry::backends::paddle {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a rule's vocabulary.

/// The match context of a rule: a node of the old graph, and its operands in the new graph.
struct Use {
  const Node& node;
  const Values& inputs;
  /// `flow` and `emptiness` are analyses of the old graph.
  const Flow& flow;
  const Emptiness& emptiness;
  Format format;

  /// Returns an operand, or an absent value if the node doesn't have it.
  Value input(size_t index) const { return index < inputs.size() ? inputs[index] : Value(); }
  const Attribute& operator[](std::string_view name) const { return node.attributes[name]; }
  /// Returns the attribute "axis", normalized by the rank of the first operand.
  int64_t axis() const { return normalize_axis((*this)["axis"].integer(), inputs[0].rank()); }
  Builder& builder() const { return inputs[0].builder(); }

  /// Returns an operand as int64 indices, with `size` added to negative ones. Safe in `conform`.
  Value indices(size_t index, Value size) const;

  /// Whether the node was imported from one of these Paddle operators, and so shares its quirks.
  bool came_from(const Strings& ops) const { return node.origin && contains(ops, node.origin->op); }

  /// Builds the same operator with other operands, and with `changes` applied to its attributes.
  Values again(const Values& operands, const Attributes& changes = {}) const;
  /// Builds the operator's decomposition. Throws an unsupported error if it has none.
  Values decomposed() const;
  /// Builds the operator from its definition. `passes::emulate` must support the operator.
  Values emulated() const { return passes::emulate(node.op, inputs, node.attributes); }
};

/// A legalization pattern. It returns the node's new outputs, or no values to keep the node.
using Restatement = Values (*)(const Use&);

struct Rules {
  /// Runs repeatedly until no node changes, so it may build any operator.
  Restatement simplify = nullptr;
  /// Handles cases that are known only at run time, such as a negative index. It runs once, after
  /// `simplify`, so it may build only operators that need no further rewriting.
  Restatement conform = nullptr;
};

using RuleBook = std::map<Op, Rules>;

RuleBook arithmetic_rules();
RuleBook image_rules();
RuleBook indexing_rules();
RuleBook layer_rules();
RuleBook layout_rules();
RuleBook sequence_rules();

/// Pads operands that may be empty, for kernels that fail on them. Runs once, after `conform`.
Values guard_against_empty(const Use& use);
/// The cases of `guard_against_empty` for Reshape and Expand in Paddle 2.
Values guard_reshape(const Use& use);
Values guard_expand(const Use& use);

/// Casts indices to int64, and adds `size` to the negative ones.
Value from_front(Value indices, Value size);
/// Expands all operands to their common broadcast shape. Safe in `conform`.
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
