# How operators that older Paddles wrote are brought up to date, before their rows see them.
# `add` sets attributes that are absent, `rename` moves them and `drop` removes them.

# A protobuf graph says how many of these steps each operator had been through; without its map, none.
# A count above ours is refused. A step that needs nothing done has only a note.
versions:
  affine_grid: [{add: {align_corners: true}}]
  allclose: [{note: tolerances as tensors}, {note: tolerances as text}]
  arg_max: [{add: {flatten: false}}]
  arg_min: [{add: {flatten: false}}]
  argsort: [{add: {stable: false}}]
  assign_value: [{note: one list of values for all types}]
  clip: [{note: bounds as tensors}]
  collect_fpn_proposals: [{note: counts for each image}]
  conv2d: [&addto {add: {use_addto: false}}]
  conv2d_transpose: [&padding {add: {output_padding: []}}, {note: oneDNN settings}]
  conv3d: [*addto]
  conv3d_transpose: [*padding]
  cumprod: [{add: {exclusive: false, reverse: false}}]
  cumsum: [{add: {flatten: false}}]
  data_norm: [{note: a scale and a shift}]
  depthwise_conv2d: [*addto]
  depthwise_conv2d_transpose: [*padding]
  distribute_fpn_proposals: [{note: counts for each image}, {add: {pixel_offset: true}}]
  elementwise_add: [&scale_y {add: {Scale_y: 1}}]
  elementwise_div: [*scale_y]
  elementwise_floordiv: [*scale_y]
  elementwise_max: [*scale_y]
  elementwise_min: [*scale_y]
  elementwise_mod: [*scale_y]
  elementwise_mul: [*scale_y]
  elementwise_pow: [*scale_y]
  elementwise_sub: [*scale_y]
  equal: [&force_cpu {note: another default for force_cpu}]
  expand_as_v2: [{note: the input Y}]
  fake_channel_wise_dequantize_max_abs: [{add: {quant_axis: 0}}, {add: {x_num_col_dims: 1}}]
  fake_channel_wise_quantize_abs_max: [{add: {quant_axis: 0}}]
  fill_constant: [{note: the value as a tensor}, {note: place_type}]
  flip: [{rename: {dims: axis}}]
  gather: [{note: the axis as a tensor}]
  gaussian_random: [{note: the shape as tensors}, {note: scalars for mean and std}]
  generate_proposals: [{note: no more offsets}, {note: counts for each image}]
  generate_proposals_v2: [{add: {pixel_offset: true}}]
  greater_equal: [*force_cpu]
  greater_than: [*force_cpu]
  grid_sampler: [{add: {mode: bilinear}}]
  hard_shrink: [{note: a fix for negative thresholds}]
  histogram: [{add: {density: false}}]
  instance_norm: [{note: the scale and the bias become optional}]
  kldiv_loss: [{add: {log_target: false}}]
  leaky_relu: [{note: a fix for slopes above 1 that came with 2.0}]
  less_equal: [*force_cpu]
  less_than: [*force_cpu]
  linspace: [{note: dtype}]
  lookup_table: [{note: entry_config}]
  lookup_table_v2: [{note: int32 ids}]
  lstsq: [{note: the output Residuals}]
  matmul: [{note: fused_reshape_Y}]
  matrix_nms: [{note: counts for each image}]
  max_pool2d_with_index: [{add: {ceil_mode: false}}]
  max_pool3d_with_index: [{add: {ceil_mode: false}}]
  mish: [{note: use_mkldnn}]
  moving_average_abs_max_scale: [{note: Out is removed}, {note: Out is back}]
  not_equal: [*force_cpu]
  p_norm: [{add: {asvector: false}}]
  pixel_shuffle: [{add: {data_format: NCHW}}]
  print: [{note: print_tensor_layout}]
  roi_align: [{note: no more offsets}, {note: counts for each image}, {add: {aligned: false}}]
  roi_pool: [{note: no more offsets}, {note: counts for each image}]
  roll: [{rename: {dims: axis}}, {note: shifts as a tensor}]
  round: [{add: {decimals: 0}}]
  set_value:
    - {note: steps and bounds as tensors}
    - {add: {decrease_axes: []}}
    - {add: {none_axes: []}}
    - {note: one list of values for all types}
  softmax_with_cross_entropy: [{add: {use_softmax: true}}]
  softplus: [{add: {beta: 1, threshold: 20}}]
  thresholded_relu: [{add: {value: 0}}]
  trace: [{rename: {dim1: axis1, dim2: axis2}}]
  truncated_gaussian_random: [{add: {a: -2, b: 2}}]
  unique: [{note: sorting and axes}]
  unique_consecutive: [{note: counts and axes}]
  yolo_box: [{add: {iou_aware: false, iou_aware_factor: 0.5}}]

