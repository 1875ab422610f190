# Maps each NNAPI operation to an IR operator or a lowering. docs/adding-an-operator.md describes
# the keys that all import tables share. These matter here:
#
#   id          Android's code for the operation, which the builder API takes.
#   signature   The operands, in order. `signatures` lists several, and the first that fits is used.
#   ir          The IR operator, which takes the real values of its `operands`. An operand named
#               `activation` is applied to its result.
#   lower       A function in frontends/android/lower/ or frontends/nnapi/lower/, instead of `ir`.
#
# An item of a signature is a name, a list that is spliced in, or a map. A map has either a `name`
# or a `group` of items, and any of these keys:
#
#   optional    The operand may have no value.
#   variadic    It takes all the operands that the other items leave.
#   trailing    The list of operands may end before it.
#   type        The signature fits only if the operand has this type.
#   prefix      This text is put before each name.
#
# Results are quantized or cast to the type of their output.

switches:
  function: The IR operator that a shared lowering applies.
  max_rank: The most axes that the operands may have.
  nearest: Whether a resize takes the nearest pixel rather than interpolating linearly.

# The lists of operands that several signatures share.
groups:
  - &pads [pad_left, pad_right, pad_top, pad_bottom]
  - &strides [stride_w, stride_h]
  - &layout_and_dilations
    [{group: [{name: nchw, type: BOOL}, dilation_w, dilation_h], trailing: true}]
  - &pooling [*strides, filter_w, filter_h, activation, {name: nchw, trailing: true}]
  - &regions [input, boxes, batches, height, width, stride_h, stride_w]
  - &rnn [weights, recurrent_weights, bias, state]
  - &gate_weights [{name: input_to_input, optional: true}, input_to_forget, input_to_cell,
      input_to_output, {name: recurrent_to_input, optional: true}, recurrent_to_forget,
      recurrent_to_cell, recurrent_to_output]
  - &biases [{name: input_bias, optional: true}, forget_bias, cell_bias, output_bias]
  - &lstm [*gate_weights, {name: cell_to_input, optional: true},
      {name: cell_to_forget, optional: true}, {name: cell_to_output, optional: true}, *biases,
      {name: projection, optional: true}, {name: projection_bias, optional: true}]
  - &states [output_state, cell_state]
  - &aux_weights [{name: aux_to_input, optional: true}, {name: aux_to_forget, optional: true},
      {name: aux_to_cell, optional: true}, {name: aux_to_output, optional: true}]
  - &clips [cell_clip, projection_clip]
  - &norms [{name: input_norm, optional: true}, {name: forget_norm, optional: true},
      {name: cell_norm, optional: true}, {name: output_norm, optional: true}]

