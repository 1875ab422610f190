# ncnn 20261020, through its converter pnnx, on the CPU. It has only float32 tensors, and runs one
# sample at a time.

target: ncnn
runtime: ncnn
opsets: [13, 17]
opset: 17
nms: standard
inputs: {static: true, nonempty: true, types: float32, ranks: [2, 5]}
outputs: {types: float32, ranks: [0, 5]}
tensors: {static: true, nonempty: true, types: float32}

rewrites:
  - plain-quantization
  - quantization-in-floats
  - unroll-loops
  - fold-all-constants
  - unroll-decompositions
  - concat-without-empty-parts
  - crop-by-slicing
  - even-pool-padding
  - even-transposed-padding
  - matmul-of-matrices
  - pool-with-wide-padding
  - power-of-positive-base
  - prelu-by-channel
  - repeat-padding-in-planes
  - softsign-unfused
  - without-subnormal-term
  - sum-by-mean
  - resize-by-matmul
  - connected-ports
  - batch-first

ops:
  - ir: [Abs, Acos, Acosh, Add, Asin, Asinh, Atan, Atanh, Ceil, Cos, Cosh, Div, Elu, Erf, Exp, Floor,
         HardSwish, LeakyRelu, Log, Max, Min, Mul, Neg, Pow, Reciprocal, Relu, Round, Sigmoid, Sign, Sin,
         Sinh, Sqrt, Sub, Tan, Tanh, HardSigmoid]
  - {ir: [Clip, Pad, PRelu, Reshape, Resize, Split], constant: [1, 2]}
  - {ir: Slice, constant: [1, 2], absent: 3}
  - ir: [Concat, MatMul, ReduceMax, ReduceMean, ReduceMin, ReduceProd, Softmax, Squeeze,
         Transpose, Unsqueeze]
  - {ir: [BatchNormalization, LayerNormalization], constant: [1, 2, 3, 4]}
  - {ir: Conv, constant: [1, 2], attributes: {auto_pad: NOTSET}}
  - {ir: ConvTranspose, ranks: [4, 5], constant: [1, 2]}
  - {ir: InstanceNormalization, ranks: 4, constant: [1, 2]}
  - ir: [AveragePool, GlobalAveragePool, GlobalMaxPool, GridSample, LRN, MaxPool]
