# How ONNX operators are read. `inputs` and `outputs` name the positions; a last one called `rest`
# takes all that remain. An attribute without a default here gets the IR's, which is ONNX's.

defaults: {inputs: [X], outputs: [Y]}

switches:
  averages: Whether the sum of the operands is divided by their number.
  each: What a reduction takes of each element, `magnitude` or `square`.
  flattens: Whether the axes from `axis` on count as one.
  function: The operator that a shared lowering applies, if it is not the one with the same name.
  kept: Whether the operator stays as it is in ONNX for onnxruntime, where its definition would be slower.
  kept_from_size: With a first operand of fewer elements, the definition is as fast and loses fewer digits.
  kept_unless_native: Whether only those forms of the operator are kept that the IR doesn't have.
  kept_without: The inputs and outputs with which onnxruntime's kernel strays from the definition.
  per_group: Whether the scale and the bias have one entry per group rather than per channel.
  reads_narrow_types: Whether an operand may be a weight of a type such as int4 or bfloat16.
  simplified: Whether a normalization leaves out the mean.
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
  - {op: [Identity, Optional, OptionalGetElement], ir: Identity}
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
  - {op: [BitwiseAnd, BitwiseOr, BitwiseXor], lower: variadic, inputs: [rest]}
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
  - {op: Mod, lower: mod, inputs: [A, B], attrs: {fmod: ~}}
  - {op: Where, ir: Where, inputs: [condition, A, B]}
  # `narrow_type` is not ONNX's. The decoder sets it to the type of a narrow weight that the operator reads.
  - {op: Cast, lower: cast, attrs: {to: ~, narrow_type: ~}, with: {reads_narrow_types: true},
     ignore: &float8 {only for results in 8-bit floats: [saturate, round_mode]}}
  - {op: BitCast, lower: bit_cast, attrs: {to: ~}, with: &kept {kept: true}}
  - {op: CastLike, lower: cast_like, inputs: [X, model], ignore: *float8}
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
  - {op: Swish, lower: swish, attrs: {alpha: 1.0}}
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
  - op: [QuantizeLinear, com.microsoft.QuantizeLinear]
    lower: quantize
    inputs: [X, scale, zero_point]
    attrs: {axis: 1, block_size: 0, output_dtype: 0, precision: 0, saturate: 1, narrow_type: ~}
    with: &quantization {reads_narrow_types: true, kept_unless_native: true}
  - {op: [DequantizeLinear, com.microsoft.DequantizeLinear], lower: dequantize, inputs: [X, scale, zero_point],
     attrs: {axis: 1, block_size: 0, output_dtype: 0, narrow_type: ~}, with: *quantization}
  - {op: DynamicQuantizeLinear, lower: dynamic_quantize, outputs: [Y, scale, zero_point], with: *kept}
  - {op: MatMulInteger, lower: integer_matmul, inputs: [A, B, a_zero, b_zero], with: *kept}
  - {op: QLinearMatMul, lower: quantized_matmul, with: *kept,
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
  - {op: Range, lower: range, inputs: [start, limit, delta], ignore: {it is computed precisely anyway: stash_type}}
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
  - {op: ScatterND, lower: scatter_nd, inputs: [X, indices, updates], attrs: {reduction: none}}
  - {op: Slice, lower: slice, inputs: [X, starts, ends, axes, steps],
     attrs: {starts: ~, ends: ~, axes: ~, steps: ~}}

  # Along axes
  - {op: [ArgMax, ArgMin], lower: best_index, attrs: {axis: 0, keepdims: ~, select_last_index: 0}}
  - {op: CumSum, lower: cumulative_sum, inputs: [X, axis], attrs: &cumulative {axis: ~, exclusive: 0, reverse: 0}}
  - {op: CumProd, lower: cumulative_sum, inputs: [X, axis], attrs: *cumulative, with: *kept}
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
  - {op: DFT, until: 19, lower: fourier, inputs: [X, length], attrs: {length: ~, axis: 1, inverse: 0, onesided: 0},
     with: &large {kept: true, kept_from_size: 4096}}
  - {op: DFT, since: 20, lower: fourier, inputs: [X, length, axis],
     attrs: {length: ~, axis: -2, inverse: 0, onesided: 0}, with: *large}
  - {op: STFT, lower: short_time_fourier, inputs: [X, step, window, length],
     attrs: {step: ~, length: ~, onesided: 1}, with: *large}
  - {op: MelWeightMatrix, lower: mel_weights, inputs: [mel_bins, length, sample_rate, low, high],
     attrs: {output_datatype: 1}}
  - op: TfIdfVectorizer
    lower: tf_idf
    attrs: {pool_int64s: ~, ngram_counts: ~, ngram_indexes: ~, min_gram_length: ~, max_gram_length: ~,
            max_skip_count: ~, mode: ~, weights: ~}
    with: *kept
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
  - op: DeformConv
    lower: deformable_conv
    inputs: [X, W, offsets, B, mask]
    attrs: {strides: [1, 1], dilations: [1, 1], pads: [0, 0, 0, 0], group: 1, offset_group: 1}
    ignore: *kernel
    with: *kept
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
     attrs: {image_shape: ~, block_shape: ~, strides: ~, pads: ~, dilations: ~}, with: *kept}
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
  - {op: RMSNormalization, lower: rms_normalization, inputs: [X, scale],
     attrs: &rms {axis: -1, epsilon: 1.0e-5, stash_type: 1}, with: *kept}
  # onnxruntime adds this to the standard domain, where ONNX's checker rejects it. It fuses the definition again.
  - {op: SimplifiedLayerNormalization, lower: rms_normalization, inputs: [X, scale], attrs: *rms}
  - {op: Det, lower: determinant, with: *kept}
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

  # Attention
  - op: Attention
    lower: attention
    inputs: [Q, K, V, mask, past_key, past_value, key_lengths]
    outputs: [Y, present_key, present_value, scores]
    attrs: {q_num_heads: ~, kv_num_heads: ~, scale: ~, is_causal: 0, softcap: 0.0, qk_matmul_output_mode: 0}
    ignore: {the softmax is computed in at least float32: softmax_precision}
    with: {kept: true, kept_without: [key_lengths, scores]}
  - {op: RotaryEmbedding, lower: rotary_embedding, inputs: [X, cos, sin, positions],
     attrs: {interleaved: 0, num_heads: 0, rotary_embedding_dim: 0}, with: *kept}
  - {op: TensorScatter, lower: tensor_scatter, inputs: [cache, update, starts], attrs: {axis: -2, mode: linear},
     with: *kept}
  - op: LinearAttention
    lower: linear_attention
    inputs: [Q, K, V, past_state, decay, beta]
    outputs: [Y, present_state]
    attrs: {q_num_heads: ~, kv_num_heads: ~, scale: 0.0, update_rule: gated_delta}
    ignore: {it only tunes kernels: chunk_size}
  - {op: CausalConvWithState, lower: causal_conv, inputs: [X, W, B, past_state], outputs: [Y, present_state],
     attrs: {activation: none}}

  # Images and boxes
  - {op: GridSample, lower: grid_sample, inputs: [X, grid],
     attrs: {mode: {words: {linear: bilinear, bicubic: cubic}}, padding_mode: zeros, align_corners: 0},
     with: {kept_unless_native: true}}
  - {op: ImageDecoder, refuse: onnxruntime has no kernel for it; decode the image before the model}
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
    with: {kept_unless_native: true}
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
  - {op: SequenceMap, lower: sequence_map, inputs: [rest], outputs: [rest]}
  - {op: SequenceLength, ir: SequenceLength}

  # What onnxruntime's optimizers write
  - {op: com.microsoft.Gelu, ir: Gelu, with: *kept}
  - {op: com.microsoft.BiasGelu, lower: biased_gelu, inputs: [X, bias], with: *kept}
  - {op: com.microsoft.FastGelu, lower: biased_gelu, inputs: [X, bias], with: {kept: true, approximate: tanh}}
  - {op: com.microsoft.QuickGelu, lower: swish, attrs: {alpha: 1.702}, with: *kept}
  - {op: com.microsoft.SkipLayerNormalization, lower: skip_normalization, inputs: [X, skip, scale, B, bias],
     outputs: &skip [Y, mean, invStdDev, sum], attrs: {epsilon: 1.0e-12}, with: *kept}
  - {op: com.microsoft.SkipSimplifiedLayerNormalization, lower: skip_normalization, inputs: [X, skip, scale, bias],
     outputs: *skip, attrs: {epsilon: 1.0e-12}, with: {kept: true, simplified: true}}
  - op: com.microsoft.EmbedLayerNormalization
    lower: embed_normalization
    inputs: [ids, segments, words, position_table, segment_table, scale, B, mask, positions]
    outputs: [Y, lengths, sum]
    attrs: {epsilon: 1.0e-12}
    ignore: {the CPU kernel always gives lengths: mask_index_type}
    with: *kept
  - {op: com.microsoft.FusedMatMul, lower: fused_matmul, inputs: [A, B],
     attrs: {alpha: 1.0, transA: 0, transB: 0, transBatchA: 0, transBatchB: 0}, with: *kept}
  - op: com.microsoft.FusedGemm
    lower: fused_gemm
    inputs: [A, B, C]
    attrs: {alpha: 1.0, beta: 1.0, transA: 0, transB: 0, activation: ~, activation_alpha: ~, activation_beta: ~,
            activation_gamma: ~}
    with: *kept
  - op: com.microsoft.FusedConv
    lower: fused_conv
    inputs: [X, W, B, Z]
    attrs: {strides: ~, pads: ~, dilations: ~, group: 1, auto_pad: NOTSET, activation: ~, activation_params: ~}
    ignore: *kernel
    with: {kept: true, function: Conv}
  - op: com.microsoft.Attention
    lower: self_attention
    inputs: [X, weights, bias, mask, past, attention_bias]
    outputs: [Y, present]
    attrs: &self_attention {num_heads: ~, scale: ~, unidirectional: 0, mask_filter_value: -10000.0,
                            qkv_hidden_sizes: ~, do_rotary: 0, past_present_share_buffer: 0}
    with: *kept
  - op: com.microsoft.MultiHeadAttention
    lower: multi_head_attention
    inputs: [Q, K, V, bias, mask, attention_bias, past_key, past_value]
    outputs: [Y, present_key, present_value]
    attrs: {num_heads: ~, scale: ~, unidirectional: 0, mask_filter_value: -10000.0}
    with: *kept
  - op: com.microsoft.GroupQueryAttention
    lower: group_query_attention
    inputs: [Q, K, V, past_key, past_value, last_positions, total_length, cos, sin, positions, attention_bias]
    outputs: [Y, present_key, present_value]
    attrs: {num_heads: ~, kv_num_heads: ~, scale: ~, softcap: 0.0, do_rotary: 0, rotary_interleaved: 0,
            local_window_size: -1, causal: 1, qk_output: 0}
    with: *kept
  - {op: com.microsoft.RotaryEmbedding, lower: rotary_embedding, inputs: [X, positions, cos, sin],
     attrs: {interleaved: 0, num_heads: 0, rotary_embedding_dim: 0, scale: 1.0, is_packed_batching: 0}, with: *kept}

  # What onnxruntime's quantizers write
  - {op: com.microsoft.QLinearAdd, lower: quantized_function, with: {kept: true, function: Add},
     inputs: &two_quantized [X, X_scale, X_zero, B, B_scale, B_zero, y_scale, y_zero]}
  - {op: com.microsoft.QLinearMul, lower: quantized_function, inputs: *two_quantized, with: {kept: true, function: Mul}}
  - {op: com.microsoft.QLinearWhere, lower: quantized_function, with: {kept: true, function: Where},
     inputs: [condition, X, X_scale, X_zero, B, B_scale, B_zero, y_scale, y_zero]}
  - {op: com.microsoft.QLinearSigmoid, lower: quantized_function, with: {kept: true, function: Sigmoid},
     inputs: &one_quantized [X, X_scale, X_zero, y_scale, y_zero]}
  - {op: com.microsoft.QLinearLeakyRelu, lower: quantized_function, inputs: *one_quantized, attrs: {alpha: ~},
     with: {kept: true, function: LeakyRelu}}
  - {op: com.microsoft.QLinearGlobalAveragePool, lower: quantized_function, inputs: *one_quantized,
     attrs: {channels_last: 0}, with: {kept: true, function: GlobalAveragePool}}
  - op: com.microsoft.QLinearAveragePool
    lower: quantized_function
    inputs: *one_quantized
    attrs: {channels_last: 0, kernel_shape: ~, strides: ~, pads: ~, auto_pad: NOTSET, count_include_pad: 0, ceil_mode: 0}
    with: {kept: true, function: AveragePool}
  - {op: com.microsoft.QLinearSoftmax, lower: quantized_softmax, inputs: *one_quantized, attrs: {axis: -1, opset: ~},
     with: *kept}
  - {op: com.microsoft.QLinearConcat, lower: quantized_concat, inputs: [y_scale, y_zero, rest], attrs: {axis: ~},
     with: *kept}
  - {op: com.microsoft.QGemm, lower: quantized_gemm, attrs: {alpha: 1.0, transA: 0, transB: 0}, with: *kept,
     inputs: [A, a_scale, a_zero, B, b_scale, b_zero, C, y_scale, y_zero]}
  - {op: com.microsoft.QAttention, lower: self_attention, outputs: [Y, present], attrs: *self_attention, with: *kept,
     inputs: [X, weights, bias, x_scale, weights_scale, mask, x_zero, weights_zero, past]}
  - {op: com.microsoft.DynamicQuantizeMatMul, lower: integer_matmul_to_float, inputs: [A, B, b_scale, b_zero, bias],
     with: *kept}
  - {op: com.microsoft.MatMulIntegerToFloat, lower: integer_matmul_to_float, with: *kept,
     inputs: [A, B, a_scale, b_scale, a_zero, b_zero, bias]}
  - op: com.microsoft.DynamicQuantizeLSTM
    lower: dynamic_lstm
    inputs: [X, W, R, B, lengths, initial_h, initial_c, P, W_scale, W_zero, R_scale, R_zero]
    outputs: [Y, Y_h, Y_c]
    attrs: {hidden_size: ~, direction: forward, input_forget: 0}
    with: *kept
  - op: com.microsoft.MatMulNBits
    lower: matmul_of_few_bits
    inputs: [A, B, scales, zero_points, groups, bias]
    attrs: {K: ~, N: ~, bits: 4, block_size: ~, weight_prepacked: 0}
    ignore: {it only allows rounding: accuracy_level}
    with: *kept
  - op: com.microsoft.GatherBlockQuantized
    lower: gather_of_few_bits
    inputs: [data, indices, scales, zero_points]
    attrs: {bits: 4, block_size: 128, gather_axis: 0, quantize_axis: 1, narrow_type: ~}
    with: {kept: true, reads_narrow_types: true}
