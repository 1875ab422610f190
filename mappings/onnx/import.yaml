# How ONNX operators are read. `inputs` and `outputs` name the positions; a last one called `rest`
# takes all that remain. An attribute without a default here gets the IR's, which is ONNX's.

defaults: {inputs: [X], outputs: [Y]}

switches:
  averages: Whether the sum of the operands is divided by their number.
  each: What a reduction takes of each element, `magnitude` or `square`.
  flattens: Whether the axes from `axis` on count as one.
  function: The operator that a shared lowering applies, if it is not the one with the same name.
  per_group: Whether the scale and the bias have one entry per group rather than per channel.
  softmax: Whether a loss applies LogSoftmax to its input first.
  terms: The coefficients of a cosine-sum window.
  then: The IR operator that is applied to the result of a reduction.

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
  - {op: [Identity, OptionalGetElement], ir: Identity}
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
  - {op: Mul, ir: Mul, inputs: [A, B]}
  - {op: Or, ir: Or, inputs: [A, B]}
  - {op: PRelu, ir: PRelu, inputs: [A, B]}
  - {op: Sub, ir: Sub, inputs: [A, B]}
  - {op: Xor, ir: Xor, inputs: [A, B]}
  - {op: [Max, Min], lower: variadic, inputs: [rest]}
  - {op: Sum, lower: variadic, inputs: [rest], with: {function: Add}}
  - {op: Mean, lower: variadic, inputs: [rest], with: {function: Add, averages: true}}
  - {op: BitShift, lower: shift, inputs: [A, B], attrs: {direction: ~}}
  - {op: BitwiseNot, lower: bitwise_not}
  - {op: Pow, lower: pow, inputs: [X, Y], outputs: [Z]}
  - {op: Mod, ir: Mod, inputs: [A, B], attrs: {fmod: ~}}
  - {op: Where, ir: Where, inputs: [condition, A, B]}
  - {op: Cast, ir: Cast, attrs: {to: ~}, ignore: {only for 8-bit floats: saturate}}
  - {op: CastLike, lower: cast_like, inputs: [X, model], ignore: {only for 8-bit floats: saturate}}
  - {op: Clip, ir: Clip, inputs: [X, min, max], attrs: {min: ~, max: ~}}
  - {op: Elu, ir: Elu, attrs: {alpha: ~}}
  - {op: Gelu, ir: Gelu, attrs: {approximate: ~}}
  - {op: HardSigmoid, ir: HardSigmoid, attrs: {alpha: ~, beta: ~}}
  - {op: LeakyRelu, ir: LeakyRelu, attrs: {alpha: ~}}
  - {op: Selu, ir: Selu, attrs: {alpha: ~, gamma: ~}}
  - {op: Celu, lower: celu, attrs: {alpha: 1.0}}
  - {op: IsInf, lower: is_infinite, attrs: {detect_positive: 1, detect_negative: 1}}
  - {op: Mish, lower: mish}
  - {op: Shrink, lower: shrink, attrs: {lambd: 0.5, bias: 0.0}}
  - {op: ThresholdedRelu, lower: thresholded_relu, attrs: {alpha: 1.0}}
  # Before opset 12 the mask is unsupported: onnxruntime 1.32 gives zeros, but ONNX's reference gives ones.
  - {op: Dropout, until: 11, lower: dropout, ignore: &training {only for training: [ratio, seed]}}
  - {op: Dropout, since: 12, lower: dropout, inputs: [X, ratio, training_mode], outputs: [Y, mask],
     attrs: {training_mode: ~}, ignore: *training}
  - {op: RandomNormalLike, lower: random, attrs: {mean: ~, scale: ~, dtype: ~}}
  - {op: RandomUniformLike, lower: random, attrs: {low: ~, high: ~, dtype: ~}}
  - {op: RandomNormal, lower: random, attrs: {mean: ~, scale: ~, dtype: 1, shape: ~},
     with: {function: RandomNormalLike}}
  - {op: RandomUniform, lower: random, attrs: {low: ~, high: ~, dtype: 1, shape: ~},
     with: {function: RandomUniformLike}}

  # Quantization
  - {op: QuantizeLinear, lower: quantize, inputs: [X, scale, zero_point],
     attrs: {axis: 1, block_size: 0, output_dtype: 0}, ignore: {only for 8-bit floats: saturate}}
  - {op: DequantizeLinear, lower: dequantize, inputs: [X, scale, zero_point], attrs: {axis: 1, block_size: 0}}
  - {op: DynamicQuantizeLinear, lower: dynamic_quantize, outputs: [Y, scale, zero_point]}
  - {op: MatMulInteger, lower: integer_matmul, inputs: [A, B, a_zero, b_zero]}
  - {op: QLinearMatMul, lower: quantized_matmul,
     inputs: [A, a_scale, a_zero, B, b_scale, b_zero, y_scale, y_zero]}

  # Shapes and layout
  - op: Constant
    lower: constant
    inputs: []
    attrs: {value: {from: [value, value_int, value_ints]}, floats: {from: [value_float, value_floats]}}
  - {op: ConstantOfShape, lower: constant_of_shape, attrs: {value: ~}}
  - {op: CenterCropPad, lower: center_crop_pad, inputs: [X, shape], attrs: {shape: ~, axes: ~}}
  - {op: Concat, ir: Concat, inputs: [rest], attrs: {axis: ~}}
  - {op: DepthToSpace, lower: depth_to_space, attrs: {blocksize: ~, mode: DCR}}
  - {op: Expand, ir: Expand, inputs: [X, shape]}
  - {op: EyeLike, lower: eye_like, attrs: {k: 0, dtype: ~}}
  - {op: Flatten, lower: flatten, attrs: {axis: 1}}
  - {op: Pad, lower: pad, inputs: [X, pads, value, axes], attrs: {pads: ~, value: 0, axes: ~, mode: constant}}
  - {op: Range, lower: range, inputs: [start, limit, delta]}
  - {op: Reshape, lower: reshape, inputs: [X, shape], attrs: {allowzero: ~}}
  - {op: Shape, lower: shape, attrs: {start: 0, end: ~}}
  - {op: Size, lower: size}
  - {op: SpaceToDepth, lower: space_to_depth, attrs: {blocksize: ~}}
  - {op: Split, lower: split, inputs: [X, split], outputs: [rest], attrs: {split: [], axis: 0, num_outputs: ~}}
  - {op: Squeeze, lower: squeeze, inputs: [X, axes], attrs: {axes: ~}}
  - {op: Tile, ir: Tile, inputs: [X, repeats]}
  - {op: Transpose, lower: transpose, attrs: {perm: []}}
  - {op: Trilu, lower: triangle, inputs: [X, k], attrs: {k: 0, upper: 1}}
  - {op: Unsqueeze, lower: unsqueeze, inputs: [X, axes], attrs: {axes: ~}}

  # Indexing
  - {op: Compress, lower: compress, inputs: [X, condition], attrs: {axis: ~}}
  - {op: Gather, ir: Gather, inputs: [X, indices], attrs: {axis: ~}}
  - {op: GatherElements, ir: GatherElements, inputs: [X, indices], attrs: {axis: ~}}
  - {op: GatherND, lower: gather_nd, inputs: [X, indices], attrs: {batch_dims: 0}}
  - {op: NonZero, ir: NonZero}
  - {op: OneHot, lower: one_hot, inputs: [X, depth, values], attrs: {depth: ~, axis: -1}}
  - {op: ReverseSequence, lower: reverse_sequence, inputs: [X, lengths], attrs: {batch_axis: 1, time_axis: 0}}
  - {op: [Scatter, ScatterElements], ir: ScatterElements, inputs: [X, indices, updates],
     attrs: {axis: ~, reduction: ~}}
  - {op: ScatterND, ir: ScatterND, inputs: [X, indices, updates], attrs: {reduction: ~}}
  - {op: Slice, lower: slice, inputs: [X, starts, ends, axes, steps],
     attrs: {starts: ~, ends: ~, axes: ~, steps: ~}}

  # Along axes
  - {op: [ArgMax, ArgMin], lower: best_index, attrs: {axis: 0, keepdims: ~, select_last_index: 0}}
  - {op: CumSum, lower: cumulative_sum, inputs: [X, axis], attrs: {axis: ~, exclusive: 0, reverse: 0}}
  - {op: [ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum], lower: reduce, inputs: [X, axes],
     attrs: &reduce {axes: [], keepdims: 1, noop_with_empty_axes: 0}}
  - {op: ReduceL1, lower: reduce, inputs: [X, axes], attrs: *reduce, with: {each: magnitude, function: ReduceSum}}
  - {op: ReduceL2, lower: reduce, inputs: [X, axes], attrs: *reduce,
     with: {each: square, function: ReduceSum, then: Sqrt}}
  - {op: ReduceLogSum, lower: reduce, inputs: [X, axes], attrs: *reduce, with: {function: ReduceSum, then: Log}}
  - {op: ReduceLogSumExp, lower: reduce, inputs: [X, axes], attrs: *reduce, with: {function: LogSumExp}}
  - {op: ReduceSumSquare, lower: reduce, inputs: [X, axes], attrs: *reduce,
     with: {each: square, function: ReduceSum}}
  - {op: [Hardmax, LogSoftmax, Softmax], until: 12, lower: softmax, attrs: {axis: 1}, with: {flattens: true}}
  - {op: [Hardmax, LogSoftmax, Softmax], since: 13, lower: softmax, attrs: {axis: -1}}
  - op: TopK
    lower: top_k
    inputs: [X, k]
    outputs: [values, indices]
    attrs: {k: ~, axis: -1, largest: 1}
    ignore: {a sorted result is always allowed: sorted}
  - {op: Unique, ir: Unique, outputs: [Y, indices, inverse, counts], attrs: {axis: ~, sorted: ~}}
  - {op: NegativeLogLikelihoodLoss, lower: likelihood_loss, inputs: [X, labels, weights],
     attrs: {reduction: mean, ignore_index: ~}}
  - {op: SoftmaxCrossEntropyLoss, lower: likelihood_loss, inputs: [X, labels, weights], outputs: [Y, logs],
     attrs: {reduction: mean, ignore_index: ~}, with: {softmax: true}}

  # Signals
  - {op: DFT, until: 19, lower: fourier, inputs: [X, length], attrs: {length: ~, axis: 1, inverse: 0, onesided: 0}}
  - {op: DFT, since: 20, lower: fourier, inputs: [X, length, axis],
     attrs: {length: ~, axis: -2, inverse: 0, onesided: 0}}
  - {op: STFT, lower: short_time_fourier, inputs: [X, step, window, length],
     attrs: {step: ~, length: ~, onesided: 1}}
  - {op: BlackmanWindow, lower: cosine_window, attrs: &window {periodic: 1, output_datatype: 1},
     with: {terms: [0.42, 0.5, 0.08]}}
  - {op: HammingWindow, lower: cosine_window, attrs: *window,
     with: {terms: [0.5434782608695652, 0.4565217391304348, 0.0]}}  # 25/46 and 21/46
  - {op: HannWindow, lower: cosine_window, attrs: *window, with: {terms: [0.5, 0.5, 0.0]}}

  # Layers
  - op: Conv
    lower: convolution
    inputs: [X, W, B]
    attrs: &convolution {strides: ~, pads: ~, dilations: ~, group: 1, auto_pad: NOTSET}
    ignore: &kernel {it repeats the filter's shape: kernel_shape}
  - {op: ConvInteger, lower: convolution, inputs: [X, W, x_zero, w_zero], attrs: *convolution, ignore: *kernel}
  - {op: QLinearConv, lower: convolution, attrs: *convolution, ignore: *kernel,
     inputs: [X, x_scale, x_zero, W, w_scale, w_zero, y_scale, y_zero, B]}
  - op: ConvTranspose
    lower: transposed_convolution
    inputs: [X, W, B]
    attrs: {strides: ~, pads: ~, dilations: ~, group: ~, output_padding: ~, output_shape: ~, auto_pad: NOTSET}
    ignore: *kernel
  - op: AveragePool
    lower: average_pool
    attrs: {kernel_shape: ~, strides: ~, pads: ~, dilations: ~, auto_pad: NOTSET, ceil_mode: 0,
            count_include_pad: 0}
  - op: MaxPool
    lower: max_pool
    outputs: [Y, indices]
    attrs: {kernel_shape: ~, strides: ~, pads: ~, dilations: ~, auto_pad: NOTSET, ceil_mode: 0, storage_order: 0}
  - {op: LpPool, lower: lp_pool,
     attrs: {kernel_shape: ~, strides: ~, pads: ~, dilations: ~, auto_pad: NOTSET, ceil_mode: 0, p: 2}}
  - {op: GlobalLpPool, lower: lp_pool, attrs: {p: 2}}
  - {op: MaxUnpool, lower: max_unpool, inputs: [X, indices, shape], attrs: {kernel_shape: ~, strides: ~, pads: ~}}
  - {op: Col2Im, lower: columns_to_image, inputs: [X, image_shape, block_shape],
     attrs: {image_shape: ~, block_shape: ~, strides: ~, pads: ~, dilations: ~}}
  - {op: GlobalAveragePool, ir: GlobalAveragePool}
  - {op: GlobalMaxPool, ir: GlobalMaxPool}
  - {op: BatchNormalization, until: 13, lower: batch_normalization, inputs: [X, scale, B, mean, variance],
     outputs: [Y, new_mean, new_variance], attrs: {epsilon: 1.0e-5, momentum: 0.9, spatial: 1}}
  - {op: BatchNormalization, since: 14, lower: batch_normalization, inputs: [X, scale, B, mean, variance],
     outputs: [Y, new_mean, new_variance], attrs: {epsilon: 1.0e-5, momentum: 0.9, training_mode: 0}}
  - {op: InstanceNormalization, ir: InstanceNormalization, inputs: [X, scale, B], attrs: {epsilon: ~}}
  - {op: LayerNormalization, lower: layer_normalization, inputs: [X, scale, B], outputs: [Y, mean, invStdDev],
     attrs: {axis: -1, epsilon: 1.0e-5, stash_type: 1}}
  - {op: GroupNormalization, until: 20, lower: group_normalization, inputs: [X, scale, B],
     attrs: &groups {num_groups: ~, epsilon: 1.0e-5, stash_type: 1}, with: {per_group: true}}
  - {op: GroupNormalization, since: 21, lower: group_normalization, inputs: [X, scale, B], attrs: *groups}
  - {op: LpNormalization, lower: lp_normalization, attrs: {axis: -1, p: 2}}
  - {op: MeanVarianceNormalization, lower: mean_variance_normalization, attrs: {axes: [0, 2, 3]}}
  - {op: Einsum, lower: einsum, inputs: [rest], attrs: {equation: ~}}
  - {op: LRN, ir: LRN, attrs: {size: ~, alpha: ~, beta: ~, bias: ~}}
  - {op: MatMul, ir: MatMul, inputs: [A, B]}
  - {op: Gemm, lower: gemm, inputs: [A, B, C], attrs: {alpha: 1.0, beta: 1.0, transA: 0, transB: 0}}
  - op: LSTM
    lower: recurrent
    inputs: [X, W, R, B, lengths, initial_h, initial_c, P]
    outputs: [Y, Y_h, Y_c]
    attrs: {hidden_size: ~, direction: ~, activations: ~, input_forget: 0, layout: 0}
  - op: GRU
    lower: recurrent
    inputs: [X, W, R, B, lengths, initial_h]
    outputs: [Y, Y_h]
    attrs: {hidden_size: ~, direction: ~, activations: ~, linear_before_reset: ~, layout: 0}
  - op: RNN
    lower: recurrent
    inputs: [X, W, R, B, lengths, initial_h]
    outputs: [Y, Y_h]
    attrs: {hidden_size: ~, direction: ~, activations: ~, layout: 0}

  # Images and boxes
  - {op: GridSample, lower: grid_sample, inputs: [X, grid],
     attrs: {mode: {words: {linear: bilinear}}, padding_mode: ~, align_corners: ~}}
  - {op: AffineGrid, lower: affine_grid, inputs: [theta, size], attrs: {align_corners: 0}}
  - {op: NonMaxSuppression, lower: nms, attrs: {center_point_box: 0},
     inputs: [boxes, scores, max_boxes, iou_threshold, score_threshold]}
  - {op: [Resize, Upsample], until: 10, lower: upsample, inputs: [X, scales],
     attrs: {mode: {default: nearest, words: {bilinear: linear}}, scales: ~}}
  - op: Resize
    since: 11
    lower: resize
    inputs: [X, roi, scales, sizes]
    attrs: {mode: nearest, coordinate_transformation_mode: half_pixel, nearest_mode: round_prefer_floor,
            cubic_coeff_a: -0.75, exclude_outside: 0, antialias: 0, extrapolation_value: 0.0, axes: ~,
            keep_aspect_ratio_policy: stretch}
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
  # Loop's attributes here are not ONNX's. The decoder derives them from the declared types of the body's inputs.
  - {op: Loop, lower: loop, inputs: [max_iterations, condition, rest], outputs: [rest],
     attrs: {counter_is_vector: 0, condition_is_vector: 0}}
  - op: Scan
    since: 9
    lower: scan
    inputs: [rest]
    outputs: [rest]
    attrs: {num_scan_inputs: ~, scan_input_axes: [], scan_input_directions: [], scan_output_axes: [],
            scan_output_directions: []}
  - {op: OptionalHasElement, lower: has_element}
  - {op: SequenceConstruct, lower: sequence_of, inputs: [rest]}
  - {op: SplitToSequence, lower: split_to_sequence, inputs: [X, split], attrs: {axis: 0, keepdims: 1}}
  - {op: ConcatFromSequence, ir: ConcatFromSequence, attrs: {axis: ~, new_axis: ~}}
  - {op: SequenceAt, lower: at_position, inputs: [X, position]}
  - {op: SequenceEmpty, ir: SequenceEmpty, inputs: [], attrs: {dtype: ~}}
  - {op: SequenceErase, lower: at_position, inputs: [X, position]}
  - {op: SequenceInsert, lower: at_position, inputs: [X, tensor, position]}
  - {op: SequenceLength, ir: SequenceLength}
