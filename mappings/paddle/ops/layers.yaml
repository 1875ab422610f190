defaults: {inputs: [X], outputs: [Out]}

ops:
  # Convolutions
  - op: [conv2d, depthwise_conv2d, fused_conv2d]
    pir: [conv2d, depthwise_conv2d]
    lower: conv
    inputs: [Input, Filter, Bias, ResidualData]
    outputs: [Output]
    attrs: {strides: [1, 1], paddings: [0, 0], dilations: [1, 1], groups: 1,
            padding_algorithm: EXPLICIT, layout: &layout {from: [data_format, data_layout], default: NCHW},
            activation: {from: fuse_activation}, fuse_alpha: 0, fuse_beta: 0,
            adds_residual: {from: fuse_residual_connection}, uses_onednn: {from: use_mkldnn, default: false}}
    ignore: {they only count with a fusion: [fuse_alpha, fuse_beta, use_mkldnn]}
  - op: conv3d
    pir: conv3d
    lower: conv
    inputs: [Input, Filter]
    outputs: [Output]
    attrs: {strides: [1, 1, 1], paddings: [0, 0, 0], dilations: [1, 1, 1], groups: 1,
            padding_algorithm: EXPLICIT, layout: *layout}
  - op: [conv2d_transpose, depthwise_conv2d_transpose]
    pir: [conv2d_transpose, depthwise_conv2d_transpose]
    pir_inputs: [Input, Filter, output_size]
    lower: conv_transpose
    inputs: [Input, Filter]
    outputs: [Output]
    attrs: {strides: [1, 1], paddings: [0, 0], dilations: [1, 1], groups: 1, output_padding: [],
            output_size: [], padding_algorithm: EXPLICIT, layout: *layout}
  - op: conv3d_transpose
    pir: conv3d_transpose
    lower: conv_transpose
    inputs: [Input, Filter]
    outputs: [Output]
    attrs: {strides: [1, 1, 1], paddings: [0, 0, 0], dilations: [1, 1, 1], groups: 1,
            output_padding: [], output_size: [], padding_algorithm: EXPLICIT, layout: *layout}
  - op: [deformable_conv, deformable_conv_v1]
    pir: deformable_conv
    lower: deformable_conv
    inputs: [Input, Offset, Filter, Mask]
    outputs: [Output]
    with: {padding_algorithm: EXPLICIT}
    attrs: {strides: [1, 1], paddings: [0, 0], dilations: [1, 1], groups: 1, deformable_groups: 1}
    ignore: {only saves memory: im2col_step}

  # Pooling
  - op: pool2d
    pir: pool2d
    pir_inputs: [X, kernel_size]
    lower: pool
    attrs: {kernel: &kernel {from: [ksize, kernel_size]}, strides: [1, 1], paddings: [0, 0],
            pooling_type: max, global_pooling: false, adaptive: false, ceil_mode: false, exclusive: true,
            padding_algorithm: EXPLICIT, layout: *layout, divides_by_whole_window: false}
  - op: pool3d
    pir: pool3d
    pir_inputs: [X, kernel_size]
    lower: pool
    attrs: {kernel: *kernel, strides: [1, 1, 1], paddings: [0, 0, 0], pooling_type: max,
            global_pooling: false, adaptive: false, ceil_mode: false, exclusive: true,
            padding_algorithm: EXPLICIT, layout: *layout, divides_by_whole_window: false}
  - op: max_pool2d_with_index
    pir: max_pool2d_with_index
    lower: max_pool_with_index
    outputs: [Out, Mask]
    with: &maximum {pooling_type: max, exclusive: true, padding_algorithm: EXPLICIT,
                    divides_by_whole_window: false}
    attrs: {kernel: *kernel, strides: [1, 1], paddings: [0, 0], global_pooling: false, adaptive: false,
            ceil_mode: false}
  - op: max_pool3d_with_index
    pir: max_pool3d_with_index
    lower: max_pool_with_index
    outputs: [Out, Mask]
    with: *maximum
    attrs: {kernel: *kernel, strides: [1, 1, 1], paddings: [0, 0, 0], global_pooling: false,
            adaptive: false, ceil_mode: false}
  - pir: lp_pool2d
    lower: lp_pool
    attrs: {kernel: *kernel, strides: [1, 1], paddings: [0, 0], norm_type: ~, ceil_mode: false,
            padding_algorithm: EXPLICIT, layout: *layout, pooling_type: lp, global_pooling: false,
            adaptive: false}
    ignore: {nothing is averaged: exclusive}
  - {pir: [fractional_max_pool2d, fractional_max_pool3d], lower: fractional_max_pool, outputs: [Out, Mask],
     attrs: {output_size: ~, kernel_size: ~, random_u: 0},
     ignore: {it says which outputs are used: return_mask}}

  # Normalization
  - op: [batch_norm, sync_batch_norm]
    pir: [batch_norm, batch_norm_, sync_batch_norm_]
    lower: batch_norm
    inputs: [X, Mean, Variance, Scale, Bias]
    outputs: [Y]
    attrs: {epsilon: 1e-5, layout: *layout, is_test: true, use_global_stats: false,
            trainable_statistics: false}
    ignore: {only matters in training: [momentum, MomentumTensor]}
  - {op: instance_norm, pir: instance_norm, lower: instance_norm, inputs: [X, Scale, Bias], outputs: [Y],
     attrs: {epsilon: 1e-5}}
  - {op: group_norm, pir: group_norm, lower: group_norm, inputs: [X, Scale, Bias], outputs: [Y],
     attrs: {epsilon: 1e-5, groups: ~, layout: *layout}}
  - {op: layer_norm, pir: layer_norm, lower: layer_norm, inputs: [X, Scale, Bias], outputs: [Y],
     attrs: {epsilon: 1e-5, begin_norm_axis: 1}}
  # Unlike any other operator, this one takes AnyLayout to be channels-last.
  - {op: affine_channel, pir: affine_channel, lower: affine_channel, inputs: [X, Scale, Bias],
     attrs: {layout: {from: data_layout, default: AnyLayout, words: {AnyLayout: NHWC}}}}
  - {op: norm, pir: norm, lower: l2_normalize, outputs: [Out, Norm], attrs: {axis: ~, epsilon: 1e-10}}
  - {op: lrn, pir: lrn, lower: lrn, attrs: {n: 5, k: 2, alpha: 1e-4, beta: 0.75, layout: *layout}}
  - op: data_norm
    lower: data_norm
    inputs: [X, BatchSize, BatchSum, BatchSquareSum, scale_w, bias]
    outputs: [Y, Means, Scales]
    attrs: {enable_scale_and_shift: false, slot_dim: -1, data_layout: NCHW}
    ignore: {only matters in training: [epsilon, summary_decay_rate, sync_stats]}
  - {op: spectral_norm, pir: spectral_norm, lower: spectral_norm, inputs: [Weight, U, V],
     attrs: {dim: 0, power_iters: 1, eps: 1e-12}}

  # Recurrent layers
  - op: rnn
    pir: [rnn, rnn_]
    pir_inputs: [Input, PreState, WeightList, SequenceLength, DropoutState]
    pir_outputs: [Out, DropoutState, State]
    lower: rnn
    inputs: [Input, PreState, WeightList, SequenceLength]
    outputs: [Out, State]
    attrs: {mode: RNN_TANH, num_layers: 1, is_bidirec: false, hidden_size: 100}
    ignore:
      nothing is dropped in inference: [DropoutState, dropout_prob, seed]
      the weights show it: input_size
  - op: lstm
    lower: sequence_lstm
    inputs: [Input, H0, C0, Weight, Bias]
    outputs: [Hidden, Cell]
    attrs: {use_peepholes: true, is_reverse: false, gate_activation: sigmoid, cell_activation: tanh,
            candidate_activation: tanh}
  - {op: gru, lower: sequence_gru, inputs: [Input, H0, Weight, Bias], outputs: [Hidden],
     attrs: {activation: tanh, gate_activation: sigmoid, is_reverse: false, origin_mode: false}}
  - {op: lstm_unit, lower: lstm_step, inputs: [X, C_prev], outputs: [C, H], attrs: {forget_bias: 0}}
  - op: gru_unit
    lower: gru_step
    inputs: [Input, HiddenPrev, Weight, Bias]
    outputs: [Hidden, ResetHiddenPrev, Gate]
    attrs: {activation: tanh, gate_activation: sigmoid, origin_mode: false}
