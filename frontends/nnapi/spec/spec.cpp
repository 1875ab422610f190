#include "frontends/nnapi/spec/spec.h"

#include <cfloat>
#include <cmath>

#include "frontends/common/quantization.h"
#include "frontends/nnapi/python/interpreter.h"
#include "frontends/nnapi/python/numpy.h"
#include "frontends/nnapi/spec/vocabulary.h"

namespace graphferry::frontends::nnapi {
namespace {

using python::Heap;
using spec::Draft;
using spec::DraftOperand;
using spec::Role;
using spec::SpecExample;
using support::require;

/// The inputs from which one example is built.
struct ExamplePlan {
  const SpecExample* example;
  spec::Feed feed;
  std::vector<const spec::Variation*> variations;
};

/// Builds a draft from a model and its data. `feed` is null for a subgraph.
Draft draft_of(const spec::SpecModel& model, const spec::Feed* feed, Heap& heap) {
  const python::Nested nested;
  heap.reserve(std::ssize(model.operands) + std::ssize(model.operations), sizeof(DraftOperand));
  Draft draft = {{}, model.operations, model.is_relaxed};
  for (spec::SpecOperand* source : model.operands) {
    DraftOperand& operand = draft.operands.emplace_back(source->declared);
    python::Value value = source->value;
    if (feed != nullptr && (operand.role == Role::Input || operand.role == Role::Output)) {
      const python::Value* fed =
          (operand.role == Role::Input ? feed->inputs : feed->outputs)->find(heap, source);
      require(fed != nullptr, "there is no data for '{}'", operand.name);
      value = *fed;
    }
    if (const auto* inner = value.get_if<spec::SpecModel>()) {
      operand.subgraph = std::make_shared<const Draft>(draft_of(*inner, nullptr, heap));
    } else if (!value.is_none()) {
      operand.data = support::with_location("operand '" + operand.name + "'", [&] {
        return std::make_shared<const support::Floats>(python::Array::from(heap, value).numbers);
      });
      heap.reserve(std::ssize(*operand.data), sizeof(double));
    }
  }
  return draft;
}

/// Builds the draft of an example, or returns nullopt if one of the variations doesn't apply.
std::optional<Draft> draft_from_plan(const ExamplePlan& plan, Heap& heap) {
  Draft draft = draft_of(*plan.example->model, &plan.feed, heap);
  for (const spec::Variation* variation : plan.variations) {
    if (!variation->apply(draft, heap)) return std::nullopt;
  }
  return draft;
}

/// Returns the operand's data as a vector. If the shape is static, the element count must match it.
ir::Tensor elements_of(const DraftOperand& operand) {
  const OperandType& type = operand.type;
  const support::Floats& data = *operand.data;
  const bool is_dynamic =
      support::contains(type.dimensions, 0) || (type.dimensions.empty() && type.kind->is_tensor());
  require(is_dynamic || data.empty() || std::ssize(data) == support::product(type.dimensions),
          "operand '{}' has the shape {}, but {} values", operand.name,
          ir::to_string(type.dimensions), data.size());
  const auto [min_value, max_value] = range_of(type.kind->dtype);
  for (size_t i = 0; is_integer(type.kind->dtype) && i < data.size(); ++i) {
    require(std::trunc(data[i]) >= min_value && std::trunc(data[i]) <= max_value,
            "operand '{}' is {}, which can't hold {}", operand.name, type.kind->name, data[i]);
  }
  return ir::Tensor::of(data).cast(type.kind->dtype);
}

/// Reshapes `elements` to the declared shape. One unknown dimension can be inferred from the
/// element count.
std::optional<ir::Tensor> shaped(const ir::Tensor& elements, const OperandType& type) {
  support::Ints shape = type.dimensions;
  if (shape.empty() && type.kind->is_tensor()) return std::nullopt;
  if (const auto unknown = std::ranges::find(shape, 0); unknown != shape.end()) {
    *unknown = 1;
    if (support::contains(shape, 0)) return std::nullopt;
    *unknown = elements.size() / support::product(shape);
  }
  return support::product(shape) == elements.size() ? std::optional(elements.reshaped(shape))
                                                    : std::nullopt;
}

Model build(const Draft& draft) {
  Model model;
  support::Ints inputs;
  support::Ints outputs;
  for (const DraftOperand& operand : draft.operands) {
    OperandType type = operand.type;
    type.channel_scales.clear();
    const int64_t index = model.add_operand(type, operand.name);
    if (type.kind->is_per_channel())
      model.set_channel_scales(index, type.channel_axis, operand.type.channel_scales);
    if (operand.subgraph) {
      model.set_subgraph(index, std::make_shared<const Model>(build(*operand.subgraph)));
    } else if (operand.role == Role::Parameter) {
      model.set_operand_value(index, operand.data ? elements_of(operand).bytes() : "");
    } else if (operand.role == Role::Input && operand.data && operand.data->empty()) {
      model.set_operand_value(index, "");
    } else if (operand.role != Role::Internal) {
      (operand.is_output() ? outputs : inputs).push_back(index);
    }
  }
  for (const Operation& operation : draft.operations)
    model.add_operation(operation.type, operation.inputs, operation.outputs);
  model.identify_inputs_and_outputs(inputs, outputs);
  model.finish();
  return model;
}

/// Returns an expected output, with the tolerances of Android's test suite.
ir::RecordedOutput recorded_output(const DraftOperand& operand, bool is_relaxed,
                                   bool is_mobilenet) {
  if (!operand.data) return {};
  const ir::Tensor elements = elements_of(operand);
  const std::optional<ir::Tensor> tensor = shaped(elements, operand.type);
  ir::RecordedOutput output = {tensor.value_or(elements), tensor.has_value()};
  const OperandKind& kind = *operand.type.kind;
  if (kind.is_quantized()) {
    output.absolute_tolerance = is_mobilenet ? 3 : 1;
  } else if (kind.dtype == ir::DType::Float32 && !is_relaxed) {
    output.absolute_tolerance = 1e-5;
    output.relative_tolerance = 5 * FLT_EPSILON;
  } else if (is_float(kind.dtype)) {
    output.absolute_tolerance = output.relative_tolerance = 5.0 / 1024;
  }
  return output;
}

ir::Recording record(const Draft& draft, const std::string& name, bool must_fail) {
  ir::Recording recording = {"example " + name, {}, {}, must_fail};
  for (const DraftOperand& operand : draft.operands) {
    if (operand.is_output()) {
      recording.outputs[operand.name] =
          recorded_output(operand, draft.is_relaxed, name.find("mobilenet") != std::string::npos);
    } else if (operand.role == Role::Input && operand.data && !operand.data->empty()) {
      const ir::Tensor elements = elements_of(operand);
      recording.inputs[operand.name] = shaped(elements, operand.type).value_or(elements);
    }
  }
  return recording;
}

/// Groups examples that have the same model, name and variations. The later ones count as more
/// feeds of the first.
std::vector<std::vector<const SpecExample*>> merged(const std::vector<SpecExample*>& examples) {
  std::map<std::tuple<const spec::SpecModel*, std::string, decltype(SpecExample::groups)>, size_t>
      indices;
  std::vector<std::vector<const SpecExample*>> lists;
  for (const SpecExample* example : examples) {
    const auto [entry, is_new] =
        indices.try_emplace({example->model, example->name, example->groups}, lists.size());
    if (is_new) lists.emplace_back();
    lists[entry->second].push_back(example);
  }
  return lists;
}

/// Calls `visit` for each choice of one variation from every group. The first varies slowest.
void for_each_plan(const SpecExample& example, spec::Feed feed,
                   const std::function<void(const ExamplePlan&)>& visit) {
  int64_t count = 1;
  for (const auto& group : example.groups)
    count = std::min(count * std::ssize(group), Spec::kMaxExamples + 1);
  for (int64_t number = 0; number < count; ++number) {
    ExamplePlan plan = {&example, feed, {example.groups.size(), nullptr}};
    for (int64_t group = std::ssize(example.groups) - 1, rest = number; group >= 0; --group) {
      plan.variations[group] = example.groups[group][rest % std::ssize(example.groups[group])];
      rest /= std::ssize(example.groups[group]);
    }
    visit(plan);
  }
}

std::string name_of(const ExamplePlan& plan, const std::string& stem) {
  support::Strings parts = {stem, plan.example->model->name, plan.example->name};
  for (const spec::Variation* variation : plan.variations) parts.push_back(variation->name());
  std::erase(parts, "");
  return support::join(parts, "_");
}

}  // namespace

struct Spec::State {
  Heap heap;
  spec::Vocabulary vocabulary{heap};
  std::map<std::string, ExamplePlan> plans;
};

bool Spec::recognizes(std::string_view bytes) {
  const auto has = [&](std::string_view part) { return bytes.find(part) != std::string::npos; };
  return !support::contains(bytes, '\0') && has(".Operation(") && has("Example(");
}

Spec::Spec(std::string_view text, const std::filesystem::path& file)
    : state_(std::make_unique<State>()) {
  Heap& heap = state_->heap;
  heap.reserve(std::ssize(text), 1);
  python::interpret(text, state_->vocabulary.globals(), heap);

  const std::string filename = file.filename().string();
  const std::string stem = filename.substr(0, filename.find('.'));
  std::map<std::string, int64_t> repeats;
  int64_t tried = 0;
  const auto add = [&](const ExamplePlan& plan) {
    if (++tried > kMaxExamples)
      support::refuse("the spec exceeds the limit of {} examples", kMaxExamples);
    const std::string name = name_of(plan, stem);
    heap.reserve(std::ssize(name) + 2 * std::ssize(plan.variations), 4);
    const bool exists =
        std::ranges::none_of(plan.variations, &spec::Variation::may_not_apply) ||
        support::with_location("example " + name, [&] { return draft_from_plan(plan, heap); });
    if (!exists) return;
    std::string unique = name;
    while (!state_->plans.emplace(unique, plan).second)
      unique = fmt::format("{}_{}", name, ++repeats[name] + 1);
    names_.push_back(unique);
  };
  for (const std::vector<const SpecExample*>& examples : merged(state_->vocabulary.examples())) {
    for (const SpecExample* example : examples) {
      heap.spend(std::ssize(example->feeds) * std::ssize(example->groups));
      for (const spec::Feed& feed : example->feeds) for_each_plan(*example, feed, add);
    }
  }
  require(!names_.empty(), "the spec has no Example");
}

Spec::~Spec() = default;

bool Spec::must_fail(const std::string& name) const {
  return state_->plans.at(name).example->must_fail;
}

Example Spec::example(const std::string& name) const {
  const auto found = state_->plans.find(name);
  require(found != state_->plans.end(),
          "there is no example '{}'; the first of {} is {}, and `inspect` lists them all", name,
          names_.size(), names_[0]);
  return support::with_location("example " + name, [&]() -> Example {
    Heap heap;  // Each example has budgets of its own.
    const std::optional<Draft> draft = draft_from_plan(found->second, heap);
    if (!draft) support::fail("its variations don't apply");
    return {build(*draft), record(*draft, name, found->second.example->must_fail)};
  });
}

}  // namespace graphferry::frontends::nnapi
