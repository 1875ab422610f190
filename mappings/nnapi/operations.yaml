# Maps each NNAPI operation to an IR operator or a lowering.
#
#   code       Android's number, which the builder API takes
#   inputs     The names of the positional operands; or several signatures, of which the first that
#              matches is used. `name?` may be omitted, `name...` repeats, `name:TYPE` must have that
#              type, and the operands may end anywhere after `|`. `prefix$group` inserts a group.
#   ir         The IR operator. It takes the operands' real values, then any `constants`. An operand
#              named `activation` is applied to its result.
#   lower      Or a function in frontends/nnapi/lower/, which can read what is under `with`
#
# Results are quantized or cast to the type of their output.

groups:
  pads: pad_left pad_right pad_top pad_bottom
  strides: stride_w stride_h
  layout: "| nchw:BOOL dilation_w dilation_h"
  pooling: $strides filter_w filter_h activation | nchw
  regions: input boxes batches height width stride_h stride_w
  rnn: weights recurrent_weights bias state
  products: >-
    input_to_input? input_to_forget input_to_cell input_to_output
    recurrent_to_input? recurrent_to_forget recurrent_to_cell recurrent_to_output
  biases: input_bias? forget_bias cell_bias output_bias
  lstm: >-
    $products cell_to_input? cell_to_forget? cell_to_output? $biases projection? projection_bias?
  states: output_state cell_state
  aux: aux_to_input? aux_to_forget? aux_to_cell? aux_to_output?
  clips: cell_clip projection_clip
  norms: input_norm? forget_norm? cell_norm? output_norm?

