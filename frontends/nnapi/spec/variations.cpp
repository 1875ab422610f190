#include "frontends/nnapi/spec/variations.h"

#include <array>
#include <cmath>

#include "frontends/common/quantization.h"
#include "frontends/nnapi/python/numpy.h"

namespace graphferry::frontends::nnapi::spec {
namespace {

using python::Heap;
using support::Floats;
using support::Ints;
using support::require;

/// Maps the name of each type variation to its operand type, in order of priority for naming an
/// example.
constexpr auto kTypeWords = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"channelQuant8", "TENSOR_QUANT8_SYMM_PER_CHANNEL"},
    {"quant8", "TENSOR_QUANT8_ASYMM"},
    {"quant8_signed", "TENSOR_QUANT8_ASYMM_SIGNED"},
    {"int32", "TENSOR_INT32"},
    {"float16", "TENSOR_FLOAT16"},
});

struct Activation {
  std::string_view name;
  double low;
  double high;
};

/// The activations, indexed by Android's activation code.
constexpr auto kActivations = std::to_array<Activation>(
    {{"none", -HUGE_VAL, HUGE_VAL}, {"relu", 0, HUGE_VAL}, {"relu1", -1, 1}, {"relu6", 0, 6}});

void set_data(DraftOperand& operand, Floats data, Heap& heap) {
  heap.spend(std::ssize(data));
  operand.data = std::make_shared<const Floats>(std::move(data));
}

const Floats& data_of(const DraftOperand& operand) {
  require(operand.data && !operand.data->empty(), "it has no value");
  return *operand.data;
}

/// Returns the per-channel scale of element `index`, or 1 if the type has none.
double channel_scale(const OperandType& type, int64_t index) {
  if (type.channel_scales.empty()) return 1;
  const int64_t axis = support::normalize_axis(type.channel_axis, std::ssize(type.dimensions));
  int64_t channel = index;
  for (int64_t inner = std::ssize(type.dimensions) - 1; inner > axis; --inner)
    channel /= type.dimensions[inner];
  return type.channel_scales[channel % std::ssize(type.channel_scales)];
}

/// Rounds ties to even. Android's generator saturates only some of the types.
double rounded(double number, const OperandKind& kind) {
  if (is_float(kind.dtype)) return number;
  number = std::nearbyint(number);
  if (kind.is_per_channel()) return std::clamp(number, -127.0, 127.0);
  if (kind.name.find("ASYMM") == std::string::npos) return number;
  const auto [min_value, max_value] = range_of(kind.dtype);
  return std::clamp<double>(number, min_value, max_value);
}

/// Converts a value between types. Android's generator computes in float32, except for per-channel
/// scales.
double converted(double number, int64_t index, const OperandType& from, const OperandType& to) {
  float real = static_cast<float>(number) - static_cast<float>(from.zero_point);
  if (from.scale != 0) real *= static_cast<float>(from.scale);
  real = static_cast<float>(real * channel_scale(from, index));
  if (to.scale != 0) real /= static_cast<float>(to.scale);
  const auto zero = static_cast<float>(to.zero_point);
  return rounded(to.channel_scales.empty() ? real + zero : real / channel_scale(to, index) + zero,
                 *to.kind);
}

/// Permutes the axes, and keeps only index 0 of those that `dropped` then lists.
void rearrange(DraftOperand& operand, const Ints& order, const Ints& dropped, Heap& heap) {
  Ints& shape = operand.type.dimensions;
  require(shape.size() == order.size(), "it has {} axes, not {}", shape.size(), order.size());
  const Ints moved = support::map(order, [&](int64_t axis) { return shape[axis]; });
  if (operand.data && support::product(shape) > 0) {
    python::Array array;
    array.numbers = *operand.data;
    const python::Array& transposed = array.reshaped(heap, shape).transposed(heap, order);
    std::vector<Ints> positions =
        support::map(moved, [](int64_t dim) { return support::iota(0, dim); });
    for (int64_t axis : dropped) positions[axis] = {0};
    set_data(operand, transposed.picked(heap, positions).numbers, heap);
  }
  shape.clear();
  for (int64_t axis = 0; axis < std::ssize(moved); ++axis) {
    if (!support::contains(dropped, axis)) shape.push_back(moved[axis]);
  }
}

