#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "backends/paddle/program.h"
#include "formats/paddle/wire.h"
#include "support/error.h"

// Paddle 3's format (PIR). Its keys are terse: "#" is a kind, "%" a value's number, "I" and "O" an
// operator's operands and results, "A" its attributes, "TT" a type, and "D" a payload.
namespace graphferry::backends::paddle {
namespace {

using nlohmann::json;

/// The format version of Paddle 3.3. The attribute types in the export table match this version.
constexpr int kVersion = 4;

json tagged(const char* tag, json payload) { return {{"#", tag}, {"D", std::move(payload)}}; }

json real(const char* tag, double number) {
  if (std::isfinite(number)) return tagged(tag, number);
  return {{"#", tag}, {"VD", std::isnan(number) ? "NaN" : number > 0 ? "INF" : "-INF"}};
}

json encode_value(Kind kind, const ir::Attribute& value) {
  const auto list = [](Kind each, const auto& items) {
    return tagged("0.a_array",
                  support::map(items, [&](auto item) { return encode_value(each, item); }));
  };
  // clang-format off
  switch (kind) {
    case Kind::Flag: return tagged("0.a_bool", value.flag());
    case Kind::Int: return tagged("0.a_i32", value.integer());
    case Kind::Long: return tagged("0.a_i64", value.integer());
    case Kind::Float: return real("0.a_f32", static_cast<float>(value.real()));
    case Kind::Double: return real("0.a_f64", value.real());
    case Kind::Text: return tagged("0.a_str", value.text());
    case Kind::Ints: return list(Kind::Int, value.ints());
    case Kind::Longs: return list(Kind::Long, value.ints());
    case Kind::Floats: return list(Kind::Float, value.reals());
    case Kind::Doubles: return list(Kind::Double, value.reals());
    case Kind::ElementType: return tagged("1.a_dtype", name_of(value.dtype()));
    case Kind::Shape: return tagged("1.a_intarray", value.ints());
    case Kind::Place: break;
  }
  // clang-format on
  return tagged("1.a_place", json::array({0, 0, ""}));  // An unspecified device.
}

json encode_type(const Variable& variable) {
  const json element = {{"#", paddle_wire::encoding_of(variable.type.dtype()).tag}};
  if (variable.type.is_sequence())
    return tagged("1.t_dense_tensor_array", json::array({element, variable.dims(), "NCHW"}));
  return tagged("0.t_dtensor", json::array({element, variable.dims(), "NCHW", json::array(), 0}));
}

/// Whether the operator is a batch normalization that can be folded into its convolution. The
/// predictor does that only for the in-place form, which changes nothing during inference.
bool is_fusable_batch_norm(const Operation& op) {
  if (op.type != "batch_norm") return false;
  const Variable& x = *op.inputs[0].variables[0];
  const auto is_parameter = [](const Slot& slot) { return bool(slot.variables[0]->data); };
  return x.producer != nullptr &&
         (x.producer->key == "conv2d" || x.producer->key == "depthwise_conv2d") &&
         x.type.dtype() == ir::DType::Float32 && !x.is_shared && x.producer->input(1)->data &&
         std::ranges::all_of(support::sublist(op.inputs, 1), is_parameter);
}

/// The results of an operator.
struct Results {
  void append(const Results& more) {
    values.insert(values.end(), more.values.begin(), more.values.end());
    stop_gradient.insert(stop_gradient.end(), more.stop_gradient.begin(), more.stop_gradient.end());
  }

  json values = json::array();
  json stop_gradient = json::array();
};

json operation(const std::string& kind, json operands, Results results = {},
               const std::vector<Setting>& settings = {}) {
  const auto encode = [](const Setting& setting) -> json {
    return {{"N", setting.name}, {"AT", encode_value(setting.kind, setting.value)}};
  };
  const json stops = {{"N", "stop_gradient"},
                      {"AT", tagged("0.a_array", std::move(results.stop_gradient))}};
  return {{"#", kind},
          {"A", support::map(settings, encode)},
          {"I", std::move(operands)},
          {"O", std::move(results.values)},
          {"OA", json::array({stops})}};
}

class Encoder {
 public:
  json encode(const Program& program) {
    json ops = json::array();
    for (Var parameter : program.parameters) {
      // "A" says: not distributed, a parameter, may be clipped. "OA" says: saved, whether it stops
      // the gradient, and whether it is trainable.
      const int trains = parameter->has_gradient ? 1 : 0;
      ops.push_back({{"#", "p"},
                     {"A", json::array({0, 1, 1, parameter->name})},
                     {"O", define({parameter}).values[0]},
                     {"OA", json::array({1, 1 - trains, trains})},
                     {"DA", json::array()},
                     {"QA", json::array()}});
    }
    for (Var input : program.inputs) {
      ops.push_back(operation("1.data", json::array(), define({input}),
                              {{"name", Kind::Text, input->name},
                               {"shape", Kind::Shape, input->dims()},
                               {"dtype", Kind::ElementType, input->type.dtype()},
                               {"place", Kind::Place, 0}}));
    }
    for (const Operation& op : program.main.ops) encode_op(op, ops);
    for (size_t i = 0; i < program.outputs.size(); ++i) {
      Var output = program.outputs[i];
      ops.push_back(operation("1.fetch", use({output}), fresh(encode_type(*output), {output}),
                              {{"name", Kind::Text, output->name}, {"col", Kind::Int, i}}));
    }
    return {{"base_code", {{"magic", "pir"}, {"trainable", true}, {"version", kVersion}}},
            {"program", {{"regions", json::array({region(0, json::array(), std::move(ops))})}}}};
  }

