# The dnn module of OpenCV 4.14, on the CPU. It keeps integers and booleans in floats, and returns a
# vector as a matrix.

target: opencv4
runtime: OpenCV 4
opsets: [13, 17]
opset: 17
nms: standard
inputs: {static: true, nonempty: true, ranks: [1, 32], types: [float32, int8, int32, int64, uint8]}
outputs: {ranks: [2, 32], or_one_element: true}
tensors: {static: true, nonempty: true, types: [bool, float32, int8, int32, int64, uint8]}

rewrites:
  - plain-quantization
  - quantization-in-floats
  - unroll-loops
  - fold-all-constants
  - unroll-decompositions
  - cast-to-bool-by-comparing
  - concat-without-empty-parts
  - crop-by-slicing
  - even-transposed-padding
  - forward-slices
  - integers-of-24-bits
  - integers-as-floats
  - matmul-of-matrices
  - pool-with-wide-padding
  - prelu-by-channel
  - recurrent-without-lengths
  - reduce-axis-by-axis
  - repeat-padding-in-planes
  - resize-by-whole-sizes
  - resize-planes
  - wrap-before-narrowing
  - truncate-before-cast
  - gather-elements-of-equal-shape
  - in-matrices
  - merge-reshapes
  - connected-ports
  - own-operands

ops:
  # Its Softplus and LogSoftmax overflow, and its Gelu crashes with `approximate`.
  - ir: [Abs, Acos, Acosh, Add, Asin, Asinh, Atan, Atanh, Cast, Ceil, Cos, Cosh, Div, Elu, Equal, Erf, Exp,
         Floor, Greater, GreaterOrEqual, HardSigmoid, HardSwish, LeakyRelu, Less, LessOrEqual, Log, Max,
         Min, Mod, Mul, Neg, Pow, Reciprocal, Relu, Round, Selu, Sigmoid, Sign, Sin, Sinh, Softsign, Sqrt,
         Sub, Tan, Tanh, Where]
  - {ir: [Clip, Expand, Pad, PRelu, Reshape, Slice, Split, Tile, TopK], constant: [1, 2, 3]}
  - ir: [Concat, Gather, GatherElements, ScatterND, Squeeze, Transpose, Unsqueeze]
  - ir: [ArgMax, ArgMin, CumSum, ReduceMax, ReduceMin, ReduceProd, ReduceSum, Softmax]
  - {ir: ReduceMean, types: float32}
  - {ir: AveragePool, ranks: [4, 5], attributes: {count_include_pad: 0}}
  - {ir: [BatchNormalization, InstanceNormalization], constant: [1, 2, 3, 4]}
  - {ir: [Conv, MaxPool], ranks: [4, 5], constant: [1, 2]}
  - {ir: ConvTranspose, ranks: 4, constant: [1, 2], attributes: {dilations: 1}}
  - {ir: [GlobalAveragePool, GlobalMaxPool], ranks: [3, 4]}
  - ir: [Gemm, LayerNormalization, LRN, MatMul]
  - ir: LSTM
    constant: [1, 2, 3, 5, 6]
    absent: [4, 7]
    attributes: {activations: [], direction: [forward, bidirectional]}
  - ir: Resize
    constant: [1, 2]
    attributes: {mode: linear, coordinate_transformation_mode: [align_corners, asymmetric, half_pixel]}
  - ir: Resize
    constant: [1, 2]
    attributes: {mode: nearest, coordinate_transformation_mode: asymmetric, nearest_mode: floor}