class TypeChange : public Variation {
 public:
  TypeChange(std::string word, OperandType type) : word_(std::move(word)), type_(std::move(type)) {}

  bool apply(Draft& draft, Heap& heap) const override {
    if (!targets.empty() || word_.empty()) return Variation::apply(draft, heap);
    Targets floats;
    for (const DraftOperand& operand : draft.operands) {
      if (operand.subgraph) floats[operand.name] = {.inner = this};
      if (operand.type.is("TENSOR_FLOAT32")) floats[operand.name] = {type_};
      if (operand.type.is("FLOAT32") && !type_.kind->is_quantized())
        floats[operand.name] = {{&OperandKind::named(word_ == "int32" ? "INT32" : "FLOAT16")}};
    }
    transform_all(draft, floats, heap);
    return true;
  }

 private:
  std::string default_name() const override {
    if (!word_.empty()) return word_;
    for (const auto& [word, kind] : kTypeWords) {
      for (const auto& [operand, target] : targets) {
        if (target.type.kind != nullptr && target.type.is(kind)) return std::string(word);
      }
    }
    return "float32";
  }

  void transform(DraftOperand& operand, const Target& target, Heap& heap) const override {
    if (target.inner != nullptr && operand.subgraph) {
      const python::Nested nested;
      Draft inner = *operand.subgraph;
      target.inner->apply(inner, heap);
      operand.subgraph = std::make_shared<const Draft>(std::move(inner));
      return;
    }
    require(target.type.kind != nullptr, "the variation gives it no type");
    const OperandType before = std::exchange(operand.type, target.type);
    operand.type.dimensions = before.dimensions;
    if (!operand.data || support::product(before.dimensions) == 0) return;
    Floats data = *operand.data;
    for (int64_t i = 0; i < std::ssize(data); ++i)
      data[i] = converted(data[i], i, before, operand.type);
    set_data(operand, std::move(data), heap);
  }

  std::string word_;
  OperandType type_;
};

class Relaxation : public Variation {
 public:
  explicit Relaxation(bool is_relaxed) : is_relaxed_(is_relaxed) {}

  bool apply(Draft& draft, Heap& /*heap*/) const override {
    draft.is_relaxed = is_relaxed_;
    return true;
  }

 private:
  std::string default_name() const override { return is_relaxed_ ? "relaxed" : "float"; }

  bool is_relaxed_;
};

class LayoutChange : public Variation {
 public:
  explicit LayoutChange(bool to_nchw) : to_nchw_(to_nchw) {}

 private:
  std::string default_name() const override { return to_nchw_ ? "nchw" : "nhwc"; }

  /// Converts an operand, which is the layout flag, an image's shape, or an image.
  void transform(DraftOperand& operand, const Target& /*target*/, Heap& heap) const override {
    const Ints order = to_nchw_ ? Ints{0, 3, 1, 2} : Ints{0, 2, 3, 1};
    if (operand.type.is("BOOL")) return set_data(operand, {to_nchw_ ? 1.0 : 0.0}, heap);
    if (operand.type.dimensions.size() != 1 || data_of(operand).size() != 4)
      return rearrange(operand, order, {}, heap);
    set_data(operand, support::map(order, [&](int64_t axis) { return data_of(operand)[axis]; }),
             heap);
  }

  bool to_nchw_;
};

