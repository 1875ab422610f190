defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: [reshape, reshape2], pir: [reshape, legacy_reshape], pir_inputs: [X, Shape], lower: reshape,
     with: {complex: parts},
     attrs: {shape: {from: [ShapeTensor, Shape, shape], default: []}, empty_input_keeps_zeros: false},
     ignore: {only saves memory: inplace}}
  - {op: [flatten, flatten2], lower: flatten_to_matrix, attrs: {axis: 1}}
  - {op: flatten_contiguous_range, pir: flatten, lower: flatten, with: {complex: parts},
     attrs: {start_axis: 1, stop_axis: 1}}
  - {op: [squeeze, squeeze2], pir: squeeze, pir_inputs: [X, axes], lower: squeeze, with: {complex: parts},
     attrs: {axes: []}}
  - {op: [unsqueeze, unsqueeze2], pir: unsqueeze, pir_inputs: [X, axes], lower: unsqueeze,
     with: {complex: parts},
     attrs: {axes: {from: [AxesTensorList, AxesTensor, axes], default: []}}}
  - {op: [transpose, transpose2], pir: transpose, lower: transpose, with: {complex: parts},
     attrs: {perm: {from: [axis, perm]}}}
  - {op: concat, pir: concat, pir_inputs: [X, axis], lower: join, with: {stacks: false, complex: parts},
     attrs: {axis: &axis {from: [AxisTensor, axis], default: 0}}}
  - {op: stack, pir: stack, lower: join, outputs: [Y], with: {stacks: true, complex: parts}, attrs: {axis: 0}}
  - {op: split, pir: split, pir_inputs: [X, sections, axis], lower: split, with: {complex: parts},
     attrs: {sections: {from: [SectionsTensorList, sections], default: []}, num: 0, axis: *axis}}
  - {pir: split_with_num, pir_inputs: [X, axis], lower: split, with: {sections: [], complex: parts},
     attrs: {num: ~, axis: ~}}
  - {op: unbind, pir: unbind, lower: unstack, with: {complex: parts}, attrs: {axis: 0}}
  - {op: unstack, pir: unstack, lower: unstack, with: {complex: parts}, outputs: [Y], attrs: {axis: 0},
     ignore: {it repeats the number of outputs: num}}
  - {op: expand_v2, pir: expand, pir_inputs: [X, Shape], lower: expand, with: {complex: parts},
     attrs: {shape: {from: [Shape, expand_shapes_tensor, shape], default: []}}}
  - {op: expand_as_v2, pir: expand_as, lower: expand_as, inputs: [X, Y], attrs: {target_shape: []}}
  - {op: expand, lower: tile, attrs: {repeats: {from: [ExpandTimes, expand_times_tensor, expand_times]}}}
  - {op: expand_as, lower: tile_as, inputs: [X, target_tensor]}
  - {op: tile, pir: tile, pir_inputs: [X, RepeatTimes], lower: tile, with: {complex: parts},
     attrs: {repeats: {from: [RepeatTimes, repeat_times_tensor, repeat_times], default: []}}}
  - {op: broadcast_tensors, pir: broadcast_tensors, lower: broadcast_together}
  - {op: meshgrid, pir: meshgrid, lower: meshgrid}
  - {op: [flip, reverse], pir: [flip, reverse], pir_inputs: [X, axis], lower: flip, with: {complex: parts},
     attrs: {axis: ~}}
  - {op: roll, pir: roll, pir_inputs: [X, shifts], lower: roll, with: {complex: parts},
     attrs: {shifts: {from: [ShiftsTensor, shifts]}, axis: []}}

  # Padding
  - {op: pad, pir: pad, pir_inputs: [X, pad_value], lower: pad, with: {complex: parts, real_constant: value},
     attrs: {paddings: ~, value: {from: pad_value, default: 0}}}
  - {op: pad_constant_like, lower: pad_like, inputs: [X, Y], attrs: {pad_value: 0}}
  - op: pad2d
    lower: pad_image
    with: {last_axis_first: false}
    attrs: &image_padding
      paddings: {from: [Paddings, paddings]}
      mode: {default: constant, words: {replicate: edge}}
      value: {from: [pad_value, value], default: 0}
      layout: {from: data_format, default: NCHW}
  - {op: pad3d, pir: pad3d, pir_inputs: [X, Paddings], lower: pad_image,
     with: {last_axis_first: true, complex: parts, real_constant: value},
     attrs: *image_padding}
