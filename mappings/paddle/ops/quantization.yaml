defaults: {inputs: [X], outputs: [Out]}

ops:
  - op: quantize_linear
    pir: quantize_linear
    pir_inputs: &operands [X, Scale, ZeroPoint, InAccum, InState]
    lower: quantize_linear
    inputs: [X, Scale]
    outputs: [Y]
    attrs: {quant_axis: 0, bit_length: 8, qmax: ~, round_type: 0, is_test: true, only_observer: false}
    ignore:
      Paddle's kernels don't read them: [ZeroPoint, qmin]
      only matters in training: &averages [InAccum, InState, moving_rate]
  - op: dequantize_linear
    pir: dequantize_linear
    pir_inputs: *operands
    lower: dequantize_linear
    inputs: [X, Scale]
    outputs: [Y]
    attrs: {quant_axis: 0, bit_length: 8, qmax: ~, only_observer: false}
    ignore:
      Paddle's kernels don't read them: [ZeroPoint, qmin, round_type]
      only matters in training: *averages

  - {op: fake_quantize_abs_max, pir: fake_quantize_abs_max, lower: fake_quantize,
     outputs: [Out, OutScale], with: {dequantizes: false}, attrs: &plain {bit_length: 8, round_type: 1}}
  - {op: fake_quantize_dequantize_abs_max, pir: fake_quantize_dequantize_abs_max, lower: fake_quantize,
     outputs: [Out, OutScale], with: {dequantizes: true}, attrs: *plain}
  - op: fake_channel_wise_quantize_abs_max
    pir: fake_channel_wise_quantize_abs_max
    lower: fake_quantize
    outputs: [Out, OutScale]
    with: {dequantizes: false}
    attrs: {bit_length: 8, round_type: 1, quant_axis: 0, is_test: false, reads_stored_scales: false}
  - op: fake_channel_wise_quantize_dequantize_abs_max
    pir: fake_channel_wise_quantize_dequantize_abs_max
    lower: fake_quantize
    outputs: [Out, OutScale]
    with: {dequantizes: true}
    attrs: {bit_length: 8, round_type: 1, quant_axis: 0}
  - op: [fake_quantize_range_abs_max, fake_quantize_moving_average_abs_max]
    pir: [fake_quantize_range_abs_max, fake_quantize_moving_average_abs_max]
    pir_inputs: &stored [X, InScale, InAccum, InState]
    lower: fake_quantize
    inputs: [X, InScale]
    with: {dequantizes: false}
    attrs: &calibrated {bit_length: 8, round_type: 1, is_test: true}
    ignore: &history {only matters in training: [InAccum, InState, Iter, moving_rate, window_size]}
  - op: fake_quantize_dequantize_moving_average_abs_max
    pir: fake_quantize_dequantize_moving_average_abs_max
    pir_inputs: *stored
    lower: fake_quantize
    inputs: [X, InScale]
    with: {dequantizes: true}
    attrs: *calibrated
    ignore: *history
  - {op: moving_average_abs_max_scale, pir: moving_average_abs_max_scale,
     pir_inputs: [X, InAccum, InState], lower: pass_on, ignore: *history}
  - {op: [fake_dequantize_max_abs, dequantize_abs_max], pir: [fake_dequantize_max_abs, dequantize_abs_max],
     lower: fake_dequantize, inputs: [X, Scale], attrs: {max_range: ~}}
  - op: fake_channel_wise_dequantize_max_abs
    pir: fake_channel_wise_dequantize_max_abs
    lower: fake_dequantize_channels
    inputs: [X, Scales]
    attrs: {quant_bits: [8], quant_axis: 0, x_num_col_dims: 1}

  - {op: weight_only_linear, pir: weight_only_linear, lower: weight_only_linear,
     inputs: [x, weight, bias, weight_scale], outputs: [out],
     attrs: {weight_dtype: ~, arch: 80, group_size: -1}}
