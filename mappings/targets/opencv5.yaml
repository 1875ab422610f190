# The dnn module of OpenCV 5.1, on the CPU.

target: opencv5
runtime: OpenCV 5
opsets: [13, 17]
opset: 17
nms: standard
inputs: {types: [bool, float32, int8, int32, int64, uint8]}
tensors: {ranks: [0, 7], nonempty: true, types: [bool, float32, float64, int8, int32, int64, uint8]}

rewrites:
  - plain-quantization
  # Its int8 kernels round differently, by more than one step after a few layers.
  - quantization-in-floats
  # Its loops share buffers that are still in use, and then give wrong numbers.
  - unroll-loops
  - flatten-sequences
  - unroll-decompositions
  - concat-without-empty-parts
  - matmul-of-matrices
  - nms-with-threshold
  - pool-with-wide-padding
  - recurrent-without-lengths
  - resize-planes
  - gather-elements-of-equal-shape
  - nonnegative-indices
  - wrap-before-narrowing
  - explicit-reshape
  - subtract-wide-bias
  - copy-branch-results

ops:
  # Its Softplus and LogSoftmax overflow, and its Gelu crashes with `approximate`.
  - ir: [Abs, Acos, Acosh, Add, And, Asin, Asinh, Atan, Atanh, Cast, Ceil, Clip, Cos, Cosh, Div, Elu, Erf,
         Exp, Floor, Greater, GreaterOrEqual, HardSigmoid, HardSwish, IsNaN, LeakyRelu, Less, LessOrEqual,
         Log, Max, Min, Mod, Mul, Neg, Not, Or, Pow, PRelu, Reciprocal, Relu, Round, Selu, Sigmoid, Sign,
         Sin, Sinh, Softsign, Sqrt, Sub, Tan, Tanh, Where, Xor]
  - {ir: Equal, types: [float32, float64, int32, int64]}
  - ir: [Concat, Expand, Pad, Range, Reshape, Shape, Split, Squeeze, Tile, Transpose, Unsqueeze]
  - ir: [Gather, GatherElements, GatherND, NonZero, ScatterND, Slice]
  - ir: [ArgMax, ArgMin, CumSum, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, Softmax, TopK,
         Unique]
  - {ir: [AveragePool, Conv, ConvTranspose, MaxPool], types: float32, ranks: [4, 5]}
  - {ir: InstanceNormalization, types: float32, ranks: 4}
  - ir: [BatchNormalization, Gemm, GlobalAveragePool, GlobalMaxPool, GRU, LayerNormalization, LRN, RNN]
    types: float32
  - {ir: LSTM, attributes: {activations: []}}
  - {ir: MatMul, types: [float32, int32, int64]}
  - ir: [GridSample, If, NonMaxSuppression, Resize, RoiAlign]
