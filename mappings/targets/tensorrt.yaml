# TensorRT 10, from the operator list of its ONNX parser. This table has not been run in TensorRT.

target: tensorrt
runtime: TensorRT
opsets: [13, 20]
opset: 17
nms: standard
tensors: {ranks: [0, 8], types: [bool, float16, float32, int8, int32, int64]}

type_sets:
  floats: [float16, float32]

rewrites:
  - plain-quantization
  - symmetric-quantization
  - flatten-sequences
  - fixed-loop-state
  - top-k-of-at-most-3840

ops:
  - ir: [Abs, Add, And, Cast, Div, Equal, Greater, GreaterOrEqual, IsNaN, Less, LessOrEqual, Max, Min, Mod,
         Mul, Neg, Not, Or, Relu, Sign, Sub, Where, Xor]
  - ir: [Acos, Acosh, Asin, Asinh, Atan, Atanh, Ceil, Clip, Cos, Cosh, Elu, Erf, Exp, Floor, Gelu,
         HardSigmoid, HardSwish, LeakyRelu, Log, Pow, PRelu, RandomNormalLike, RandomUniformLike,
         Reciprocal, Round, Selu, Sigmoid, Sin, Sinh, Softplus, Softsign, Sqrt, Tan, Tanh]
    types: floats
  - {ir: DequantizeLinear, types: int8, constant: [1, 2]}
  - {ir: QuantizeLinear, constant: [1, 2]}
  - ir: [Concat, Expand, Pad, Range, Reshape, Shape, Split, Squeeze, Tile, Transpose, Unsqueeze]
  - ir: [Gather, GatherElements, GatherND, Slice]
  - {ir: [ScatterElements, ScatterND], attributes: {reduction: none}}
  - ir: [ArgMax, ArgMin, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, TopK]
  - ir: [BatchNormalization, CumSum, Gemm, GlobalAveragePool, GlobalMaxPool, GRU, LayerNormalization,
         LogSoftmax, LRN, LSTM, MatMul, NonMaxSuppression, NonZero, RNN, RoiAlign, Softmax]
    types: floats
  - {ir: [AveragePool, MaxPool], types: floats, ranks: [4, 5], attributes: {dilations: 1}}
  - {ir: [Conv, ConvTranspose], types: floats, ranks: [4, 5]}
  - {ir: InstanceNormalization, types: floats, ranks: [3, 5], constant: [1, 2]}
  - {ir: GridSample, types: floats, ranks: 4}
  - {ir: Resize, types: floats, attributes: {mode: [linear, nearest]}}
  - ir: [If, Loop]
