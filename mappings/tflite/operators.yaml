# Maps each TFLite operator to an IR operator or a lowering. docs/adding-an-operator.md describes the
# keys that all import tables share, and mappings/nnapi/operations.yaml the form of a signature.
#
#   id      The operator's code. A row without one is for the custom operator of that name.
#   since   For a custom operator, the lowest version that the row covers.
#   attrs   Its options and their defaults. frontends/tflite/file/schema.fbs names the built-in ones.
#   ir      The IR operator, which takes the real values of the operands. The option `activation` is
#           applied to its result.
#   lower   A function in frontends/android/lower/ or frontends/tflite/lower/, instead of `ir`.
#
# Results are quantized or cast to the type of their output.

switches:
  aligns_centres: Whether a resize may have both aligned corners and half-pixel centres.
  by_parts: It is linear, so complex operands are handled as two real ones.
  calls: The options that give the indices of its subgraphs.
  compares: It compares its two operands.
  complex: Its lowering handles complex tensors.
  decodes_boxes: It is a detector's last operator, which --nms none cuts in two.
  filter_order: The transpose that gives the filter the IR's layout.
  function: The IR operator that a shared lowering applies.
  hybrid: It takes quantized weights together with float data.
  keeps_scale: It works on the stored integers of its data, even if the output has another scale.
  nearest: Whether a resize takes the nearest pixel rather than interpolating linearly.
  no_axes_is_identity: Whether a reduction over no axes changes nothing.
  reads_integers: It needs the stored integers of quantized operands, even with --dequantize.
  reduction: How the rows of a segment are combined.
  resource: What it does with a resource variable, which is initialize, open, read or assign.
  states: The operands that it overwrites, in the order of its last results.
  struct: Its custom options are not a FlexBuffer, but these int32 fields.

ignore:
  the tensors have their own types: [bias_type, input_type, output_type]
  they only choose how a kernel rounds: [asymmetric_inputs, power_of_two_scales]
  they only describe the operands: [is_sorted, is_unique, validates]
  each runtime has its own generator: [seed, seed2]
  the plain form of a composite is its definition: [composite_*]
  LiteRT no longer reads them: [old_height, old_width]

groups:
  - &moves {keeps_scale: true, by_parts: true}
  - &raw {reads_integers: true}
  - &compares {compares: true}
  - &hybrid {hybrid: true}
  - &fused {activation: 0}
  - &scheme {from: padding, default: SAME, words: {SAME: 1, VALID: 2}}
  - &bias {name: bias, optional: true, trailing: true}
  - &operands {name: operands, variadic: true}
  - &conv_2d {scheme: *scheme, stride_w: 0, stride_h: 0, dilation_w: 1, dilation_h: 1, activation: 0}
  - &conv_3d {scheme: *scheme, stride_d: 0, stride_w: 0, stride_h: 0, dilation_d: 1, dilation_w: 1,
              dilation_h: 1, activation: 0}
  - &pool {scheme: *scheme, stride_w: 0, stride_h: 0, filter_w: 0, filter_h: 0, activation: 0}
  - &resize {align_corners: 0, half_pixel: 0}
  - &rnn [weights, recurrent_weights, bias, state]
  - &lstm [{name: input_to_input, optional: true}, input_to_forget, input_to_cell, input_to_output,
      {name: recurrent_to_input, optional: true}, recurrent_to_forget, recurrent_to_cell,
      recurrent_to_output, {group: [cell_to_input, cell_to_forget, cell_to_output, input_bias],
      optional: true}, forget_bias, cell_bias, output_bias,
      {group: [projection, projection_bias], optional: true}]
  - &states [output_state, cell_state]
  - &norms {group: [input_norm, forget_norm, cell_norm, output_norm], optional: true, trailing: true}
  - &aux_weights [{group: [aux_to_input, aux_to_forget, aux_to_cell, aux_to_output], optional: true}]
  - &mediapipe_pool {struct: [scheme, stride_w, stride_h, filter_w, filter_h, activation]}
  - &no_kernel LiteRT has no kernel for it, so nothing shows what it should compute
  - &strings it works on strings

