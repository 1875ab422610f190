#pragma once

#include "graphferry/model.h"

#pragma GCC visibility push(default)

/// Bit-exact versions of the zero-point convolutions of MLIR's linalg dialect.
namespace graphferry::linalg {

struct Convolution {
  /// conv_2d_nhwc_hwcf_q, conv_2d_nhwc_fhwc_q, conv_2d_ngchw_gfchw_q, conv_3d_ndhwc_dhwcf_q,
  /// depthwise_conv_2d_nhwc_hwc_q or depthwise_conv_2d_nhwc_hwcm_q.
  std::string name;
  std::vector<int64_t> input_shape;
  /// int8 or uint8. If it has a shape but no bytes, it becomes the graph's second input.
  Array kernel;
  int32_t input_zero_point = 0;
  int32_t kernel_zero_point = 0;
  /// One for each spatial axis. By default, 1.
  std::vector<int64_t> strides = {};
  std::vector<int64_t> dilations = {};
  /// "int8" or "uint8".
  std::string input_type = "int8";
};

/// Builds a graph from "input" to "output". It computes the int32 sums of (input - input zero
/// point) * (kernel - kernel zero point), which wrap on overflow.
Model build(const Convolution& convolution);

}  // namespace graphferry::linalg

#pragma GCC visibility pop
