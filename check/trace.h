#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "check/compare.h"
#include "evaluator/evaluator.h"

namespace graphferry::checker {

/// The tolerance for each tensor of the source.
struct Tolerances {
  Tolerance of(const std::string& name, ir::Value value) const;

  /// The absolute tolerance for probabilities. A saturated classifier shows a fault only in its
  /// tiny probabilities, which our kernels compute to full relative precision.
  static constexpr double kSmallestProbability = 1e-30;

  Tolerance all;
  std::set<std::string> quantized;
  /// The ids of the results of a final softmax or sigmoid.
  std::set<size_t> probabilities = {};
  /// For fp16: the `least_scale` of each result, and the `fp16_error` of each tensor, by value id.
  std::map<size_t, double> results = {};
  std::unordered_map<size_t, double> fp16_errors = {};
  /// The absolute error that any of the `probabilities` may have.
  double probability_error = 0;
};

/// One tensor of a run.
struct TracedTensor {
  ir::Value value;
  /// Null for an input or a constant.
  const ir::Node* node;
  ir::Tensor tensor;
  Summary summary;
};

/// Records a run of the source, with the tensors computed in its top-level region. Once they take
/// much memory, it leaves out those within a source operator. The graph must outlive the trace.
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
  ir::Tensors outputs() const;
  /// Reruns the graph with each operator's result moved by this many rounding errors.
  ir::Tensors outputs_after_other_rounding(double roundings) const;
  /// Reruns the graph with the tensors after its first layers rounded to fp16, and returns the
  /// largest error of each traced float, by value id.
  std::unordered_map<size_t, double> fp16_errors() const;
  /// Reruns only the nodes for which `is_affected` holds. `supply` may give their results.
  ir::Tensors rerun(const std::vector<bool>& is_affected,
                    const std::function<std::optional<ir::Tensors>(const ir::Node&)>& supply) const;
  /// Returns the tensor of a traced value or of a constant, or else an absent tensor.
  ir::Tensor tensor_of(ir::Value value) const;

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
