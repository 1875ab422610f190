# RKNN-Toolkit2 2.3, from its list of ONNX operators. This table has not been run in RKNN.

target: rknn
runtime: RKNN
opsets: [13, 19]
opset: 17
nms: standard
inputs: {static: true, nonempty: true}
tensors: {static: true, nonempty: true, types: [bool, float16, float32, int8, int32, int64, uint8]}

rewrites:
  - plain-quantization
  - unroll-loops
  - fold-all-constants
  - unroll-decompositions
  - concat-without-empty-parts
  - recurrent-without-lengths
  - resize-planes

ops:
  - ir: [Add, And, Cast, Clip, Cos, DequantizeLinear, Div, Elu, Equal, Erf, Exp, Floor, Greater,
         GreaterOrEqual, HardSigmoid, HardSwish, LeakyRelu, Less, LessOrEqual, Log, Max, Min, Mod, Mul, Pow,
         PRelu, QuantizeLinear, Relu, Sigmoid, Sin, Softplus, Sqrt, Sub, Tanh, Where]
  - ir: [Concat, Expand, Pad, Reshape, Split, Squeeze, Tile, Transpose, Unsqueeze]
  - ir: [Gather, GatherElements, ScatterND, Slice]
  - ir: [ArgMax, ArgMin, LogSoftmax, ReduceMax, ReduceMean, ReduceMin, ReduceSum, Softmax]
  - ir: [AveragePool, BatchNormalization, Conv, ConvTranspose, Gemm, GlobalAveragePool, GlobalMaxPool,
         InstanceNormalization, LayerNormalization, LRN, LSTM, MatMul, MaxPool]
  # It has GRU and RoiAlign only for a batch of 1, so they are left out.
  - {ir: Resize, ranks: 4, attributes: {mode: [linear, nearest]}}
