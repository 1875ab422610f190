#pragma once

#include <map>

#include "frontends/nnapi/python/value.h"
#include "frontends/nnapi/spec/draft.h"

// Variations derive more examples from one example of a spec. Each rewrites both the graph and the
// data.
namespace graphferry::frontends::nnapi::spec {

class Variation;

/// The new type of one operand in a type variation. Other variations need only the operand's name.
struct Target {
  OperandType type = {};
  /// The variation to apply inside the operand, if it is a subgraph.
  const Variation* inner = nullptr;
};

using Targets = std::map<std::string, Target>;

/// The base class of variations. Used directly, it changes nothing.
class Variation : public python::Typed<Variation> {
 public:
  static constexpr const char* kTypeName = "a variation";

  bool is_mutable() const override { return true; }
  std::optional<python::Value> attribute(python::Heap& heap, std::string_view member) override;

  /// Returns the variation's part of an example's name.
  std::string name() const { return given_name ? *given_name : default_name(); }
  /// Whether `apply` can return false.
  virtual bool may_not_apply() const { return false; }
  /// Rewrites `draft`. Returns false if the variation doesn't apply to this model, in which case
  /// the example doesn't exist.
  virtual bool apply(Draft& draft, python::Heap& heap) const;

  std::optional<std::string> given_name;
  Targets targets;

 protected:
  void transform_all(Draft& draft, const Targets& chosen, python::Heap& heap) const;

 private:
  virtual std::string default_name() const { return ""; }
  virtual void transform(DraftOperand& operand, const Target& target, python::Heap& heap) const;
};

/// Converts to "float16", "int32", "quant8" or "quant8_signed". If `word` is empty, each target
/// gets its own type.
Variation* change_types(python::Heap& heap, const std::string& word, double scale,
                        int64_t zero_point);
Variation* relax(python::Heap& heap, bool is_relaxed);
/// Converts to the layout "nchw" or "nhwc" from the other one.
Variation* change_layout(python::Heap& heap, const std::string& layout);
/// Moves the axis that an operation works along, then keeps only index 0 of the first `dropped`
/// other axes.
Variation* move_axis(python::Heap& heap, int64_t from, int64_t to, int64_t rank, int64_t dropped);
/// Sets the activation to "none", "relu", "relu1" or "relu6".
Variation* change_activation(python::Heap& heap, const std::string& activation);
Variation* tensors_as_inputs(python::Heap& heap);
/// Puts an ADD of zero between the operation and each of its inputs, or each of its outputs.
Variation* make_internal(python::Heap& heap, Role role);
/// Returns the variation that a string such as "relaxed" names.
Variation* variation_for(python::Heap& heap, const std::string& word);

}  // namespace graphferry::frontends::nnapi::spec