ops:
  # Elementwise
  - {op: ABS, id: 101, signature: [x], ir: Abs}
  - {op: ADD, id: 0, signature: [a, b], attrs: *fused, ir: Add}
  - {op: ADD_N, id: 106, signature: [{name: terms, variadic: true}], lower: add_n, with: *raw}
  - {op: ATAN2, id: 156, signature: [y, x], lower: atan2}
  - {op: BITCAST, id: 159, signature: [x], lower: bitcast, with: *raw}
  - {op: BITWISE_XOR, id: 160, signature: [a, b], ir: BitwiseXor}
  - {op: BUCKETIZE, id: 147, signature: [x], attrs: {boundaries: []}, lower: bucketize}
  - {op: CAST, id: 53, signature: [x], lower: cast, with: {reads_integers: true, by_parts: true}}
  - {op: CEIL, id: 104, signature: [x], ir: Ceil}
  - {op: COS, id: 108, signature: [x], ir: Cos}
  - {op: DIV, id: 42, signature: [a, b], attrs: *fused, ir: Div}
  - {op: ELU, id: 111, signature: [x], ir: Elu}
  - {op: EQUAL, id: 71, signature: [a, b], ir: Equal, with: *compares}
  - {op: EXP, id: 47, signature: [x], ir: Exp}
  - {op: FLOOR, id: 8, signature: [x], ir: Floor}
  - {op: FLOOR_DIV, id: 90, signature: [a, b], lower: floor_divide}
  - {op: FLOOR_MOD, id: 95, signature: [a, b], lower: floor_modulo}
  - {op: GELU, id: 150, signature: [x], attrs: {approximate: 0}, lower: gelu}
  - {op: GREATER, id: 61, signature: [a, b], ir: Greater, with: *compares}
  - {op: GREATER_EQUAL, id: 62, signature: [a, b], ir: GreaterOrEqual, with: *compares}
  - {op: HARD_SWISH, id: 117, signature: [x], ir: HardSwish}
  - {op: LEAKY_RELU, id: 98, signature: [x], attrs: {alpha: 0.0}, ir: LeakyRelu}
  - {op: LESS, id: 58, signature: [a, b], ir: Less, with: *compares}
  - {op: LESS_EQUAL, id: 63, signature: [a, b], ir: LessOrEqual, with: *compares}
  - {op: LOG, id: 73, signature: [x], ir: Log}
  - {op: LOGICAL_AND, id: 86, signature: [a, b], ir: And}
  - {op: LOGICAL_NOT, id: 87, signature: [x], ir: Not}
  - {op: LOGICAL_OR, id: 84, signature: [a, b], ir: Or}
  - {op: LOGISTIC, id: 14, signature: [x], ir: Sigmoid}
  - {op: MAXIMUM, id: 55, signature: [a, b], ir: Max}
  - {op: MINIMUM, id: 57, signature: [a, b], ir: Min}
  - {op: MUL, id: 18, signature: [a, b], attrs: *fused, ir: Mul}
  - {op: NEG, id: 59, signature: [x], ir: Neg}
  - {op: NOT_EQUAL, id: 72, signature: [a, b], lower: not_equal, with: *compares}
  - {op: POW, id: 78, signature: [base, exponent], ir: Pow}
  - {op: PRELU, id: 54, signature: [x, alpha], lower: prelu}
  - {op: RELU, id: 19, signature: [x], ir: Relu}
  - {op: RELU6, id: 21, signature: [x], ir: Clip, operands: [x, {const: 0}, {const: 6}]}
  - {op: RELU_0_TO_1, id: 152, signature: [x], ir: Clip, operands: [x, {const: 0}, {const: 1}]}
  - {op: RELU_N1_TO_1, id: 20, signature: [x], ir: Clip, operands: [x, {const: -1}, {const: 1}]}
  - {op: RIGHT_SHIFT, id: 161, signature: [x, amount], lower: shift_right, with: *raw}
  - {op: ROUND, id: 116, signature: [x], ir: Round}
  - {op: RSQRT, id: 76, signature: [x], lower: rsqrt}
  - {op: SELECT, id: 64, signature: [condition, a, b], lower: select_rows}
  - {op: SELECT_V2, id: 123, signature: [condition, a, b], lower: select}
  - {op: SIGN, id: 158, signature: [x], ir: Sign}
  - {op: SIN, id: 66, signature: [x], ir: Sin}
  - {op: SQRT, id: 75, signature: [x], ir: Sqrt}
  - {op: SQUARE, id: 92, signature: [a], lower: square}
  - {op: SQUARED_DIFFERENCE, id: 99, signature: [a, b], lower: square}
  - {op: SUB, id: 41, signature: [a, b], attrs: *fused, ir: Sub}
  - {op: TANH, id: 28, signature: [x], ir: Tanh}

  # Quantization and sparse weights. The reader makes a sparse constant dense.
  - {op: DENSIFY, id: 124, signature: [x], lower: copy}
  - {op: DEQUANTIZE, id: 6, signature: [x], ir: Identity}
  - {op: FAKE_QUANT, id: 80, signature: [x], attrs: {low: 0.0, high: 0.0, bits: 0, narrow_range: 0},
     lower: fake_quantize}
  - {op: QUANTIZE, id: 114, signature: [x], lower: quantize}

  # Convolutions, pooling and matmul
  - {op: CONV_2D, id: 3, signature: [input, filter, *bias], attrs: *conv_2d, lower: convolution,
     with: {filter_order: [0, 3, 1, 2], hybrid: true}}
  - {op: DEPTHWISE_CONV_2D, id: 4, signature: [input, filter, *bias], attrs: *conv_2d,
     ignore: {the shapes give it: [multiplier]}, lower: convolution,
     with: {filter_order: [3, 0, 1, 2], hybrid: true}}
  - {op: CONV_3D, id: 132, signature: [input, filter, *bias], attrs: *conv_3d, lower: convolution,
     with: {filter_order: [4, 3, 0, 1, 2]}}
  - {op: TRANSPOSE_CONV, id: 67, signature: [shape, filter, input, *bias], attrs: *conv_2d,
     lower: transposed_convolution, with: {filter_order: [3, 0, 1, 2], hybrid: true}}
  - {op: CONV_3D_TRANSPOSE, id: 141, signature: [shape, filter, input, *bias], attrs: *conv_3d,
     lower: transposed_convolution, with: {filter_order: [4, 3, 0, 1, 2]}}
  - {op: AVERAGE_POOL_2D, id: 1, signature: [input], attrs: *pool, lower: average_pool,
     with: {keeps_scale: true}}
  - {op: L2_POOL_2D, id: 12, signature: [input], attrs: *pool, lower: l2_pool}
  - {op: MAX_POOL_2D, id: 17, signature: [input], attrs: *pool, lower: max_pool,
     with: {keeps_scale: true}}
  - {op: BATCH_MATMUL, id: 126, signature: [a, b], attrs: {transpose_a: 0, transpose_b: 0},
     lower: batch_matmul, with: *hybrid}
  - {op: FULLY_CONNECTED, id: 9, signature: [input, weights, *bias],
     attrs: {activation: 0, keep_rank: 0, weights_format: 0}, lower: fully_connected, with: *hybrid}

  # Along axes
  - {op: ARG_MAX, id: 56, signature: [x, axis], lower: arg_extreme, with: {function: ArgMax}}
  - {op: ARG_MIN, id: 79, signature: [x, axis], lower: arg_extreme, with: {function: ArgMin}}
  - {op: CUMSUM, id: 128, signature: [x, axis], attrs: {exclusive: 0, reverse: 0}, lower: cumsum}
  - {op: L2_NORMALIZATION, id: 11, signature: [x], attrs: *fused, lower: l2_normalization}
  - {op: LOCAL_RESPONSE_NORMALIZATION, id: 13, signature: [x],
     attrs: {radius: 0, bias: 0.0, alpha: 0.0, beta: 0.0}, lower: local_response_normalization}
  - {op: LOG_SOFTMAX, id: 50, signature: [x], lower: softmax, with: {function: LogSoftmax, beta: 1}}
  - {op: SOFTMAX, id: 25, signature: [x], attrs: {beta: 0.0}, lower: softmax, with: {function: Softmax}}
  - {op: MEAN, id: 40, signature: [x, axes], attrs: {keep: 0}, lower: reduce,
     with: {function: ReduceMean, no_axes_is_identity: true}}
  - {op: REDUCE_ALL, id: 140, signature: [x, axes], attrs: {keep: 0}, lower: reduce,
     with: {function: ReduceMin, no_axes_is_identity: true}}
  - {op: REDUCE_ANY, id: 91, signature: [x, axes], attrs: {keep: 0}, lower: reduce,
     with: {function: ReduceMax, no_axes_is_identity: true}}
  - {op: REDUCE_MAX, id: 82, signature: [x, axes], attrs: {keep: 0}, lower: reduce,
     with: {function: ReduceMax, no_axes_is_identity: true}}
  - {op: REDUCE_MIN, id: 89, signature: [x, axes], attrs: {keep: 0}, lower: reduce,
     with: {function: ReduceMin, no_axes_is_identity: true}}
  - {op: REDUCE_PROD, id: 81, signature: [x, axes], attrs: {keep: 0}, lower: reduce,
     with: {function: ReduceProd, no_axes_is_identity: true}}
  - {op: SUM, id: 74, signature: [x, axes], attrs: {keep: 0}, lower: reduce,
     with: {function: ReduceSum, no_axes_is_identity: true}}
  - {op: TOPK_V2, id: 48, signature: [x, k], lower: top_k, with: {keeps_scale: true}}
  - {op: UNIQUE, id: 103, signature: [x], lower: unique, with: *raw}

  # Shapes and layout
  - {op: BATCH_TO_SPACE_ND, id: 37, signature: [x, block, crops], lower: batch_to_space, with: *moves}
  - {op: BROADCAST_ARGS, id: 145, signature: [a, b], lower: broadcast_shapes}
  - {op: BROADCAST_TO, id: 130, signature: [x, shape], lower: broadcast_to, with: *moves}
  - {op: CONCATENATION, id: 2, signature: [{name: tensors, variadic: true}],
     attrs: {axis: 0, activation: 0}, lower: concatenation, with: *moves}
  - {op: DEPTH_TO_SPACE, id: 5, signature: [x], attrs: {block: 0}, lower: depth_to_space, with: *moves}
  - {op: DILATE, id: 203, signature: [x, dilations, fill], lower: dilate, with: *raw}
  - {op: EXPAND_DIMS, id: 70, signature: [x, axis], lower: expand_dims, with: *moves}
  - {op: FILL, id: 94, signature: [shape, value], lower: fill}
  - {op: MIRROR_PAD, id: 100, signature: [x, paddings], attrs: {mode: 0}, lower: mirror_pad, with: *moves}
  - {op: PACK, id: 83, signature: [{name: tensors, variadic: true}], attrs: {axis: 0},
     ignore: {the operands give it: [count]}, lower: pack, with: *moves}
  - {op: PAD, id: 34, signature: &pad [x, paddings, {name: value, optional: true, trailing: true}],
     lower: pad, with: *moves}
  - {op: PADV2, id: 60, signature: *pad, lower: pad, with: *moves}
  - {op: RANGE, id: 96, signature: [start, limit, step], lower: range}
  - {op: RANK, id: 110, signature: [x], lower: rank, with: {by_parts: true}}
  - {op: RESHAPE, id: 22, signature: [x, {name: shape, optional: true, trailing: true}],
     attrs: {new_shape: []}, lower: reshape, with: *moves}
  - {op: REVERSE_SEQUENCE, id: 112, signature: [x, lengths], attrs: {time_axis: 0, batch_axis: 0},
     lower: reverse_sequence, with: *moves}
  - {op: REVERSE_V2, id: 105, signature: [x, axis], lower: reverse, with: *moves}
  - {op: SHAPE, id: 77, signature: [x], lower: shape, with: {by_parts: true}}
  - {op: SPACE_TO_BATCH_ND, id: 38, signature: [x, block, paddings], lower: space_to_batch, with: *moves}
  - {op: SPACE_TO_DEPTH, id: 26, signature: [x], attrs: {block: 0}, lower: space_to_depth, with: *moves}
  - {op: SPLIT, id: 49, signature: [axis, x], attrs: {count: 0}, lower: split, with: *moves}
  - {op: SPLIT_V, id: 102, signature: [x, sizes, axis], attrs: {count: 0}, lower: split_by_sizes,
     with: *moves}
  - {op: SQUEEZE, id: 43, signature: [x], attrs: {axes: []}, lower: squeeze, with: *moves}
  - {op: TILE, id: 69, signature: [x, multiples], lower: tile, with: *moves}
  - {op: TRANSPOSE, id: 39, signature: [x, permutation], lower: transpose, with: *moves}
  - {op: UNPACK, id: 88, signature: [x], attrs: {count: 0, axis: 0}, lower: unpack, with: *moves}
  - {op: ZEROS_LIKE, id: 93, signature: [x], lower: zeros_like, with: *raw}

  # Indexing
  - {op: DYNAMIC_UPDATE_SLICE, id: 151, signature: [x, update, starts], lower: update_slice, with: *moves}
  - {op: EMBEDDING_LOOKUP, id: 7, signature: [indices, x], lower: embedding_lookup,
     with: {hybrid: true, reads_integers: true}}
  - {op: EMBEDDING_LOOKUP_SPARSE, id: 33, signature: [ids, indices, shape, weights, table],
     attrs: {combiner: 0}, lower: sparse_lookup}
  - {op: GATHER, id: 36, signature: [x, indices], attrs: {axis: 0, batch_dims: 0}, lower: gather,
     with: *moves}
  - {op: GATHER_ND, id: 107, signature: [x, indices], lower: gather_nd, with: *moves}
  - {op: HASHTABLE_LOOKUP, id: 10, signature: [lookups, keys, values], lower: hashtable_lookup}
  - {op: LSH_PROJECTION, id: 15, signature: [seeds, items, {name: weights, optional: true, trailing: true}],
     attrs: {kind: {default: UNKNOWN, words: {UNKNOWN: 0, DENSE: 2, SPARSE: 3}}}, lower: lsh_projection,
     with: *raw}
  - {op: MATRIX_DIAG, id: 113, signature: [diagonal], lower: matrix_diagonal, with: *raw}
  - {op: MATRIX_SET_DIAG, id: 115, signature: [x, diagonal], lower: set_diagonal}
  - {op: ONE_HOT, id: 85, signature: [indices, depth, "on", "off"], attrs: {axis: 0}, lower: one_hot,
     with: *raw}
  - {op: SCATTER_ND, id: 122, signature: [indices, updates, shape], lower: scatter_nd, with: *raw}
  - {op: SEGMENT_SUM, id: 125, signature: [x, ids], lower: segments, with: {reduction: add}}
  - {op: SLICE, id: 65, signature: [x, begin, size], lower: slice, with: *moves}
  - {op: SPARSE_TO_DENSE, id: 68, signature: [indices, shape, values, fill], lower: sparse_to_dense,
     with: *raw}
  - op: STRIDED_SLICE
    id: 45
    signature: [x, begin, end, strides]
    attrs: {begin_mask: 0, end_mask: 0, ellipsis_mask: 0, new_axis_mask: 0, shrink_mask: 0, end_is_offset: 0}
    lower: strided_slice
    with: *moves
  - {op: UNSORTED_SEGMENT_MAX, id: 154, signature: [x, ids, count], lower: segments, with: {reduction: max}}
  - {op: UNSORTED_SEGMENT_MIN, id: 157, signature: [x, ids, count], lower: segments, with: {reduction: min}}
  - {op: UNSORTED_SEGMENT_PROD, id: 153, signature: [x, ids, count], lower: segments, with: {reduction: mul}}
  - {op: UNSORTED_SEGMENT_SUM, id: 155, signature: [x, ids, count], lower: segments, with: {reduction: add}}
  - {op: WHERE, id: 109, signature: [condition], lower: true_indices, with: *raw}

  # Images and detection
  - {op: RESIZE_BILINEAR, id: 23, signature: [x, size], attrs: *resize, lower: resize,
     with: {keeps_scale: true}}
  - {op: RESIZE_NEAREST_NEIGHBOR, id: 97, signature: [x, size], attrs: *resize, lower: resize,
     with: {keeps_scale: true, nearest: true, aligns_centres: true}}
  - {op: NON_MAX_SUPPRESSION_V4, id: 120,
     signature: &nms [boxes, scores, max_boxes, iou_threshold, score_threshold], lower: nms}
  - {op: NON_MAX_SUPPRESSION_V5, id: 121, signature: [*nms, sigma], lower: nms}
  - op: TFLite_Detection_PostProcess
    signature: [deltas, scores, anchors]
    attrs:
      by_class: {from: use_regular_nms, default: 0}
      class_count: {from: num_classes}
      classes_per_box: {from: max_classes_per_detection}
      iou_threshold: {from: nms_iou_threshold}
      max_boxes: {from: max_detections}
      max_boxes_per_class: {from: detections_per_class, default: 100}
      score_threshold: {from: nms_score_threshold, default: 0.0}
      scale_y: {from: y_scale}
      scale_x: {from: x_scale}
      scale_h: {from: h_scale}
      scale_w: {from: w_scale}
    ignore:
      they are notes for the converter that made the file:
        [_output_quantized, _output_shapes, _output_types, _support_output_type_float_in_quantized_op]
    lower: detection_postprocess
    with: {decodes_boxes: true}

  # Signals and random numbers
  - {op: COMPLEX_ABS, id: 135, signature: [x], lower: magnitude, with: {complex: true}}
  - {op: IMAG, id: 133, signature: [x], lower: imaginary_part, with: {complex: true}}
  - {op: REAL, id: 134, signature: [x], lower: real_part, with: {complex: true}}
  - {op: RFFT2D, id: 131, signature: [x, lengths], lower: fourier, with: {complex: true}}
  - {op: MULTINOMIAL, id: 149, signature: [logits, count], lower: multinomial}
  - {op: RANDOM_STANDARD_NORMAL, id: 146, signature: [shape], lower: random,
     with: {function: RandomNormalLike}}
  - {op: RANDOM_UNIFORM, id: 148, signature: [shape], lower: random, with: {function: RandomUniformLike}}

  # Recurrent layers
  - {op: RNN, id: 24, signature: [input, *rnn], attrs: *fused, lower: rnn,
     with: {states: [state], hybrid: true}}
  - {op: UNIDIRECTIONAL_SEQUENCE_RNN, id: 35, signature: [input, *rnn],
     attrs: {activation: 0, time_major: 0}, lower: sequence_rnn, with: {states: [state], hybrid: true}}
  - op: BIDIRECTIONAL_SEQUENCE_RNN
    id: 46
    signature: [input, {group: *rnn, prefix: fw_}, {group: *rnn, prefix: bw_},
                {group: [aux_input, fw_aux_weights, bw_aux_weights], optional: true}]
    attrs: {activation: 0, time_major: 0, merge: 0}
    lower: bidirectional_rnn
    with: {states: [fw_state, bw_state], hybrid: true}
  - op: LSTM
    id: 16
    signatures:
      - [input, *lstm, *states, *norms]
      - [input, output_state, weights, bias, cell_state]
    attrs: {activation: 0, cell_clip: 0.0, projection_clip: 0.0, kernel: 0, hidden_scale: ~,
            hidden_zero_point: ~}
    lower: lstm_kernel
    with: {states: *states, hybrid: true}
  - op: UNIDIRECTIONAL_SEQUENCE_LSTM
    id: 44
    signature: [input, *lstm, *states, *norms]
    attrs: {activation: 0, cell_clip: 0.0, projection_clip: 0.0, time_major: 0, diagonal: 0,
            hidden_scale: ~, hidden_zero_point: ~}
    lower: sequence_lstm
    with: {states: *states, hybrid: true}
  - op: BIDIRECTIONAL_SEQUENCE_LSTM
    id: 52
    signature: [input, {group: *lstm, prefix: fw_}, {group: *lstm, prefix: bw_},
                {group: *states, prefix: fw_}, {group: *states, prefix: bw_},
                {name: aux_input, optional: true}, {group: *aux_weights, prefix: fw_},
                {group: *aux_weights, prefix: bw_}]
    attrs: {activation: 0, cell_clip: 0.0, projection_clip: 0.0, time_major: 1, merge: 0}
    lower: bidirectional_lstm
    with: {states: [fw_output_state, fw_cell_state, bw_output_state, bw_cell_state], hybrid: true}
  - {op: SVDF, id: 27, signature: [input, feature_weights, time_weights, {name: bias, optional: true}, state],
     attrs: {rank: 0, activation: 0}, lower: sliding_svdf, with: {states: [state], hybrid: true}}

  # Control flow and variables
  - {op: IF, id: 118, signature: [condition, *operands], lower: if,
     ignore: &called {its subgraphs are already attached: [subgraph, second_subgraph, subgraphs]},
     with: {calls: [subgraph, second_subgraph]}}
  - {op: WHILE, id: 119, signature: [*operands], lower: while, ignore: *called,
     with: {calls: [subgraph, second_subgraph]}}
  - {op: CALL_ONCE, id: 129, signature: [], lower: nothing, ignore: *called,
     with: {resource: initialize, calls: [subgraph]}}
  - {op: VAR_HANDLE, id: 142, signature: [], lower: nothing, with: {resource: open},
     ignore: {they only name the variable: [container, shared_name]}}
  - {op: READ_VARIABLE, id: 143, signature: [x], lower: copy, with: {resource: read}}
  - {op: ASSIGN_VARIABLE, id: 144, signature: [handle, x], lower: copy,
     with: {resource: assign, reads_integers: true}}

  # StableHLO
  - {op: STABLEHLO_ADD, id: 163, signature: [a, b], ir: Add}
  - {op: STABLEHLO_AND, id: 176, signature: [a, b], lower: bitwise_and, with: *raw}
  - {op: STABLEHLO_CASE, id: 209, signature: [index, *operands], lower: case, ignore: *called,
     with: {calls: [subgraphs]}}
  - {op: STABLEHLO_COMPOSITE, id: 206, signature: [*operands], lower: call, ignore: *called,
     with: {calls: [subgraph]}}
  - {op: STABLEHLO_GATHER, id: 201, signature: [x, indices], lower: gather_windows, with: *raw,
     attrs: {window_axes: [], dropped_axes: [], indexed_axes: [], vector_axis: 0, window: []}}
  - {op: STABLEHLO_MAXIMUM, id: 166, signature: [a, b], ir: Max}
  - {op: STABLEHLO_MINIMUM, id: 181, signature: [a, b], ir: Min}
  - {op: STABLEHLO_MULTIPLY, id: 165, signature: [a, b], ir: Mul}
  - {op: STABLEHLO_PAD, id: 195, signature: [x, fill], attrs: {before: [], after: [], between: []},
     lower: interior_pad, with: *raw}
  - {op: STABLEHLO_REDUCE_WINDOW, id: 198, signature: [x, first], lower: reduce_window,
     attrs: {window: [], strides: [], input_dilations: [], dilations: [], pads: []}, ignore: *called,
     with: {calls: [subgraph]}}
  - {op: STABLEHLO_SCATTER, id: 190, signature: [x, indices, updates], lower: scatter_windows,
     attrs: {window_axes: [], dropped_axes: [], indexed_axes: [], vector_axis: 0}, ignore: *called,
     with: {calls: [subgraph]}}
  - {op: STABLEHLO_SHIFT_LEFT, id: 207, signature: [x, amount], lower: shift_left, with: *raw}
  - {op: REDUCE_WINDOW, id: 205, signature: [x, first, window, strides, dilations],
     attrs: {function: 0}, lower: reduce_window, with: *raw}

  # MediaPipe
  - {op: Convolution2DTransposeBias, signature: [input, filter, bias],
     attrs: {scheme: ~, stride_w: ~, stride_h: ~}, lower: transposed_convolution,
     with: {filter_order: [3, 0, 1, 2], struct: [scheme, stride_w, stride_h]}}
  - {op: MaxPoolingWithArgmax2D, signature: [x], lower: pool_with_indices, with: *mediapipe_pool,
     attrs: {scheme: ~, stride_w: ~, stride_h: ~, filter_w: ~, filter_h: ~, activation: 0}}
  - {op: MaxUnpooling2D, signature: [x, indices], lower: unpool, with: *mediapipe_pool,
     attrs: {stride_w: ~, stride_h: ~, filter_w: ~, filter_h: ~},
     ignore: {MediaPipe's kernel doesn't use them: [scheme, activation]}}
  - {op: Resampler, signature: [x, points], lower: resample}
  - {op: [Landmarks2TransformMatrix, TransformLandmarks, TransformTensorBilinear], until: 1,
     refuse: only version 2 of this MediaPipe operator is supported}
  - op: Landmarks2TransformMatrix
    since: 2
    signature: [landmarks]
    attrs: {left_rotation_idx: ~, right_rotation_idx: ~, target_rotation_radians: ~, subset_idxs: ~,
            output_width: ~, output_height: ~, scale_x: ~, scale_y: ~, multiplier: 1.0}
    lower: landmarks_to_matrix
  - {op: TransformLandmarks, since: 2, signature: [landmarks, matrix], lower: transform_landmarks}
  - {op: TransformTensorBilinear, since: 2, signature: [x, matrix],
     attrs: {output_height: ~, output_width: ~, mode: bilinear}, lower: warp}

  # Refused
  - op: edgetpu-custom-op
    refuse: the model is compiled for the Edge TPU, which hides its graph; convert the file that edgetpu_compiler was given
  - op: Flex*
    refuse: it is a TensorFlow operator, which LiteRT runs only with the Flex delegate; export the model with built-in operators only
  - {op: DELEGATE, id: 51, refuse: it stands for a graph that only an accelerator knows}
  - {op: STABLEHLO_RNG_BIT_GENERATOR, id: 204, refuse: no target has its generators of random bits}
  - {op: HASHTABLE, id: 136, refuse: *strings}
  - {op: HASHTABLE_FIND, id: 137, refuse: *strings}
  - {op: HASHTABLE_IMPORT, id: 138, refuse: *strings}
  - {op: HASHTABLE_SIZE, id: 139, refuse: *strings}
  - {op: SKIP_GRAM, id: 30, refuse: *strings}
  - {op: CALL, id: 31, refuse: *no_kernel}
  - {op: CONCAT_EMBEDDINGS, id: 29, refuse: *no_kernel}
  - {op: STABLEHLO_ABS, id: 175, refuse: *no_kernel}
  - {op: STABLEHLO_BROADCAST_IN_DIM, id: 170, refuse: *no_kernel}
  - {op: STABLEHLO_CBRT, id: 208, refuse: *no_kernel}
  - {op: STABLEHLO_CLAMP, id: 168, refuse: *no_kernel}
  - {op: STABLEHLO_COMPARE, id: 191, refuse: *no_kernel}
  - {op: STABLEHLO_CONCATENATE, id: 169, refuse: *no_kernel}
  - {op: STABLEHLO_CONVERT, id: 192, refuse: *no_kernel}
  - {op: STABLEHLO_CONVOLUTION, id: 171, refuse: *no_kernel}
  - {op: STABLEHLO_COSINE, id: 177, refuse: *no_kernel}
  - {op: STABLEHLO_CUSTOM_CALL, id: 173, refuse: *no_kernel}
  - {op: STABLEHLO_DIVIDE, id: 164, refuse: *no_kernel}
  - {op: STABLEHLO_DOT_GENERAL, id: 197, refuse: *no_kernel}
  - {op: STABLEHLO_DYNAMIC_SLICE, id: 193, refuse: *no_kernel}
  - {op: STABLEHLO_DYNAMIC_UPDATE_SLICE, id: 194, refuse: *no_kernel}
  - {op: STABLEHLO_EXPONENTIAL, id: 178, refuse: *no_kernel}
  - {op: STABLEHLO_FLOOR, id: 179, refuse: *no_kernel}
  - {op: STABLEHLO_IOTA, id: 196, refuse: *no_kernel}
  - {op: STABLEHLO_LOG, id: 180, refuse: *no_kernel}
  - {op: STABLEHLO_LOGISTIC, id: 162, refuse: *no_kernel}
  - {op: STABLEHLO_NEGATE, id: 182, refuse: *no_kernel}
  - {op: STABLEHLO_OR, id: 183, refuse: *no_kernel}
  - {op: STABLEHLO_POWER, id: 184, refuse: *no_kernel}
  - {op: STABLEHLO_REDUCE, id: 174, refuse: *no_kernel}
  - {op: STABLEHLO_REMAINDER, id: 185, refuse: *no_kernel}
  - {op: STABLEHLO_RESHAPE, id: 167, refuse: *no_kernel}
  - {op: STABLEHLO_RSQRT, id: 186, refuse: *no_kernel}
  - {op: STABLEHLO_SELECT, id: 187, refuse: *no_kernel}
  - {op: STABLEHLO_SLICE, id: 172, refuse: *no_kernel}
  - {op: STABLEHLO_SORT, id: 199, refuse: *no_kernel}
  - {op: STABLEHLO_SUBTRACT, id: 188, refuse: *no_kernel}
  - {op: STABLEHLO_TANH, id: 189, refuse: *no_kernel}
  - {op: STABLEHLO_TRANSPOSE, id: 202, refuse: *no_kernel}
  - {op: STABLEHLO_WHILE, id: 200, refuse: *no_kernel}