ops:
  # Elementwise
  - {op: ABS, id: 38, signature: [x], ir: Abs}
  - {op: ADD, id: 0, signature: [a, b, activation], ir: Add, operands: [a, b]}
  - {op: CAST, id: 45, signature: [x], lower: cast}
  - {op: DEQUANTIZE, id: 6, signature: [x], ir: Identity}
  - {op: DIV, id: 30, signature: [a, b, activation], lower: divide}
  - {op: ELU, id: 98, signature: [x, alpha], lower: elu}
  - {op: EQUAL, id: 48, signature: [a, b], ir: Equal}
  - {op: EXP, id: 49, signature: [x], ir: Exp}
  - {op: FLOOR, id: 8, signature: [x], ir: Floor}
  - {op: GREATER, id: 53, signature: [a, b], ir: Greater}
  - {op: GREATER_EQUAL, id: 54, signature: [a, b], ir: GreaterOrEqual}
  - {op: HARD_SWISH, id: 99, signature: [x], ir: HardSwish}
  - {op: LESS, id: 58, signature: [a, b], ir: Less}
  - {op: LESS_EQUAL, id: 59, signature: [a, b], ir: LessOrEqual}
  - {op: LOG, id: 60, signature: [x], ir: Log}
  - {op: LOGICAL_AND, id: 61, signature: [a, b], ir: And}
  - {op: LOGICAL_NOT, id: 62, signature: [x], ir: Not}
  - {op: LOGICAL_OR, id: 63, signature: [a, b], ir: Or}
  - {op: LOGISTIC, id: 14, signature: [x], ir: Sigmoid}
  - {op: MAXIMUM, id: 65, signature: [a, b], ir: Max}
  - {op: MINIMUM, id: 66, signature: [a, b], ir: Min}
  - {op: MUL, id: 18, signature: [a, b, activation], ir: Mul, operands: [a, b]}
  - {op: NEG, id: 67, signature: [x], ir: Neg}
  - {op: NOT_EQUAL, id: 68, signature: [a, b], lower: not_equal}
  - {op: POW, id: 70, signature: [base, exponent], ir: Pow}
  - {op: PRELU, id: 71, signature: [x, alpha], lower: prelu}
  - {op: QUANTIZE, id: 72, signature: [x], ir: Identity}
  - {op: RELU, id: 19, signature: [x], ir: Relu}
  - {op: RELU1, id: 20, signature: [x], ir: Clip, operands: [x, {const: -1}, {const: 1}]}
  - {op: RELU6, id: 21, signature: [x], ir: Clip, operands: [x, {const: 0}, {const: 6}]}
  - {op: RSQRT, id: 83, signature: [x], lower: rsqrt}
  - {op: SELECT, id: 84, signature: [condition, a, b], lower: select}
  - {op: SIN, id: 85, signature: [x], ir: Sin}
  - {op: SQRT, id: 88, signature: [x], ir: Sqrt}
  - {op: SUB, id: 36, signature: [a, b, activation], ir: Sub, operands: [a, b]}
  - {op: TANH, id: 28, signature: [x], ir: Tanh}

  # Convolutions, pooling and matmul
  - op: CONV_2D
    id: 3
    signatures:
      - [input, filter, bias, scheme, *strides, activation, *layout_and_dilations]
      - [input, filter, bias, *pads, *strides, activation, *layout_and_dilations]
    lower: convolution
  - op: DEPTHWISE_CONV_2D
    id: 4
    signatures:
      - [input, filter, bias, scheme, *strides, multiplier, activation, *layout_and_dilations]
      - [input, filter, bias, *pads, *strides, multiplier, activation, *layout_and_dilations]
    lower: depthwise_convolution
  - op: GROUPED_CONV_2D
    id: 55
    signatures:
      - [input, filter, bias, scheme, *strides, groups, activation, nchw]
      - [input, filter, bias, *pads, *strides, groups, activation, nchw]
    lower: convolution
  - op: TRANSPOSE_CONV_2D
    id: 91
    signatures:
      - [input, filter, bias, shape, scheme, *strides, activation, nchw]
      - [input, filter, bias, *pads, *strides, activation, nchw]
    lower: transposed_convolution
  - op: AVERAGE_POOL_2D
    id: 1
    signatures: &pool
      - [input, scheme, *pooling]
      - [input, *pads, *pooling]
    lower: average_pool
  - {op: L2_POOL_2D, id: 12, signatures: *pool, lower: l2_pool}
  - {op: MAX_POOL_2D, id: 17, signatures: *pool, lower: max_pool}
  - {op: BATCH_MATMUL, id: 102, signature: [a, b, transpose_a, transpose_b], lower: batch_matmul}
  - {op: FULLY_CONNECTED, id: 9, signature: [input, weights, bias, activation],
     lower: fully_connected}

  # Along axes
  - {op: ARGMAX, id: 39, signature: [x, axis], lower: arg_extreme, with: {function: ArgMax}}
  - {op: ARGMIN, id: 40, signature: [x, axis], lower: arg_extreme, with: {function: ArgMin}}
  - {op: INSTANCE_NORMALIZATION, id: 57, signature: [x, gamma, beta, epsilon, nchw],
     lower: instance_normalization}
  - {op: L2_NORMALIZATION, id: 11, signature: [x, {name: axis, trailing: true}],
     lower: l2_normalization}
  - op: LOCAL_RESPONSE_NORMALIZATION
    id: 13
    signature: [x, radius, bias, alpha, beta, {name: axis, trailing: true}]
    lower: local_response_normalization
  - {op: LOG_SOFTMAX, id: 64, signature: [x, beta, axis],
     lower: softmax, with: {function: LogSoftmax}}
  - {op: MEAN, id: 31, signature: [x, axes, keep], lower: reduce, with: {function: ReduceMean}}
  - {op: RANDOM_MULTINOMIAL, id: 74, signature: [logits, count, seeds], lower: multinomial}
  - {op: REDUCE_ALL, id: 75, signature: [x, axes, keep], lower: reduce, with: {function: ReduceMin}}
  - {op: REDUCE_ANY, id: 76, signature: [x, axes, keep], lower: reduce, with: {function: ReduceMax}}
  - {op: REDUCE_MAX, id: 77, signature: [x, axes, keep], lower: reduce, with: {function: ReduceMax}}
  - {op: REDUCE_MIN, id: 78, signature: [x, axes, keep], lower: reduce, with: {function: ReduceMin}}
  - {op: REDUCE_PROD, id: 79, signature: [x, axes, keep],
     lower: reduce, with: {function: ReduceProd}}
  - {op: REDUCE_SUM, id: 80, signature: [x, axes, keep], lower: reduce, with: {function: ReduceSum}}
  - {op: SOFTMAX, id: 25, signature: [x, beta, {name: axis, trailing: true}],
     lower: softmax, with: {function: Softmax}}
  - {op: TOPK_V2, id: 90, signature: [x, k], lower: top_k}

  # Shapes and layout
  - {op: BATCH_TO_SPACE_ND, id: 29, signature: [x, block, {name: nchw, trailing: true}],
     lower: batch_to_space}
  - {op: CHANNEL_SHUFFLE, id: 46, signature: [x, groups, axis], lower: channel_shuffle}
  - {op: CONCATENATION, id: 2, signature: [{name: tensors, variadic: true}, axis],
     lower: concatenation, with: {max_rank: 4}}
  - {op: DEPTH_TO_SPACE, id: 5, signature: [x, block, {name: nchw, trailing: true}],
     lower: depth_to_space}
  - {op: EXPAND_DIMS, id: 50, signature: [x, axis], lower: expand_dims}
  - {op: FILL, id: 100, signature: [shape, value], lower: fill}
  - {op: MIRROR_PAD, id: 104, signature: [x, paddings, mode], lower: mirror_pad}
  - {op: PACK, id: 103, signature: [axis, {name: tensors, variadic: true}], lower: pack}
  - {op: PAD, id: 32, signature: [x, paddings], lower: pad}
  - {op: PAD_V2, id: 69, signature: [x, paddings, value], lower: pad}
  - {op: RANK, id: 101, signature: [x], lower: rank}
  - {op: RESHAPE, id: 22, signature: [x, shape], lower: reshape}
  - {op: REVERSE, id: 105, signature: [x, axis], lower: reverse}
  - {op: SPACE_TO_BATCH_ND, id: 33, signature: [x, block, paddings, {name: nchw, trailing: true}],
     lower: space_to_batch}
  - {op: SPACE_TO_DEPTH, id: 26, signature: [x, block, {name: nchw, trailing: true}],
     lower: space_to_depth}
  - {op: SPLIT, id: 87, signature: [x, axis, count], lower: split}
  - {op: SQUEEZE, id: 34, signature: [x, {name: axes, optional: true}], lower: squeeze}
  - {op: TILE, id: 89, signature: [x, multiples], lower: tile}
  - {op: TRANSPOSE, id: 37, signature: [x, {name: permutation, optional: true}], lower: transpose}

  # Indexing
  - op: DENSIFY
    id: 20000
    signature: [values, order, {name: block_map, optional: true}, formats, dimensions,
                {name: arrays, optional: true, variadic: true}]
    lower: densify
  - {op: EMBEDDING_LOOKUP, id: 7, signature: [indices, x], lower: gather}
  - {op: GATHER, id: 51, signature: [x, axis, indices], lower: gather}
  - {op: HASHTABLE_LOOKUP, id: 10, signature: [lookups, keys, values], lower: hashtable_lookup}
  - {op: LSH_PROJECTION, id: 15, signature: [seeds, items, {name: weights, optional: true}, kind],
     lower: lsh_projection}
  - {op: SLICE, id: 86, signature: [x, begin, size], lower: slice}
  - op: STRIDED_SLICE
    id: 35
    signature: [x, begin, end, strides, begin_mask, end_mask, shrink_mask]
    lower: strided_slice

  # Images
  - {op: HEATMAP_MAX_KEYPOINT, id: 56, signature: [heatmaps, boxes, nchw],
     lower: heatmap_max_keypoint}
  - op: RESIZE_BILINEAR
    id: 23
    signature: [x, width, height, {group: [nchw, align_corners, half_pixel], trailing: true}]
    lower: resize
  - op: RESIZE_NEAREST_NEIGHBOR
    id: 94
    signature: [x, width, height, nchw, {group: [align_corners, half_pixel], trailing: true}]
    lower: resize
    with: {nearest: true}
  - {op: ROI_ALIGN, id: 81, signature: [*regions, samples_h, samples_w, nchw], lower: roi_align}
  - {op: ROI_POOLING, id: 82, signature: [*regions, nchw], lower: roi_pooling}

  # Detection
  - {op: AXIS_ALIGNED_BBOX_TRANSFORM, id: 41, signature: [boxes, deltas, batches, image_sizes],
     lower: bbox_transform}
  - op: BOX_WITH_NMS_LIMIT
    id: 44
    signature: [scores, boxes, batches, score_threshold, max_boxes, kernel, iou_threshold, sigma,
                decayed_threshold]
    lower: box_with_nms_limit
  - op: DETECTION_POSTPROCESSING
    id: 47
    signature: [scores, deltas, anchors, scale_y, scale_x, scale_h, scale_w, by_class, max_boxes,
                classes_per_box, max_boxes_per_class, score_threshold, iou_threshold,
                labels_background]
    lower: detection_postprocessing
  - op: GENERATE_PROPOSALS
    id: 52
    signature: [scores, deltas, anchors, image_sizes, stride_h, stride_w, max_candidates, max_boxes,
                iou_threshold, min_size, nchw]
    lower: generate_proposals

  # Recurrent layers
  - {op: RNN, id: 24, signature: [input, *rnn, activation], lower: rnn}
  - {op: UNIDIRECTIONAL_SEQUENCE_RNN, id: 93, signature: [input, *rnn, activation, time_major],
     lower: sequence_rnn}
  - op: BIDIRECTIONAL_SEQUENCE_RNN
    id: 43
    signature: [input, {group: *rnn, prefix: fw_}, {group: *rnn, prefix: bw_},
                {name: aux_input, optional: true}, {name: fw_aux_weights, optional: true},
                {name: bw_aux_weights, optional: true}, activation, time_major, merge]
    lower: bidirectional_rnn
  - op: LSTM
    id: 16
    signature: [input, *lstm, *states, activation, *clips, {group: *norms, trailing: true}]
    lower: lstm
  - op: UNIDIRECTIONAL_SEQUENCE_LSTM
    id: 92
    signature: [input, *lstm, *states, activation, *clips, time_major,
                {group: *norms, trailing: true}]
    lower: sequence_lstm
  - op: BIDIRECTIONAL_SEQUENCE_LSTM
    id: 42
    signature: [input, {group: *lstm, prefix: fw_}, {group: *lstm, prefix: bw_},
                {group: *states, prefix: fw_}, {group: *states, prefix: bw_},
                {name: aux_input, optional: true}, {group: *aux_weights, prefix: fw_},
                {group: *aux_weights, prefix: bw_}, activation, *clips, merge, time_major,
                {group: [{group: *norms, prefix: fw_}, {group: *norms, prefix: bw_}], trailing: true}]
    lower: bidirectional_lstm
  - op: SVDF
    id: 27
    signature: [input, feature_weights, time_weights, {name: bias, optional: true}, state, rank,
                activation]
    lower: svdf
  - op: QUANTIZED_16BIT_LSTM
    id: 73
    signature: [input, *gate_weights, *biases, cell_state, output_state]
    lower: quantized_16bit_lstm
  - op: QUANTIZED_LSTM
    id: 95
    signature: [input, *lstm, *states, *norms, *clips, input_scale, forget_scale, cell_scale,
                output_scale, hidden_zero_point, hidden_scale]
    lower: quantized_lstm

  # Control flow
  - op: IF
    id: 96
    signature: [condition, {name: then, type: SUBGRAPH}, {name: else, type: SUBGRAPH},
                {name: operands, variadic: true}]
    lower: if
  - op: WHILE
    id: 97
    signature: [{name: condition, type: SUBGRAPH}, {name: body, type: SUBGRAPH},
                {name: operands, variadic: true}]
    lower: while
