# ONNX without --target: right in onnxruntime 1.32, and never wrong in OpenVINO 2026.5, which may
# fail to load it. mappings/onnx/export.yaml has onnxruntime's operators and element types.

runtime: onnxruntime
opsets: [7, 27]
opset: 17
nms: exact

rewrites:
  # For onnxruntime
  - cast-before-transpose
  - clip-with-ordered-bounds
  - cubic-resize-after-transpose
  - exact-int64-power
  - exact-int64-sum
  - exact-integer-product
  - integer-reciprocal
  - matmul-with-vector
  - matmul-with-quantized-weights
  - pool-with-wide-padding
  - scale-and-shift-as-normalization
  - slice-backwards-to-largest-end
  - unsigned-integer-convolution
  - slice-of-dynamic-dimension
  - unshare-zero-points
  # For OpenVINO
  - attention-unfused
  - int64-matmul-by-summing
  - integer-mean-by-summing
  - lrn-with-whole-bias
  - pad-with-computed-value
  - peepholes-in-a-loop
  - quantize-apart-from-bias
  - recurrent-without-lengths
  - reduction-unfused
  - stable-top-k
  - tile-two-axes-at-a-time
  - gather-elements-of-equal-shape
  - loop-that-may-not-run
  - no-empty-initial-constants