ops:
  # Elementwise
  - {op: ABS, code: 38, inputs: x, ir: Abs}
  - {op: ADD, code: 0, inputs: a b activation, ir: Add}
  - {op: CAST, code: 45, inputs: x, lower: cast}
  - {op: DEQUANTIZE, code: 6, inputs: x, ir: Identity}
  - {op: DIV, code: 30, inputs: a b activation, lower: divide}
  - {op: ELU, code: 98, inputs: x alpha, lower: elu}
  - {op: EQUAL, code: 48, inputs: a b, ir: Equal}
  - {op: EXP, code: 49, inputs: x, ir: Exp}
  - {op: FLOOR, code: 8, inputs: x, ir: Floor}
  - {op: GREATER, code: 53, inputs: a b, ir: Greater}
  - {op: GREATER_EQUAL, code: 54, inputs: a b, ir: GreaterOrEqual}
  - {op: HARD_SWISH, code: 99, inputs: x, ir: HardSwish}
  - {op: LESS, code: 58, inputs: a b, ir: Less}
  - {op: LESS_EQUAL, code: 59, inputs: a b, ir: LessOrEqual}
  - {op: LOG, code: 60, inputs: x, ir: Log}
  - {op: LOGICAL_AND, code: 61, inputs: a b, ir: And}
  - {op: LOGICAL_NOT, code: 62, inputs: x, ir: Not}
  - {op: LOGICAL_OR, code: 63, inputs: a b, ir: Or}
  - {op: LOGISTIC, code: 14, inputs: x, ir: Sigmoid}
  - {op: MAXIMUM, code: 65, inputs: a b, ir: Max}
  - {op: MINIMUM, code: 66, inputs: a b, ir: Min}
  - {op: MUL, code: 18, inputs: a b activation, ir: Mul}
  - {op: NEG, code: 67, inputs: x, ir: Neg}
  - {op: NOT_EQUAL, code: 68, inputs: a b, lower: not_equal}
  - {op: POW, code: 70, inputs: base exponent, ir: Pow}
  - {op: PRELU, code: 71, inputs: x alpha, lower: prelu}
  - {op: QUANTIZE, code: 72, inputs: x, ir: Identity}
  - {op: RELU, code: 19, inputs: x, ir: Relu}
  - {op: RELU1, code: 20, inputs: x, ir: Clip, constants: [-1, 1]}
  - {op: RELU6, code: 21, inputs: x, ir: Clip, constants: [0, 6]}
  - {op: RSQRT, code: 83, inputs: x, lower: rsqrt}
  - {op: SELECT, code: 84, inputs: condition a b, lower: select}
  - {op: SIN, code: 85, inputs: x, ir: Sin}
  - {op: SQRT, code: 88, inputs: x, ir: Sqrt}
  - {op: SUB, code: 36, inputs: a b activation, ir: Sub}
  - {op: TANH, code: 28, inputs: x, ir: Tanh}

  # Convolutions, pooling and matmul
  - op: CONV_2D
    code: 3
    inputs: [input filter bias scheme $strides activation $layout,
             input filter bias $pads $strides activation $layout]
    lower: convolution
  - op: DEPTHWISE_CONV_2D
    code: 4
    inputs: [input filter bias scheme $strides multiplier activation $layout,
             input filter bias $pads $strides multiplier activation $layout]
    lower: depthwise_convolution
  - op: GROUPED_CONV_2D
    code: 55
    inputs: [input filter bias scheme $strides groups activation nchw,
             input filter bias $pads $strides groups activation nchw]
    lower: convolution
  - op: TRANSPOSE_CONV_2D
    code: 91
    inputs: [input filter bias shape scheme $strides activation nchw,
             input filter bias $pads $strides activation nchw]
    lower: transposed_convolution
  - {op: AVERAGE_POOL_2D, code: 1, inputs: &pool [input scheme $pooling, input $pads $pooling],
     lower: average_pool}
  - {op: L2_POOL_2D, code: 12, inputs: *pool, lower: l2_pool}
  - {op: MAX_POOL_2D, code: 17, inputs: *pool, lower: max_pool}
  - {op: BATCH_MATMUL, code: 102, inputs: a b transpose_a transpose_b, lower: batch_matmul}
  - {op: FULLY_CONNECTED, code: 9, inputs: input weights bias activation, lower: fully_connected}

  # Along axes
  - {op: ARGMAX, code: 39, inputs: x axis, lower: arg_extreme, with: {function: ArgMax}}
  - {op: ARGMIN, code: 40, inputs: x axis, lower: arg_extreme, with: {function: ArgMin}}
  - {op: INSTANCE_NORMALIZATION, code: 57, inputs: x gamma beta epsilon nchw,
     lower: instance_normalization}
  - {op: L2_NORMALIZATION, code: 11, inputs: x | axis, lower: l2_normalization}
  - {op: LOCAL_RESPONSE_NORMALIZATION, code: 13, inputs: x radius bias alpha beta | axis,
     lower: local_response_normalization}
  - {op: LOG_SOFTMAX, code: 64, inputs: x beta axis, lower: softmax, with: {function: LogSoftmax}}
  - {op: MEAN, code: 31, inputs: x axes keep, lower: reduce, with: {function: ReduceMean}}
  - {op: RANDOM_MULTINOMIAL, code: 74, inputs: logits count seeds, lower: multinomial}
  - {op: REDUCE_ALL, code: 75, inputs: x axes keep, lower: reduce, with: {function: ReduceMin}}
  - {op: REDUCE_ANY, code: 76, inputs: x axes keep, lower: reduce, with: {function: ReduceMax}}
  - {op: REDUCE_MAX, code: 77, inputs: x axes keep, lower: reduce, with: {function: ReduceMax}}
  - {op: REDUCE_MIN, code: 78, inputs: x axes keep, lower: reduce, with: {function: ReduceMin}}
  - {op: REDUCE_PROD, code: 79, inputs: x axes keep, lower: reduce, with: {function: ReduceProd}}
  - {op: REDUCE_SUM, code: 80, inputs: x axes keep, lower: reduce, with: {function: ReduceSum}}
  - {op: SOFTMAX, code: 25, inputs: x beta | axis, lower: softmax, with: {function: Softmax}}
  - {op: TOPK_V2, code: 90, inputs: x k, lower: top_k}

  # Shapes and layout
  - {op: BATCH_TO_SPACE_ND, code: 29, inputs: x block | nchw, lower: batch_to_space}
  - {op: CHANNEL_SHUFFLE, code: 46, inputs: x groups axis, lower: channel_shuffle}
  - {op: CONCATENATION, code: 2, inputs: tensors... axis, lower: concatenation}
  - {op: DEPTH_TO_SPACE, code: 5, inputs: x block | nchw, lower: depth_to_space}
  - {op: EXPAND_DIMS, code: 50, inputs: x axis, lower: expand_dims}
  - {op: FILL, code: 100, inputs: shape value, lower: fill}
  - {op: MIRROR_PAD, code: 104, inputs: x paddings mode, lower: mirror_pad}
  - {op: PACK, code: 103, inputs: axis tensors..., lower: pack}
  - {op: PAD, code: 32, inputs: x paddings, lower: pad}
  - {op: PAD_V2, code: 69, inputs: x paddings value, lower: pad}
  - {op: RANK, code: 101, inputs: x, lower: rank}
  - {op: RESHAPE, code: 22, inputs: x shape, lower: reshape}
  - {op: REVERSE, code: 105, inputs: x axis, lower: reverse}
  - {op: SPACE_TO_BATCH_ND, code: 33, inputs: x block paddings | nchw, lower: space_to_batch}
  - {op: SPACE_TO_DEPTH, code: 26, inputs: x block | nchw, lower: space_to_depth}
  - {op: SPLIT, code: 87, inputs: x axis count, lower: split}
  - {op: SQUEEZE, code: 34, inputs: "x axes?", lower: squeeze}
  - {op: TILE, code: 89, inputs: x multiples, lower: tile}
  - {op: TRANSPOSE, code: 37, inputs: "x permutation?", lower: transpose}

  # Indexing
  - {op: DENSIFY, code: 20000, inputs: "values order block_map? formats dimensions arrays?...",
     lower: densify}
  - {op: EMBEDDING_LOOKUP, code: 7, inputs: indices x, lower: gather}
  - {op: GATHER, code: 51, inputs: x axis indices, lower: gather}
  - {op: HASHTABLE_LOOKUP, code: 10, inputs: lookups keys values, lower: hashtable_lookup}
  - {op: LSH_PROJECTION, code: 15, inputs: "seeds items weights? kind", lower: lsh_projection}
  - {op: SLICE, code: 86, inputs: x begin size, lower: slice}
  - {op: STRIDED_SLICE, code: 35, inputs: x begin end strides begin_mask end_mask shrink_mask,
     lower: strided_slice}

  # Images
  - {op: HEATMAP_MAX_KEYPOINT, code: 56, inputs: heatmaps boxes nchw, lower: heatmap_max_keypoint}
  - {op: RESIZE_BILINEAR, code: 23, inputs: x width height | nchw align_corners half_pixel,
     lower: resize, with: {mode: linear}}
  - {op: RESIZE_NEAREST_NEIGHBOR, code: 94, inputs: x width height nchw | align_corners half_pixel,
     lower: resize, with: {mode: nearest}}
  - {op: ROI_ALIGN, code: 81, inputs: $regions samples_h samples_w nchw, lower: roi_align}
  - {op: ROI_POOLING, code: 82, inputs: $regions nchw, lower: roi_pooling}

  # Detection
  - {op: AXIS_ALIGNED_BBOX_TRANSFORM, code: 41, inputs: boxes deltas batches image_sizes,
     lower: bbox_transform}
  - op: BOX_WITH_NMS_LIMIT
    code: 44
    inputs: scores boxes batches score_threshold most kernel iou_threshold sigma decayed_threshold
    lower: box_with_nms_limit
  - op: DETECTION_POSTPROCESSING
    code: 47
    inputs: >-
      scores deltas anchors scale_y scale_x scale_h scale_w by_class most classes_per_box
      most_per_class score_threshold iou_threshold labels_background
    lower: detection_postprocessing
  - op: GENERATE_PROPOSALS
    code: 52
    inputs: >-
      scores deltas anchors image_sizes stride_h stride_w most_candidates most iou_threshold
      least_size nchw
    lower: generate_proposals

  # Recurrent layers
  - {op: RNN, code: 24, inputs: input $rnn activation, lower: rnn}
  - {op: UNIDIRECTIONAL_SEQUENCE_RNN, code: 93, inputs: input $rnn activation time_major,
     lower: sequence_rnn}
  - op: BIDIRECTIONAL_SEQUENCE_RNN
    code: 43
    inputs: >-
      input fw_$rnn bw_$rnn aux_input? fw_aux_weights? bw_aux_weights? activation time_major merge
    lower: bidirectional_rnn
  - {op: LSTM, code: 16, inputs: input $lstm $states activation $clips | $norms, lower: lstm}
  - {op: UNIDIRECTIONAL_SEQUENCE_LSTM, code: 92,
     inputs: input $lstm $states activation $clips time_major | $norms, lower: sequence_lstm}
  - op: BIDIRECTIONAL_SEQUENCE_LSTM
    code: 42
    inputs: >-
      input fw_$lstm bw_$lstm fw_$states bw_$states aux_input? fw_$aux bw_$aux activation $clips
      merge time_major | fw_$norms bw_$norms
    lower: bidirectional_lstm
  - {op: SVDF, code: 27, inputs: "input feature_weights time_weights bias? state rank activation",
     lower: svdf}
  - {op: QUANTIZED_16BIT_LSTM, code: 73, inputs: input $products $biases cell_state output_state,
     lower: quantized_16bit_lstm}
  - op: QUANTIZED_LSTM
    code: 95
    inputs: >-
      input $lstm $states $norms $clips input_scale forget_scale cell_scale output_scale
      hidden_zero_point hidden_scale
    lower: quantized_lstm

  # Control flow
  - {op: IF, code: 96, inputs: "condition then:SUBGRAPH else:SUBGRAPH operands...", lower: if}
  - {op: WHILE, code: 97, inputs: "condition:SUBGRAPH body:SUBGRAPH operands...", lower: while}
