#pragma once

#include <map>

#include "frontends/nnapi/python/value.h"
#include "frontends/nnapi/spec/draft.h"

// The ways in which a spec derives further examples from one. Each rewrites graph and data alike.
namespace graphferry::frontends::nnapi::spec {

class Variation;

/// What a change of types makes of one operand. Other variations only need its name.
struct Target {
  OperandType type = {};
  /// For a subgraph.
  const Variation* inner = nullptr;
};

using Targets = std::map<std::string, Target>;

/// By itself, the variation that changes nothing.
class Variation : public python::Typed<Variation> {
 public:
  static constexpr const char* kTypeName = "a variation";

  bool changes() const override { return true; }
  std::optional<python::Value> attribute(python::Heap& heap, std::string_view member) override;

  /// Its part of an example's name.
  std::string name() const { return given_name ? *given_name : default_name(); }
  /// Whether `apply` can return false.
  virtual bool may_not_apply() const { return false; }
  /// False if the variation doesn't apply to this model, so that there is no such example.
  virtual bool apply(Draft& draft, python::Heap& heap) const;

  std::optional<std::string> given_name;
  Targets targets;

 protected:
  void transform_all(Draft& draft, const Targets& chosen, python::Heap& heap) const;

 private:
  virtual std::string default_name() const { return ""; }
  virtual void transform(DraftOperand& operand, const Target& target, python::Heap& heap) const;
};

/// To "float16", "int32", "quant8" or "quant8_signed", or without a word to its targets' types.
Variation* change_types(python::Heap& heap, const std::string& word, double scale,
                        int64_t zero_point);
Variation* relax(python::Heap& heap, bool is_relaxed);
/// To "nchw" or "nhwc", from the other.
Variation* change_layout(python::Heap& heap, const std::string& layout);
/// Moves the axis that an operation works along, then keeps only index 0 of the first `dropped`
/// other axes.
Variation* move_axis(python::Heap& heap, int64_t from, int64_t to, int64_t rank, int64_t dropped);
/// To "none", "relu", "relu1" or "relu6".
Variation* change_activation(python::Heap& heap, const std::string& activation);
Variation* tensors_as_inputs(python::Heap& heap);
/// Puts an ADD of zero between the operation and each of its inputs, or each of its outputs.
Variation* make_internal(python::Heap& heap, Role role);
/// The variation that a bare word stands for.
Variation* variation_for(python::Heap& heap, const std::string& word);

}  // namespace graphferry::frontends::nnapi::spec
