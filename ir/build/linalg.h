#pragma once

#include <string_view>

#include "ir/graph.h"

namespace graphferry::ir {

struct LinalgSettings {
  /// Strides and dilations have an entry for each spatial axis. An empty list means all ones.
  Ints strides;
  Ints dilations;
  int32_t input_zero_point;
  int32_t kernel_zero_point;
};

/// Builds the zero-point convolution that MLIR's linalg dialect has under `name`, such as
/// "conv_2d_nhwc_hwcf_q", from int8 or uint8 operands. It gives int32 sums, which wrap.
Value linalg_convolution(std::string_view name, Value input, Value kernel,
                         const LinalgSettings& settings);

}  // namespace graphferry::ir
