# MNN 3.6, through its converter, on the CPU. It computes in float32 and int32.

target: mnn
runtime: MNN
opsets: [13, 17]
opset: 17
nms: standard
tensors: {ranks: [0, 8], nonempty: true, types: [bool, float32, int32, int64]}

rewrites:
  - plain-quantization
  # It mixes up the axes of a model with QuantizeLinear.
  - quantization-in-floats
  - flatten-sequences
  - cast-to-bool-by-comparing
  - concat-without-empty-parts
  - crop-by-slicing
  - even-pool-padding
  - forward-slices
  - integers-of-32-bits
  - matmul-of-matrices
  - pool-with-pads
  - pool-with-wide-padding
  - prelu-by-channel
  - recurrent-without-lengths
  - repeat-padding-in-planes
  - resize-planes
  - stable-top-k
  - nonnegative-indices
  - where-without-broadcasting

ops:
  # Its Less and Equal compare the bits of floats, its Round sends ties away from zero, and its
  # Softplus stops at 87.
  - ir: [Abs, Acos, Acosh, Add, And, Asin, Asinh, Atan, Atanh, Cast, Ceil, Cos, Cosh, Div, Elu,
         Erf, Exp, Floor, Greater, GreaterOrEqual, HardSigmoid, HardSwish, LeakyRelu, LessOrEqual, Log,
         Max, Min, Mul, Neg, Not, Or, Pow, PRelu, Reciprocal, Relu, Selu, Sigmoid, Sign, Sin, Sinh,
         Softsign, Sqrt, Sub, Tan, Tanh, Where, Xor, RandomNormalLike, RandomUniformLike]
  - {ir: [Equal, Mod], types: [int32, int64]}
  - ir: [Concat, Expand, Pad, Range, Reshape, Shape, Split, Squeeze, Tile, Transpose, Unsqueeze]
  - ir: [Gather, GatherElements, GatherND, NonZero, Slice]
  # Its scatters skip some updates if their number depends on the data.
  - {ir: [ScatterElements, ScatterND], typed: 1, static: true, attributes: {reduction: none}}
  - ir: [ArgMax, ArgMin, CumSum, LogSoftmax, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
         Softmax, TopK]
  - {ir: [BatchNormalization, Clip], constant: [1, 2, 3, 4]}
  - {ir: Conv, ranks: [4, 5], constant: [1, 2]}
  - {ir: ConvTranspose, ranks: 4, constant: [1, 2]}
  - {ir: AveragePool, ranks: [3, 4]}
  - {ir: AveragePool, attributes: {pads: 0}}
  - ir: [Gemm, GlobalAveragePool, GlobalMaxPool, InstanceNormalization,
         LayerNormalization, LRN, MaxPool]
  - {ir: MatMul, types: float32}
  - {ir: [LSTM, RNN], absent: 7, attributes: {activations: [], direction: [forward, bidirectional]}}
  - {ir: GRU, attributes: {activations: [], direction: [forward, bidirectional], linear_before_reset: 1}}
  - {ir: GridSample, attributes: {padding_mode: [zeros, border]}}
  - {ir: Resize, attributes: {mode: linear}}
  - {ir: Resize, attributes: {mode: nearest, nearest_mode: [floor, round_prefer_floor]}}
  - {ir: NonMaxSuppression, static: true}
  - ir: [If, Loop, RoiAlign]
