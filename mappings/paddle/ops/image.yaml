defaults: {inputs: [X], outputs: [Out]}

ops:
  # The v1 operators use a scale only to compute the output size. The v2 ones also sample by it.
  - op: nearest_interp_v2
    pir: nearest_interp
    pir_inputs: &sizes [X, OutSize, SizeTensor, Scale]
    lower: interpolate
    with: {mode: nearest, steps_by_size: false}
    attrs: &resizing
      size: {from: [SizeTensor, OutSize]}
      scale: {from: [Scale, scale], default: []}
      out_d: 0
      out_h: 0
      out_w: 0
      align_corners: true
      align_mode: 1
      scales_in_float64: false
      centers_single_cell: false
      layout: &layout {from: [data_layout, data_format], default: NCHW}
    ignore: &method {it repeats the operator's name: interp_method}
  - {op: [linear_interp_v2, bilinear_interp_v2, trilinear_interp_v2],
     pir: [linear_interp, bilinear_interp, trilinear_interp], pir_inputs: *sizes,
     lower: interpolate, with: {mode: linear, steps_by_size: false}, attrs: *resizing, ignore: *method}
  - {op: bicubic_interp_v2, pir: bicubic_interp, pir_inputs: *sizes,
     lower: interpolate, with: {mode: cubic, steps_by_size: false}, attrs: *resizing, ignore: *method}
  - {op: nearest_interp, lower: interpolate,
     with: {mode: nearest, steps_by_size: true}, attrs: *resizing, ignore: *method}
  - {op: [linear_interp, bilinear_interp, trilinear_interp], lower: interpolate,
     with: {mode: linear, steps_by_size: true}, attrs: *resizing, ignore: *method}
  - {op: bicubic_interp, lower: interpolate,
     with: {mode: cubic, steps_by_size: true}, attrs: *resizing, ignore: *method}
  - pir: interp_antialias
    pir_inputs: *sizes
    lower: interpolate_with_antialiasing
    with: {steps_by_size: false, scales_in_float64: true}
    attrs: {size: {from: [SizeTensor, OutSize]}, scale: {from: [Scale, scale], default: []}, out_d: 0, out_h: 0,
            out_w: 0, align_corners: true, interp_method: bilinear, layout: *layout}
    ignore: {its kernel doesn't read it: align_mode}
  - {op: grid_sampler, pir: grid_sample, lower: grid_sample, inputs: [X, Grid], outputs: [Output],
     attrs: {mode: bilinear, padding_mode: zeros, align_corners: true, halves_away: false}}
  - op: affine_grid
    pir: affine_grid
    pir_inputs: [Theta, OutputShape]
    lower: affine_grid
    inputs: [Theta]
    outputs: [Output]
    attrs: {output_shape: {from: [OutputShape, output_shape]}, align_corners: true}

  # Rearranging pixels
  - {op: pixel_shuffle, pir: pixel_shuffle, lower: pixel_shuffle,
     attrs: {factor: {from: upscale_factor, default: 1}, layout: *layout}}
  - {op: pixel_unshuffle, pir: pixel_unshuffle, lower: pixel_unshuffle,
     attrs: {factor: {from: downscale_factor, default: 1}, layout: *layout}}
  - {op: [channel_shuffle, shuffle_channel], pir: [channel_shuffle, shuffle_channel],
     lower: channel_shuffle, attrs: {groups: {from: [groups, group], default: 1}, layout: *layout}}
  - {op: temporal_shift, pir: temporal_shift, lower: temporal_shift,
     attrs: {seg_num: ~, shift_ratio: 0.25, layout: *layout}}
  - {op: unfold, pir: unfold, lower: unfold, outputs: [Y],
     attrs: {kernel_sizes: ~, strides: ~, paddings: ~, dilations: ~}}
  - {op: fold, pir: fold, lower: fold, outputs: [Y],
     attrs: {output_sizes: ~, kernel_sizes: ~, strides: ~, paddings: ~, dilations: ~}}
