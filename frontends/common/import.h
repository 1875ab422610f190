#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/build/builder.h"
#include "mappings/import_table.h"

// The options and the result that all frontends share.
namespace graphferry::frontends::common {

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
};

}  // namespace graphferry::frontends::common
