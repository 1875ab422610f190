#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "check/compare.h"
#include "evaluator/evaluator.h"

namespace graphferry::checker {

/// How far each tensor of the source may be off.
struct Tolerances {
  Tolerance of(const std::string& name, ir::Value value) const {
    return {all.atol, all.rtol, quantized.contains(name), all.is_fp16,
            probabilities.contains(value.id()) ? kSmallestProbability : HUGE_VAL};
  }

  /// A saturated classifier shows a fault only in its tiny probabilities, which our kernels compute
  /// to full relative precision.
  static constexpr double kSmallestProbability = 1e-30;

  Tolerance all;
  std::set<std::string> quantized;
  /// The ids of the results of a final softmax or sigmoid.
  std::set<size_t> probabilities = {};
};

/// One tensor of a run.
struct Step {
  ir::Value value;
  /// Null for an input or a constant.
  const ir::Node* node;
  ir::Tensor tensor;
  Summary summary;
};

/// A run of the source, with every tensor that its own body computed. The graph must outlive it.
class Trace {
 public:
  /// Refuses if the tensors would take too much memory.
  Trace(const ir::Graph& graph, const ir::Tensors& inputs, const evaluator::Options& limits);

  const ir::Graph& graph() const { return graph_; }
  /// In the order of the run.
  const std::vector<Step>& steps() const { return steps_; }
  std::optional<size_t> step_of(ir::Value value) const;
  /// Nothing for a variable that is written twice, which has no one value.
  std::optional<size_t> step_named(const std::string& name) const;
  /// The few steps that could hold the same numbers, the likeliest first.
  std::vector<size_t> steps_like(int64_t size, double magnitude) const;

  /// How the step moves when the operands of its source operator are off by some 100 roundings.
  /// It shows near-ties, and cancellation.
  const Comparison& noise_at(size_t step) const;
  /// The outputs, when every operator rounds its result a little differently.
  ir::Tensors outputs_after_other_rounding() const;

 private:
  void add(ir::Value value, const ir::Node* node, const ir::Tensor& tensor);
  void measure_noise() const;

  const ir::Graph& graph_;
  ir::Tensors inputs_;
  evaluator::Options limits_;
  std::vector<Step> steps_;
  std::vector<std::optional<size_t>> by_value_;
  std::unordered_map<std::string, std::optional<size_t>> by_name_;
  std::multimap<std::pair<int64_t, double>, size_t> by_size_and_magnitude_;
  int64_t bytes_ = 0;
  /// Measured when it is first needed, which most checks never do.
  mutable std::vector<Comparison> noise_;
};

}  // namespace graphferry::checker
