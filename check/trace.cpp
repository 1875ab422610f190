#include "check/trace.h"

#include <cmath>
#include <random>

#include "check/decisions.h"
#include "check/progress.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Tensor;
using ir::Value;

constexpr int64_t kMaxBytes = int64_t{4} << 30, kMaxBytesForAll = int64_t{512} << 20;

/// Moves each float randomly up or down by the given number of rounding errors.
Tensor perturbed(const Tensor& tensor, double roundings, std::minstd_rand& engine) {
  if (!is_float(tensor.dtype())) return tensor;
  const bool is_half = tensor.dtype() == ir::DType::Float16;
  const double epsilon = tensor.dtype() == ir::DType::Float64 ? 0x1p-52 : 0x1p-23;
  const double share = is_half ? std::min(roundings * 0x1p-11, 0x1p-8) : roundings * epsilon;
  Tensor moved = tensor.cast(ir::DType::Float64).clone();
  for (double& x : std::span(moved.mutable_data<double>(), moved.size())) {
    // A number of few digits, such as a size or a half, is exact however it is computed.
    const bool is_exact = x * 16 == std::floor(x * 16) && std::abs(x) < 0x1p14;
    if (!is_exact) x *= (engine() & 1024) == 0 ? 1 + share : 1 - share;
  }
  return moved.cast(tensor.dtype());
}

/// Rounds the elements to fp16, unless one would overflow.
Tensor rounded_to_fp16(const Tensor& tensor) {
  constexpr double kMaxFp16 = 65504;
  if (tensor.dtype() != ir::DType::Float32 || summarize(tensor).largest_magnitude > kMaxFp16)
    return tensor;
  return tensor.cast(ir::DType::Float16).cast(ir::DType::Float32);
}

}  // namespace

Tolerance Tolerances::of(const std::string& name, Value value) const {
  Tolerance tolerance = all;
  tolerance.in_steps = quantized.contains(name);
  if (probabilities.contains(value.id())) {
    tolerance.largest_atol = kSmallestProbability;
    tolerance.least_atol = probability_error;
  }
  if (fp16_errors.contains(value.id())) tolerance.fp16_error = fp16_errors.at(value.id());
  tolerance.is_result = results.contains(value.id());
  if (tolerance.is_result) tolerance.least_scale = results.at(value.id());
  return tolerance;
}

Trace::Trace(const ir::Graph& graph, const ir::Tensors& inputs, const evaluator::Options& limits)
    : graph_(graph), inputs_(inputs), limits_(limits), by_value_(graph.value_count()) {
  for (size_t i = 0; i < inputs.size(); ++i) add(graph.inputs()[i], nullptr, inputs[i]);
  evaluator::Options options = limits;
  options.max_live_bytes += kMaxBytes;
  options.observe = [&](const ir::Node& node, Value value, Tensor& tensor) {
    const bool matters = !value.name().empty() || has_trait(node.op, ir::Trait::Weighted) ||
                         support::contains(graph.body.results, value);
    if (bytes_ < kMaxBytesForAll || matters) add(value, &node, tensor);
  };
  evaluate("tracing the source", graph, inputs, options);
  for (Value result : graph.body.results) {
    if (!index_of(result)) add(result, nullptr, result.constant());
  }
}

void Trace::add(Value value, const ir::Node* node, const Tensor& tensor) {
  bytes_ += tensor.size() * size_of(tensor.dtype());
  if (bytes_ > kMaxBytes) support::refuse("its tensors take more than {} GiB", kMaxBytes >> 30);
  const size_t trace_index = tensors_.size();
  tensors_.push_back({value, node, tensor, summarize(tensor)});
  by_value_[value.id()] = trace_index;
  if (const auto [entry, is_new] = by_name_.emplace(value.name(), trace_index); !is_new)
    entry->second.reset();
  if (const Summary& summary = tensors_.back().summary;
      summary.informativeness != Informativeness::Nothing)
    by_size_and_magnitude_.emplace(std::pair(tensor.size(), summary.magnitude), trace_index);
}

std::optional<size_t> Trace::index_of(Value value) const {
  return value ? by_value_[value.id()] : std::nullopt;
}

std::optional<size_t> Trace::index_by_name(const std::string& name) const {
  const auto found = by_name_.find(name);
  return name.empty() || found == by_name_.end() ? std::nullopt : found->second;
}

