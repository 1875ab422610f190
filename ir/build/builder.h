#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "ir/graph.h"

namespace graphferry::ir {

/// Lets a builder compute operators on constants, though the IR doesn't know the evaluator.
struct Folding {
  /// What lowerings need: shapes, axes and other settings that arrive as tensors.
  static constexpr int64_t kSmall = 4096;
  /// What a writer wants: weights are rearranged once, and not each time that they are used.
  static constexpr int64_t kWeights = 64 << 20;

  std::function<Tensors(Op, const Attributes&, const Tensors&)> evaluate;
  /// The most elements that the operands may have. Results may outgrow them only up to `kSmall`.
  int64_t limit = kSmall;
};

/// What one trip through a loop gives.
struct Iteration {
  /// An absent entry means nothing after this trip.
  Values state;
  /// Stacked over all trips.
  Values items = {};
  /// Whether to go on. Absent means yes.
  Value condition = {};
};

/// Appends nodes to a graph. It infers their types, stamps their origin, and gives a constant in
/// place of any result that is already known. A graph has one builder at a time.
class Builder {
 public:
  /// These may be called more than once, and must have no effect but the nodes that they build.
  using Branch = std::function<Values()>;
  using LoopBody = std::function<Iteration(Value iteration, const Values& state)>;

  Builder(Graph& graph, Folding folding);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  Value input(const std::string& name, const Type& type);
  void output(const std::string& name, Value value);
  Value constant(const Tensor& tensor);
  /// A constant that keeps its identity and name.
  Value weight(const std::string& name, const Tensor& tensor);
  Value scalar(DType dtype, double value);
  Value integers(const Ints& values);

  Values emit(Op op, Values inputs, const Attributes& attributes = {});

  /// Where one branch gives an absent result, that result means nothing after that branch.
  Values if_else(Value condition, const Branch& then_branch, const Branch& else_branch);
  /// Runs at most `trips` times and while the condition holds; either may be absent. State that is
  /// absent at first must not be read before the body sets it. Gives the state, then the items.
  Values loop(Value iterations, Value condition, Values state, const LoopBody& body);

  const std::shared_ptr<const Origin>& origin() const { return origin_; }
  void set_origin(std::shared_ptr<const Origin> origin) { origin_ = std::move(origin); }

 private:
  Values append(Node node);
  std::optional<Values> fold(const Node& node, const std::vector<Facts>& results);
  /// Calls `work` with `region` as the place where nodes go.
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
  int64_t room_to_fold_;
  std::shared_ptr<const Origin> origin_;
  std::map<std::string, Value> small_constants_;
};

}  // namespace graphferry::ir
