# onnxruntime 1.32. mappings/onnx/export.yaml has its operators and element types.

target: onnxruntime
runtime: onnxruntime
opsets: [7, 27]
opset: 17
nms: exact

rewrites:
  - plain-quantization
  # On processors without VNNI, products of unsigned by signed bytes saturate.
  - unsigned-quantization
  - convolutions-with-float-results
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