# How to tell the release of a protobuf graph whose stamp doesn't: by the operator versions that it
# has reached, and the operators that it has no version for. The first that matches counts.
fingerprints:
  - {from: [3, 1], to: [3, 3], has: {assign_value: 0}, lacks: data_norm}
  - {from: [3, 0], has: {assign_value: 0}}
  - {from: [2, 6], has: {set_value: 4}, lacks: elementwise_floordiv}
  - {from: [2, 5], has: {set_value: 4}}
  - {from: [2, 4], has: {lstsq: 1}}
  - {from: [2, 3], has: {expand_as_v2: 1}}

# Changes in what operators compute, by the release that wrote the file.
# docs/paddle.md says which of these bounds were measured. A `rare` change needs an empty tensor or an unusual
# attribute, so the check doesn't let it excuse a difference from another release.
releases:
  - {op: leaky_relu, before: [2, 0], add: {takes_larger: true}}
  - {op: elementwise_mod, before: [2, 0], add: {truncates: true}}
  - {op: [pool2d, pool3d], before: [2, 0], add: {divides_by_whole_window: true}}
  - {op: reduce_sum, since: [2, 3], add: {widens: true}}
  - {op: relu6, since: [2, 5], drop: threshold, rare: true}
  - {op: hard_swish, since: [2, 5], drop: [threshold, scale, offset], rare: true}
  - {op: swish, since: [2, 5], drop: beta, rare: true}
  - {op: cumsum, since: [2, 5], add: {copies_single_element: true}}
  - {op: elementwise_floordiv, before: [2, 6], add: {truncates: true}}
  - {op: fake_channel_wise_quantize_abs_max, since: [2, 0], add: {reads_stored_scales: true}}
  - {op: [strided_slice, set_value], before: [3, 0], add: {minus_one_is_before_zero: true}}
  - {op: strided_slice, since: [2, 0], before: [3, 0], add: {end_stops_at_zero: true}}
  - {op: [reshape, reshape2], since: [3, 0], add: {empty_input_keeps_zeros: true}, rare: true}
  - {op: truncated_gaussian_random, before: [3, 0], add: {relative_bounds: true}}
  - {op: sigmoid_cross_entropy_with_logits, before: [3, 0], add: {weighs_magnitude: true}}
  - {op: matrix_rank, before: [3, 1], add: {dtype: int32}}
  - {op: lstsq, since: [3, 1], add: {residuals_need_full_rank: true}}
  - {op: elementwise_heaviside, before: [3, 1], add: {swaps_lower_rank: true}}
  - {op: digamma, before: [3, 1], add: {nan_at_zero: true}}
  - {op: round, before: [3, 1], add: {halves_away: true}}
  - {op: hard_shrink, before: [3, 1], add: {zero_at_threshold: true}}
  - {op: [equal, not_equal, equal_all], before: [3, 1], add: {tolerance: 1e-8}}
  - {op: trace, before: [3, 1], add: {sorts_axes: true}}
  - {op: [take_along_axis, put_along_axis], before: [3, 3], add: {merges_around_axis: true}}
  - {op: put_along_axis, before: [3, 3], add: {truncates: true}}
  - {op: grid_sampler, before: [3, 2], add: {halves_away: true}}
  - op: [nearest_interp_v2, linear_interp_v2, bilinear_interp_v2, trilinear_interp_v2,
         bicubic_interp_v2]
    since: [3, 3]
    add: {scales_in_float64: true, centers_single_cell: true}
