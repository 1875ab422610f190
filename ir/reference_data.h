#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "ir/tensor.h"

// Reference data that a source model provides for the numeric check.
namespace graphferry::ir {

struct RecordedOutput {
  /// The expected values. Absent if any values are accepted.
  Tensor tensor;
  /// False if the source lists the elements without a shape.
  bool has_shape = true;
  double absolute_tolerance = 0;
  double relative_tolerance = 0;
};

/// A recorded run of the model in its own framework. Tensors are keyed by name.
struct Recording {
  /// Such as "example conv2d_nhwc".
  std::string title;
  std::map<std::string, Tensor> inputs;
  std::map<std::string, RecordedOutput> outputs;
  /// Whether the framework rejects this model or these inputs.
  bool must_fail = false;
};

struct ReferenceData {
  /// The names of quantized tensors. Implementations may differ by one quantization step.
  std::set<std::string> quantized;
  std::optional<Recording> recording;
};

}  // namespace graphferry::ir