 private:
  /// Defines one result, which holds these variables.
  Results fresh(json type, const Vars& variables) {
    const bool stops = std::ranges::none_of(variables, &Variable::has_gradient);
    const json value = {{"%", ++value_count_}, {"TT", std::move(type)}};
    return {json::array({value}), json::array({tagged("0.a_bool", stops)})};
  }

  /// Defines a result for each variable. Paddle ignores the key "name", which our check uses to
  /// match tensors.
  Results define(const Vars& variables) {
    Results results;
    for (Var variable : variables) {
      results.append(fresh(encode_type(*variable), {variable}));
      results.values.back()["name"] = variable->name;
      numbers_[variable] = value_count_;
    }
    return results;
  }

  json use(const Vars& variables) const {
    return support::map(variables, [&](Var variable) {
      return json{{"%", numbers_.at(variable)}};
    });
  }

  Results fresh_list(const Vars& variables) {
    const json types = support::map(variables, [](Var variable) { return encode_type(*variable); });
    return fresh(tagged("0.t_vec", types), variables);
  }

  void encode_op(const Operation& op, json& ops) {
    const auto append = [](json& list, const json& more) {
      list.insert(list.end(), more.begin(), more.end());
    };
    json operands = json::array();
    for (const Slot& slot : op.inputs) {
      if (slot.is_list) {
        ops.push_back(operation("0.combine", use(slot.variables), fresh_list(slot.variables)));
        operands.push_back({{"%", value_count_}});
      } else if (slot.variables.empty() && op.blocks.empty()) {
        operands.push_back({{"%", 0}});
      } else {
        append(operands, use(slot.variables));
      }
    }
    json regions = support::map(op.blocks, [&](const Block& block) { return encode_block(block); });
    Results results;
    json splits = json::array();
    for (const Slot& slot : op.outputs) {
      if (slot.is_list) {
        results.append(fresh_list(slot.variables));
        const json list = {{"%", value_count_}};
        splits.push_back(operation("0.split", json::array({list}), define(slot.variables)));
      } else {
        results.append(define(slot.variables));
      }
    }
    ops.push_back(operation("1." + op.type + (is_fusable_batch_norm(op) ? "_" : ""),
                            std::move(operands), std::move(results), op.settings));
    if (!op.blocks.empty()) ops.back()["regions"] = std::move(regions);
    append(ops, splits);
  }

  json encode_block(const Block& block) {
    const int64_t number = ++block_count_;
    json arguments = support::map(block.arguments, [&](Var argument) -> json {
      numbers_[argument] = -++argument_count_;
      return {{"#", numbers_[argument]}, {"TT", encode_type(*argument)}, {"name", argument->name}};
    });
    json ops = json::array();
    for (const Operation& op : block.ops) encode_op(op, ops);
    ops.push_back(operation("2.yield", use(block.results)));
    return region(number, std::move(arguments), std::move(ops));
  }

  static json region(int64_t number, json arguments, json ops) {
    json blocks = json::array();
    blocks.push_back({{"#", fmt::format("block_{}", number)},
                      {"args", std::move(arguments)},
                      {"ops", std::move(ops)}});
    return {{"#", fmt::format("region_{}", number)}, {"blocks", std::move(blocks)}};
  }

  std::unordered_map<Var, int64_t> numbers_;
  int64_t value_count_ = 0;
  int64_t argument_count_ = 0;
  int64_t block_count_ = 0;
};

}  // namespace

std::string to_json(const Program& program) {
  try {
    return Encoder().encode(program).dump();
  } catch (const json::type_error&) {
    support::refuse("the name of an input or an output is not UTF-8, which JSON needs");
  }
}

}  // namespace graphferry::backends::paddle
