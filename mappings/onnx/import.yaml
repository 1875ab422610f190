# How ONNX operators are read. `inputs` and `outputs` name the positions; a last one called `rest`
# takes all that remain. An attribute without a default here gets the IR's, which is ONNX's.

defaults: {inputs: [X], outputs: [Y]}

ops:
  # Elementwise
  - {op: Abs, ir: Abs}
  - {op: Acos, ir: Acos}
  - {op: Acosh, ir: Acosh}
  - {op: Asin, ir: Asin}
  - {op: Asinh, ir: Asinh}
  - {op: Atan, ir: Atan}
  - {op: Atanh, ir: Atanh}
  - {op: Ceil, ir: Ceil}
  - {op: Cos, ir: Cos}
  - {op: Cosh, ir: Cosh}
  - {op: Erf, ir: Erf}
  - {op: Exp, ir: Exp}
  - {op: Floor, ir: Floor}
  - {op: HardSwish, ir: HardSwish}
  - {op: Identity, ir: Identity}
  - {op: IsNaN, ir: IsNaN}
  - {op: Log, ir: Log}
  - {op: Neg, ir: Neg}
  - {op: Not, ir: Not}
  - {op: Reciprocal, ir: Reciprocal}
  - {op: Relu, ir: Relu}
  - {op: Round, ir: Round}
  - {op: Sigmoid, ir: Sigmoid}
  - {op: Sign, ir: Sign}
  - {op: Sin, ir: Sin}
  - {op: Sinh, ir: Sinh}
  - {op: Softplus, ir: Softplus}
  - {op: Softsign, ir: Softsign}
  - {op: Sqrt, ir: Sqrt}
  - {op: Tan, ir: Tan}
  - {op: Tanh, ir: Tanh}
  - {op: Add, ir: Add, inputs: [A, B]}
  - {op: And, ir: And, inputs: [A, B]}
  - {op: BitwiseAnd, ir: BitwiseAnd, inputs: [A, B]}
  - {op: BitwiseOr, ir: BitwiseOr, inputs: [A, B]}
  - {op: BitwiseXor, ir: BitwiseXor, inputs: [A, B]}
  - {op: Div, ir: Div, inputs: [A, B]}
  - {op: Equal, ir: Equal, inputs: [A, B]}
  - {op: Greater, ir: Greater, inputs: [A, B]}
  - {op: GreaterOrEqual, ir: GreaterOrEqual, inputs: [A, B]}
  - {op: Less, ir: Less, inputs: [A, B]}
  - {op: LessOrEqual, ir: LessOrEqual, inputs: [A, B]}
  - {op: Max, ir: Max, inputs: [A, B]}
  - {op: Min, ir: Min, inputs: [A, B]}
  - {op: Mul, ir: Mul, inputs: [A, B]}
  - {op: Or, ir: Or, inputs: [A, B]}
  - {op: PRelu, ir: PRelu, inputs: [A, B]}
  - {op: Sub, ir: Sub, inputs: [A, B]}
  - {op: Xor, ir: Xor, inputs: [A, B]}
  - {op: Pow, lower: pow, inputs: [X, Y], outputs: [Z]}
  - {op: Mod, ir: Mod, inputs: [A, B], attrs: {fmod: ~}}
  - {op: Where, ir: Where, inputs: [condition, A, B]}
  - {op: Cast, ir: Cast, attrs: {to: ~}, ignore: {only for 8-bit floats: saturate}}
  - {op: Clip, ir: Clip, inputs: [X, min, max], attrs: {min: ~, max: ~}}
  - {op: Elu, ir: Elu, attrs: {alpha: ~}}
  - {op: Gelu, ir: Gelu, attrs: {approximate: ~}}
  - {op: HardSigmoid, ir: HardSigmoid, attrs: {alpha: ~, beta: ~}}
  - {op: LeakyRelu, ir: LeakyRelu, attrs: {alpha: ~}}
  - {op: Selu, ir: Selu, attrs: {alpha: ~, gamma: ~}}
  - {op: RandomNormalLike, ir: RandomNormalLike, attrs: {mean: ~, scale: ~}}
  - {op: RandomUniformLike, ir: RandomUniformLike, attrs: {low: ~, high: ~}}
  - {op: QuantizeLinear, ir: QuantizeLinear, inputs: [X, scale, zero_point], attrs: {axis: ~}}
  - {op: DequantizeLinear, ir: DequantizeLinear, inputs: [X, scale, zero_point], attrs: {axis: ~}}

  # Shapes and layout
  - {op: Constant, lower: constant, inputs: [], attrs: {value: ~}}
  - {op: ConstantOfShape, lower: constant_of_shape, attrs: {value: ~}}
  - {op: Concat, ir: Concat, inputs: [rest], attrs: {axis: ~}}
  - {op: Expand, ir: Expand, inputs: [X, shape]}
  - {op: Flatten, lower: flatten, attrs: {axis: 1}}
  - {op: Pad, lower: pad, inputs: [X, pads, value], attrs: {pads: ~, value: 0, mode: constant}}
  - {op: Range, ir: Range, inputs: [start, limit, delta]}
  - {op: Reshape, ir: Reshape, inputs: [X, shape], attrs: {allowzero: ~}}
  - {op: Shape, ir: Shape, attrs: {start: 0}}
  - {op: Split, lower: split, inputs: [X, split], outputs: [rest], attrs: {split: [], axis: 0}}
  - {op: Squeeze, lower: squeeze, inputs: [X, axes], attrs: {axes: ~}}
  - {op: Tile, ir: Tile, inputs: [X, repeats]}
  - {op: Transpose, lower: transpose, attrs: {perm: []}}
  - {op: Unsqueeze, ir: Unsqueeze, inputs: [X, axes], operands: [X], attrs: {axes: ~}}

  # Indexing
  - {op: Gather, ir: Gather, inputs: [X, indices], attrs: {axis: ~}}
  - {op: GatherElements, ir: GatherElements, inputs: [X, indices], attrs: {axis: ~}}
  - {op: GatherND, ir: GatherND, inputs: [X, indices], attrs: {batch_dims: 0}}
  - {op: NonZero, ir: NonZero}
  - {op: ScatterElements, ir: ScatterElements, inputs: [X, indices, updates],
     attrs: {axis: ~, reduction: ~}}
  - {op: ScatterND, ir: ScatterND, inputs: [X, indices, updates], attrs: {reduction: ~}}
  - {op: Slice, lower: slice, inputs: [X, starts, ends, axes, steps],
     attrs: {starts: ~, ends: ~, axes: ~}}

  # Along axes
  - {op: ArgMax, ir: ArgMax, attrs: &arg {axis: ~, keepdims: ~, select_last_index: 0}}
  - {op: ArgMin, ir: ArgMin, attrs: *arg}
  - {op: CumSum, ir: CumSum, inputs: [X, axis], operands: [X],
     attrs: {axis: ~, exclusive: ~, reverse: ~}}
  - {op: ReduceMax, ir: ReduceMax, inputs: [X, axes], operands: [X],
     attrs: &reduce {axes: ~, keepdims: ~, noop_with_empty_axes: 0}}
  - {op: ReduceMean, ir: ReduceMean, inputs: [X, axes], operands: [X], attrs: *reduce}
  - {op: ReduceMin, ir: ReduceMin, inputs: [X, axes], operands: [X], attrs: *reduce}
  - {op: ReduceProd, ir: ReduceProd, inputs: [X, axes], operands: [X], attrs: *reduce}
  - {op: ReduceSum, ir: ReduceSum, inputs: [X, axes], operands: [X], attrs: *reduce}
  - {op: [LogSoftmax, Softmax], until: 12, lower: flattened_softmax, attrs: {axis: 1}}
  - {op: LogSoftmax, since: 13, ir: LogSoftmax, attrs: {axis: ~}}
  - {op: Softmax, since: 13, ir: Softmax, attrs: {axis: ~}}
  - op: TopK
    lower: top_k
    inputs: [X, k]
    outputs: [values, indices]
    attrs: {k: ~, axis: -1, largest: 1}
    ignore: {a sorted result is always allowed: sorted}
  - {op: Unique, ir: Unique, outputs: [Y, indices, inverse, counts], attrs: {axis: ~, sorted: ~}}

  # Layers
  - op: Conv
    ir: Conv
    inputs: [X, W, B]
    attrs: {strides: ~, pads: ~, dilations: ~, group: ~, auto_pad: ~}
    ignore: &kernel {it repeats the filter's shape: kernel_shape}
  - op: ConvInteger
    ir: ConvInteger
    inputs: [X, W, x_zero, w_zero]
    attrs: {strides: ~, pads: ~, dilations: ~, group: ~, auto_pad: ~}
    ignore: *kernel
  - op: QLinearConv
    ir: QLinearConv
    inputs: [X, x_scale, x_zero, W, w_scale, w_zero, y_scale, y_zero, B]
    attrs: {strides: ~, pads: ~, dilations: ~, group: ~, auto_pad: ~}
    ignore: *kernel
  - op: ConvTranspose
    ir: ConvTranspose
    inputs: [X, W, B]
    attrs: {strides: ~, pads: ~, dilations: ~, group: ~, output_padding: ~, auto_pad: NOTSET}
    ignore: *kernel
  - {op: AveragePool, ir: AveragePool,
     attrs: {kernel_shape: ~, strides: ~, pads: ~, auto_pad: ~, count_include_pad: ~, ceil_mode: 0}}
  - {op: MaxPool, ir: MaxPool,
     attrs: {kernel_shape: ~, strides: ~, pads: ~, auto_pad: ~, ceil_mode: 0, storage_order: 0}}
  - {op: GlobalAveragePool, ir: GlobalAveragePool}
  - {op: GlobalMaxPool, ir: GlobalMaxPool}
  - op: BatchNormalization
    ir: BatchNormalization
    inputs: [X, scale, B, mean, variance]
    attrs: {epsilon: ~, spatial: 1, training_mode: 0}
    ignore: {only for training: momentum}
  - {op: InstanceNormalization, ir: InstanceNormalization, inputs: [X, scale, B], attrs: {epsilon: ~}}
  - {op: LayerNormalization, ir: LayerNormalization, inputs: [X, scale, B],
     attrs: {axis: ~, epsilon: ~, stash_type: 1}}
  - {op: LRN, ir: LRN, attrs: {size: ~, alpha: ~, beta: ~, bias: ~}}
  - {op: MatMul, ir: MatMul, inputs: [A, B]}
  - {op: Gemm, lower: gemm, inputs: [A, B, C], attrs: {alpha: 1.0, beta: 1.0, transA: 0, transB: 0}}
  - op: LSTM
    ir: LSTM
    inputs: [X, W, R, B, lengths, initial_h, initial_c, P]
    outputs: [Y, Y_h, Y_c]
    attrs: {hidden_size: ~, direction: ~, activations: ~, input_forget: 0, layout: 0}
  - op: GRU
    ir: GRU
    inputs: [X, W, R, B, lengths, initial_h]
    outputs: [Y, Y_h]
    attrs: {hidden_size: ~, direction: ~, activations: ~, linear_before_reset: ~, layout: 0}
  - op: RNN
    ir: RNN
    inputs: [X, W, R, B, lengths, initial_h]
    outputs: [Y, Y_h]
    attrs: {hidden_size: ~, direction: ~, activations: ~, layout: 0}

  # Images and boxes
  - {op: GridSample, ir: GridSample, inputs: [X, grid],
     attrs: {mode: {words: {linear: bilinear}}, padding_mode: ~, align_corners: ~}}
  - {op: NonMaxSuppression, ir: NonMaxSuppression, attrs: {center_point_box: 0},
     inputs: [boxes, scores, most, iou_threshold, score_threshold]}
  - op: Resize
    until: 10
    ir: Resize
    inputs: [X, scales]
    attrs: {mode: ~, coordinate_transformation_mode: asymmetric, nearest_mode: floor}
  - op: Resize
    since: 11
    lower: resize
    inputs: [X, roi, scales, sizes]
    attrs: {mode: ~, coordinate_transformation_mode: ~, nearest_mode: ~, cubic_coeff_a: ~,
            exclude_outside: 0, antialias: 0}
    ignore: {only for cropping: [roi, extrapolation_value]}
  - op: RoiAlign
    until: 15
    ir: RoiAlign
    inputs: [X, rois, images]
    attrs: {output_height: ~, output_width: ~, sampling_ratio: ~, spatial_scale: ~, mode: avg,
            coordinate_transformation_mode: output_half_pixel}
  - op: RoiAlign
    since: 16
    ir: RoiAlign
    inputs: [X, rois, images]
    attrs: {output_height: ~, output_width: ~, sampling_ratio: ~, spatial_scale: ~, mode: avg,
            coordinate_transformation_mode: ~}

  # Control flow and sequences
  - {op: If, lower: if, inputs: [condition], outputs: [rest]}
  - {op: Loop, lower: loop, inputs: [trips, condition, rest], outputs: [rest]}
  - {op: ConcatFromSequence, ir: ConcatFromSequence, attrs: {axis: ~, new_axis: ~}}
  - {op: SequenceAt, ir: SequenceAt, inputs: [X, position]}
  - {op: SequenceEmpty, ir: SequenceEmpty, inputs: [], attrs: {dtype: ~}}
  - {op: SequenceErase, ir: SequenceErase, inputs: [X, position]}
  - {op: SequenceInsert, ir: SequenceInsert, inputs: [X, tensor, position]}
  - {op: SequenceLength, ir: SequenceLength}
