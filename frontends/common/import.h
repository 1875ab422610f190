#pragma once

#include <climits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/build/builder.h"
#include "mappings/import_table.h"

// The options and the result that all frontends share.
namespace graphferry::frontends::common {

/// How to read non-maximum suppression. docs/runtimes.md describes each form.
enum class Nms { Exact, Standard, None };

struct ImportOptions {
  /// Returns the user's table if there is one, or else the built-in table.
  const mappings::ImportTable& table_or(const mappings::ImportTable& (*built_in)()) const {
    return user_table == nullptr ? built_in() : *user_table;
  }

  ir::Folding folding;
  /// Replaces the declared shapes of these inputs.
  std::map<std::string, ir::Shape> input_shapes;
  /// Tensors that replace the model's outputs. If the list is empty, the outputs stay.
  support::Strings outputs = {};
  /// Tensors that become inputs.
  support::Strings start_at = {};
  /// True if activation quantization will be removed, so its rounding details don't matter.
  bool dequantizes = false;
  /// The user's rows for this format, if there are any.
  const mappings::ImportTable* user_table = nullptr;
  /// Sizes for named dimensions of the inputs.
  std::map<std::string, int64_t> dims = {};
  Nms nms = Nms::Exact;
  /// The operator types that become Custom nodes. Each maps to its new name, or to "" to keep it.
  std::map<std::string, std::string> pass_through = {};
  /// Whether an ONNX operator without a row is passed through too, if the file declares its
  /// results.
  bool passes_unknown_operators = false;
  /// Whether to fill in `Imported::tensors`.
  bool lists_tensors = false;
};

/// One reason that a model can't be converted, with all the operators that it applies to.
struct Obstacle {
  std::string op;
  std::string reason;
  int64_t count;
  std::string first_location;
};

struct Port {
  std::string name;
  /// Absent if the output depends on an operator that can't be converted.
  std::optional<ir::Type> type;
};

/// A tensor that an operator of the source computes, by the name that `outputs` takes.
struct NamedResult {
  Port port;
  std::string op;
};

/// A range of a framework's releases, each as its major and minor number.
struct Releases {
  bool contains(const std::pair<int, int>& release) const {
    return since <= release && release < before;
  }

  std::pair<int, int> since = {0, 0};
  std::pair<int, int> before = {INT_MAX, 0};
};

struct Imported {
  /// A readable description of the format, such as "Paddle 2.4.2 (protobuf)".
  std::string format;
  /// The graph is complete only if there are no obstacles.
  ir::Graph graph;
  std::vector<Port> outputs;
  std::map<std::string, int64_t> op_counts;
  int64_t weight_count = 0;
  int64_t weight_bytes = 0;
  std::vector<Obstacle> obstacles;
  support::Strings warnings;
  /// True for a channels-last format, whose lowerings put transposes around every layer.
  bool transposes_each_layer = false;
  /// The target that runs this format, if there is one, and its releases that compute this model as
  /// its writer did.
  std::string framework = {};
  Releases releases = {};
  /// The opset of an ONNX model.
  std::optional<int64_t> opset = {};
  /// The same model with its fused and packed operators as Custom nodes, if it has any. `graph` has
  /// their definitions instead, which are slower and larger in the runtime that they were made for.
  std::optional<ir::Graph> fused_graph = {};
  std::vector<NamedResult> tensors = {};
  /// If all the obstacles are near the end of the model, the outputs that would leave them out.
  support::Strings outputs_before_obstacles = {};
};

}  // namespace graphferry::frontends::common
