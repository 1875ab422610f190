# How each IR operator is written in each ONNX opset. The first row that matches is used.
#
# `types` lists what the CPU kernels of onnxruntime 1.32 implement, which is less than ONNX allows.
# Other element types are promoted, or the operator is decomposed.

type_sets:
  single: [float16, float32]
  floats: [float16, float32, float64]
  numbers: [float16, float32, float64, int32, int64]

ops:
  # Elementwise
  - {ir: [Acos, Asin, Atan, Elu, HardSigmoid, LeakyRelu, PRelu, Selu, Softplus, Softsign, Tan], types: single}
  - {ir: [Acosh, Asinh, Atanh, Cosh, Erf, Sinh], since: 9, types: single}
  - {ir: [Ceil, Cos, Exp, Floor, Log, Reciprocal, Relu, Sigmoid, Sin, Sqrt, Tanh, Pow], types: floats}
  - {ir: [RandomNormalLike, RandomUniformLike], until: 21, types: [float32, float64]}
  - {ir: Round, since: 11, types: floats}
  - {ir: HardSwish, since: 14, types: single}
  - {ir: Gelu, since: 20, types: single}
  - {ir: IsNaN, since: 9, types: floats}
  - {ir: Sign, since: 9, types: numbers}
  - {ir: [Abs, Add, Div, Mul, Neg, Sub], types: numbers}
  - {ir: Pow, since: 12, types: numbers}
  - {ir: Mod, since: 10, types: numbers}
  - {ir: [Max, Min], since: 8, types: floats}
  - {ir: [Max, Min], since: 12, types: numbers}
  - {ir: Clip, until: 10, types: single, operands: [0], from_inputs: {min: 1, max: 2}}
  - {ir: Clip, since: 11, types: single}
  - {ir: Clip, since: 12, types: [floats, int8, uint8, int64]}
  - {ir: [And, Cast, Identity, Not, Or, Xor]}
  - {ir: [BitwiseAnd, BitwiseOr, BitwiseXor], since: 18}
  - {ir: Equal, types: [bool, int32, int64]}
  - {ir: Equal, since: 11, types: floats}
  - {ir: [Greater, Less], types: floats}
  - {ir: [Greater, Less], since: 9, types: numbers}
  - {ir: [GreaterOrEqual, LessOrEqual], since: 12, types: numbers}
  - {ir: Where, since: 9, typed: 1, types: [numbers, uint8]}
  - {ir: [DequantizeLinear, QuantizeLinear], since: 10, until: 12, implied: {axis: 1}}
  - {ir: [DequantizeLinear, QuantizeLinear], since: 13}

  # Shapes and layout
  - {ir: [Concat, Shape, Transpose]}
  - {ir: Expand, since: 8}
  - {ir: Tile, types: [floats, bool, int8, int16, int32, int64, uint8]}
  - {ir: Range, since: 11, types: [float32, float64, int32, int64]}
  - {ir: Reshape, until: 13, implied: {allowzero: 0}}
  - {ir: Reshape, since: 14}
  - {ir: [Squeeze, Unsqueeze], until: 12}
  - {ir: [Squeeze, Unsqueeze], since: 13, operands: [0, axes]}
  # Without `axis`, OpenCV 5 takes 1 in place of 0.
  - {ir: Split, until: 12, operands: [0], from_inputs: {split: 1}, always: axis}
  - {ir: Split, since: 13, always: axis}
  - {ir: Pad, until: 10, types: floats, operands: [0], from_inputs: {pads: 1, value: 2}}
  - {ir: Pad, since: 11, types: [numbers, int8, uint8], always: mode}  # pnnx needs the mode.

  # Indexing
  - {ir: Gather}
  - {ir: [GatherElements, GatherND], since: 11}
  - {ir: NonZero, since: 9, types: [bool, float32, int32, int64]}
  - {ir: Slice, until: 9, operands: [0], from_inputs: {starts: 1, ends: 2}}
  - {ir: Slice, since: 10, operands: [0, 1, 2, axes, 3]}
  - {ir: [ScatterElements, ScatterND], since: 11, implied: {reduction: none}}
  - {ir: [ScatterElements, ScatterND], since: 16, types: [float32, float64, int32, int64]}

  # Along axes
  - {ir: [ArgMax, ArgMin], types: [single, int32]}
  - {ir: [ArgMax, ArgMin], since: 13, types: numbers}
  - {ir: CumSum, since: 11, types: [float32, float64, int32, int64], operands: [0, {scalar: axis}]}
  - {ir: [LogSoftmax, Softmax], types: floats, always: axis}
  - {ir: ReduceSum, until: 12, types: numbers}
  - {ir: ReduceSum, since: 13, types: numbers, operands: [0, axes]}
  - {ir: [ReduceMax, ReduceMin], until: 17, types: numbers}
  - {ir: [ReduceMax, ReduceMin], since: 18, types: numbers, operands: [0, axes]}
  - {ir: ReduceMean, until: 17, types: [floats, int32]}
  - {ir: ReduceMean, since: 18, types: [floats, int32], operands: [0, axes]}
  - {ir: ReduceProd, until: 17, types: numbers}
  - {ir: ReduceProd, since: 18, types: numbers, operands: [0, axes]}
  - {ir: TopK, until: 9, types: single, operands: [0], from_inputs: {k: 1}, implied: {largest: 1}}
  - {ir: TopK, since: 10, until: 10, types: single, implied: {largest: 1}}
  - {ir: TopK, since: 11, types: numbers}
  - {ir: Unique, since: 11, types: [float32, float64, int64]}

  # Layers
  - {ir: [AveragePool, Conv, ConvTranspose, GlobalAveragePool, GlobalMaxPool, MaxPool], types: single}
  - {ir: MaxPool, since: 8, types: floats}
  - {ir: ConvInteger, since: 10}
  - {ir: QLinearConv, since: 10, implied: {fixed_point: 0}}
  - {ir: [GRU, InstanceNormalization, LRN, LSTM, RNN], types: single}
  - {ir: BatchNormalization, types: floats}
  - {ir: LayerNormalization, since: 17, types: floats}
  - {ir: [Gemm, MatMul], types: floats}
  - {ir: MatMul, since: 9, types: numbers}

  # Images and boxes
  - {ir: GridSample, since: 16, until: 19, types: single}
  - {ir: GridSample, since: 20, types: floats, words: {bilinear: linear}}
  - {ir: NonMaxSuppression, since: 10, types: float32}
  # OpenCV needs explicit modes on Resize.
  - ir: Resize
    always: mode
    since: 10
    until: 10
    types: single
    operands: [0, 1]
    implied: {coordinate_transformation_mode: asymmetric, nearest_mode: floor}
  - {ir: Resize, since: 11, until: 12, types: [single, int32, uint8], operands: [0, ~, 1, 2],
     fills_gaps: true, always: [mode, coordinate_transformation_mode]}
  - {ir: Resize, since: 13, types: [single, int32, uint8], operands: [0, ~, 1, 2],
     always: [mode, coordinate_transformation_mode]}
  # Without `sampling_ratio`, OpenVINO takes 1 in place of 0.
  - {ir: RoiAlign, since: 10, until: 15, types: floats, always: sampling_ratio,
     implied: {coordinate_transformation_mode: output_half_pixel}}
  - {ir: RoiAlign, since: 16, until: 21, types: floats, always: [coordinate_transformation_mode, sampling_ratio]}

  # Control flow and sequences. Before opset 11, both branches of an If need one shape.
  - {ir: [If, Loop], since: 11}
  - {ir: [ConcatFromSequence, SequenceAt, SequenceEmpty, SequenceErase, SequenceInsert,
          SequenceLength], since: 11}

  # The encoder writes the operator that the node stands for.
  - {ir: Custom}
