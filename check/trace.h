#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "check/compare.h"
#include "evaluator/evaluator.h"

namespace graphferry::checker {

/// The tolerance for each tensor of the source.
struct Tolerances {
  Tolerance of(const std::string& name, ir::Value value) const {
    return {all.atol, all.rtol, quantized.contains(name), all.is_fp16,
            probabilities.contains(value.id()) ? kSmallestProbability : HUGE_VAL};
  }

  /// The absolute tolerance for probabilities. A saturated classifier shows a fault only in its
  /// tiny probabilities, which our kernels compute to full relative precision.
  static constexpr double kSmallestProbability = 1e-30;

  Tolerance all;
  std::set<std::string> quantized;
  /// The ids of the results of a final softmax or sigmoid.
  std::set<size_t> probabilities = {};
};

/// One tensor of a run.
struct TracedTensor {
  ir::Value value;
  /// Null for an input or a constant.
  const ir::Node* node;
  ir::Tensor tensor;
  Summary summary;
};

/// Records a run of the source, with every tensor computed in its top-level region. The graph must
/// outlive the trace.
class Trace {
 public:
  /// Runs the graph. Throws `Unsupported` if the tensors would take too much memory.
  Trace(const ir::Graph& graph, const ir::Tensors& inputs, const evaluator::Options& limits);

  const ir::Graph& graph() const { return graph_; }
  /// The tensors in execution order. A "trace index" is an index into this list.
  const std::vector<TracedTensor>& tensors() const { return tensors_; }
  std::optional<size_t> index_of(ir::Value value) const;
  /// Finds a tensor by name. Returns nothing for a variable that is written more than once.
  std::optional<size_t> index_by_name(const std::string& name) const;
  /// Returns the indices of a few tensors that could hold the same numbers, most likely first.
  std::vector<size_t> find_similar(int64_t size, double magnitude) const;

  /// Returns how much the tensor changes when the operands of its source operator are perturbed by
  /// about 100 rounding errors. This reveals near-ties and cancellation.
  const Comparison& noise_at(size_t trace_index) const;
  /// Reruns the graph with each operator's result rounded slightly differently.
  ir::Tensors outputs_after_other_rounding() const;

 private:
  void add(ir::Value value, const ir::Node* node, const ir::Tensor& tensor);
  void measure_noise() const;

  const ir::Graph& graph_;
  ir::Tensors inputs_;
  evaluator::Options limits_;
  std::vector<TracedTensor> tensors_;
  std::vector<std::optional<size_t>> by_value_;
  std::unordered_map<std::string, std::optional<size_t>> by_name_;
  std::multimap<std::pair<int64_t, double>, size_t> by_size_and_magnitude_;
  int64_t bytes_ = 0;
  /// The noise is measured on first use, because most checks never need it.
  mutable std::vector<Comparison> noise_;
};

}  // namespace graphferry::checker
