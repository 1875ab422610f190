#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "ir/op.h"
#include "ir/traits.h"
#include "ir/type.h"

namespace graphferry::ir {

class Builder;

/// The operator of the source model that a node came from. It is only for messages and reports, and
/// never decides how a node is converted.
struct Origin {
  std::string op;        ///< Its type, such as "conv2d".
  std::string location;  ///< Such as "block 0, op 41", with the operator's name if it has one.
  std::string row = {};  ///< Of the table that maps it, such as "paddle/ops/layers.yaml:12".
};

/// Such as "block 0, op 41 (conv2d)".
std::string to_string(const Origin& origin);

/// A handle to an SSA value, which is a constant, a region's argument or a node's output.
/// It is valid for as long as its graph.
class Value {
 public:
  /// Creates an absent value, which stands for an omitted optional operand.
  Value() = default;

  explicit operator bool() const { return state_ != nullptr; }
  bool operator==(const Value&) const = default;

  /// Numbers the values of a graph densely from 0, for side tables.
  size_t id() const;
  const Facts& facts() const;
  const Type& type() const { return facts().type; }
  DType dtype() const { return type().dtype(); }
  const Shape& shape() const { return type().shape(); }
  int64_t rank() const { return type().rank(); }
  const Dim& dim(int64_t axis) const { return shape()[normalize_axis(axis, rank())]; }
  /// Returns the value's data, or an absent tensor if it is not a constant.
  const Tensor& constant() const { return facts().constant; }

  /// Returns the operator that computes the value, or nullopt for a constant or an argument.
  std::optional<Op> producer() const;

  /// The tensor's name in the source, if it has one. It need not be unique.
  const std::string& name() const;
  void name_if_unnamed(const std::string& name) const;

  /// Returns the active builder of the value's graph. This is how `x + y` finds where to add a
  /// node.
  Builder& builder() const;

 private:
  friend class Graph;
  struct State;
  explicit Value(State* state) : state_(state) {}
  State& state() const;

  State* state_ = nullptr;
};

using Values = std::vector<Value>;

struct Node;

/// A list of nodes in topological order. They may use any value of an enclosing region.
struct Region {
  Values arguments;
  std::vector<Node> nodes;
  Values results;
};

struct Node {
  Op op;
  Values inputs;
  /// Includes the schema's defaults, which the builder fills in.
  Attributes attributes;
  std::vector<Region> regions;
  Values outputs;
  std::shared_ptr<const Origin> origin;
};

/// Visits every node of a region and of its nested regions, in pre-order.
void for_each_node(const Region& region, const std::function<void(const Node&)>& visit);
/// Visits a node's operands, and every value that its nested regions use or return.
void for_each_use(const Node& node, const std::function<void(Value)>& visit);

/// The public description of one graph output.
struct Output {
  std::string name;
  /// The rank to declare, where the real one depends on the data.
  std::optional<int64_t> largest_rank;
  /// The source's name for each dynamic dimension. An entry is empty or missing if it has none.
  Strings dim_names = {};
};

/// A model. Its inputs are the arguments of its body, under their own names.
class Graph {
 public:
  Graph();
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  const Values& inputs() const { return body.arguments; }
  size_t value_count() const;

  Region body;
  /// Has one entry for each result of the body.
  std::vector<Output> outputs;
  std::map<std::string, std::string> metadata;

 private:
  friend class Builder;
  friend class Value;
  struct Arena;
  Value make_value(Facts facts, std::optional<Op> producer = std::nullopt);
  void set_builder(Builder* builder);

  std::unique_ptr<Arena> arena_;
};

/// Counts the nodes of one operator, including those in nested regions.
int64_t count_nodes(const Graph& graph, Op op);
/// The distinct constants that the graph uses, in the order of their first use.
Values constants_of(const Graph& graph);

}  // namespace graphferry::ir
