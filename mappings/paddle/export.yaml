# The Paddle operators that we write, and the IR operators that each implements.
# docs/adding-an-operator.md explains the keys.
#
# `types` and `max_rank` are what the CPU kernels of both 2.6.2 and 3.3.1 accept. Narrower element
# types are promoted. The rules in backends/paddle/rewrite/ first rewrite any other unsupported
# case.

type_sets:
  floats: [float32, float64]
  numbers: [float32, float64, int32, int64]
  but_half: [float32, float64, int32, int64, bool, int8, uint8]
  lite_numbers: [float32, int32, int64]
  lite_tensors: [float32, int32, int64, bool]

ops:
  # One operand
  - {ir: Abs, op: abs, lite: float32, types: numbers}
  - {ir: Acos, op: acos, types: floats}
  - {ir: Acosh, op: acosh, types: floats}
  - {ir: Asin, op: asin, types: floats}
  - {ir: Asinh, op: asinh, types: floats}
  - {ir: Atan, op: atan, types: floats}
  - {ir: Atanh, op: atanh, types: floats}
  - {ir: Ceil, op: ceil, types: floats}
  - {ir: Cos, op: cos, lite: float32, types: floats}
  - {ir: Cosh, op: cosh, types: floats}
  - {ir: Erf, op: erf, lite: float32, types: floats}
  - {ir: Exp, op: exp, lite: float32, types: floats}
  - {ir: Floor, op: floor, lite: float32, types: floats}
  - {ir: IsNaN, op: isnan_v2, pir: isnan, types: floats}
  - {ir: Log, op: log, lite: float32, types: floats}
  - {ir: Not, op: logical_not, lite: bool}
  - {ir: Reciprocal, op: reciprocal, lite: float32, types: floats}
  - {ir: Sign, op: sign, types: numbers}
  - {ir: Sin, op: sin, lite: float32, types: floats}
  - {ir: Sinh, op: sinh, types: floats}
  - {ir: Sqrt, op: sqrt, lite: float32, types: floats}
  - {ir: Tan, op: tan, types: floats}
  # A .pdmodel's `round` rounds ties away from zero in 2.6, and to even in 3.3.
  - {ir: Round, op: round, only: json, types: floats, attrs: {decimals: 0}}
  - {ir: [Cast, DequantizeLinear], op: cast, lite: [], emit: cast,
     attrs: {in_dtype: dtype, out_dtype: dtype, use_mkldnn: false},
     pir_attrs: {dtype: {kind: dtype, from: out_dtype}}}
  - {op: scale, lite: float32, attrs: {scale: float, bias: float, bias_after_scale: true},
     pir_inputs: [X, scale], pir_attrs: {bias: float, bias_after_scale: true}}
  - {op: pow, attrs: {factor: float}, pir_attrs: {y: {kind: double, from: factor}}}
  - {ir: QuantizeLinear, op: quantize_linear, only: protobuf, emit: quantization,
     inputs: &scaled [X, Scale, ZeroPoint], outputs: [Y],
     attrs: &levels {quant_axis: int, bit_length: 8, round_type: 0, is_test: true}}
  - {op: dequantize_linear, only: protobuf, inputs: *scaled, outputs: [Y], attrs: *levels}
  - {op: assign, lite: lite_tensors}
  - {op: assign_, only: json}

  # Activations
  - {ir: Relu, op: relu, lite: float32, types: floats}
  - {ir: Sigmoid, op: sigmoid, lite: float32, types: floats}
  - {ir: Softsign, op: softsign, types: floats}
  - {ir: Tanh, op: tanh, lite: float32, types: floats}
  - {ir: Elu, op: elu, lite: float32, types: floats, attrs: {alpha: float}}
  - {ir: Selu, op: selu, types: floats, attrs: {alpha: float, scale: {kind: float, from: gamma}}}
  - {ir: Gelu, op: gelu, lite: float32, types: floats, attrs: {approximate: flag}, words: {none: false, tanh: true}}
  - {ir: HardSigmoid, op: hard_sigmoid, lite: float32, pir: hardsigmoid, types: floats,
     attrs: {slope: {kind: float, from: alpha}, offset: {kind: float, from: beta}}}
  - {ir: HardSwish, op: hard_swish, lite: float32, pir: hardswish, types: floats,
     attrs: {threshold: 6.0, scale: 6.0, offset: 3.0}, pir_attrs: {}}
  - {ir: LeakyRelu, op: leaky_relu, lite: float32, types: floats, attrs: {alpha: float},
     pir_attrs: {negative_slope: {kind: double, from: alpha}}}
  - {ir: Softplus, op: softplus, lite: float32, types: floats, attrs: {beta: 1.0, threshold: 20.0},
     pir_attrs: {beta: {kind: double, value: 1}, threshold: {kind: double, value: 20}}}
  - {ir: Clip, op: clip, lite: float32, emit: clip, types: floats, attrs: {min: float, max: float},
     pir_inputs: [X, min, max], pir_attrs: {}}
  - {op: relu6, lite: float32, attrs: {threshold: 6.0}, pir_attrs: {}}
  - {op: silu, lite: float32}
  - {ir: PRelu, op: prelu, lite: float32, emit: prelu, types: floats, inputs: [X, Alpha],
     attrs: {mode: text, data_format: NCHW}}
  - {ir: Softmax, op: softmax, lite: float32, types: floats, attrs: {axis: int}}

  # Two operands
  - {ir: Add, op: elementwise_add, lite: lite_numbers, pir: add, emit: arithmetic, types: numbers, inputs: &pair [X, Y],
     attrs: {axis: int}, defaults: {axis: -1}, pir_attrs: {}}
  - {ir: Sub, op: elementwise_sub, lite: lite_numbers, pir: subtract, emit: arithmetic, types: numbers, inputs: *pair,
     attrs: &aligned {axis: -1}, pir_attrs: {}}
  - {ir: Mul, op: elementwise_mul, lite: lite_numbers, pir: multiply, emit: arithmetic, types: numbers, inputs: *pair,
     attrs: *aligned, pir_attrs: {}}
  - {ir: Div, op: elementwise_div, lite: lite_numbers, pir: divide, types: numbers, inputs: *pair, attrs: *aligned, pir_attrs: {}}
  - {ir: Max, op: elementwise_max, lite: float32, pir: maximum, types: numbers, inputs: *pair, attrs: *aligned, pir_attrs: {}}
  - {ir: Min, op: elementwise_min, lite: float32, pir: minimum, types: numbers, inputs: *pair, attrs: *aligned, pir_attrs: {}}
  - {ir: Mod, op: elementwise_mod, lite: [int32, int64], pir: remainder, types: numbers, inputs: *pair, attrs: *aligned, pir_attrs: {}}
  - {ir: Pow, op: elementwise_pow, lite: float32, emit: arithmetic, types: numbers, inputs: *pair,
     attrs: *aligned, pir_attrs: {}}
  - {ir: Equal, op: equal, lite: lite_numbers, types: numbers, inputs: *pair,
     attrs: &compared {axis: -1, force_cpu: false}, pir_attrs: {}}
  - {ir: Greater, op: greater_than, lite: lite_numbers, types: numbers, inputs: *pair, attrs: *compared, pir_attrs: {}}
  - {ir: GreaterOrEqual, op: greater_equal, lite: lite_numbers, types: numbers, inputs: *pair, attrs: *compared, pir_attrs: {}}
  - {ir: Less, op: less_than, lite: lite_numbers, types: numbers, inputs: *pair, attrs: *compared, pir_attrs: {}}
  - {ir: LessOrEqual, op: less_equal, lite: lite_numbers, types: numbers, inputs: *pair, attrs: *compared, pir_attrs: {}}
  - {ir: And, op: logical_and, lite: bool, inputs: *pair}
  - {ir: Or, op: logical_or, lite: bool, inputs: *pair}
  - {ir: Xor, op: logical_xor, lite: bool, inputs: *pair}
  - {ir: BitwiseAnd, op: bitwise_and, inputs: *pair}
  - {ir: BitwiseOr, op: bitwise_or, inputs: *pair}
  - {ir: BitwiseXor, op: bitwise_xor, inputs: *pair}
  - {ir: Where, op: where, lite: lite_numbers, typed: 1, types: numbers, inputs: [Condition, X, Y]}
  - {ir: MatMul, op: matmul_v2, lite: float32, pir: matmul, types: numbers, inputs: *pair,
     attrs: {trans_x: false, trans_y: false}, pir_attrs: {transpose_x: false, transpose_y: false}}

  # New tensors
  - {op: full, only: json, inputs: [], attrs: {shape: shape, value: double, dtype: dtype, place: place}}
  - {op: full_int_array, only: json, inputs: [], attrs: {value: longs, dtype: dtype, place: place}}
  - op: fill_constant
    pir: full_with_tensor
    inputs: [ValueTensor, ShapeTensor]
    attrs: {shape: longs, dtype: dtype, value: 0.0, str_value: "", force_cpu: false, place_type: -1}
    pir_inputs: [ValueTensor, [ShapeTensor, shape]]
    pir_attrs: {dtype: dtype}
  - {ir: Range, op: range, lite: lite_numbers, pir: arange, types: numbers, inputs: [Start, End, Step],
     pir_attrs: {dtype: dtype, place: place}}
  - ir: RandomNormalLike
    op: gaussian_random
    lite: float32
    pir: gaussian
    emit: random
    gradient: false
    types: floats
    inputs: [ShapeTensor]
    attrs: {shape: {kind: longs, value: []}, mean: float, std: {kind: float, from: scale}, seed: 0, dtype: dtype}
    pir_attrs: {mean: float, std: {kind: float, from: scale}, seed: 0, dtype: dtype, place: place}
  - ir: RandomUniformLike
    op: uniform_random
    lite: float32
    pir: uniform
    emit: random
    gradient: false
    types: floats
    inputs: [ShapeTensor]
    attrs: {shape: {kind: longs, value: []}, min: {kind: float, from: low}, max: {kind: float, from: high},
            seed: 0, dtype: dtype, diag_num: 0, diag_step: 0, diag_val: 1.0}
    pir_inputs: [ShapeTensor, low, high]
    pir_attrs: {seed: 0, dtype: dtype, place: place}

  # Shapes and layout
  - {ir: Shape, op: shape, lite: lite_tensors, pir: shape64, emit: shape, types: but_half, inputs: [Input]}
  - {ir: Reshape, op: reshape2, lite: lite_tensors, pir: reshape, emit: reshape, inputs: [X, Shape, ShapeTensor], attrs: {shape: ints},
     outputs: &with_shape [Out, XShape], pir_inputs: [X, [Shape, shape]], pir_outputs: [Out], pir_attrs: {}}
  - {ir: [Squeeze, SqueezeOnes], op: squeeze2, lite: lite_tensors, pir: squeeze, types: but_half, max_rank: 6, attrs: {axes: ints},
     outputs: *with_shape, pir_inputs: [X, axes], pir_outputs: [Out], pir_attrs: {}}
  - {ir: Unsqueeze, op: unsqueeze2, lite: lite_tensors, pir: unsqueeze, types: but_half, max_rank: 6, attrs: {axes: ints},
     outputs: *with_shape, pir_inputs: [X, axes], pir_outputs: [Out], pir_attrs: {}}
  - {ir: Transpose, op: transpose2, lite: lite_numbers, pir: transpose, attrs: {axis: {kind: ints, from: perm}},
     outputs: *with_shape, pir_outputs: [Out], pir_attrs: {perm: ints}}
  - {ir: Concat, op: concat, lite: lite_numbers, emit: concat, lists: X, attrs: {axis: int}, pir_inputs: [X, axis], pir_attrs: {}}
  - {op: stack, only: json, lists: X, attrs: {axis: 0}}
  - {ir: Split, op: split, lite: lite_numbers, emit: split, lists: Out, attrs: {sections: ints, num: 0, axis: int},
     pir_inputs: [X, sections, axis], pir_attrs: {}}
  - {ir: Expand, op: expand_v2, lite: lite_numbers, pir: expand, emit: expand, max_rank: 6, inputs: [X, Shape],
     attrs: {shape: ints}, pir_inputs: [X, [Shape, shape]], pir_attrs: {}}
  - {ir: Tile, op: tile, lite: lite_numbers, emit: tile, types: [numbers, bool], max_rank: 6, inputs: [X, RepeatTimes],
     attrs: {repeat_times: ints}, pir_inputs: [X, [RepeatTimes, repeat_times]], pir_attrs: {}}
  - {ir: Pad, op: pad, lite: float32, emit: pad, types: numbers, max_rank: 6,
     attrs: {paddings: ints, pad_value: {kind: float, from: value}},
     pir_inputs: [X, value], pir_attrs: {paddings: ints}}
  - op: pad3d
    lite: float32
    attrs: {paddings: ints, mode: text, value: float, data_format: NCDHW}
    pir_inputs: [X, paddings]
    pir_attrs: {mode: text, pad_value: {kind: double, from: value}, data_format: NCDHW}
    words: {edge: replicate}

  # Indexing
  - ir: Slice
    op: slice
    lite: lite_numbers
    emit: slice
    types: [but_half, float16]
    max_rank: 6
    inputs: [Input, StartsTensor, EndsTensor]
    attrs: {axes: ints, starts: ints, ends: ints, infer_flags: ints, decrease_axis: ints}
    pir_inputs: [Input, [StartsTensor, starts], [EndsTensor, ends]]
    pir_attrs: {axes: longs, infer_flags: longs, decrease_axis: longs}
  - op: strided_slice
    lite: lite_numbers
    inputs: [Input]
    attrs: {axes: ints, starts: ints, ends: ints, strides: ints, infer_flags: ints, decrease_axis: ints}
    pir_inputs: [Input, starts, ends, strides]
    pir_attrs: {axes: ints}
  - {op: flip, lite: [float32, int64], attrs: {axis: ints}}
  - {ir: Gather, op: gather, lite: lite_numbers, emit: gather, types: numbers, inputs: [X, Index], attrs: {axis: int},
     pir_inputs: [X, Index, axis], pir_attrs: {}}
  - {op: lookup_table_v2, lite: float32, pir: embedding, inputs: [Ids, W], attrs: {padding_idx: &none {kind: long, value: -1}},
     pir_attrs: {padding_idx: *none, sparse: false}}
  - {op: index_select, only: json, inputs: [X, Index], attrs: {axis: int}}
  - {ir: GatherND, op: gather_nd, lite: lite_numbers, types: but_half, inputs: [X, Index]}
  - {ir: GatherElements, op: take_along_axis, types: numbers, inputs: [Input, Index], outputs: [Result],
     attrs: {Axis: {kind: int, from: axis}}, pir_attrs: {axis: int}}
  - ir: ScatterElements
    op: put_along_axis
    types: numbers
    inputs: [Input, Index, Value]
    outputs: [Result]
    attrs: {Axis: {kind: int, from: axis}, Reduce: {kind: text, from: reduction}, Include_self: true}
    pir_attrs: {axis: int, reduce: {kind: text, from: reduction}, include_self: true}
    words: {none: assign, max: amax, min: amin}
  - {ir: ScatterND, op: scatter_nd_add, lite: lite_numbers, emit: scatter, types: numbers, inputs: [X, Index, Updates]}
  - {op: scatter, inputs: [X, Ids, Updates], attrs: {overwrite: true}}
  - {ir: NonZero, op: where_index, lite: lite_tensors, pir: nonzero, emit: nonzero, types: [numbers, bool], inputs: [Condition]}

  # Along axes
  - ir: ReduceSum
    op: reduce_sum
    lite: lite_numbers
    pir: sum
    emit: reduce
    types: numbers
    # Without a `dtype`, Paddle sums int32 into int64.
    attrs: {dim: ints, keep_dim: &keep {kind: flag, from: keepdims}, reduce_all: flag, in_dtype: dtype,
            out_dtype: {kind: dtype, from: dtype}}
    pir_inputs: [X, dim]
    pir_attrs: {keepdim: *keep, dtype: dtype}
  - {ir: ReduceMean, op: reduce_mean, lite: float32, pir: mean, emit: reduce, types: floats,
     attrs: &reduction {dim: ints, keep_dim: *keep, reduce_all: flag, in_dtype: -1, out_dtype: -1},
     pir_inputs: [X, dim], pir_attrs: {keepdim: *keep}}
  - {ir: ReduceMax, op: reduce_max, lite: lite_numbers, pir: max, emit: reduce, types: numbers, attrs: *reduction,
     pir_inputs: [X, dim], pir_attrs: {keepdim: *keep}}
  - {ir: ReduceMin, op: reduce_min, lite: lite_numbers, pir: min, emit: reduce, types: numbers, attrs: *reduction,
     pir_inputs: [X, dim], pir_attrs: {keepdim: *keep}}
  - {ir: ReduceProd, op: reduce_prod, lite: lite_numbers, pir: prod, emit: reduce, types: numbers, attrs: *reduction,
     pir_inputs: [X, dim], pir_attrs: {keepdim: *keep, reduce_all: flag}}
  - {ir: ArgMax, op: arg_max, pir: argmax, types: numbers, max_rank: 6,
     attrs: &arg {axis: long, keepdims: flag, flatten: false, dtype: dtype},
     pir_inputs: [X, axis], pir_attrs: &pir_arg {keepdims: flag, flatten: false, dtype: dtype}}
  - {ir: ArgMin, op: arg_min, pir: argmin, types: numbers, max_rank: 6, attrs: *arg,
     pir_inputs: [X, axis], pir_attrs: *pir_arg}
  - {ir: CumSum, op: cumsum, lite: lite_numbers, types: numbers, attrs: {axis: int, flatten: false, exclusive: flag, reverse: flag},
     pir_inputs: [X, axis], pir_attrs: {flatten: false, exclusive: flag, reverse: flag}}
  - {ir: TopK, op: top_k_v2, lite: lite_numbers, pir: topk, emit: top_k, types: numbers, inputs: [X, K], outputs: [Out, Indices],
     attrs: {k: int, axis: int, largest: flag, sorted: true},
     pir_inputs: [X, [K, k]], pir_attrs: {axis: int, largest: flag, sorted: true}}
  - {op: argsort, only: lite, lite: lite_numbers, outputs: [Out, Indices],
     attrs: {axis: int, descending: {kind: flag, from: largest}}}
  - ir: Unique
    op: unique
    emit: unique
    gradient: false
    types: numbers
    outputs: [Out, Indices, Index, Counts]
    attrs: {return_index: true, return_inverse: true, return_counts: true, axis: ints, dtype: dtype,
            is_sorted: true}

  # Convolutions and pools
  - {ir: Conv, op: conv2d, lite: float32, emit: conv, types: floats, inputs: &filtered [Input, Filter], outputs: [Output],
     attrs: &conv {strides: ints, paddings: ints, padding_algorithm: text, dilations: ints,
                   groups: &groups {kind: int, from: group}, data_format: text}}
  - {op: depthwise_conv2d, lite: float32, inputs: *filtered, outputs: [Output], attrs: *conv}
  - {op: conv3d, inputs: *filtered, outputs: [Output], attrs: *conv}
  - ir: ConvTranspose
    op: conv2d_transpose
    lite: float32
    emit: conv
    types: floats
    inputs: *filtered
    outputs: [Output]
    attrs: &transposed {strides: ints, paddings: ints, output_padding: ints, output_size: ints,
                        padding_algorithm: text, dilations: ints, groups: *groups, data_format: NCHW}
    pir_inputs: [Input, Filter, output_size]
    pir_attrs: {strides: ints, paddings: ints, output_padding: ints, padding_algorithm: text,
                dilations: ints, groups: *groups, data_format: NCHW}
  - {op: conv3d_transpose, inputs: *filtered, outputs: [Output], attrs: *transposed}
  - ir: [AdaptivePool, AveragePool, MaxPool]
    op: pool2d
    lite: float32
    emit: pool
    types: floats
    attrs: &pool {ksize: ints, strides: ints, paddings: ints, padding_algorithm: text, pooling_type: text,
                  adaptive: flag, exclusive: flag, global_pooling: false, ceil_mode: false, data_format: text,
                  use_cudnn: true}
    pir_inputs: [X, ksize]
    pir_attrs: {strides: longs, paddings: longs, padding_algorithm: text, pooling_type: text, adaptive: flag,
                exclusive: flag, global_pooling: false, ceil_mode: false, data_format: text}
  - op: pool3d
    attrs: *pool
    pir_attrs: {kernel_size: {kind: longs, from: ksize}, strides: longs, paddings: longs,
                padding_algorithm: text, pooling_type: text, adaptive: flag, exclusive: flag,
                global_pooling: false, ceil_mode: false, data_format: text}

  # Normalization
  - ir: BatchNormalization
    op: batch_norm
    lite: float32
    emit: batch_norm
    types: floats
    inputs: [X, Scale, Bias, Mean, Variance]
    outputs: [Y, MeanOut, VarianceOut, SavedMean, SavedVariance]
    attrs: {epsilon: float, momentum: 0.9, is_test: true, use_global_stats: true,
            trainable_statistics: false, data_layout: NCHW}
    pir_inputs: [X, Mean, Variance, Scale, Bias]
    pir_outputs: [Y, MeanOut, VarianceOut, SavedMean, SavedVariance, ReserveSpace]
    pir_attrs: {epsilon: float, momentum: 0.9, is_test: true, use_global_stats: true,
                trainable_statistics: false, data_format: NCHW}
  - {ir: InstanceNormalization, op: instance_norm, lite: float32, types: floats, inputs: [X, Scale, Bias],
     outputs: [Y, SavedMean, SavedVariance], attrs: {epsilon: float}}
  - {ir: LayerNormalization, op: layer_norm, lite: float32, types: floats, inputs: [X, Scale, Bias],
     outputs: [Y, Mean, Variance], attrs: {epsilon: float, begin_norm_axis: {kind: int, from: axis}}}
  - {ir: LRN, op: lrn, emit: lrn, types: float32, outputs: [Out, MidOut],
     attrs: {n: {kind: int, from: size}, k: {kind: float, from: bias}, alpha: float, beta: float,
             data_format: NCHW}}

  # Recurrent layers
  - ir: [GRU, LSTM, RNN]
    op: rnn
    emit: rnn
    types: floats
    inputs: [Input, PreState, WeightList, SequenceLength, DropoutStateIn]
    outputs: [Out, DropoutState, State, Reserve]
    lists: [PreState, WeightList, State]
    attrs: {mode: text, is_bidirec: flag, input_size: int, hidden_size: int, num_layers: 1,
            dropout_prob: 0.0, seed: 0, is_test: true}
    # Without dropout, `is_test` only says whether to keep what the gradient needs.
    pir_attrs: {mode: text, is_bidirec: flag, input_size: int, hidden_size: int, num_layers: 1,
                dropout_prob: 0.0, seed: 0, is_test: false}

  # Images and boxes
  - ir: Interpolate
    op: nearest_interp_v2
    lite: float32
    pir: nearest_interp
    emit: interpolate
    types: floats
    inputs: &sized [X, OutSize, SizeTensor, Scale]
    attrs: &resizing {out_d: int, out_h: int, out_w: int, scale: floats, interp_method: text,
                      align_corners: flag, align_mode: int, data_layout: NCHW}
    pir_attrs: &pir_resizing {out_d: int, out_h: int, out_w: int, scale: doubles, interp_method: text,
                              align_corners: flag, align_mode: int, data_format: NCHW}
  - {op: linear_interp_v2, pir: linear_interp, inputs: *sized, attrs: *resizing, pir_attrs: *pir_resizing}
  - {op: bilinear_interp_v2, lite: float32, pir: bilinear_interp, inputs: *sized, attrs: *resizing, pir_attrs: *pir_resizing}
  - {op: trilinear_interp_v2, pir: trilinear_interp, inputs: *sized, attrs: *resizing, pir_attrs: *pir_resizing}
  - {op: bicubic_interp_v2, pir: bicubic_interp, inputs: *sized, attrs: *resizing, pir_attrs: *pir_resizing}
  - {ir: GridSample, op: grid_sampler, lite: float32, pir: grid_sample, types: floats, inputs: [X, Grid], outputs: [Output],
     attrs: {mode: text, padding_mode: text, align_corners: flag}}
  - ir: RoiAlign
    op: roi_align
    lite: float32
    emit: roi_align
    types: floats
    inputs: [X, ROIs, RoisNum]
    attrs: {pooled_height: {kind: int, from: output_height}, pooled_width: {kind: int, from: output_width},
            spatial_scale: float, sampling_ratio: int,
            aligned: {kind: flag, from: coordinate_transformation_mode}}
    words: {half_pixel: true, output_half_pixel: false}
  - ir: MulticlassNms
    op: multiclass_nms3
    lite: float32
    emit: multiclass_nms
    gradient: false
    types: floats
    inputs: [BBoxes, Scores, RoisNum]
    outputs: [Out, Index, NmsRoisNum]
    attrs: {score_threshold: float, nms_top_k: {kind: int, from: candidates},
            keep_top_k: {kind: int, from: survivors}, nms_threshold: {kind: float, from: iou_threshold},
            normalized: flag, nms_eta: {kind: float, from: eta}, background_label: {kind: int, from: background}}

  # Control flow
  - {ir: If, op: conditional_block, lite: [], pir: if, emit: if, inputs: [Cond, Input], outputs: [Out, Scope],
     attrs: {is_scalar_condition: true}, pir_attrs: {}}
  - {op: select_input, lite: [], only: protobuf, inputs: [X, Mask]}
  - {ir: Loop, op: while, lite: [], emit: loop, inputs: [Condition, X], outputs: [Out, StepScopes],
     attrs: {is_test: true}, pir_attrs: {}}

  # Tensor arrays
  - {ir: SequenceEmpty, op: create_array, lite: [], emit: sequence_empty, inputs: [], attrs: {dtype: dtype}}
  - {op: assign_array, only: json}
  - {ir: [SequenceErase, SequenceInsert], op: write_to_array, lite: [], pir: array_write_, emit: sequence_write,
     inputs: [X, I, Array], pir_inputs: [Array, X, I]}
  - {ir: SequenceAt, op: read_from_array, lite: [], pir: array_read, inputs: [X, I]}
  - {ir: SequenceLength, op: lod_array_length, lite: [], pir: array_length, emit: sequence_length}
  - {ir: ConcatFromSequence, op: tensor_array_to_tensor, lite: [], pir: array_to_tensor, emit: sequence_join,
     outputs: [Out, OutIndex], attrs: {axis: int, use_stack: {kind: flag, from: new_axis}}}
