#include <charconv>
#include <nlohmann/json.hpp>

#include "tools/cli/present.h"

namespace graphferry::cli {
namespace {

using Json = nlohmann::ordered_json;

template <typename Item, typename Encode>
Json encode_all(const std::vector<Item>& items, Encode encode) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(encode(item));
  return list;
}

Json encode_dim(const std::string& dim) {
  int64_t number = 0;
  const char* end = dim.data() + dim.size();
  return std::from_chars(dim.data(), end, number).ptr == end ? Json(number) : Json(dim);
}

Json encode_port(const Port& port) {
  return {{"name", port.name},
          {"type", port.type.empty() ? Json() : Json(port.type)},
          {"shape", port.shape ? encode_all(*port.shape, encode_dim) : Json()}};
}

Json encode_ports(const std::vector<Port>& ports) { return encode_all(ports, encode_port); }

Json encode_difference(const Difference& difference) {
  Json json = {{"tensor", difference.tensor},
               {"matches", difference.matches},
               {"largest_error", difference.largest_error},
               {"error_over_tolerance", difference.error_over_tolerance},
               {"in_steps", difference.in_steps},
               {"detail", difference.detail}};
  if (const std::optional<Element>& worst = difference.worst)
    json["worst"] = {
        {"index", worst->index}, {"expected", worst->expected}, {"actual", worst->actual}};
  return json;
}

Json encode_check(const CheckResult& result) {
  Json json = {{"verdict", name_of(result.verdict)}};
  if (result.verdict == Verdict::Unchecked) json["reason"] = result.reason;
  if (!result.recording.empty()) json["recording"] = result.recording;
  json["notes"] = result.notes;
  json["coverage"] = result.coverage;
  json["runtimes"] = encode_all(result.runtimes, [](const RuntimeResult& runtime) -> Json {
    return {{"name", runtime.name},
            {"version", runtime.version},
            {"model", runtime.runs_source ? "source" : "converted"},
            {"verdict", name_of(runtime.verdict)},
            {"detail", runtime.detail}};
  });
  json["unchecked_branches"] = result.unchecked_branches;
  if (result.similarity) json["similarity"] = *result.similarity;
  json["runs"] = result.runs;
  json["checked_inputs"] = encode_ports(result.inputs);
  json["differences"] = encode_all(result.outputs, encode_difference);
  if (const std::optional<Mismatch>& first = result.first_mismatch) {
    json["first_mismatch"] = {{"source_op", first->source_op},
                              {"place", first->place},
                              {"row", first->row},
                              {"blame", name_of(first->blame)},
                              {"span", first->span}};
    json["first_mismatch"].update(encode_difference(first->difference));
  }
  return json;
}

/// Returns the JSON as ASCII text, which is valid even if a model's names are not UTF-8.
std::string serialize(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json encode_conversion(const ConvertResult& result, const std::string& output, bool is_written) {
  Json json = {{"source_format", result.source_format},
               {"inputs", encode_ports(result.inputs)},
               {"outputs", encode_ports(result.outputs)},
               {"written", is_written ? Json(output) : Json()},
               {"target_format", result.target_format},
               {"opset", result.opset},
               {"nodes", result.nodes},
               {"bytes", result.bytes},
               {"warnings", result.warnings}};
  json.update(encode_check(result.check));
  return json;
}

Json encode_run(const RunResult& result) {
  return {{"outputs", encode_ports(result.outputs)},
          {"warnings", result.warnings},
          {"evaluation_seconds", result.evaluation_seconds}};
}

template <typename Result, typename Encode>
Json encode_examples(const ExampleResults<Result>& results, Encode encode) {
  const auto named = [&](const auto& entry) {
    Json json = {{"name", entry.name}, {"written", entry.output.string()}};
    json.update(encode(entry));
    return json;
  };
  return {{"examples", encode_all(results.done, named)}, {"left_out", results.left_out}};
}

}  // namespace

std::string to_json(const Conversion& conversion) {
  return serialize(
      encode_conversion(conversion.result, conversion.output, conversion.result.is_accepted));
}

std::string to_json(const ExampleResults<ConvertResult>& results) {
  const Verdict verdict = verdict_of(results);
  Json json = encode_examples(results, [&](const auto& entry) {
    return encode_conversion(entry.result, entry.output.string(), are_written(results));
  });
  json["verdict"] = name_of(verdict);
  return serialize(json);
}

std::string to_json(const ExampleResults<RunResult>& results) {
  return serialize(
      encode_examples(results, [](const auto& entry) { return encode_run(entry.result); }));
}

std::string to_json(const CheckResult& result) { return serialize(encode_check(result)); }

std::string to_json(const RunResult& result) { return serialize(encode_run(result)); }

std::string to_json(const ModelInfo& model) {
  const Json obstacles = encode_all(model.obstacles, [](const Obstacle& obstacle) -> Json {
    return {{"op", obstacle.op},
            {"reason", obstacle.reason},
            {"count", obstacle.count},
            {"first_place", obstacle.first_place}};
  });
  return serialize({{"path", model.path.string()},
                    {"format", model.format},
                    {"inputs", encode_ports(model.inputs)},
                    {"outputs", encode_ports(model.outputs)},
                    {"operators", model.operators},
                    {"weights", model.weights},
                    {"weight_bytes", model.weight_bytes},
                    {"obstacles", obstacles},
                    {"remedy", model.remedy.empty() ? Json() : Json(model.remedy)},
                    {"examples", model.examples},
                    {"signatures", model.signatures},
                    {"warnings", model.warnings}});
}

std::string to_json(const std::vector<TensorInfo>& tensors) {
  return serialize({{"tensors", encode_all(tensors, [](const TensorInfo& tensor) {
                       Json json = encode_port(tensor.port);
                       json["op"] = tensor.op;
                       return json;
                     })}});
}

std::string to_json(const std::vector<OperatorInfo>& operators) {
  return serialize({{"operators", encode_all(operators, [](const OperatorInfo& op) -> Json {
                       return {{"format", op.format},
                               {"name", op.name},
                               {"refusal", op.refusal.empty() ? Json() : Json(op.refusal)},
                               {"recorded", op.is_recorded}};
                     })}});
}

std::string to_json(const Error& error) {
  const char* kind = error.kind() == Error::Kind::Unsupported ? "unsupported"
                     : error.kind() == Error::Kind::BadInput  ? "bad-input"
                                                              : "internal";
  return serialize({{"error", kind}, {"message", error.what()}});
}

}  // namespace graphferry::cli
