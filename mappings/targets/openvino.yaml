# OpenVINO 2026.5, on the CPU.

target: openvino
runtime: OpenVINO
opsets: [11, 21]
opset: 17
nms: exact
# It computes float64 in float32.
inputs: {types: [bool, float16, float32, int8, int16, int32, int64, uint8, uint16]}
tensors: {ranks: [0, 32]}

rewrites:
  - plain-quantization
  - quantize-apart-from-bias
  - weights-of-seven-bits
  - flatten-sequences
  - boxes-of-four
  - attention-unfused
  - exact-int64-sum
  - int64-matmul-by-summing
  - integer-mean-by-summing
  - integers-of-32-bits
  - lrn-with-whole-bias
  - pad-with-computed-value
  - peepholes-in-a-loop
  - pool-with-wide-padding
  - recurrent-without-lengths
  - reduction-unfused
  - stable-top-k
  - tile-two-axes-at-a-time
  - gather-elements-of-equal-shape
  - loop-that-may-not-run
  - no-empty-initial-constants

ops:
  - ir: [Abs, Acos, Acosh, Add, And, Asin, Asinh, Atan, Atanh, BitwiseAnd, BitwiseOr, BitwiseXor, Cast,
         Ceil, Clip, Cos, Cosh, DequantizeLinear, Div, Elu, Equal, Erf, Exp, Floor, Gelu, Greater,
         GreaterOrEqual, HardSigmoid, HardSwish, IsNaN, LeakyRelu, Less, LessOrEqual, Log, Max, Min, Mod,
         Mul, Neg, Not, Or, Pow, PRelu, QuantizeLinear, RandomNormalLike, RandomUniformLike, Reciprocal,
         Relu, Round, Selu, Sigmoid, Sign, Sin, Sinh, Softplus, Softsign, Sqrt, Sub, Tan, Tanh, Where, Xor]
  - ir: [Concat, Expand, Pad, Range, Reshape, Shape, Split, Squeeze, Tile, Transpose, Unsqueeze]
  - ir: [Gather, GatherElements, GatherND, NonZero, ScatterElements, ScatterND, Slice]
  - ir: [ArgMax, ArgMin, CumSum, LogSoftmax, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
         Softmax, TopK, Unique]
  - ir: [AveragePool, BatchNormalization, Gemm, GlobalAveragePool, GlobalMaxPool, GRU,
         InstanceNormalization, LayerNormalization, LRN, LSTM, MatMul, MaxPool, RNN]
  - {ir: [Conv, ConvTranspose], typed: 1, static: true}
  - ir: [GridSample, NonMaxSuppression, Resize, RoiAlign]
  - ir: [If, Loop]