std::vector<size_t> Trace::find_similar(int64_t size, double magnitude) const {
  constexpr size_t kMaxOnEachSide = 6;
  std::vector<std::pair<double, size_t>> near;
  const auto take = [&](auto entry, const auto& end) {
    for (size_t taken = 0; entry != end && taken < kMaxOnEachSide; ++entry, ++taken) {
      const double distance = std::abs(entry->first.second - magnitude);
      if (entry->first.first != size || distance > 0.01 * magnitude) break;
      near.emplace_back(distance, entry->second);
    }
  };
  const auto middle = by_size_and_magnitude_.lower_bound({size, magnitude});
  take(middle, by_size_and_magnitude_.end());
  take(std::reverse_iterator(middle), by_size_and_magnitude_.rend());
  std::ranges::sort(near);
  return support::map(near, [](const auto& entry) { return entry.second; });
}

const Comparison& Trace::noise_at(size_t trace_index) const {
  if (noise_.empty()) measure_noise();
  return noise_[trace_index];
}

void Trace::measure_noise() const {
  constexpr double kRoundings = 128;
  noise_.resize(tensors_.size());
  std::minstd_rand engine(1);  // Every run must be the same.
  evaluator::Options options = limits_;
  options.observe = [&](const ir::Node&, Value value, Tensor& tensor) {
    if (!index_of(value)) return;
    const size_t trace_index = index_of(value).value();
    noise_[trace_index] = compare("", tensors_[trace_index].tensor, tensor, {});
    // Only the results of source operators have names.
    if (!value.name().empty() || tensor.shape() != tensors_[trace_index].tensor.shape())
      tensor = perturbed(tensors_[trace_index].tensor, kRoundings, engine);
  };
  try {
    evaluate(
        "measuring rounding", graph_,
        support::map(inputs_, [&](const Tensor& x) { return perturbed(x, kRoundings, engine); }),
        options);
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    return;  // Tensors that weren't reached get zero noise, which excuses no difference.
  }
}

Tensor Trace::tensor_of(Value value) const {
  const std::optional<size_t> trace_index = index_of(value);
  return trace_index ? tensors_[*trace_index].tensor : value ? value.constant() : Tensor();
}

ir::Tensors Trace::outputs() const {
  return support::map(graph_.body.results, [&](Value result) { return tensor_of(result); });
}

std::unordered_map<size_t, double> Trace::fp16_errors() const {
  std::unordered_map<size_t, double> errors;
  evaluator::Options options = limits_;
  // Arithmetic on sizes and settings comes before any layer, and stays in float32.
  const std::vector<bool> is_rounded = downstream_of(graph_, [](const ir::Node& node) {
    return has_trait(node.op, ir::Trait::Weighted) ||
           (node.op == ir::Op::Gather && node.inputs[0].constant() &&
            is_float(node.inputs[0].dtype()));
  });
  options.observe_nested = [](const ir::Node&, Value, Tensor& tensor) {
    tensor = rounded_to_fp16(tensor);
  };
  options.observe = [&](const ir::Node&, Value value, Tensor& tensor) {
    if (is_rounded[value.id()]) tensor = rounded_to_fp16(tensor);
    const Tensor exact = tensor_of(value);
    if (exact && is_float(exact.dtype()) && exact.shape() == tensor.shape())
      errors[value.id()] = compare("", exact, tensor, {}).difference.largest_error;
  };
  try {
    evaluate("measuring fp16 rounding", graph_, inputs_, options);
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
  }
  return errors;
}

ir::Tensors Trace::rerun(
    const std::vector<bool>& is_affected,
    const std::function<std::optional<ir::Tensors>(const ir::Node&)>& supply) const {
  evaluator::Options options = limits_;
  options.supply = [&](const ir::Node& node) -> std::optional<ir::Tensors> {
    if (node.outputs.empty() || is_affected[node.outputs[0].id()]) return supply(node);
    ir::Tensors known = support::map(node.outputs, [&](Value y) { return tensor_of(y); });
    const bool is_traced = std::ranges::all_of(known, &Tensor::operator bool);
    return is_traced ? std::optional(known) : std::nullopt;
  };
  return evaluator::evaluate(graph_, inputs_, options);
}

ir::Tensors Trace::outputs_after_other_rounding(double roundings) const {
  std::minstd_rand engine(1);
  evaluator::Options options = limits_;
  options.observe = [&](const ir::Node&, Value, Tensor& tensor) {
    tensor = perturbed(tensor, roundings, engine);
  };
  options.observe_nested = options.observe;
  return evaluate(
      "measuring rounding", graph_,
      support::map(inputs_, [&](const Tensor& x) { return perturbed(x, roundings, engine); }),
      options);
}

}  // namespace graphferry::checker