class AxisChange : public Variation {
 public:
  AxisChange(int64_t from, int64_t to, int64_t rank, int64_t dropped)
      : order_(support::iota(0, rank)),
        axis_(support::normalize_axis(to, rank)),
        from_end_(to < 0) {
    from = support::normalize_axis(from, rank);
    order_.erase(order_.begin() + from);
    order_.insert(order_.begin() + axis_, from);
    Ints others = support::iota(0, rank);
    others.erase(others.begin() + axis_);
    dropped_ = support::sublist(others, 0, std::max<int64_t>(dropped, 0));
    axis_ -= std::min<int64_t>(axis_, std::ssize(dropped_));
  }

 private:
  int64_t rank() const { return std::ssize(order_) - std::ssize(dropped_); }

  std::string default_name() const override {
    return fmt::format("dim{}_axis{}{}", rank(), axis_, from_end_ ? "_neg" : "");
  }

  void transform(DraftOperand& operand, const Target& /*target*/, Heap& heap) const override {
    if (!operand.type.is("INT32")) return rearrange(operand, order_, dropped_, heap);
    set_data(operand, {static_cast<double>(from_end_ ? axis_ - rank() : axis_)}, heap);
  }

  Ints order_;
  Ints dropped_;
  /// The index of the axis after the change.
  int64_t axis_;
  bool from_end_;
};

class ActivationChange : public Variation {
 public:
  explicit ActivationChange(int64_t code) : code_(code) {}

 private:
  std::string default_name() const override { return std::string(kActivations[code_].name); }

  void transform(DraftOperand& operand, const Target& /*target*/, Heap& heap) const override {
    const OperandType& type = operand.type;
    if (type.is("INT32")) return set_data(operand, {static_cast<double>(code_)}, heap);
    require(operand.is_output(), "only an output or an activation code can be named here");
    if (!operand.data) return;
    const auto bound = [&](double real) {
      return rounded(
          real / (type.scale == 0 ? 1 : type.scale) + static_cast<double>(type.zero_point),
          *type.kind);
    };
    const double low = bound(kActivations[code_].low);
    const double high = bound(kActivations[code_].high);
    set_data(
        operand,
        support::map(*operand.data, [&](double x) { return std::min(std::max(x, low), high); }),
        heap);
  }

  int64_t code_;
};

class TensorsAsInputs : public Variation {
 public:
  bool may_not_apply() const override { return true; }

  bool apply(Draft& draft, Heap& /*heap*/) const override {
    bool found = false;
    for (DraftOperand& operand : draft.operands) {
      if (!operand.may_be_input || !operand.type.kind->is_tensor() || !operand.data) continue;
      operand.role = Role::Input;
      operand.may_be_input = false;
      found = true;
    }
    return found && draft.operations.size() == 1;
  }

 private:
  std::string default_name() const override { return "all_tensors_as_inputs"; }
};

class Internalization : public Variation {
 public:
  explicit Internalization(bool of_inputs) : of_inputs_(of_inputs) {}

  bool may_not_apply() const override { return true; }

  bool apply(Draft& draft, Heap& /*heap*/) const override {
    if (draft.operations.size() != 1) return false;
    for (int64_t index : support::iota(0, std::ssize(draft.operands))) {
      if (suits(draft.operands[index])) add_zero(draft, index);
    }
    return draft.operations.size() > 1;
  }

 private:
  std::string default_name() const override {
    return of_inputs_ ? "all_inputs_as_internal" : "all_outputs_as_internal";
  }

  /// Returns whether the operand is an input or output that this variation handles, and ADD
  /// supports it.
  bool suits(const DraftOperand& operand) const {
    const OperandKind& kind = *operand.type.kind;
    const bool has_data =
        operand.role == Role::IgnoredOutput || (operand.data && !operand.data->empty());
    return (of_inputs_ ? operand.role == Role::Input && operand.may_be_internal
                       : operand.is_output()) &&
           has_data && operand.type.dimensions.size() <= 4 &&
           (kind.name.starts_with("TENSOR_FLOAT") || kind.name.starts_with("TENSOR_QUANT8_ASYMM"));
  }

