#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "ir/graph.h"

namespace graphferry::ir {

/// Constant folding settings. The evaluator is a callback, because the IR doesn't depend on it.
struct Folding {
  /// The limit for lowerings: enough for shapes, axes and other parameters that arrive as tensors.
  static constexpr int64_t kSmall = 4096;
  /// The limit for backends: enough to rearrange weights once, instead of on every run.
  static constexpr int64_t kWeights = 64 << 20;

  std::function<Tensors(Op, const Attributes&, const Tensors&)> evaluate;
  /// The maximum number of elements in the operands. Results may be larger than the operands only
  /// up to `kSmall` elements.
  int64_t limit = kSmall;
};

/// The results of one loop iteration.
struct Iteration {
  /// The loop-carried values. An absent entry is undefined after this iteration.
  Values state;
  /// The scan outputs, which are stacked over all iterations.
  Values items = {};
  /// Whether to continue. Absent means true.
  Value condition = {};
};

/// Appends nodes to a graph. It infers their types, records their origin, and folds any result that
/// is already known to a constant. A graph has one builder at a time.
class Builder {
 public:
  /// These callbacks may be called more than once, so building nodes must be their only effect.
  using Branch = std::function<Values()>;
  using LoopBody = std::function<Iteration(Value iteration, const Values& state)>;

  Builder(Graph& graph, Folding folding);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  Value input(const std::string& name, const Type& type);
  void output(const std::string& name, Value value);
  Value constant(const Tensor& tensor);
  /// Adds a named constant, which is never merged with an equal one.
  Value weight(const std::string& name, const Tensor& tensor);
  Value scalar(DType dtype, double value);
  Value integers(const Ints& values);

  Values emit(Op op, Values inputs, const Attributes& attributes = {});

  /// Builds an If. A result that a branch leaves absent is undefined when that branch runs.
  Values if_else(Value condition, const Branch& then_branch, const Branch& else_branch);
  /// Builds a Loop that runs at most `iterations` times and while `condition` holds; either may be
  /// absent. State that starts absent must not be read before the body sets it. Returns the final
  /// state, then the stacked items.
  Values loop(Value iterations, Value condition, Values state, const LoopBody& body);

  const std::shared_ptr<const Origin>& origin() const { return origin_; }
  void set_origin(std::shared_ptr<const Origin> origin) { origin_ = std::move(origin); }

 private:
  Values append(Node node);
  std::optional<Values> fold(const Node& node, const std::vector<Facts>& results);
  /// Calls `work` with `region` as the insertion point.
  void build_in(Region& region, const std::function<void()>& work);
  Region loop_body(const Values& arguments, const LoopBody& body);
  Value as_scalar(Value value, DType dtype);
  Value placeholder(const Type& type);
  Value retyped_if_empty(Value value, const Type& other);

  Graph& graph_;
  Folding folding_;
  Region* region_;
  int depth_ = 0;
  int64_t operator_count_ = 0;
  /// How many more bytes of large constants may be computed.
  int64_t fold_budget_bytes_;
  std::shared_ptr<const Origin> origin_;
  std::map<std::string, Value> small_constants_;
};

}  // namespace graphferry::ir
