#include "check/trace.h"

#include <cmath>
#include <random>

#include "check/progress.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Tensor;
using ir::Value;

constexpr int64_t kMaxBytes = int64_t{4} << 30;

/// Moves each float randomly up or down by the given number of rounding errors.
Tensor perturbed(const Tensor& tensor, double roundings, std::minstd_rand& engine) {
  if (!is_float(tensor.dtype())) return tensor;
  const bool is_half = tensor.dtype() == ir::DType::Float16;
  const double share = is_half ? std::min(roundings * 0x1p-11, 0x1p-8) : roundings * 0x1p-23;
  Tensor moved = tensor.cast(ir::DType::Float64).clone();
  for (double& x : std::span(moved.mutable_data<double>(), moved.size())) {
    // A number of few digits, such as a size or a half, is exact however it is computed.
    const bool is_exact = x * 16 == std::floor(x * 16) && std::abs(x) < 0x1p14;
    if (!is_exact) x *= (engine() & 1024) == 0 ? 1 + share : 1 - share;
  }
  return moved.cast(tensor.dtype());
}

}  // namespace

Trace::Trace(const ir::Graph& graph, const ir::Tensors& inputs, const evaluator::Options& limits)
    : graph_(graph), inputs_(inputs), limits_(limits), by_value_(graph.value_count()) {
  for (size_t i = 0; i < inputs.size(); ++i) add(graph.inputs()[i], nullptr, inputs[i]);
  evaluator::Options options = limits;
  options.observe = [&](const ir::Node& node, Value value, Tensor& tensor) {
    add(value, &node, tensor);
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
    const size_t trace_index = by_value_[value.id()].value();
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

ir::Tensors Trace::outputs_after_other_rounding() const {
  std::minstd_rand engine(1);
  evaluator::Options options = limits_;
  options.observe = [&](const ir::Node&, Value, Tensor& tensor) {
    tensor = perturbed(tensor, 2, engine);
  };
  return evaluate("measuring rounding", graph_,
                  support::map(inputs_, [&](const Tensor& x) { return perturbed(x, 2, engine); }),
                  options);
}

}  // namespace graphferry::checker