  void add_zero(Draft& draft, int64_t index) const {
    DraftOperand port = draft.operands[index];
    draft.operands[index].role = Role::Internal;
    const auto constant = [&](const std::string& suffix, OperandType type) {
      const Floats zero = {static_cast<double>(type.zero_point)};
      draft.operands.push_back({port.name + suffix, std::move(type), Role::Parameter,
                                std::make_shared<const Floats>(zero)});
      return std::ssize(draft.operands) - 1;
    };
    const int64_t zero =
        constant("_placeholder", {port.type.kind, {1}, port.type.scale, port.type.zero_point});
    const int64_t activation = constant("_activation", {&OperandKind::named("INT32")});
    const int64_t outer = std::ssize(draft.operands);
    port.name += "_new";
    draft.operands.push_back(std::move(port));
    draft.operations.push_back(
        {"ADD", {of_inputs_ ? outer : index, zero, activation}, {of_inputs_ ? index : outer}});
  }

  bool of_inputs_;
};

}  // namespace

bool Variation::apply(Draft& draft, Heap& heap) const {
  transform_all(draft, targets, heap);
  return true;
}

void Variation::transform(DraftOperand& /*operand*/, const Target& /*target*/,
                          Heap& /*heap*/) const {}

void Variation::transform_all(Draft& draft, const Targets& chosen, Heap& heap) const {
  heap.spend(16 * std::ssize(draft.operands));
  Targets left = chosen;
  for (DraftOperand& operand : draft.operands) {
    const auto target = left.extract(operand.name);
    if (target)
      support::with_location("operand '" + operand.name + "'",
                             [&] { transform(operand, target.mapped(), heap); });
  }
  if (!left.empty())
    support::fail("a variation names the operand '{}', which the model lacks", left.begin()->first);
}

Variation* change_types(Heap& heap, const std::string& word, double scale, int64_t zero_point) {
  if (word.empty()) return heap.make<TypeChange>(word, OperandType());
  const auto found =
      std::ranges::find(kTypeWords, word, [](const auto& entry) { return entry.first; });
  require(found != kTypeWords.end(), "there is no variation '{}'", word);
  const OperandKind& kind = OperandKind::named(found->second);
  require(!kind.is_quantized() || scale > 0, "the variation '{}' needs a scale", word);
  return heap.make<TypeChange>(
      word, kind.is_quantized() ? OperandType{&kind, {}, scale, zero_point} : OperandType{&kind});
}

Variation* relax(Heap& heap, bool is_relaxed) { return heap.make<Relaxation>(is_relaxed); }

Variation* change_layout(Heap& heap, const std::string& layout) {
  require(layout == "nchw" || layout == "nhwc", "there is no layout '{}'", layout);
  return heap.make<LayoutChange>(layout == "nchw");
}

Variation* move_axis(Heap& heap, int64_t from, int64_t to, int64_t rank, int64_t dropped) {
  heap.reserve(rank);
  return heap.make<AxisChange>(from, to, rank, dropped);
}

Variation* change_activation(Heap& heap, const std::string& activation) {
  const auto found = std::ranges::find(kActivations, activation, &Activation::name);
  require(found != kActivations.end(), "there is no activation '{}'", activation);
  return heap.make<ActivationChange>(found - kActivations.begin());
}

Variation* tensors_as_inputs(Heap& heap) { return heap.make<TensorsAsInputs>(); }

Variation* make_internal(Heap& heap, Role role) {
  return heap.make<Internalization>(role == Role::Input);
}

Variation* variation_for(Heap& heap, const std::string& word) {
  if (word == "relaxed") return relax(heap, true);
  if (word == "nchw" || word == "nhwc") return change_layout(heap, word);
  if (word == "none" || word.starts_with("relu")) return change_activation(heap, word);
  return change_types(heap, word, 0, 0);
}

}  // namespace graphferry::frontends::nnapi::spec
