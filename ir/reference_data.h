#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "ir/tensor.h"

// What a source knows about its own numbers, for the check to use.
namespace graphferry::ir {

struct RecordedOutput {
  /// Absent if any values will do.
  Tensor tensor;
  /// False if the source lists the elements, and leaves their shape open.
  bool has_shape = true;
  double absolute_tolerance = 0;
  double relative_tolerance = 0;
};

/// A run of the model in its own framework. Tensors go by name.
struct Recording {
  /// Such as "example conv2d_nhwc".
  std::string title;
  std::map<std::string, Tensor> inputs;
  std::map<std::string, RecordedOutput> outputs;
  /// The framework rejects this model or these inputs.
  bool must_fail = false;
};

struct ReferenceData {
  /// The tensors whose integers count steps of a scale. Implementations may differ by a step.
  std::set<std::string> quantized;
  std::optional<Recording> recording;
};

}  // namespace graphferry::ir
