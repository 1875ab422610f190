#include "frontends/nnapi/spec/vocabulary.h"

#include "frontends/nnapi/python/numpy.h"
#include "support/from_chars.h"
#include "support/limits.h"

namespace graphferry::frontends::nnapi::spec {
namespace {

using python::Call;
using python::Dict;
using python::Heap;
using python::List;
using python::Text;
using python::Value;
using python::Values;
using support::require;

/// The max length of the name of an operand, model, example or variation. Names are copied often.
constexpr size_t kMaxNameLength = 1024;

struct ChannelScales : python::Typed<ChannelScales> {
  static constexpr const char* kTypeName = "a SymmPerChannelQuantParams";

  int64_t axis = 0;
  support::Floats scales;
};

/// Accepts and ignores any setting, because none of them changes what a model computes.
struct Configuration : python::Typed<Configuration> {
  static constexpr const char* kTypeName = "the Configuration";

  void set_attribute(std::string_view /*name*/, Value /*value*/) override {}
};

std::string name_from(Heap& heap, Value name) {
  if (name.is_none()) return "";
  if (name.text().size() > kMaxNameLength)
    support::refuse("a name exceeds the limit of {} bytes", kMaxNameLength);
  heap.reserve(std::ssize(name.text()), 2);
  return name.text();
}

std::string lowercase(Heap& heap, Value word) {
  return invoke(word.as<Text>().attribute(heap, "lower").value_or(word), Call(heap, {})).text();
}

/// Creates a method that returns its object, so that calls can be chained.
Value chaining(Heap& heap, python::Object* object, const std::function<void(Call&)>& body) {
  return heap.function([=](Call& call) { return body(call), Value(object); });
}

void set_channel_scales(Heap& heap, OperandType& type, Value parameters) {
  if (parameters.is_none()) return;
  heap.reserve(std::ssize(parameters.as<ChannelScales>().scales));
  type.channel_axis = parameters.as<ChannelScales>().axis;
  type.channel_scales = parameters.as<ChannelScales>().scales;
}

/// Parses a list of numbers such as "0.5f, 127".
support::Floats numbers_in(std::string_view text) {
  support::Floats numbers;
  for (size_t at = 0; (at = text.find_first_not_of(", \t\n", at)) != std::string::npos;) {
    const auto [end, error] =
        support::from_chars(&text[at], text.data() + text.size(), numbers.emplace_back());
    require(error == std::errc(), "expected numbers, but found '{}'", text.substr(at, 40));
    at = end - text.data();
    if (text.substr(at, 1) == "f") ++at;
  }
  return numbers;
}

/// Parses a type from its name and a text such as "{1, 3, 3, 1}, 0.5f, 127".
OperandType parse_type(Heap& heap, const std::string& kind, std::string_view text) {
  heap.spend(std::ssize(text));
  OperandType type = {&OperandKind::named(kind)};
  if (text.empty()) return type;
  const size_t open = text.find('{');
  const size_t close = text.find('}');
  require(open < close && close != std::string::npos, "the shape '{}' lacks its braces",
          text.substr(0, 40));
  type.dimensions =
      support::map(numbers_in(text.substr(open + 1, close - open - 1)), [](double dim) {
        require(dim == static_cast<double>(python::to_integer(dim)),
                "the dimension {} is not an integer", dim);
        return python::to_integer(dim);
      });
  const support::Floats rest = numbers_in(text.substr(close + 1));
  require(rest.size() <= 2, "only a scale and a zero point can follow a shape");
  if (!rest.empty()) type.scale = rest[0];
  if (rest.size() == 2) type.zero_point = python::to_integer(rest[1]);
  return type;
}

/// Reads a type from (name, dimensions, scale, zero point, channel scales). The last three are
/// optional, and a variation omits the dimensions.
OperandType tuple_type(Heap& heap, Value tuple, bool has_dimensions) {
  Call fields(heap, items_of(heap, tuple));
  size_t next = 0;
  OperandType type = {&OperandKind::named(fields.required(next++, "type").text())};
  if (has_dimensions) type.dimensions = integers_of(heap, fields.required(next++, "dimensions"));
  type.scale = fields.optional(next++, "scale", 0.0).real();
  type.zero_point = python::to_integer(fields.optional(next++, "zeroPoint", 0.0).real());
  set_channel_scales(heap, type, fields.optional(next, "extraParams"));
  fields.require_all_taken();
  return type;
}

/// Sets a variation's targets from a list of operands, or from a dict that maps each operand to a
/// type (or to a variation, for a subgraph).
Variation* identified(Heap& heap, Variation* variation, Value operands) {
  if (operands.is_none()) return variation;
  variation->targets.clear();
  for (Value operand : items_of(heap, operands)) {
    const std::string& name = operand.as<SpecOperand>().declared.name;
    heap.reserve(1, sizeof(Targets::value_type) + name.size());
    Target& target = variation->targets[name];
    if (operands.get_if<Dict>() == nullptr) continue;
    const Value given = *operands.as<Dict>().find(heap, operand);
    target.inner = given.get_if<Variation>();
    if (target.inner == nullptr) target.type = tuple_type(heap, given, false);
  }
  return variation;
}

Variation* named(Heap& heap, Variation* variation, Value name) {
  if (!name.is_none()) variation->given_name = name_from(heap, name);
  return variation;
}

/// Accepts a variation, the name of one, or a tuple of a name and operands.
const Variation* variation_from(Heap& heap, Value given) {
  if (const Variation* variation = given.get_if<Variation>()) return variation;
  Call parts(heap, given.get_if<Text>() != nullptr ? Values{given} : items_of(heap, given));
  Variation* variation = variation_for(heap, lowercase(heap, parts.required(0, "word")));
  return identified(heap, variation, parts.optional(1, "operands"));
}

using Group = std::vector<const Variation*>;

/// Puts the unchanged example before the variations, unless the call says otherwise.
Group with_default(Call& call, Group group, Value default_name = {}) {
  const Value name = call.optional(Call::kByName, "defaultName", default_name);
  if (call.optional(Call::kByName, "includeDefault", true).truth())
    group.insert(group.begin(), named(call.heap, call.heap.make<Variation>(), name));
  return group;
}

/// Returns the variations for the Add...Axis and Add...Dims methods.
Group axis_variations(Call& call, std::string_view method) {
  Heap& heap = call.heap;
  const bool takes_list = method == "AddAxis" || method == "AddDims";
  const Value operands = heap.tuple(call.rest(takes_list ? 1 : 0));
  int64_t axis = -1;
  int64_t rank = 0;
  for (Value item : items_of(heap, operands)) {
    const SpecOperand& operand = item.as<SpecOperand>();
    if (!operand.declared.type.is("INT32")) {
      rank = std::ssize(operand.declared.type.dimensions);
      continue;
    }
    const support::Floats& numbers = python::Array::from(heap, operand.value).numbers;
    require(numbers.size() == 1, "the axis '{}' must be one number", operand.declared.name);
    axis = python::to_integer(numbers[0]);
  }

  Group group;
  const auto add = [&](int64_t to, int64_t dropped) {
    group.push_back(identified(heap, move_axis(heap, axis, to, rank, dropped), operands));
  };
  if (takes_list) {
    const Value given = call.required(0, "");
    for (int64_t number :
         given.is_int() ? support::Ints{given.integer()} : integers_of(heap, given))
      method == "AddAxis" ? add(number, 0)
                          : add(axis < 0 ? axis + rank : axis, rank - std::max<int64_t>(number, 0));
    return with_default(call, group);
  }
  for (int64_t to = -rank; method == "AddAllAxis" && to < 0; ++to) add(to, 0);
  for (int64_t dropped = 0; dropped < (method.starts_with("AddAllDims") ? rank : 1); ++dropped) {
    if (method == "AddAllDims") add(axis < 0 ? axis + rank : axis, dropped);
    for (int64_t to = dropped; method != "AddAllDims" && to < rank; ++to) {
      add(to, dropped);
      if (method == "AddAllDimsAndAxis") add(to - rank, dropped);
    }
  }
  return group;
}

/// Returns the group of variations that one of an example's Add... methods creates.
Group group_for(Call& call, std::string_view method) {
  Heap& heap = call.heap;
  const auto on_operands = [&](Variation* variation) -> const Variation* {
    return identified(heap, variation, heap.tuple(call.rest()));
  };
  if (method == "AddVariations")
    return with_default(
        call, support::map(call.rest(), [&](Value given) { return variation_from(heap, given); }));
  if (method == "AddNchw")
    return with_default(call, {on_operands(change_layout(heap, "nchw"))}, heap.text("nhwc"));
  if (method == "AddRelaxed")
    return with_default(call, {relax(heap, call.optional(0, "isRelaxed", true).truth())});
  if (method == "AddRelu")
    return with_default(call, {on_operands(change_activation(heap, "relu"))});
  if (method != "AddAllActivations") return axis_variations(call, method);
  return support::map(
      support::Strings{"none", "relu", "relu1", "relu6"},
      [&](const std::string& word) { return on_operands(change_activation(heap, word)); });
}

python::Members variation_classes(Heap& heap) {
  const auto constructor = [&](size_t name_index, Variation* (*make)(Call&)) {
    return heap.function([=](Call& call) {
      return named(call.heap, make(call), call.optional(name_index, "name"));
    });
  };
  static constexpr auto kWord = [](Call& call, const char* name, const char* fallback) {
    const Value given = call.optional(0, name);
    return given.is_none() ? fallback : lowercase(call.heap, given);
  };
  return {
      {"ActivationConverter",
       constructor(
           1, [](Call& call) { return change_activation(call.heap, kWord(call, "act", "relu")); })},
      {"DataLayoutConverter", constructor(1,
                                          [](Call& call) {
                                            return change_layout(
                                                call.heap, kWord(call, "targetLayout", "nchw"));
                                          })},
      {"DataTypeConverter", constructor(1,
                                        [](Call& call) {
                                          return change_types(
                                              call.heap, kWord(call, "targetType", ""),
                                              call.optional(2, "scale", 0.0).real(),
                                              call.optional(3, "zeroPoint", int64_t{0}).integer());
                                        })},
      {"RelaxedModeConverter",
       constructor(1,
                   [](Call& call) {
                     return relax(call.heap, call.optional(0, "isRelaxed", true).truth());
                   })},
      {"AllTensorsAsInputsConverter",
       constructor(0, [](Call& call) { return tensors_as_inputs(call.heap); })},
      // Android's spelling.
      {"AllInputsAsInternalCoverter",
       constructor(0, [](Call& call) { return make_internal(call.heap, Role::Input); })},
      {"AllOutputsAsInternalCoverter",
       constructor(0, [](Call& call) { return make_internal(call.heap, Role::Output); })},
  };
}

Value channel_scales(Call& call) {
  ChannelScales* parameters = call.heap.make<ChannelScales>();
  parameters->axis = call.required(0, "channelDim").integer();
  parameters->scales = python::Array::from(call.heap, call.required(1, "scales")).numbers;
  call.heap.reserve(std::ssize(parameters->scales));
  call.optional(2, "hide");  // Hidden scales belong to a bias, whose type implies them.
  return parameters;
}

}  // namespace

std::optional<Value> Variation::attribute(Heap& heap, std::string_view member) {
  if (member != "Identify") return std::nullopt;
  return chaining(heap, this, [this](Call& call) {
    identified(call.heap, this, call.optional(0, "operandArgs"));
    call.optional(1, "paramArgs");  // The generator ignores it too.
  });
}

std::optional<Value> SpecOperand::attribute(Heap& heap, std::string_view member) {
  if (member == "name") return heap.text(declared.name);
  if (member != "ShouldNeverBeInternal") return std::nullopt;
  return chaining(heap, this, [this](Call&) { declared.may_be_internal = false; });
}

support::Ints SpecModel::add(Heap& heap, const Values& used) {
  heap.reserve(std::ssize(used) + 1, sizeof(Operation));
  return support::map(used, [&](Value item) {
    SpecOperand* operand = &vocabulary.operand_for(item);
    if (indices.emplace(operand, operands.size()).second) operands.push_back(operand);
    return indices[operand];
  });
}

std::optional<Value> SpecModel::attribute(Heap& heap, std::string_view member) {
  if (member == "Operation") {
    return chaining(heap, this, [this](Call& call) {
      operations.push_back(
          {name_from(call.heap, call.required(0, "op_name")), add(call.heap, call.rest(1)), {}});
    });
  }
  if (member == "To") {
    return chaining(heap, this, [this](Call& call) {
      require(!operations.empty(), "the model has no operation yet");
      const Value first = call.required(0, "output");
      operations.back().outputs = add(
          call.heap, first.get_if<List>() != nullptr ? items_of(call.heap, first) : call.rest());
    });
  }
  if (member == "IdentifyInputs" || member == "IdentifyOutputs") {
    return chaining(heap, this, [this](Call& call) {
      require(std::ranges::is_sorted(add(call.heap, call.rest())),
              "the operands were used in another order before");
    });
  }
  if (member == "RelaxedExecution")
    return chaining(heap, this,
                    [this](Call& call) { is_relaxed = call.required(0, "isRelaxed").truth(); });
  if (member == "IntroducedIn") return chaining(heap, this, [](Call& call) { call.rest(); });
  return std::nullopt;
}

std::optional<Value> SpecExample::attribute(Heap& heap, std::string_view member) {
  static const support::Strings adders = {"AddVariations",
                                          "AddNchw",
                                          "AddRelaxed",
                                          "AddRelu",
                                          "AddAllActivations",
                                          "AddAxis",
                                          "AddAllPositiveAxis",
                                          "AddAllAxis",
                                          "AddDims",
                                          "AddAllDims",
                                          "AddAllDimsAndPositiveAxis",
                                          "AddAllDimsAndAxis"};
  if (const auto method = std::ranges::find(adders, member); method != adders.end()) {
    return chaining(heap, this, [this, method](Call& call) {
      groups.push_back(group_for(call, *method));
      call.heap.reserve(std::ssize(groups.back()));
    });
  }
  if (member == "ExpectFailure") return chaining(heap, this, [this](Call&) { must_fail = true; });
  // These methods only configure Android's test harness.
  if (member == "DisableLifeTimeVariation" || member == "WithMultinomialDistributionTolerance")
    return chaining(heap, this, [](Call& call) { call.rest(); });
  return std::nullopt;
}

SpecOperand& Vocabulary::declare(const std::string& name, OperandType type, Role role,
                                 Value value) {
  require(std::ssize(type.dimensions) <= support::limits::kRank &&
              std::ranges::none_of(type.dimensions, [](int64_t n) { return n < 0; }),
          "an operand can't have the shape {}",
          ir::to_string(support::sublist(type.dimensions, 0, support::limits::kRank + 1)));
  std::string unique = name;
  while (!repeats_.emplace(unique, 0).second) unique = name + std::to_string(++repeats_[name]);
  heap_.reserve(std::ssize(type.dimensions) + 8);
  SpecOperand& operand = *heap_.make<SpecOperand>();
  operand.declared = {unique, std::move(type), role};
  operand.value = value;
  return operand;
}

SpecOperand& Vocabulary::shorthand(const std::string& name, std::string_view kind, Value value) {
  OperandType type = {&OperandKind::named(kind)};
  if (type.kind->is_tensor()) {
    value = heap_.list(items_of(heap_, value));
    type.dimensions = {std::ssize(value.as<List>().elements)};
  }
  return declare(name, std::move(type), Role::Parameter, value);
}

SpecOperand& Vocabulary::operand_for(Value value) {
  if (SpecOperand* operand = value.get_if<SpecOperand>()) return *operand;
  if (value.get_if<SpecModel>() != nullptr) return shorthand("param", "SUBGRAPH", value);
  if (value.is_number())
    return shorthand("param",
                     value.is_bool()  ? "BOOL"
                     : value.is_int() ? "INT32"
                                      : "FLOAT32",
                     value);
  const List* list = value.get_if<List>();
  if (list == nullptr) support::fail("{} can't be an operand", value.type_name());
  const bool has_integers = std::ranges::all_of(list->elements, &Value::is_int);
  require(has_integers || std::ranges::all_of(list->elements, &Value::is_float),
          "a list that is an operand must hold only ints or only floats");
  return shorthand("param", has_integers ? "TENSOR_INT32" : "TENSOR_FLOAT32", value);
}

Value Vocabulary::operand(Call& call, Role role) {
  const std::string name = name_from(heap_, call.required(0, "name"));
  const Value given = call.required(1, "opType");
  const bool is_text = given.get_if<Text>() != nullptr;
  const bool is_parameter = role == Role::Parameter;
  OperandType type = is_text
                         ? parse_type(heap_, given.text(),
                                      call.required(2, is_parameter ? "value" : "backward").text())
                         : tuple_type(heap_, given, true);
  set_channel_scales(heap_, type, call.optional(Call::kByName, "extraParams"));
  const Value value = !is_parameter ? Value()
                      : is_text     ? call.optional(3, "backward")
                                    : call.required(2, "value");
  if (!is_parameter) call.optional(2, "backward");  // After a tuple, the generator ignores it.
  SpecOperand& result = declare(name, std::move(type), role, value);
  result.declared.may_be_input = is_parameter;
  return &result;
}

Value Vocabulary::example(Call& call) {
  SpecExample& result = *heap_.make<SpecExample>();
  const Value model = call.optional(Call::kByName, "model");
  result.model = model.is_none() ? last_model_ : &model.as<SpecModel>();
  require(result.model != nullptr, "there is no model yet");
  result.name = name_from(heap_, call.optional(Call::kByName, "name"));
  for (Value feed : call.rest()) {
    heap_.reserve(2);
    if (feed.get_if<Dict>() != nullptr) {
      Dict* both = heap_.make<Dict>();
      both->update(heap_, feed);
      result.feeds.push_back({both, both});
      continue;
    }
    const Values pair = items_of(heap_, feed);
    require(pair.size() == 2, "an example's data is a dict, or a pair of them");
    result.feeds.push_back({&pair[0].as<Dict>(), &pair[1].as<Dict>()});
  }
  examples_.push_back(&result);
  return &result;
}

python::Members Vocabulary::globals() {
  python::Members members = variation_classes(heap_);
  for (const auto& [name, role] : {std::pair("Input", Role::Input),
                                   {"Output", Role::Output},
                                   {"IgnoredOutput", Role::IgnoredOutput},
                                   {"Parameter", Role::Parameter},
                                   {"Internal", Role::Internal}}) {
    members[name] = heap_.function([this, role = role](Call& call) { return operand(call, role); });
  }
  for (const auto& [name, kind] : {std::pair("BoolScalar", "BOOL"),
                                   {"Int32Scalar", "INT32"},
                                   {"Float16Scalar", "FLOAT16"},
                                   {"Float32Scalar", "FLOAT32"},
                                   {"Int32Vector", "TENSOR_INT32"},
                                   {"Float32Vector", "TENSOR_FLOAT32"},
                                   {"SubgraphReference", "SUBGRAPH"}}) {
    members[name] = heap_.function([this, kind = std::string_view(kind)](Call& call) -> Value {
      return &shorthand(name_from(heap_, call.required(0, "name")), kind,
                        call.required(1, kind == "SUBGRAPH" ? "model" : "value"));
    });
  }
  members["Model"] = heap_.function([this](Call& call) -> Value {
    SpecModel* model = heap_.make<SpecModel>(*this);
    model->name = name_from(heap_, call.optional(0, "name"));
    last_model_ = model;
    return model;
  });
  members["Example"] = heap_.function([this](Call& call) { return example(call); });
  // Which release of Android first ran an example doesn't matter here.
  members["Example"].as<python::Provided>().members["SetVersion"] =
      heap_.function([](Call& call) { return call.rest(), Value(); });
  members["Configuration"] = heap_.make<Configuration>();
  members["SymmPerChannelQuantParams"] = heap_.function(channel_scales);
  return members;
}

}  // namespace graphferry::frontends::nnapi::spec
